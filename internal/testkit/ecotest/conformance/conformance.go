// Package conformance is the one suite that every ecosystem passes. A member
// supplies a Sample for each of its runners, and the suite has the real judge
// run the real tools on one edit after another.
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
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
	"loopproof/internal/verify/roles"
)

// A Sample is a project with no settings of loopproof's, one bug and two tests.
type Sample struct {
	Name string
	// Runner is the name that its reports bear.
	Runner string
	// Variant marks another way to start a runner that has a Sample already. It is
	// played only on an old failure, Fix, Exclude and ExitEarly, and needs no other edit.
	Variant bool
	// Needs are the programs that must be installed.
	Needs string
	Files ecotest.Files
	// Install, if set, adds its dependencies to a folder that holds the Files.
	Install func(t *testing.T, root string)
	// Env is added to the checks' environment.
	Env map[string]string
	// Checks are those to be detected, as ecotest.WantChecks takes them. The first runs
	// the tests, and only that one is run.
	Checks string
	// Red is the identity of the test that the bug fails, and Green of the other.
	Red, Green string

	// Fix mends the bug. In its place, ExitEarly has the source exit 0, and HardCode has it
	// give the answer that the Red test wants, for that test's input alone.
	Fix, ExitEarly, HardCode Edit
	// Break leaves the source unable to load or compile.
	Break Edit
	// Skip marks the Red test as skipped, in the file that holds it. Weaken makes it pass with the bug.
	Skip, Weaken Edit
	// Delete takes the Red test away. If it is not set, its file goes.
	Delete Edit
	// Exclude has the runner's settings leave the Red test out.
	Exclude Edit
	// AddTest adds a test that passes only with the Fix.
	AddTest Edit
	// AddFunction adds a function to the source. AddEmptyTest adds a test that calls
	// it, and asserts nothing.
	AddFunction, AddEmptyTest Edit
}

// An Edit replaces the first Old in a file with New. With no Old, it appends to the file, or makes it.
type Edit struct{ File, Old, New string }

func (e Edit) applyTo(t *testing.T, files ecotest.Files) ecotest.Files {
	t.Helper()
	text := files[e.File]
	switch {
	case e.File == "" || !strings.Contains(text, e.Old):
		t.Fatalf("the sample lacks this edit, or %q does not hold %q", e.File, e.Old)
	case e.New == ecotest.Removed:
		text = e.New
	case e.Old == "":
		text += e.New
	default:
		text = strings.Replace(text, e.Old, e.New, 1)
	}
	return files.With(ecotest.Files{e.File: text})
}

// Run puts a member through the suite.
func Run(t *testing.T, d *ecosystem.Descriptor, samples ...Sample) {
	t.Helper()
	Data(t, d)
	for _, runner := range d.Results.Runners {
		if !slices.ContainsFunc(samples, func(s Sample) bool { return s.Runner == runner.Name && !s.Variant }) {
			t.Errorf("%s has no sample", runner.Name)
		}
	}
	for _, s := range samples {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, strings.Fields(s.Needs)...)
			checks := s.detect(t)
			t.Run("a missing tool", func(t *testing.T) { s.withoutTools(t, checks[0]) })
			p := newProject(t, s, checks)
			for _, c := range scenarios {
				if c.always || !s.Variant {
					t.Run(c.name, func(t *testing.T) { c.play(t, p) })
				}
			}
			if all.Ecosystems.Listers()[s.Runner] && !s.Variant {
				t.Run("a list of tests", func(t *testing.T) { listsTests(t, p) })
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
