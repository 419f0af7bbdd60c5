package gate

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/match"
	"loopproof/internal/verify/check"
)

// An openTurn is the change that an agent has made since a prompt.
type openTurn struct {
	*Change
	history  journal.History
	rules    *tree.Rules
	settings config.Settings
	// unapproved is what other turns have put in the base without the owner's consent.
	unapproved []journal.Unapproved
	// opened is the files at the prompt.
	opened  *tree.Tree
	commits *commits
	// writes says who changed what in the turn, and sinceStop is those after its last stop.
	writes, sinceStop turn.Writes
	authors           map[string]turn.Author
	// scans holds the files as each boundary of the log last saw them.
	scans map[int]*tree.Tree
	// rewrites are what the turn's commands changed.
	rewrites []rewrite
	// unseen lists what edit tools wrote where no tree sees it.
	unseen []string
	// remarks say which changes were not taken for the agent's, and why.
	remarks []string

	// The rest is known once the turn is framed. own lists this turn's changes that need
	// proof. unowned means that none of them is known to be the agent's.
	own     []proof.ChangedFile
	unowned bool
	chore   chore
}

// begin stores the base of a turn, and records its start.
func begin(ctx context.Context, h *home.Home, o journal.Opening) (*journal.Turn, error) {
	if err := h.CheckOutside(o.Project); err != nil {
		return nil, err
	}
	o.ID, o.At = "turn-"+strings.ToLower(rand.Text()[:12]), time.Now()
	// The person is waiting, and git is as slow as all the rest.
	mark := make(chan git.Mark, 1)
	go func(project string) { mark <- git.MarkHead(ctx, project) }(o.Project)
	// Settings that cannot be read stop no question. They are reported if there is work to judge.
	terms, _ := check.LoadTerms(o.Project, config.Flags{}, "")
	base, rules, err := terms.Snapshot(ctx, h, o.Project)
	if err != nil {
		return nil, err
	}
	if o.Unapproved, err = stillWaiting(ctx, h, o.Project, base); err != nil {
		return nil, err
	}
	if was, waits := formerSettings(o.Unapproved, base); waits {
		terms.Settings, _ = settingsOf(h, was)
		if base, rules, err = terms.Snapshot(ctx, h, o.Project); err != nil {
			return nil, err
		}
	}
	if o.Late {
		head, err := h.Blobs.FromGit(ctx, o.Project, "HEAD", terms.TreeOptions(o.Project))
		if o.Baseless = err != nil; !o.Baseless {
			base, rules, o.Unfair = head.Base, head.Rules, head.Unfair
		}
	}
	if terms.HoldoutDir(o.Project) != "" {
		policy, _ := terms.Policy(ctx, h, o.Project, base)
		o.Holdout = policy.Holdout
	}
	o.Base, o.Mark = home.IDOf(base), <-mark
	if o.Rules, err = h.PutRules(rules); err != nil {
		return nil, err
	}
	return journal.OpenTurn(ctx, h.Events, o)
}

// findTurn is chooseTurn, but gives nil for a turn whose snapshots gc has discarded.
func findTurn(ctx context.Context, h *home.Home, o Options) (*journal.Turn, error) {
	t, err := chooseTurn(ctx, h, o)
	if t == nil || err != nil {
		return nil, err
	}
	history, err := t.History(ctx)
	if err != nil || h.Lacks(t.Rules, string(t.Base), string(history.Seen)) {
		return nil, err
	}
	return t, nil
}

// chooseTurn gives the asking conversation's turn in the project, else the
// worktree's latest, else nil.
func chooseTurn(ctx context.Context, h *home.Home, o Options) (*journal.Turn, error) {
	if o.Session == "" {
		return journal.LatestTurn(ctx, h.Events, o.Project)
	}
	current, err := journal.CurrentTurns(ctx, h.Events, o.Session)
	if err != nil {
		return nil, err
	}
	own := partIn(current, o.Project)
	if own == nil && len(current) > 0 && !linkedWorktree(o.Project) {
		if disk.Holds(current[0].Project, o.Project) {
			own = current[0]
		}
	}
	if own != nil {
		if history, err := own.History(ctx); err != nil || !o.Lasting || !history.Ended {
			return own, err
		}
	}
	return journal.LatestTurn(ctx, h.Events, o.Project)
}

