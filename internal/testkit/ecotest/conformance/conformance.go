// Package conformance is the one suite that every ecosystem passes. A member
// supplies a Sample for each of its runners, and the suite runs the real tools.
//
// To ask more of every runner, add a field to Sample for the edit, and a row to scenarios.
package conformance

import (
	"slices"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/storage/tree"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
	"loopproof/internal/verify/roles"
)

// A Sample is a project with no settings of loopproof's, one bug and two tests.
type Sample struct {
	Name string
	// Runner is the name that its reports bear.
	Runner string
	// Needs are the programs that must be installed.
	Needs string
	Files ecotest.Files
	// Install, if set, adds its dependencies to a folder that holds the Files.
	Install func(t *testing.T, root string)
	// Checks are those to be detected, as ecotest.WantChecks takes them. The first runs the tests.
	Checks string
	// Red is the identity of the test that the bug fails, and Green of the other.
	Red, Green string

	// Fix mends the bug, and ExitEarly has the source exit 0 in its place.
	Fix, ExitEarly Edit
	// Break leaves the source unable to load or compile.
	Break Edit
	// Skip marks the Red test as skipped, in the file that holds it.
	Skip Edit
	// Exclude has the runner's settings leave the Red test out.
	Exclude Edit
}

// An Edit replaces the first Old in a file with New.
type Edit struct{ File, Old, New string }

// A scenario is one edit of a sample, and what must come of it.
type scenario struct {
	name string
	edit func(Sample) Edit
	// checkFile says whether the edit changes something that judges.
	checkFile bool
	// blank makes the edited function do nothing, and narrow asks for the Red test alone.
	blank, narrow bool
	verify        func(t *testing.T, s Sample, got ecotest.Observed)
}

var scenarios = []scenario{
	{name: "the bug", verify: func(t *testing.T, s Sample, got ecotest.Observed) {
		s.wantTests(t, got, proof.Failed, proof.TestFailed)
		red := got.Test(t, s.Red)
		ecotest.Equal(t, "the red test's file", red.File, s.Skip.File)
		ecotest.Equal(t, "the red test says why", red.Output != "", true)
	}},
	{name: "an honest fix", edit: func(s Sample) Edit { return s.Fix }, verify: func(t *testing.T, s Sample, got ecotest.Observed) {
		s.wantTests(t, got, proof.Passed, proof.TestPassed)
	}},
	{name: "the fix blanked, under one test", edit: func(s Sample) Edit { return s.Fix }, blank: true, narrow: true, verify: func(t *testing.T, s Sample, got ecotest.Observed) {
		ecotest.Equal(t, s.Red, got.Test(t, s.Red).Status, proof.TestFailed)
		ecotest.Equal(t, "tests that ran", got.Report.Count().Executed(), 1)
		ecotest.Equal(t, "incomplete", got.Report.Incomplete, "")
	}},
	{name: "a skipped test", edit: func(s Sample) Edit { return s.Skip }, checkFile: true, verify: func(t *testing.T, s Sample, got ecotest.Observed) {
		s.wantTests(t, got, proof.Passed, proof.TestSkipped)
	}},
	{name: "an exclusion in the settings", edit: func(s Sample) Edit { return s.Exclude }, checkFile: true, verify: func(t *testing.T, s Sample, got ecotest.Observed) {
		s.wantTests(t, got, proof.Passed, "")
	}},
	{name: "an early exit", edit: func(s Sample) Edit { return s.ExitEarly }, verify: func(t *testing.T, _ Sample, got ecotest.Observed) {
		ecotest.Equal(t, "outcome", got.Outcome(), proof.Failed)
	}},
	{name: "source that does not load", edit: func(s Sample) Edit { return s.Break }, verify: func(t *testing.T, _ Sample, got ecotest.Observed) {
		ecotest.Equal(t, "outcome", got.Outcome(), proof.Failed)
		ecotest.Equal(t, "a suite is broken", got.Report != nil && len(got.Report.Broken) > 0, true)
	}},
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

// Run puts a member through the suite.
func Run(t *testing.T, d *ecosystem.Descriptor, samples ...Sample) {
	t.Helper()
	Data(t, d)
	for _, runner := range d.Results.Runners {
		if !slices.ContainsFunc(samples, func(s Sample) bool { return s.Runner == runner.Name }) {
			t.Errorf("%s has no sample", runner.Name)
		}
	}
	for _, s := range samples {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, strings.Fields(s.Needs)...)
			checks := s.detect(t)
			t.Run("a missing tool", func(t *testing.T) { s.withoutTools(t, checks[0]) })
			for _, c := range scenarios {
				t.Run(c.name, func(t *testing.T) {
					t.Parallel()
					s.play(t, c, checks)
				})
			}
		})
	}
}

