package promote

import (
	"errors"
	"testing"

	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/projecttest"
	"loopproof/internal/verify/check"
)

type files = projecttest.Files

// finished records a run that changed a.txt and halted, and leaves the project
// at its base. The check refuses a.txt and b.txt both saying "new".
func finished(t *testing.T, reason halt.Reason) (*projecttest.Project, Request) {
	t.Parallel()
	ctx, p := t.Context(), projecttest.New(t, files{"a.txt": "new", "b.txt": "old"})
	terms := jt.Must(check.LoadTerms(p.Dir, config.Flags{Checks: []string{"grep -q old a.txt b.txt"}}, ""))(t)
	changed, _, errChanged := terms.Snapshot(ctx, p.Home, p.Dir)
	p.Write(files{"a.txt": "old"})
	start, rules, err := terms.Snapshot(ctx, p.Home, p.Dir)
	jt.Check(t, errors.Join(errChanged, err))
	base, candidate := home.IDOf(start), home.IDOf(changed)
	run := jt.Must(journal.CreateRun(ctx, p.Home, loop.Plan{
		RunID: "r", Project: p.Dir, Scope: "s", Base: base, First: base, Limits: loop.DefaultLimits(),
		Rules: jt.Must(p.Home.PutJSON(rules))(t), Policy: jt.Must(terms.Policy(ctx, p.Home, p.Dir, start))(t),
	}))(t)
	for _, e := range []loop.Event{
		loop.Baselined{Verdict: proof.Unjudged(base, nil, "red")}, loop.Launched{Iteration: 1, CallID: "r/000001/builder"},
		loop.Built{Iteration: 1}, loop.Stored{Iteration: 1, Tree: candidate},
		loop.Judged{Iteration: 1, Verdict: proof.Verdict{Status: proof.Proven, Tree: candidate, Base: base}},
		loop.Halted{Reason: reason, Candidate: candidate},
	} {
		jt.Check(t, run.Append(ctx, e))
	}
	return p, Request{Run: run, Candidate: candidate, Project: p.Dir, Confirm: func(Result) error { return nil }}
}

func want(t *testing.T, p *projecttest.Project, err error, cause, a, b string) {
	t.Helper()
	if cause == "" && err != nil || cause != "" && fault.Of(err).Cause != cause {
		t.Errorf("got the error %v, want the cause %q", err, cause)
	}
	if p.Read("a.txt") != a || p.Read("b.txt") != b {
		t.Errorf("the files hold %q and %q, want %q and %q", p.Read("a.txt"), p.Read("b.txt"), a, b)
	}
}

func TestPromoteAndUndoKeepLaterEdits(t *testing.T) {
	p, r := finished(t, halt.Success)
	p.Write(files{"b.txt": "old, edited"})
	_, err := Apply(t.Context(), p.Home, r)
	want(t, p, err, "", "new", "old, edited")
	if again, err := Apply(t.Context(), p.Home, r); err != nil || again.Promotion != nil {
		t.Errorf("a second promotion gave %+v, %v", again, err)
	}
	p.Write(files{"b.txt": "old, edited twice"})
	_, err = Undo(t.Context(), p.Home, p.Dir, "")
	want(t, p, err, "", "old", "old, edited twice")
	_, err = Undo(t.Context(), p.Home, p.Dir, "")
	want(t, p, err, "nothing_to_undo", "old", "old, edited twice")
}

func TestARunThatDidNotConvergeIsRefused(t *testing.T) {
	p, r := finished(t, halt.MaxIterations)
	_, err := Apply(t.Context(), p.Home, r)
	want(t, p, err, "not_converged", "old", "old")
}

func TestAnEditIsNeverOverwritten(t *testing.T) {
	p, r := finished(t, halt.Success)
	p.Write(files{"a.txt": "mine"})
	_, err := Apply(t.Context(), p.Home, r)
	want(t, p, err, "conflict", "mine", "old")

	p.Write(files{"a.txt": "old"})
	jt.Must(Apply(t.Context(), p.Home, r))(t)
	p.Write(files{"a.txt": "mine again"})
	_, err = Undo(t.Context(), p.Home, p.Dir, "")
	want(t, p, err, "conflict", "mine again", "old")
}

func TestAnEditMadeWhileAskingStopsThePromotion(t *testing.T) {
	p, r := finished(t, halt.Success)
	r.Confirm = func(Result) error {
		p.Write(files{"b.txt": "late"})
		return nil
	}
	_, err := Apply(t.Context(), p.Home, r)
	want(t, p, err, "project_changed", "old", "late")
}

func TestTwoChangesAreCheckedTogether(t *testing.T) {
	p, r := finished(t, halt.Success)
	p.Write(files{"b.txt": "new"})
	_, err := Apply(t.Context(), p.Home, r)
	want(t, p, err, "combined_tree_fails", "old", "new")
	r.SkipChecks = true
	_, err = Apply(t.Context(), p.Home, r)
	want(t, p, err, "", "new", "new")
}
