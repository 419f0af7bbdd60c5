package view

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/halt"
)

// An Ending says how a run ended, and what to do now.
type Ending struct {
	Halt                    Phrase
	Remedy, Totals, Caution string
	Output                  string // of the check or the builder that stopped the run
	Notes                   []string
	Attempted, Converged    bool
	Scores                  string
	Review                  *Review
	// Dropped is the heading for DroppedGaps, which say why the last attempt was not kept.
	Dropped     string
	DroppedGaps []Gap
	Next        *Next // nil if the record is damaged, or its files are gone
}

// Next says whether more attempts would help, and which commands to offer.
type Next struct {
	Outlook  string
	Commands []Field
}

func (r *record) ending() *Ending {
	last := r.Last()
	e := &Ending{Attempted: last != nil, Converged: r.Converged(r.outcome)}
	if _, e.Halt = r.status(); r.Halt != nil && r.Damage == nil {
		e.Remedy = r.Halt.Remedy()
		e.Totals = string(r.Halt.Reason) + "; " + r.totals()
		if r.Halt.Reason == halt.Success && r.Plan.Limits.Meter.Passed(r.Spent(), budget.Total{}) != nil {
			e.Caution = "the last call passed the run's limit on spending."
		}
	}
	if r.Damage == nil && !r.discarded {
		e.Next = &Next{outlook(&r.State), slices.Concat(r.nextCommands(), r.challengeCommands(), r.restoreCommands())}
		if e.Converged && last != nil && r.Plan.InPlace() {
			e.Next.Outlook = JoinPresent(" ", e.Next.Outlook, r.whereTheChangeIs())
		}
	}
	if r.Items != nil {
		e.Notes = r.ownersNotes()
		return e
	}
	if last == nil {
		if e.Output = r.baselineError(); r.Damage == nil {
			e.Notes = []string{"No builder was started."}
		}
		return e
	}
	if last.Verdict == nil && last.Built != nil && last.Built.Failure != "" {
		e.Output = last.Built.Tail
	}
	if r.Halt != nil && r.Halt.Reason != halt.Success {
		e.Notes = []string{r.retention()}
	}
	e.Notes = slices.Concat(e.Notes, r.challengeNotes(), r.ownersNotes())
	if e.Scores = scoreTrail(&r.State); r.outcome != r.Plan.Base || e.Converged {
		e.Review = reviewOf(r.Plan, firstReviewed(r.Attempts, r.outcome))
	}
	if last.Verdict != nil && last.Tree != r.outcome {
		e.Dropped = fmt.Sprintf("Why attempt %d was not kept", last.N)
		e.DroppedGaps, _ = First(gapsOf(last.Verdict.Gaps), 3)
	}
	return e
}

// baselineError is the output of a check that cannot run on the base, unless the
// halt's message already quotes all of it.
func (r *record) baselineError() string {
	if r.UnusableBase() == nil {
		return ""
	}
	g := r.Baseline.Gap(proof.CheckErrored)
	if g == nil || r.Halt.Quotes(g.Output) {
		return ""
	}
	return g.Output
}

func (r *record) totals() string {
	totals := proof.Plural(len(r.Attempts), "attempt") + ", " + duration(r.elapsed())
	if r.Items != nil {
		totals = proof.Plural(len(r.Items), "item") + ", " + duration(r.elapsed())
	}
	if len(r.Attempts)+len(r.Spends) > 0 {
		totals += ", " + costWords(r.Spent().Cost()) + usageWords(&r.State)
	}
	return totals
}

// retention says which tree the verdict is about.
func (r *record) retention() string {
	for _, a := range slices.Backward(r.Attempts) {
		switch {
		case r.outcome == r.Plan.Base:
			return "No change was retained."
		case a.Tree == r.outcome && r.verdict.Holds():
			return fmt.Sprintf("Retained, not converged, though its checks hold: attempt %d (%s).", a.N, r.outcome.Short())
		case a.Tree == r.outcome:
			return fmt.Sprintf("Retained, not proven: attempt %d (%s).", a.N, r.outcome.Short())
		case a.Reverted == r.outcome:
			return fmt.Sprintf("Retained, not proven: attempt %d, with %s put back (%s).", a.N, strings.Join(a.Verdict.PutBack(), ", "), r.outcome.Short())
		}
	}
	return ""
}

