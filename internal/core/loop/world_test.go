package loop_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// targets is the number of tests that the task is to fix.
const targets = 3

// A work is what one launch of the builder does, and what then comes of its tree.
type work struct {
	tree         proof.TreeID
	fixed, broke int
	// blind marks a check that says only that it is red.
	blind bool
	gap   proof.Code
	score float64
	veto  bool
	open  []string
	cost  *budget.Money
	// fails and limited mark a failed launch, and one that a rate limit ended.
	fails, limited bool
	// refuted marks work against which a challenger's test is upheld.
	refuted bool
}

func (w work) green() bool { return w.fixed == targets && w.broke == 0 && w.gap == "" }

func (w work) verdict() proof.Verdict {
	failures := targets - w.fixed + w.broke
	v := proof.Verdict{Status: proof.Unproven, Tree: w.tree, Tally: proof.Tally{
		Targets: targets, Fixed: w.fixed, Regressions: w.broke, Failures: failures, Blind: w.blind && failures > 0,
	}}
	v.Gaps = slices.Repeat([]proof.Gap{{Code: proof.TestFailing, For: proof.Agent}}, failures)
	if w.gap != "" {
		gap := proof.Gap{Code: w.gap, Subject: "file", For: proof.Agent}
		if w.gap.Approvable() {
			gap.For, gap.Files = proof.Either, []string{"file"}
		}
		v.Gaps = append(v.Gaps, gap)
	}
	if w.green() {
		v.Status = proof.Proven
	}
	return v
}

// A story is all that decides a simulated run.
type story struct {
	plan loop.Plan
	base work
	// launches are taken in turn, and then again from the first.
	launches  []work
	allowance int
}

func newPlan() loop.Plan {
	return loop.Plan{
		RunID: "r", Project: "project", Workspace: "workspace", Base: "base", First: "base",
		Builder: loop.Builder{Exec: "builder"}, Limits: loop.DefaultLimits(),
	}
}

type failer interface{ Fatalf(string, ...any) }

// A world carries out Next's steps in the engine's order of effects, and can
// crash before any one of them. All but its State outlasts a crash.
type world struct {
	loop.State
	story
	t failer

	journal            []loop.Event
	reserved, launched []string
	challengers        []string
	workspace          proof.TreeID
	kept               []proof.TreeID
	// effects counts the writes and launches. The process dies at each of crashes.
	effects int
	crashes []int
}

type crash struct{}

func play(t failer, s story, crashes ...int) *world {
	s.base.tree, s.allowance = s.plan.Base, cmp.Or(s.allowance, 100)
	w := &world{t: t, story: s, workspace: s.plan.Base}
	w.record(loop.Started{Plan: s.plan})
	w.effects, w.crashes = 0, crashes
	for resume := false; !w.live(resume); resume = true {
		w.refold()
	}
	return w
}

// live is one process. It reports whether that ended by itself.
func (w *world) live(resume bool) (ended bool) {
	defer func() {
		if r := recover(); r != nil && r != (crash{}) {
			panic(r)
		}
	}()
	if resume {
		var resumed loop.Resumed
		if w.Held != "" {
			resumed.Found = w.workspace
		}
		w.record(resumed)
	}
	for range 1000 {
		step := loop.Next(&w.State, "")
		if step.Action == loop.Done {
			return true
		}
		w.do(step)
	}
	w.t.Fatalf("Next does not end: it goes on with %+v", loop.Next(&w.State, ""))
	return true
}

func (w *world) effect() {
	if w.effects++; slices.Contains(w.crashes, w.effects) {
		panic(crash{})
	}
}

func (w *world) record(e loop.Event) {
	w.effect()
	before := w.Spent()
	if err := w.Apply(e, time.Time{}); err != nil {
		w.t.Fatalf("%v", err)
	}
	if after := w.Spent(); after.Money < before.Money || after.Calls < before.Calls {
		w.t.Fatalf("%+v refunds %+v to %+v", e, before, after)
	}
	w.journal = append(w.journal, e)
}

// refold reads the state back from the journal, as it would be stored.
func (w *world) refold() {
	w.State = loop.State{}
	for _, e := range w.journal {
		body, err := json.Marshal(e)
		if err == nil {
			e, err = loop.Decode(loop.TypeOf(e), loop.EventVersion, body)
		}
		if err == nil {
			err = w.Apply(e, time.Time{})
		}
		if err != nil {
			w.t.Fatalf("%v", err)
		}
	}
}

