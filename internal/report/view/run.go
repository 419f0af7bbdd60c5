package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/halt"
)

// A record is a run with all that has been decided about it since.
type record struct {
	*journal.Run
	outcome     proof.TreeID // the tree that the run retained
	verdict     proof.Verdict
	changes     []tree.Change // from the base to the outcome
	owners      OwnersFiles
	decisions   []journal.Decision
	promotions  []journal.Promotion
	compared    []history.Promotion // the promotions, compared with the project as it is now
	attestation string              // only whether there is one: reading never verifies it
	warnings    []string
	afterDamage []journal.Entry
	life        journal.Life
	discarded   bool // gc was told to give up the run's files
}

const (
	attestationAbsent     = "absent"
	attestationPresent    = "present_unverified"
	attestationUnreadable = "unreadable"
)

// ReadRun derives a run's report. What cannot be read becomes a warning in it.
func ReadRun(ctx context.Context, h *home.Home, run *journal.Run) *Report {
	r := newRecord(run)
	r.afterDamage, r.warnings = run.ReadPastDamage(ctx)
	attestations, err := journal.Attestations(ctx, h.Events, run.Plan.RunID)
	if r.warn("the attestation cannot be read", err); err != nil {
		r.attestation = attestationUnreadable
	} else if len(attestations) > 0 {
		r.attestation = attestationPresent
	}
	if len(run.Entries) > 0 {
		if r.life = run.Life(ctx, h); run.Halt == nil && run.Damage == nil && r.life != journal.Alive {
			r.warnings = append(r.warnings, "the record has no halt: the run "+LifeWords(r.life))
		}
		scope := journal.Scope{Events: h.Events, Name: run.Plan.Scope}
		r.readFiles(ctx, h, scope)
		r.readDecisions(ctx, h, scope)
	}
	return r.report()
}

func newRecord(run *journal.Run) *record {
	r := &record{Run: run, outcome: run.Outcome(), attestation: attestationAbsent}
	if r.verdict = run.VerdictOn(r.outcome); run.Damage != nil {
		r.verdict = proof.Unjudged(r.outcome, run.Plan.Policy.Checks, "the record is damaged")
	}
	return r
}

func (r *record) readDecisions(ctx context.Context, h *home.Home, scope journal.Scope) {
	const lost = "decisions and promotions may be missing"
	gaps, errGaps := scope.ListDamage(ctx)
	decisions, errDecisions := scope.Decisions(ctx)
	promotions, errPromotions := scope.Promotions(ctx)
	for _, gap := range gaps {
		r.warnings = append(r.warnings, lost+": "+gap)
	}
	if len(gaps) == 0 {
		r.warn(lost, cmp.Or(errGaps, errDecisions, errPromotions))
	}
	r.decisions = slices.DeleteFunc(decisions, func(d journal.Decision) bool { return d.RunID != r.Plan.RunID })
	r.promotions = slices.DeleteFunc(promotions, func(p journal.Promotion) bool { return p.RunID != r.Plan.RunID })
	r.compared = history.Compare(h, scope.Name, r.promotions)
}

func (r *record) readFiles(ctx context.Context, h *home.Home, scope journal.Scope) {
	if discarded, ok := errors.AsType[*journal.DiscardedError](scope.CheckNotDiscarded(ctx, r.Plan.RunID)); ok {
		r.discarded, r.warnings = true, append(r.warnings, discarded.Error())
		return
	}
	var err error
	r.changes, err = r.Changes(ctx, h, r.outcome)
	if r.warn("the candidate cannot be read", err); err == nil {
		r.warn("what became of your own files cannot be read", r.readOwnersFiles(ctx, h))
	}
	_, missing, err := history.Evidence(h, r.Run, r.changes)
	r.warn("the evidence cannot be found", err)
	for _, name := range missing {
		r.warnings = append(r.warnings, "evidence is missing: "+name)
	}
}

func (r *record) warn(what string, err error) {
	if err != nil {
		r.warnings = append(r.warnings, what+": "+err.Error())
	}
}

func (r *record) report() *Report {
	timeline := timelineOf(r.Run)
	out := &Report{
		Header: r.header(), Steps: r.steps(timeline), Verdict: VerdictOf(r.verdict), Changes: ChangesOf(r.changes), Data: r.data(timeline),
		Spending: spendingOf(r.Run), Decisions: r.decisionLines(), Receipt: r.receiptLines(), run: r.Run,
		Items: itemsOf(&r.State), Said: r.LastWords(), Life: r.life,
	}
	for i, e := range r.untrusted() {
		out.Data.Timeline = append(out.Data.Timeline, e)
		out.Untrusted = append(out.Untrusted, fmt.Sprintf("event %d  %s", r.afterDamage[i].Seq, JoinPresent("  ", e.Type, e.Outcome, Shorten(e.Detail, 80))))
	}
	if len(r.Entries) > 0 {
		applied := slices.ContainsFunc(r.promotions, func(p journal.Promotion) bool { return p.State != journal.Undone && p.Branch == "" })
		out.Intro, out.Progress, out.Ending, out.Facts = planFields(r.Plan, "", applied), progressOf(&r.State), r.ending(), r.facts()
		out.Review = reviewOf(r.Plan, r.Scoring(r.outcome))
	}
	return out
}

func (r *record) elapsed() time.Duration {
	if len(r.Entries) == 0 {
		return 0
	}
	return r.Entries[len(r.Entries)-1].Time.Sub(r.Began)
}

func (r *record) accepted() bool {
	return slices.ContainsFunc(r.decisions, func(d journal.Decision) bool { return d.Candidate == r.outcome })
}