func (r *record) nextCommands() (commands []Field) {
	if r.Items != nil {
		return r.planCommands()
	}
	id, changed, last := " --run-id "+r.Plan.RunID, len(r.changes) > 0, r.Last()
	offer := func(what, command string) { commands = append(commands, Field{what, "loopproof " + command, ""}) }
	if changed {
		offer("See it", "diff"+id)
	}
	if last != nil && !slices.Contains([]proof.TreeID{"", r.outcome, r.Plan.Base}, last.Tree) {
		offer(fmt.Sprintf("See attempt %d", last.N), fmt.Sprintf("diff%s --candidate %d", id, last.N))
	}
	switch {
	case !changed:
	case r.promoted():
		offer("Undo it", "promote --undo"+id)
	case !r.Converged(r.outcome) && !r.accepted():
		offer("Take it as it is", "accept"+id+" --reason TEXT, then promote")
	case !r.Plan.InPlace():
		offer("Apply it", "promote"+id)
	}
	switch {
	case r.life == journal.Alive:
		offer("Stop it", "stop"+id)
	case r.Plan.Item != nil:
		offer("See its plan", "report --run-id "+r.Plan.Item.Plan)
	case r.Halt != nil && r.Halt.Cause == string(proof.Blocked) && r.CanResume(true):
		offer("Answer it", "tell"+id+" TEXT, then run --resume")
	case r.WorthResuming():
		offer("Resume", "run --resume"+id)
	case (r.Halt.Reason == halt.HumanRequired || r.Halt.Reason == halt.NoProgress) && last.Review() != nil:
		// The critic's top issue needs a diagnosis first, so another run is not offered.
	case r.Halt.Reason != halt.Success && changed && !r.Plan.Traits().NoSuccessor:
		offer("Go on from it", "run --from "+r.Plan.RunID)
	}
	return commands
}

// outlook says whether more attempts would help.
func outlook(s *loop.State) string {
	if s.Halt == nil || len(s.Attempts) == 0 {
		return ""
	}
	switch s.Halt.Reason {
	case halt.Success:
		return "No more attempts are needed."
	case halt.BudgetExceeded:
		if !progressing(s) {
			return "More attempts may not help, and there is no room for them: the last one made no progress."
		}
		return "More attempts may help, but there is no room for them."
	case halt.MaxIterations:
		if s.Plan.Score != nil && !progressing(s) {
			return "More attempts may not help: the last one did not improve the score."
		}
		if progressing(s) {
			return "More attempts may help: the last one was still making progress."
		}
		if s.Stalled() == 1 {
			return "More attempts may not help: the last one made no progress."
		}
		return fmt.Sprintf("More attempts may not help: the last %s made no progress.", proof.Plural(s.Stalled(), "attempt"))
	case halt.NoProgress, halt.Oscillation, halt.SameTestRegressed:
		if s.Last().Review() != nil {
			return "More of the same attempts are unlikely to help. Find the cause of the top issue with a measurement first."
		}
		return "More of the same attempts are unlikely to help. Sharpen the task, or try another builder."
	case halt.CheckFlaky:
		return "More attempts would not help: a flaky check can prove nothing. Make it steady, or name it with --tolerate."
	case halt.ExecutionFailure:
		return afterFailure(s)
	case halt.HumanRequired:
		if g := s.VerdictOn(s.Halt.Candidate).Gap(proof.NothingFailsOnBase); g != nil && g.For != proof.Owner {
			return "More attempts would not help. If behaviour is not meant to change, run with --refactor."
		}
	}
	return "More attempts would not help until you have looked at this."
}

// afterFailure is the outlook of a run that was stopped, or whose builder failed.
func afterFailure(s *loop.State) string {
	switch s.Halt.Cause {
	case "builder_failed", "builder_not_started", "builder_login", "builder_permission":
		return "More attempts may help, once whatever stopped the builder is mended."
	}
	if !s.WorthResuming() {
		return "More attempts may help, but this run's time is up. Start a new one, with a longer --timeout."
	}
	return "More attempts may help: the run stopped before it had an answer. Its work is kept."
}

func progressing(s *loop.State) bool {
	if scoreOf(s.Last().Score) != nil {
		return s.Numeric.Stale == 0
	}
	return s.Stalled() == 0
}
