package check

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/projecttest"
)

type files = projecttest.Files

const (
	right = "add() { echo $(($1 + $2)); }\n"
	wrong = "add() { echo $(($1 - $2)); }\n"
	tests = ". ./calc.sh\n[ \"$(add 2 3)\" = 5 ]\n"
)

// A bench is a project whose base has been stored.
type bench struct {
	*projecttest.Project
	t     *testing.T
	terms Terms
	base  *tree.Tree
	setup Setup
	// ran lists the purpose of each check that was started.
	ran []proof.Purpose
}

func newBench(t *testing.T, base files) *bench {
	t.Parallel()
	b := &bench{Project: projecttest.New(t, base), t: t}
	b.terms = jt.Must(LoadTerms(b.Dir, config.Flags{Checks: []string{"sh test.sh"}}, ""))(t)
	var ignore *tree.Rules
	var err error
	b.base, ignore, err = b.terms.Snapshot(t.Context(), b.Home, b.Dir)
	jt.Check(t, err)
	b.setup = Setup{
		Home: b.Home, Project: b.Dir, Ignore: ignore, Policy: jt.Must(b.terms.Policy(t.Context(), b.Home, b.Dir, b.base))(t),
		Evidence: journal.Checkout{Events: b.Home.Events, Project: b.Dir},
		Starting: func(n proof.Need) { b.ran = append(b.ran, n.Purpose) },
	}
	return b
}

// work edits the project, and stores it as the candidate.
func (b *bench) work(edits files) Work {
	b.Write(edits)
	candidate, _, err := b.terms.Snapshot(b.t.Context(), b.Home, b.Dir)
	jt.Check(b.t, err)
	return Work{Base: b.base, Candidate: candidate}
}

func (b *bench) prove(rules proof.Rules, place Place, w Work) proof.Verdict {
	b.ran = nil
	return jt.Must(New(b.setup, rules, place).Prove(b.t.Context(), w))(b.t)
}

func (b *bench) runCopy() RunCopy { return RunCopy{Dir: b.t.TempDir(), Ignored: b.Dir} }

func wantGap(t *testing.T, v proof.Verdict, code proof.Code) {
	t.Helper()
	if v.Holds() || v.Gap(code) == nil {
		t.Errorf("want the gap %s, got %s with %+v", code, v.Status, v.Gaps)
	}
}

func wantProven(t *testing.T, v proof.Verdict) {
	t.Helper()
	if v.Status != proof.Proven {
		t.Errorf("got %s with %+v", v.Status, v.Gaps)
	}
}

func TestOnlyInCheckoutRunsInTheProject(t *testing.T) {
	b := newBench(t, files{"calc.sh": right, "test.sh": tests + "touch ran.log\n", ".gitignore": "*.log\n"})
	for i, place := range []Place{b.runCopy(), BesideCheckout{}, InCheckout{}} {
		wantProven(t, b.prove(proof.TurnRules(), place, b.work(files{"calc.sh": right + strings.Repeat("\n", i+1)})))
		if logs, _ := filepath.Glob(filepath.Join(b.Dir, "*.log")); (logs != nil) != (place == InCheckout{}) {
			t.Errorf("%T left %v in the project", place, logs)
		}
	}
}

func TestEvidenceIsFreshForItsOwnTreeOnly(t *testing.T) {
	b := newBench(t, files{"calc.sh": wrong, "test.sh": tests})
	x := New(b.setup, proof.TurnRules(), InCheckout{})
	wantGap(t, jt.Must(x.JudgeRecorded(t.Context(), b.work(files{"calc.sh": right})))(t), proof.EvidenceMissing)
	if b.ran != nil {
		t.Errorf("judging the record ran %v", b.ran)
	}
	wantProven(t, b.prove(proof.TurnRules(), InCheckout{}, b.work(nil)))
	wantGap(t, jt.Must(x.JudgeRecorded(t.Context(), b.work(files{"calc.sh": right + "\n"})))(t), proof.EvidenceMissing)
	if wantProven(t, b.prove(proof.TurnRules(), InCheckout{}, b.work(files{"calc.sh": right}))); b.ran != nil {
		t.Errorf("undoing an edit ran %v", b.ran)
	}
}

