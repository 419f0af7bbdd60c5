// Package gate judges the work in a person's own checkout: an agent's turn, of
// which its host tells through hooks, or a change since a commit.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// Options say which change to judge, and how.
type Options struct {
	Project string
	// Base is a git revision. Empty means the turn's base, else HEAD, if there is one.
	Base string
	// Session is the conversation that is asking, if the host says. A caller
	// that may outlive it, as a server does, sets Lasting.
	Session string
	Lasting bool
	// ForAgent marks a caller that only an agent reads, whatever its environment says.
	ForAgent bool
	Flags    config.Flags
	Holdout  string
	// Timeout bounds each check. Nil leaves it to the settings.
	Timeout  *time.Duration
	Starting func(proof.Need)
}

// A Change is a checkout as it stands, beside a commit or a turn's base.
type Change struct {
	home      *home.Home
	checkout  journal.Checkout
	record    record
	examiner  *check.Examiner
	work      check.Work
	approvals approvals
	// forAgent means that the person sees nothing of what is answered.
	forAgent bool
	// allowedByFlag holds the globs of --allow-test-changes.
	allowedByFlag []string
	// Turn is nil for a change that is judged against a commit.
	Turn *journal.Turn
}

// A record keeps what is said and run in the course of one piece of work.
type record interface {
	Say(context.Context, proof.Statement) error
	RecordCommand(context.Context, proof.Evidence) (proof.Evidence, error)
	Said(context.Context) (proof.Claims, []proof.Evidence, error)
}

// Open opens the caller's turn, else the worktree's latest. With no turn, or
// with a base, it is OpenChange.
func Open(ctx context.Context, h *home.Home, o Options) (*Change, error) {
	if o.Base != "" {
		return OpenChange(ctx, h, o)
	}
	found, err := findTurn(ctx, h, o)
	if err != nil {
		return nil, err
	}
	if found == nil {
		return OpenChange(ctx, h, o)
	}
	t, err := readTurn(ctx, h, found)
	if err != nil {
		return nil, err
	}
	return t.Change, t.reopen(ctx, o)
}

func newChange(ctx context.Context, h *home.Home, project string) (c *Change, err error) {
	c = &Change{home: h, checkout: journal.Checkout{Events: h.Events, Project: project}}
	c.approvals, err = c.checkout.Approvals(ctx)
	c.work = check.Work{Approved: c.approvals.cover}
	return c, err
}

// OpenChange stores both trees and freezes the policy.
func OpenChange(ctx context.Context, h *home.Home, o Options) (*Change, error) {
	if err := h.CheckOutside(o.Project); err != nil {
		return nil, err
	}
	terms, err := check.LoadTerms(o.Project, o.Flags, o.Holdout)
	if err != nil {
		return nil, err
	}
	c, err := newChange(ctx, h, o.Project)
	if err != nil {
		return nil, err
	}
	rules, err := c.readTrees(ctx, o, terms)
	if err != nil {
		return nil, err
	}
	policy, settings, err := c.governing(ctx, o, terms)
	if err != nil {
		return nil, err
	}
	onBase := journal.BaseRecord{Checkout: c.checkout}
	if !c.work.Baseless {
		onBase.Base = home.IDOf(c.work.Base)
	}
	c.record = onBase
	if err := c.examine(o, rules, policy, settings, proof.ChangeRules()); err != nil {
		return nil, err
	}
	return c, c.examiner.FindIgnoredSource(ctx, &c.work, check.Worksite{Root: o.Project})
}

// examine sets up an examiner that keeps its evidence with the checkout.
func (c *Change) examine(o Options, ignore *tree.Rules, policy proof.Policy, s config.Settings, rules proof.Rules) error {
	_, inside := agents.Inside(os.Environ())
	c.forAgent, c.allowedByFlag = o.ForAgent || inside, o.Flags.AllowTestChanges
	inputs, err := check.DigestCheckout(c.checkout.Project, policy)
	limits := loop.DefaultLimits()
	policy.Consents = journal.Consents(c.approvals)
	c.examiner = check.New(check.Setup{
		Home: c.home, Project: c.checkout.Project, Ignore: ignore, Policy: policy, Inputs: inputs, Evidence: c.checkout, Starting: o.Starting,
		Timeout: *cmp.Or(o.Timeout, (*time.Duration)(s.CommandTimeout), &limits.CommandTimeout),
		Grace:   *cmp.Or((*time.Duration)(s.TerminateGrace), &limits.Grace),
	}, rules, check.InCheckout{})
	if note := "only checks that ran in the sandbox count"; policy.Sandboxed() && !slices.Contains(c.work.Notes, note) {
		c.work.Notes = append(c.work.Notes, note)
	}
	return err
}