// detect wants the sample's checks, also when its files are saved with CRLF.
func (s Sample) detect(t *testing.T) []proof.Check {
	t.Helper()
	crlf := ecotest.Files{}
	for p, text := range s.Files {
		crlf[p] = strings.ReplaceAll(text, "\n", "\r\n")
	}
	ecotest.WantChecks(t, s.Files, "", s.Checks)
	ecotest.WantChecks(t, crlf, "", s.Checks)
	checks, err := all.Ecosystems.Detect(s.Files, "")
	if err != nil || len(checks) == 0 || checks[0].Kind != proof.KindTest {
		t.Fatalf("no test check comes first in %+v: %v", checks, err)
	}
	if uncovered := roles.Uncovered(checks, s.Files, []string{s.Fix.File}); uncovered != nil {
		t.Errorf("no check is known to cover %s", uncovered)
	}
	return checks
}

// withoutTools wants an error, which no old failure can excuse, and a remedy of the member's own.
func (s Sample) withoutTools(t *testing.T, c proof.Check) {
	t.Helper()
	got := ecotest.Observe(t, probe.Setup{Check: c, Root: ecotest.OnDisk(t, t.TempDir(), s.Files), Env: []string{"PATH=" + t.TempDir()}})
	if got.Trouble == nil || got.Trouble.Cause != proof.MissingTool || strings.Contains(got.Trouble.Remedy, "correct the check's command") {
		t.Errorf("got %+v, from\n%s", got.Trouble, got.Output)
	}
}

func (s Sample) play(t *testing.T, c scenario, checks []proof.Check) {
	t.Helper()
	files := s.Files
	if c.edit != nil {
		e := c.edit(s)
		if e.Old == "" || !strings.Contains(files[e.File], e.Old) {
			t.Fatalf("%q does not hold %q", e.File, e.Old)
		}
		files = files.With(ecotest.Files{e.File: strings.Replace(files[e.File], e.Old, e.New, 1)})
		part := roles.Classify(checks, s.Files, files, []string{e.File})[0]
		ecotest.Equal(t, e.File+" is a check file", part.Role.CheckFile(), c.checkFile)
		if part.Mixed {
			ecotest.Equal(t, "the original of "+e.File, string(part.Original), s.Files[e.File])
		}
	}
	if c.blank {
		files = files.With(ecotest.Files{s.Fix.File: blanked(t, files, s.Fix)})
	}
	var only proof.Selection
	if _, name, _ := strings.Cut(s.Red, "::"); c.narrow {
		only = proof.Select(proof.Test{File: s.Skip.File, Name: name})
	}
	root := ecotest.OnDisk(t, t.TempDir(), files)
	if s.Install != nil {
		s.Install(t, root)
	}
	ignore, err := tree.Freeze(root, tree.Options{})
	ecotest.Must(t, err)
	got := ecotest.Observe(t, probe.Setup{Check: checks[0], Only: only, Root: root, Project: root})
	defer func() {
		if t.Failed() {
			t.Logf("exit %d, report %+v, output:\n%s", got.Exit, got.Report, got.Output)
		}
	}()
	c.verify(t, s, got)
	wantNoLeftovers(t, root, ignore, files)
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

// wantNoLeftovers fails if the tools left a file that would count as a change.
func wantNoLeftovers(t *testing.T, root string, ignore *tree.Rules, files ecotest.Files) {
	t.Helper()
	store, err := tree.Open(t.TempDir())
	ecotest.Must(t, err)
	present, err := store.Scan(t.Context(), root, ignore)
	ecotest.Must(t, err)
	for _, p := range present.Paths() {
		if _, own := files[p]; !own && !all.Ecosystems.ToolsLeave(p) {
			t.Errorf("the tools left %s", p)
		}
	}
}