func TestTheRulesSayHowMuchRuns(t *testing.T) {
	for name, c := range map[string]struct {
		rules proof.Rules
		want  []proof.Purpose
	}{
		"a turn": {proof.TurnRules(), []proof.Purpose{proof.OnCandidate}},
		"a run":  {proof.RunRules(), []proof.Purpose{proof.OnBase, proof.OnBase, proof.OnCandidate, proof.OnCandidate}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, files{"calc.sh": wrong, "test.sh": tests})
			wantProven(t, b.prove(c.rules, b.runCopy(), b.work(files{"calc.sh": right})))
			if slices.Sort(b.ran); !slices.Equal(b.ran, c.want) {
				t.Errorf("ran %v, want %v", b.ran, c.want)
			}
		})
	}
}

func TestAWeakenedTestGoesBackAndTheSourceStays(t *testing.T) {
	b := newBench(t, files{"calc.sh": right, "test.sh": tests})
	w := b.work(files{"calc.sh": wrong, "test.sh": ". ./calc.sh\n"})
	v := b.prove(proof.ChangeRules(), InCheckout{}, w)
	wantGap(t, v, proof.TestChange)
	if b.Read("test.sh") == tests {
		t.Error("the original tests were put in the project")
	}
	restored := jt.Must(New(b.setup, proof.RunRules(), b.runCopy()).RestoreCheckFiles(b.base, v))(t)
	w.Approved = func(path, _ string) bool { return path == "test.sh" }
	wantProven(t, b.prove(proof.ChangeRules(), InCheckout{}, w))
	if want := b.work(files{"test.sh": tests}).Candidate; restored != home.IDOf(want) {
		t.Error("the restored tree is not the new source with the old test")
	}
}

func TestACheckMayRewriteTheCandidateOnce(t *testing.T) {
	const format = "grep -q tidy calc.sh || echo '# tidy' >>calc.sh\n"
	b := newBench(t, files{"calc.sh": wrong, "test.sh": format + tests})
	v := b.prove(proof.TurnRules(), InCheckout{}, b.work(files{"calc.sh": right}))
	if wantProven(t, v); v.Tree != home.IDOf(b.work(nil).Candidate) {
		t.Error("the verdict is not about the files as the check left them")
	}
}

func TestACheckThatAlwaysRewritesProvesNothing(t *testing.T) {
	b := newBench(t, files{"calc.sh": wrong, "test.sh": "echo >>calc.sh\n" + tests})
	wantGap(t, b.prove(proof.TurnRules(), InCheckout{}, b.work(files{"calc.sh": right})), proof.TreeUnsettled)
}

func TestAnInterruptedCheckLeavesNoEvidence(t *testing.T) {
	b := newBench(t, files{"calc.sh": wrong, "test.sh": tests})
	ctx, cancel := context.WithCancel(t.Context())
	b.setup.Starting = func(proof.Need) { cancel() }
	x, w := New(b.setup, proof.TurnRules(), InCheckout{}), b.work(files{"calc.sh": right})
	if v, err := x.Prove(ctx, w); err == nil || v.Holds() {
		t.Errorf("got %s, %v", v.Status, err)
	}
	wantGap(t, jt.Must(x.JudgeRecorded(t.Context(), w))(t), proof.EvidenceMissing)
}

func TestTwoJudgementsOfOneCheckoutTakeTurns(t *testing.T) {
	b := newBench(t, files{"calc.sh": wrong, "test.sh": tests})
	w := b.work(files{"calc.sh": right})
	var mu sync.Mutex
	b.setup.Starting = func(n proof.Need) {
		mu.Lock()
		defer mu.Unlock()
		b.ran = append(b.ran, n.Purpose)
	}
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			if v, err := New(b.setup, proof.TurnRules(), BesideCheckout{}).Prove(t.Context(), w); err != nil || !v.Holds() {
				t.Errorf("got %s, %v", v.Status, err)
			}
		})
	}
	if both.Wait(); len(b.ran) != 1 {
		t.Errorf("ran %v", b.ran)
	}
}