func partIn(turns []*journal.Turn, project string) *journal.Turn {
	if i := slices.IndexFunc(turns, func(t *journal.Turn) bool { return t.Project == project }); i >= 0 {
		return turns[i]
	}
	return nil
}

// loadTurn stores the present files, and works out which changes are the
// agent's. It needs no policy, so it works whatever the settings say.
func loadTurn(ctx context.Context, h *home.Home, record *journal.Turn) (*openTurn, error) {
	t, err := readTurn(ctx, h, record)
	if err != nil {
		return nil, err
	}
	return t, t.attribute(ctx, nil)
}

func readTurn(ctx context.Context, h *home.Home, record *journal.Turn) (*openTurn, error) {
	c, err := newChange(ctx, h, record.Project)
	if err != nil {
		return nil, err
	}
	c.Turn, c.record = record, record
	c.work.Baseless, c.work.Unfair, c.work.Request = record.Baseless, record.Unfair, record.Request
	c.work.OwnRed = slices.Concat(record.Carried.Red, record.Carried.Tests)
	t := &openTurn{Change: c, unapproved: record.Unapproved, commits: &commits{home: h, project: record.Project}}
	if t.history, err = record.History(ctx); err != nil {
		return nil, err
	}
	if t.rules, err = h.Rules(record.Rules); err != nil {
		return nil, err
	}
	if c.work.Candidate, err = h.Blobs.Snapshot(ctx, record.Project, t.rules); err != nil {
		return nil, check.Unreadable(err)
	}
	if c.work.Base, err = h.TreeBeside(record.Base, c.work.Candidate); err != nil {
		return nil, err
	}
	t.opened = c.work.Base
	return t, t.readLog(ctx)
}

func (t *openTurn) unchanged() bool {
	return t.work.Base.ID() == t.work.Candidate.ID() && !t.work.Baseless
}

// needsProof reports whether a changed file obliges the turn to prove its work. A
// protected file always does. Prose does not, since no check can test it. Nor does a
// new file that a tool leaves behind when it runs, such as a first lockfile.
func (t *openTurn) needsProof(f proof.ChangedFile) bool {
	_, had := t.work.Base.Lookup(f.Path)
	return f.Protected || f.Role != proof.RoleProse && (had || !all.Ecosystems.ToolsLeave(f.Path))
}

// frame readies the turn for the judge. A turn that changes code, or claims to have
// finished earlier work, is judged together with all that is still unproven.
func (t *openTurn) frame(ctx context.Context, o Options) error {
	if err := t.setPolicy(ctx, o); err != nil {
		return err
	}
	if err := t.examiner.FindIgnoredSource(ctx, &t.work, check.Worksite{Root: t.Turn.Project, Since: t.Turn.At}); err != nil {
		return err
	}
	v, err := t.examiner.JudgeRecorded(ctx, t.work)
	if err != nil {
		return err
	}
	t.own = match.Filter(v.Changes, t.needsProof)
	if len(t.own) > 0 {
		t.unowned = !slices.ContainsFunc(t.own, func(f proof.ChangedFile) bool { return t.authors[f.Path] == turn.ThisAgent })
		if t.chore, err = t.choreOf(ctx, t.own); err != nil {
			return err
		}
	}
	t.work.Asked = t.work.Baseless || len(t.own) > 0 && !t.unowned && t.chore.says == ""
	if (t.work.Asked || len(t.history.Claims.Criteria) > 0) && !t.chore.known && t.resume() {
		t.work.Asked, t.unowned, t.chore = true, false, chore{}
		t.work.Notes = append(t.work.Notes, "judged with the unproven work of an earlier turn: "+view.Few(t.Turn.Carried.Paths))
		if err := t.setPolicy(ctx, o); err != nil {
			return err
		}
	}
	if t.Turn.Late {
		t.remarks = append(t.remarks, "the start of this turn was not seen, so all that is not committed counts as its work")
	}
	t.work.Notes = append(t.work.Notes, t.remarks...)
	t.work.SentBack, t.work.LastChance = t.history.Stops.SentBackFor(), t.history.Stops.Blocks() >= t.maxBlocks()
	return t.saveBase()
}

