package report

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/sys/halt"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// Ending says how a run ended, what it proved, and what to do now.
func (p *Page) Ending(r *Record) {
	s := &r.Run.State
	p.Line("")
	p.halt(r)
	last := s.Last()
	if last == nil {
		p.unfit(s)
		if r.Run.Damage == nil {
			p.Line("No builder was started.")
		}
		p.nextSteps(r)
		return
	}
	if last.Verdict == nil && last.Built != nil && last.Built.Failure != "" {
		p.quote(last.Built.Tail, 15)
	}
	v := r.Verdict()
	if s.Halt != nil && s.Halt.Reason != halt.Success {
		p.Line("%s", retention(r))
	}
	p.Verdict(v)
	p.scores(s)
	p.review(s, r.Run.Outcome())
	if last.Verdict != nil && last.Tree != r.Run.Outcome() {
		p.heading(fmt.Sprintf("Why attempt %d was not kept", last.N))
		p.gaps(last.Verdict.Gaps[:min(len(last.Verdict.Gaps), 3)], 6)
	}
	if s.Converged(r.Run.Outcome()) {
		p.Line("\n%s", faint("Not proven: whatever these checks do not test, and that the criteria say what you meant."))
	}
	p.nextSteps(r)
}

// DryRun ends a run that only made its plan and its baseline.
func (p *Page) DryRun(s *loop.State) {
	p.unfit(s)
	p.Line("\nThis was a dry run: no builder was started, and nothing was recorded.")
}

// unfit quotes a check that cannot run on the base.
func (p *Page) unfit(s *loop.State) {
	if s.UnusableBase() == nil {
		return
	}
	// A halt's message already has a short output in full.
	if g := s.Baseline.Gap(proof.CheckErrored); g != nil && (s.Halt == nil || !strings.Contains(s.Halt.Message, strings.Trim(g.Output, ". \n"))) {
		p.quote(g.Output, 15)
	}
}

func (p *Page) halt(r *Record) {
	s := &r.Run.State
	totals := fmt.Sprintf("%s, %s", proof.Plural(len(s.Attempts), "attempt"), span(r.elapsed()))
	if len(s.Attempts) > 0 {
		totals += ", " + costWords(s.Spent().Cost()) + usageWords(s)
	}
	if r.Run.Damage != nil {
		p.Line("%s, so it proves nothing (%s before the damage)", bad("The record is damaged"), totals)
		return
	}
	if s.Halt == nil {
		p.Line("%s: it is still going, or was cut off (%s)", wary("The run has not halted"), totals)
		return
	}
	title := bad("Stopped")
	switch s.Halt.Reason {
	case halt.Success:
		if over := s.Plan.Limits.Meter.Passed(s.Spent(), budget.Total{}); over != nil {
			defer p.Line("%s the last call passed the run's limit on spending.", wary("Note:"))
		}
		title = good("Converged, " + string(r.Verdict().Status))
	case halt.HumanRequired:
		title = wary("Needs your decision")
	}
	message, remedy, _ := strings.Cut(s.Halt.Message, "\n")
	p.Line("%s: %s", title, message)
	if remedy != "" {
		p.Line("%s", remedy)
	}
	p.Line("%s", faint(string(s.Halt.Reason)+"; "+totals))
}