func (r *record) promoted() bool {
	return slices.ContainsFunc(r.promotions, func(p journal.Promotion) bool {
		return p.Candidate == r.outcome && p.State == journal.Applied
	})
}

// status decides how the run stands, in a page's words and in a terminal's. It
// never calls a run converged unless its whole record says so.
func (r *record) status() (title Badge, line Phrase) {
	switch {
	case r.Damage != nil:
		return Badge{Bad, "Record damaged", "Nothing in it is proven. What comes before the damage is shown."},
			Phrase{Bad, "The record is damaged", ", so it proves nothing (" + r.totals() + " before the damage)"}
	case r.Halt == nil:
		return Badge{Warning, "Not finished", "The run " + LifeWords(r.life) + "."},
			Phrase{Warning, "The run has not halted", ": it " + LifeWords(r.life) + " (" + r.totals() + ")"}
	}
	summary, cause := Sentence(r.Halt.Message), ": "+r.Halt.Summary()
	switch converged := "Converged, " + string(r.verdict.Status); r.Halt.Reason {
	case halt.Success:
		if r.verdict.Status == proof.Proven {
			return Badge{Good, converged, summary}, Phrase{Good, converged, cause}
		}
		return Badge{Warning, converged, summary}, Phrase{Good, converged, cause}
	case halt.HumanRequired:
		title, line = Badge{Warning, "Not converged: needs your decision", summary}, Phrase{Warning, "Needs your decision", cause}
	default:
		title, line = Badge{Bad, "Not converged", summary}, Phrase{Bad, "Stopped", cause}
	}
	if r.accepted() {
		title, line = Badge{Warning, "Not converged, but accepted", summary}, Phrase{Warning, "You accepted it as it was", cause}
	}
	return title, line
}

func (r *record) header() Header {
	title, _ := r.status()
	h := Header{Kind: "Run", Name: r.Plan.RunID, Level: title.Level, Title: title.Text, Summary: title.Detail, Warnings: r.warnings}
	if len(r.Entries) == 0 {
		return h
	}
	h.Context, h.Task = r.Plan.Scope+" · "+When(r.Began), cmp.Or(r.Plan.Task, Sentence(taskWords(r.Plan)))
	if r.Items != nil {
		h.Kind, h.Task = "Plan", ""
	}
	retained := "Retained: " + r.outcome.Short()
	if a := r.AttemptOf(r.outcome); a != nil {
		retained = fmt.Sprint("Retained: attempt ", a.N)
	}
	h.States = []Badge{
		badgeIf(r.outcome != r.Plan.Base, Badge{Good, retained, ""}, "No change retained"),
		badgeIf(r.Converged(r.outcome) && r.Damage == nil, Badge{Good, "Converged", ""}, "Not converged"),
		badgeIf(r.accepted(), Badge{Good, "Accepted", ""}, "Not accepted"),
		r.promotionBadge(),
	}
	if r.Plan.Score != nil {
		score := Field{"Score", "none", "the target is " + r.Plan.Score.Goal()}
		if value := r.ScoreOf(r.outcome); value != nil {
			score.Value = shortScore(*value, r.Target())
		}
		h.Figures = append(h.Figures, score)
	}
	spent := r.Spent()
	if r.Damage != nil {
		spent.UnknownMoney++
	}
	h.Figures = append(h.Figures, checksFigure(r.verdict),
		r.effort(),
		Field{"Cost", spent.Cost(), proof.Plural(spent.Calls, "call")})
	return h
}

func (r *record) effort() Field {
	if r.Items != nil {
		return Field{"Items", fmt.Sprintf("%d of %d", len(r.BuiltOn()), len(r.Items)), "in the change, after " + duration(r.elapsed())}
	}
	return Field{"Attempts", fmt.Sprint(len(r.Attempts)), fmt.Sprintf("of %d allowed, in %s", r.Plan.Limits.MaxIterations, duration(r.elapsed()))}
}

// LifeWords says how a run that has not halted stands, to follow "the run".
func LifeWords(life journal.Life) string {
	return cmp.Or(map[journal.Life]string{journal.Alive: "is still going", journal.WasKilled: "was cut off"}[life], "is still going, or was cut off")
}

func (r *record) promotionBadge() Badge {
	for _, p := range slices.Backward(r.compared) {
		if p.Candidate == r.outcome && p.State != journal.Undone {
			return promotionBadge(p)
		}
	}
	return Badge{Level: Neutral, Text: "Not promoted"}
}

func (r *record) facts() []Field {
	facts := []Field{{"Candidate", string(r.outcome), ""}, {"Base", string(r.Plan.Base), ""}, {"Commit at the start", r.Plan.Commit, ""}}
	if r.Halt != nil {
		facts = append(facts, Field{"Halt reason", withNote(string(r.Halt.Reason), r.Halt.Cause), ""})
	}
	if critic := r.Plan.Critic; critic != nil {
		facts = append(facts, Field{"Rubric", critic.Rubric.SHA256, ""})
	}
	if a := r.AttemptOf(r.outcome); a != nil && a.Captured != nil {
		facts = append(facts, Field{"Engine", strings.Trim(string(a.Captured.Engine), `"`), ""})
	}
	facts = append(facts, Field{"Limits", limitWords(r.Plan) + "; " + spendingWords(r.Plan), ""}, Field{"Sandbox", sandboxWords(r.Plan.Policy), ""})
	return slices.DeleteFunc(facts, func(f Field) bool { return f.Value == "" })
}