func (c *Change) readTrees(ctx context.Context, o Options, terms check.Terms) (rules *tree.Rules, err error) {
	commit, err := c.baseCommit(ctx, o)
	if err != nil {
		return nil, err
	}
	trees, err := c.home.Blobs.FromGit(ctx, o.Project, commit, terms.TreeOptions(o.Project))
	switch {
	case errors.Is(err, git.ErrNoRepository), errors.Is(err, git.ErrNoCommit):
		c.work.Candidate, rules, err = terms.Snapshot(ctx, c.home, o.Project)
		c.work.Base, c.work.Baseless = c.work.Candidate, true
		c.work.Notes = append(c.work.Notes, "there is no commit to compare with, so changed tests cannot be seen and every failure counts")
		return rules, err
	case errors.Is(err, git.ErrNoGit):
		return nil, badBase(err)
	case err != nil:
		return nil, check.Unreadable(err)
	}
	c.work.Unfair = trees.Unfair
	if c.work.Base, c.work.Candidate = trees.Base, trees.Present; trees.Present.ID() == trees.Base.ID() {
		c.work.Notes = append(c.work.Notes, fmt.Sprintf("nothing differs from %s, so any failure counts as an old one. "+
			"To judge commits, name where they start with --base", cmp.Or(o.Base, "HEAD")))
	}
	return trees.Rules, nil
}

// baseCommit is where the change forked from the base, since what the base has
// gained since is not the change's doing.
func (c *Change) baseCommit(ctx context.Context, o Options) (string, error) {
	if o.Base == "" {
		return "HEAD", nil
	}
	commit, err := git.Resolve(ctx, o.Project, o.Base)
	if err != nil {
		return "", badBase(err)
	}
	fork, err := git.MergeBase(ctx, o.Project, commit, "HEAD")
	if errors.Is(err, git.ErrNoMergeBase) {
		// That is exact for the merge commit that a pull request's job checks out.
		c.work.Notes = append(c.work.Notes, "no fork from "+o.Base+" is in this clone's history, so anything that "+o.Base+
			" has and these files lack counts as removed. In a shallow clone, run `git fetch --unshallow`")
	}
	return cmp.Or(fork, commit), nil
}

func badBase(err error) error { return fault.Invalid("bad_base", "cannot use the base: %w", err) }

// governing picks the policy. It is the base's, so that a change cannot set its
// own standard, unless the owner has approved the present settings or the base
// has none.
func (c *Change) governing(ctx context.Context, o Options, present check.Terms) (proof.Policy, config.Settings, error) {
	under := func(terms check.Terms) (proof.Policy, config.Settings, error) {
		p, err := terms.Policy(ctx, c.home, o.Project, c.work.Base)
		return p, terms.Settings, err
	}
	was, had := c.work.Base.Lookup(proof.PolicyFile)
	now, _ := c.work.Candidate.Lookup(proof.PolicyFile)
	if was == now || c.approvals.cover(proof.PolicyFile, contentOf(c.work.Candidate, proof.PolicyFile)) {
		return under(present)
	}
	former := present
	var err error
	if former.Settings, _, err = config.Read(c.home.Blobs.Files(c.work.Base).ReadFile); err != nil {
		// Mending the settings is itself a change for the owner to approve.
		return under(present)
	}
	before, settings, err := under(former)
	if err != nil || had || o.Base != "" && len(before.Checks) > 0 {
		return before, settings, err
	}
	after, settings, err := under(present)
	if o.Base != "" && before.Sandboxed() {
		// Somebody else's change does not say how far its own sandbox opens.
		after.Sandbox = before.Sandbox
		after.Hide(settings.Holdout)
	}
	if err == nil && onlyAdds(before, after) {
		c.work.Base = c.work.Base.With([]tree.Entry{now}, nil)
		c.work.Notes = append(c.work.Notes, proof.PolicyFile+" is not in the base. It governs all the same, since it loosens nothing")
		err = c.home.Blobs.Save(c.work.Base)
	}
	return after, settings, err
}

func onlyAdds(before, after proof.Policy) bool {
	if len(after.SourceFiles) > len(before.SourceFiles) {
		return false
	}
	dropped := slices.ContainsFunc(before.Checks, func(b proof.Check) bool {
		return !slices.ContainsFunc(after.Checks, func(a proof.Check) bool { return a.Command == b.Command && a.Dir == b.Dir })
	})
	return !dropped && after.TolerateOld == before.TolerateOld && len(after.Tolerate) == len(before.Tolerate) && len(after.AllowTestChanges) == len(before.AllowTestChanges)
}