// usageWords adds the tokens and the models that really ran, where reported.
func usageWords(s *loop.State) (words string) {
	switch spent := s.Spent(); {
	case spent.Tokens > 0 && spent.UnknownTokens > 0:
		words = fmt.Sprintf(", at least %d tokens", spent.Tokens)
	case spent.Tokens > 0:
		words = fmt.Sprintf(", %d tokens", spent.Tokens)
	}
	var models []string
	for _, call := range s.Spends {
		if model := call.Usage.Model; model != "" && !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	if len(models) > 0 {
		words += ", on " + strings.Join(models, " and ")
	}
	return words
}

// retention says which tree the rest of the page is about.
func retention(r *Record) string {
	outcome := r.Run.Outcome()
	for _, a := range slices.Backward(r.Run.Attempts) {
		switch {
		case outcome == r.Run.Plan.Base:
			return "No change was retained."
		case a.Tree == outcome && r.Verdict().Holds():
			return fmt.Sprintf("Retained, not converged, though its checks hold: attempt %d (%s).", a.N, outcome.Short())
		case a.Tree == outcome:
			return fmt.Sprintf("Retained, not proven: attempt %d (%s).", a.N, outcome.Short())
		case a.Reverted == outcome:
			return fmt.Sprintf("Retained, not proven: attempt %d, with %s put back (%s).", a.N, strings.Join(a.Verdict.PutBack(), ", "), outcome.Short())
		}
	}
	return ""
}

func (p *Page) nextSteps(r *Record) {
	s, id := &r.Run.State, " --run-id "+r.Run.Plan.RunID
	step := func(what, command string) { p.verbatim("  %-17s %s", what, strong("loopproof "+command)) }
	if len(r.Changes) > 0 {
		p.heading("Change")
		p.Changes(r.Changes)
	}
	if r.Run.Damage != nil || r.discarded {
		return
	}
	if advice := outlook(s); advice != "" {
		p.Line("\n%s", advice)
	}
	p.Line("")
	if len(r.Changes) > 0 {
		step("See it", "diff"+id)
	}
	if last := s.Last(); last != nil && last.Tree != "" && last.Tree != r.Run.Outcome() && last.Tree != s.Plan.Base {
		step(fmt.Sprintf("See attempt %d", last.N), fmt.Sprintf("diff%s --candidate %d", id, last.N))
	}
	switch {
	case len(r.Changes) == 0:
	case r.promoted():
		step("Undo it", "promote --undo"+id)
	case !s.Converged(r.Run.Outcome()) && !r.accepted():
		step("Take it as it is", "accept"+id+" --reason TEXT, then promote")
	case !s.Plan.InPlace():
		step("Apply it", "promote"+id)
	}
	switch {
	case s.WorthResuming():
		step("Resume", "run --resume"+id)
	case (s.Halt.Reason == halt.HumanRequired || s.Halt.Reason == halt.NoProgress) && s.Last().Review() != nil:
	case s.Halt.Reason != halt.Success && len(r.Changes) > 0 && s.Plan.Workflow == nil:
		step("Go on from it", "run --from "+s.Plan.RunID)
	}
}

// outlook says whether more attempts would help.
func outlook(s *loop.State) string {
	if s.Halt == nil || len(s.Attempts) == 0 {
		return ""
	}
	switch s.Halt.Reason {
	case halt.Success:
		if s.Plan.InPlace() {
			return "No more attempts are needed. The change is in your project."
		}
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
		if s.Halt.Cause == string(proof.NothingFailsOnBase) {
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
	if last := s.Last(); last.Score != nil && last.Score.Value != nil {
		return s.Numeric.Stale == 0
	}
	return s.Stalled() == 0
}

// Changes lists changed files.
func (p *Page) Changes(changes []tree.Change) {
	const shown = 25
	for _, c := range changes[:min(len(changes), shown)] {
		p.Line("  %-8s %s", home.EditOf(c), c.Path)
	}
	if more := len(changes) - shown; more > 0 {
		p.Line("  and %d more", more)
	}
}

// Run is the whole account of a run, from its record.
func (p *Page) Run(r *Record) {
	for _, warning := range r.Warnings {
		p.Line("%s %s", wary("warning:"), warning)
	}
	s := &r.Run.State
	if len(r.Run.Entries) == 0 {
		p.beyondDamage(r)
		return
	}
	p.project(s.Plan, slices.ContainsFunc(r.Promotions, func(p journal.Promotion) bool { return p.State != journal.Undone && p.Branch == "" }))
	p.terms(s.Plan, "")
	if s.Baseline != nil {
		p.Baseline(s)
	}
	for _, c := range s.Calibrations {
		p.Calibration(c)
	}
	for _, a := range s.Attempts {
		p.Attempt(s, a)
	}
	p.Ending(r)
	p.beyondDamage(r)
	p.heading("Receipt")
	for _, line := range slices.Concat(r.sequel(), r.standing()) {
		p.Line("  %s", line)
	}
}

func (p *Page) beyondDamage(r *Record) {
	if len(r.later) > 0 {
		p.heading("Beyond the damage, and not to be trusted")
	}
	for i, m := range r.untrusted() {
		p.Line("  event %d  %s", r.later[i].Seq, joinPresent("  ", m.Event, m.Outcome, shorten(m.Detail, 80)))
	}
}