// about finds what is true of a tree: the first work that made it.
func (w *world) about(tree proof.TreeID) work {
	if i := slices.IndexFunc(w.launches, func(l work) bool { return l.tree == tree }); i >= 0 && tree != w.plan.Base {
		return w.launches[i]
	}
	base := w.base
	base.tree = tree
	return base
}

func (w *world) do(step loop.Step) {
	last := w.Last()
	switch step.Action {
	case loop.Baseline:
		w.record(loop.Baselined{Verdict: w.base.verdict()})
	case loop.Restore:
		w.record(loop.Restoring{Tree: step.Tree, Replaced: w.workspace})
		w.effect()
		w.workspace = step.Tree
		w.record(loop.Restored{Tree: step.Tree})
	case loop.Build:
		w.build()
	case loop.Settle:
		w.record(loop.Built{Iteration: last.N, Failure: string(loop.Interrupted)})
	case loop.Store:
		w.record(loop.Stored{Iteration: last.N, Tree: w.workspace})
		w.kept = append(w.kept, w.workspace)
	case loop.Meter:
		w.record(loop.Metered{Iteration: last.N, Launch: last.CallID})
	case loop.Judge:
		v, mended := w.about(last.Tree).verdict(), last.Tree
		if !v.Intact() {
			mended += " mended"
		}
		w.record(loop.Judged{Iteration: last.N, Verdict: v, Reverted: mended})
	case loop.List:
		w.record(loop.Listed{Iteration: step.Iteration, Failures: w.about(step.Tree).open})
	case loop.Score:
		about := w.about(step.Tree)
		scored := loop.Scored{Iteration: step.Iteration, Tree: step.Tree, Value: &about.score}
		if about.veto {
			scored.Vetoes = []string{"no"}
		}
		w.record(scored)
	case loop.Challenge:
		w.challenge(step)
	case loop.TryChallenge:
		w.tryChallenge(step)
	case loop.Seal:
		w.record(loop.Sealed{Iteration: last.N})
	case loop.Halt:
		w.record(step.Halt)
	default:
		w.t.Fatalf("no plan here needs the step %+v", step)
	}
}

// reserve spends a call, or records why it cannot.
func (w *world) reserve(n int, id, phase string) bool {
	switch {
	case slices.Contains(w.reserved, id):
		w.record(loop.Metered{Iteration: n, Calls: []budget.Spend{{ID: id, Phase: phase}}})
		return false
	case len(w.reserved) >= w.allowance:
		w.record(loop.PhaseHalted{Phase: phase, Halted: loop.Halted{Reason: halt.BudgetExceeded, OwnerCanFix: true}})
		return false
	}
	w.effect()
	w.reserved = append(w.reserved, id)
	return true
}

func (w *world) build() {
	n := w.Upcoming()
	id := w.CallID(n, "builder")
	if !w.reserve(n, id, "builder") {
		return
	}
	w.record(loop.Launched{Iteration: n, CallID: id})

	w.effect()
	w.wantRoom()
	if w.SpentOn(n).UnknownMoney == 0 {
		w.t.Fatalf("%s is being launched, and the record takes it to be free", id)
	}
	did := w.launchAt(len(w.launched))
	w.launched, w.workspace = append(w.launched, id), cmp.Or(did.tree, w.workspace)

	built := loop.Built{Iteration: n, Usage: budget.Usage{Money: did.cost}}
	if did.fails || did.limited {
		built.Failure = "builder_failed"
	}
	if did.limited && w.Last().Waits < 2 {
		built.RetryAt = time.Unix(1, 0)
	}
	w.record(built)
}

func (w *world) launchAt(i int) work { return w.launches[i%len(w.launches)] }

// wantRoom holds a launch to what the earlier ones really cost, whatever the
// record says.
func (w *world) wantRoom() {
	var spent budget.Total
	for i := range w.launched {
		spent = spent.Add(budget.Usage{Money: w.launchAt(i).cost})
	}
	if limit := w.plan.Limits.Meter.Money; limit > 0 && (spent.Money >= limit || spent.UnknownMoney > 0) {
		w.t.Fatalf("launched with %s spent, under a limit of %s", spent.Cost(), limit)
	}
}

// ending says how the run ended: "no_progress_detected after 4 on b".
func (w *world) ending() string {
	return fmt.Sprintf("%s after %d on %s", w.Halt.Reason, len(w.Attempts), w.Halt.Candidate)
}
