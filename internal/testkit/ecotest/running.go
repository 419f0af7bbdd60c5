package ecotest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/testkit/testenv"
)

// Observed is a result, with all that the command printed and the reports that it wrote.
type Observed struct {
	*proof.Result
	Output  string
	Written []string
}

// A Scenario is a project, a command, and everything that should be seen.
type Scenario struct {
	Name string
	// Needs are the programs that must be installed.
	Needs   string
	Files   Files
	Command string
	Env     []string

	Outcome proof.Outcome
	// Tests lists each name after its status: + passed, - failed, ~ skipped.
	Tests    string
	Broken   string
	NoReport bool
	// Incomplete, Prints and Unread are parts of the texts.
	Incomplete, Prints, Unread string
	Cause                      proof.Cause
	More                       func(*testing.T, Observed)
}

// Observe runs a check under a probe, with the test's environment and then s.Env.
func Observe(t *testing.T, s probe.Setup) Observed {
	t.Helper()
	s.Temp, s.Env = cmp.Or(s.Temp, filepath.Join(t.TempDir(), "with space")), append(environ(), s.Env...)
	Must(t, os.MkdirAll(s.Temp, 0o700))
	p, err := probe.Prepare(&all.Ecosystems, s)
	Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-c", p.Command())
	cmd.Dir, cmd.Env, cmd.WaitDelay = filepath.Join(s.Root, s.Check.Dir), p.Env(), time.Minute
	cmd.Stdout = io.MultiWriter(&output, p)
	cmd.Stderr = cmd.Stdout
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		Must(t, err)
	}
	Must(t, ctx.Err())
	result, written := p.Finish(cmd.ProcessState.ExitCode(), output.String())
	return Observed{&result, output.String(), written}
}

// environ leaves out the certificates that Node would spend most of each start reading. No test is online.
func environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "NODE_EXTRA_CA_CERTS=") })
}

// Check runs a command as a test check of the project in root.
func Check(t *testing.T, root, command string, env ...string) Observed {
	t.Helper()
	return Observe(t, probe.Setup{Check: proof.Check{Command: command, Kind: proof.KindTest}, Root: root, Project: root, Env: env})
}

// Play runs each scenario in a project made of base and its own files.
func Play(t *testing.T, command string, base Files, prepare func(*testing.T, string), scenarios []Scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, strings.Fields(s.Needs)...)
			root := t.TempDir()
			base.Write(t, root)
			s.Files.Write(t, root)
			if prepare != nil {
				prepare(t, root)
			}
			if s.Command == "" {
				s.Command = command
			}
			s.Verify(t, Check(t, root, s.Command, s.Env...))
		})
	}
}

// Verify compares what was seen with what should be.
func (s Scenario) Verify(t *testing.T, got Observed) {
	t.Helper()
	report := got.Report
	if report == nil {
		report = &proof.Report{}
	}
	var broken []string
	for _, b := range report.Broken {
		broken = append(broken, b.Suite)
	}
	var cause proof.Cause
	if got.Trouble != nil {
		cause = got.Trouble.Cause
	}
	Equal(t, "outcome", got.Outcome(), s.Outcome)
	Equal(t, "cause", cause, s.Cause)
	Equal(t, "no report", got.Report == nil, s.NoReport || s.Cause != "")
	Equal(t, "tests", Summary(report), s.Tests)
	Equal(t, "broken", strings.Join(broken, ", "), s.Broken)
	if s.Incomplete == "" {
		Equal(t, "incomplete", report.Incomplete, "")
	}
	Contains(t, "incomplete", report.Incomplete, s.Incomplete)
	Equal(t, "read", got.Unread == "", s.Unread == "")
	Contains(t, "unread", got.Unread, s.Unread)
	Contains(t, "output", got.Output, s.Prints)
	if s.More != nil && !t.Failed() {
		s.More(t, got)
	}
	if t.Failed() {
		t.Logf("exit %d, findings %+v, output:\n%s", got.Exit, got.Findings, results.Shorten(got.Output))
	}
}

// Summary lists a report's tests as a Scenario does.
func Summary(r *proof.Report) string {
	var names []string
	for _, t := range r.Tests {
		names = append(names, map[proof.TestStatus]string{proof.TestPassed: "+", proof.TestFailed: "-", proof.TestSkipped: "~"}[t.Status]+t.Name)
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(a[1:], b[1:]) })
	return strings.Join(names, ", ")
}

// Test finds a test by its identity.
func (o Observed) Test(t *testing.T, id string) proof.Test {
	t.Helper()
	if o.Report == nil {
		t.Fatalf("there is no report; the trouble is %+v", o.Trouble)
	}
	i := slices.IndexFunc(o.Report.Tests, func(test proof.Test) bool { return test.ID == id })
	if i < 0 {
		t.Fatalf("no test %q in %+v", id, o.Report.Tests)
	}
	return o.Report.Tests[i]
}