func (t *openTurn) saveBase() error {
	if home.IDOf(t.work.Base) == t.Turn.Base {
		return nil
	}
	return t.home.Blobs.SaveBeside(t.work.Base, t.work.Candidate)
}

// setPolicy makes an examiner, under the settings that govern and the checks of the base.
func (t *openTurn) setPolicy(ctx context.Context, o Options) (err error) {
	if t.settings, err = settingsOf(t.home, t.governing()); err != nil {
		return err
	}
	terms := check.Terms{Settings: t.settings, Flags: o.Flags, Holdout: o.Holdout}
	frozen := t.Turn.Holdout != "" && o.Holdout == ""
	if frozen {
		terms.Settings.Holdout = ""
	}
	policy, err := terms.Policy(ctx, t.home, t.Turn.Project, t.work.Base)
	if err != nil {
		return err
	}
	if frozen {
		policy.Holdout = t.Turn.Holdout
		policy.Hide(t.settings.Holdout)
	}
	return t.examine(o, t.rules, policy, t.settings, proof.TurnRules())
}

// governing names the content of the settings that govern: the last that the
// owner wrote or approved.
func (t *openTurn) governing() string {
	if now := contentOf(t.work.Candidate, proof.PolicyFile); t.approvals.cover(proof.PolicyFile, now) {
		return now
	}
	base := contentOf(t.work.Base, proof.PolicyFile)
	if was, waits := formerSettings(t.unapproved, t.work.Base); waits && !t.approvals.cover(proof.PolicyFile, base) {
		return was
	}
	return base
}

// formerSettings gives the owner's settings, if those in a tree are an agent's.
func formerSettings(unapproved []journal.Unapproved, t *tree.Tree) (content string, waits bool) {
	for _, f := range unapproved {
		if f.Path == proof.PolicyFile && f.Content == contentOf(t, f.Path) {
			return f.Was, true
		}
	}
	return "", false
}

func settingsOf(h *home.Home, content string) (config.Settings, error) {
	if content == "" {
		return config.Settings{}, nil
	}
	data, err := h.Get(content)
	if err != nil {
		return config.Settings{}, err
	}
	s, err := config.Parse(data)
	if err != nil {
		return s, fault.Invalid("bad_settings", "%w", err)
	}
	return s, nil
}

// reopen readies a turn for a question that may come after it has ended. What has changed
// since then is judged too, but an edit to the settings is the owner's, and so is all the
// work if the agent did none.
func (t *openTurn) reopen(ctx context.Context, o Options) error {
	if !t.history.Ended {
		if err := t.attribute(ctx, nil); err != nil {
			return err
		}
		return t.frame(ctx, o)
	}
	if err := t.attribute(ctx, t.sinceStop); err != nil {
		return err
	}
	if _, edited := t.sinceStop.Authors()[proof.PolicyFile]; edited {
		t.excuse(isPolicy)
	}
	t.work.Notes = append(t.work.Notes, "the base is the start of the agent's last turn. To judge against a commit, give --base")
	err := t.frame(ctx, o)
	ending := t.history.Stops.Last().Ending
	t.work.Asked, t.work.LastChance = t.work.Asked && ending != turn.Unchanged && ending != turn.Chore, true
	return err
}

func isPolicy(path string) bool { return path == proof.PolicyFile }
