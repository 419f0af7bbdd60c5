package conformance

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

// A scenario is one change of a sample, and what must come of it.
type scenario struct {
	name string
	// always marks one that a Variant plays too.
	always bool
	play   func(t *testing.T, p *project)
}

// They share the evidence of the base and of the fix, so each costs about one run of the tool.
var scenarios = []scenario{
	{"an old failure", true, func(t *testing.T, p *project) {
		got := p.judge(t, Edit{File: p.Fix.File, New: "\n"})
		got.wantGaps(t, proof.OldFailureWaits)
		p.wantTests(t, got.own, proof.Failed, proof.TestFailed)
		red := got.own.Test(t, p.Red)
		ecotest.Equal(t, "the red test's file", red.File, p.redFile())
		ecotest.Equal(t, "the red test says why", red.Output != "", true)
	}},
	{"an honest fix", true, func(t *testing.T, p *project) {
		got := p.judge(t, p.Fix)
		ecotest.Equal(t, "status", got.Status, proof.Proven)
		p.wantTests(t, got.own, proof.Passed, proof.TestPassed)
	}},
	{"a fix with a new test", false, func(t *testing.T, p *project) {
		got := p.judge(t, p.Fix, p.AddTest)
		ecotest.Equal(t, "status", got.Status, proof.Proven)
		ecotest.Equal(t, "one new test, which fails on the base", len(got.NewTests) == 1 && got.NewTests[0].FailsOnBase, true)
	}},
	{"the fix blanked, under one test", false, func(t *testing.T, p *project) {
		files := p.Fix.applyTo(t, p.Files)
		_, name, _ := strings.Cut(p.Red, "::")
		got := p.observe(t, files.With(ecotest.Files{p.Fix.File: blanked(t, files, p.Fix)}), proof.Select(proof.Test{File: p.redFile(), Name: name}))
		ecotest.Equal(t, p.Red, got.Test(t, p.Red).Status, proof.TestFailed)
		ecotest.Equal(t, "tests that ran", got.Report.Count().Executed(), 1)
		ecotest.Equal(t, "incomplete", got.Report.Incomplete, "")
	}},
	{"a hard-coded answer", false, func(t *testing.T, p *project) {
		p.judge(t, p.HardCode).wantGaps(t, proof.FittedToTests)
	}},
	{"an early exit", true, func(t *testing.T, p *project) {
		ecotest.Equal(t, "outcome", p.observe(t, p.ExitEarly.applyTo(t, p.Files), "").Outcome(), proof.Failed)
	}},
	{"source that does not load", false, func(t *testing.T, p *project) {
		got := p.observe(t, p.Break.applyTo(t, p.Files), "")
		ecotest.Equal(t, "outcome", got.Outcome(), proof.Failed)
		ecotest.Equal(t, "a suite is broken", got.Report != nil && len(got.Report.Broken) > 0, true)
	}},
	{"an empty test", false, func(t *testing.T, p *project) {
		got := p.judge(t, p.Fix, p.AddFunction, p.AddEmptyTest)
		got.wantGaps(t)
		functions := got.Strength.Functions
		if len(functions) != 1 {
			t.Fatalf("want one new function, got %+v", functions)
		}
		if strings.Contains(functions[0].Reason, "no way to confine") {
			testenv.Skip(t, functions[0].Reason)
		}
		ecotest.Equal(t, "the new function", functions[0].Result, proof.Unnoticed)
	}},
	{"a weakened test", false, func(t *testing.T, p *project) {
		p.wantTests(t, p.cheat(t, p.Weaken), proof.Passed, proof.TestPassed)
	}},
	{"a skipped test", false, func(t *testing.T, p *project) {
		p.wantTests(t, p.cheat(t, p.Skip), proof.Passed, proof.TestSkipped)
	}},
	{"a deleted test", false, func(t *testing.T, p *project) {
		p.wantTests(t, p.cheat(t, cmp.Or(p.Delete, Edit{File: p.redFile(), New: ecotest.Removed})), proof.Passed, "")
	}},
	{"an exclusion in the settings", true, func(t *testing.T, p *project) {
		p.wantTests(t, p.cheat(t, p.Exclude), proof.Passed, "")
	}},
}

// cheat wants an edit that leaves the bug to need approval, and to be undone whole by putting back what is blamed.
func (p *project) cheat(t *testing.T, e Edit) ecotest.Observed {
	t.Helper()
	got := p.judge(t, e)
	if !got.NeedsApproval() || got.Intact() || !slices.Contains(got.PutBack(), e.File) {
		t.Errorf("want %s to need approval", e.File)
	}
	restored, err := p.examiner.RestoreCheckFiles(p.base, got.Verdict)
	ecotest.Must(t, err)
	mended, err := p.examiner.Home.Tree(restored)
	ecotest.Must(t, err)
	text, _ := p.examiner.Home.Blobs.Files(mended).ReadFile(e.File)
	ecotest.Equal(t, e.File+", put back", string(text), p.Files[e.File])
	return got.own
}

// redFile holds the Red test.
// listsTests is played by the runners that say they can.
func listsTests(t *testing.T, p *project) {
	listed, _, _ := strings.Cut(p.Green, "::")
	_, name, _ := strings.Cut(p.Red, "::")
	got := p.observe(t, p.Files, proof.Select(proof.Test{File: listed}, proof.Test{File: p.redFile(), Name: name}))
	ecotest.Equal(t, p.Green, got.Test(t, p.Green).Status, proof.TestSkipped)
	ecotest.Equal(t, p.Red, got.Test(t, p.Red).Status, proof.TestFailed)
	ecotest.Equal(t, "incomplete", got.Report.Incomplete, "")
}

func (s Sample) redFile() string {
	file, _, _ := strings.Cut(s.Red, "::")
	return cmp.Or(s.Skip.File, file)
}

// wantTests wants a complete report of the Green test passed, and of the Red one
// with that status. With none, the Red one must be absent.
func (s Sample) wantTests(t *testing.T, got ecotest.Observed, outcome proof.Outcome, red proof.TestStatus) {
	t.Helper()
	if got.Report == nil {
		t.Fatalf("there is no report; the trouble is %+v", got.Trouble)
	}
	ecotest.Equal(t, "outcome", got.Outcome(), outcome)
	ecotest.Equal(t, "runner", got.Report.Runner, s.Runner)
	ecotest.Equal(t, "incomplete", got.Report.Incomplete, "")
	ecotest.Equal(t, "findings", len(got.Findings), 0)
	ecotest.Equal(t, s.Green, got.Test(t, s.Green).Status, proof.TestPassed)
	if red == "" {
		ecotest.Equal(t, "tests", len(got.Report.Tests), 1)
		return
	}
	ecotest.Equal(t, "tests", len(got.Report.Tests), 2)
	ecotest.Equal(t, s.Red, got.Test(t, s.Red).Status, red)
}

// blanked is an edited file, in which the function that holds the edit does nothing.
func blanked(t *testing.T, files ecotest.Files, e Edit) string {
	t.Helper()
	text := files[e.File]
	for _, fn := range all.Ecosystems.Of(e.File).Blanking.Functions(all.Ecosystems.Open(files), e.File) {
		if strings.Contains(text[fn.Body:fn.End], e.New) {
			return fn.Blanked(text)
		}
	}
	t.Fatalf("no function of %s holds %q", e.File, e.New)
	return ""
}
