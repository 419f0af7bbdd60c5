package results

import (
	"bytes"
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
	"loopproof/internal/testkit/testenv"
)

type files map[string]string

func (f files) write(t *testing.T, root string) {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o755))
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// observed is a result, with all that the command printed.
type observed struct {
	*proof.Result
	output  string
	written []string
}

func observe(t *testing.T, s Setup) observed {
	t.Helper()
	s.Temp, s.Env = filepath.Join(t.TempDir(), "with space"), append(os.Environ(), s.Env...)
	must(t, os.Mkdir(s.Temp, 0o700))
	probe, err := Prepare(s)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-c", s.Check.Command)
	cmd.Dir, cmd.Env, cmd.WaitDelay = filepath.Join(s.Root, s.Check.Dir), probe.Env(), time.Minute
	cmd.Stdout = io.MultiWriter(&output, probe)
	cmd.Stderr = cmd.Stdout
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(t, err)
	}
	must(t, ctx.Err())
	result, written := probe.Finish(cmd.ProcessState.ExitCode(), output.String())
	return observed{&result, output.String(), written}
}

func check(t *testing.T, root, command string, env ...string) observed {
	t.Helper()
	return observe(t, Setup{Check: proof.Check{Command: command, Kind: proof.KindTest}, Root: root, Project: root, Env: env})
}

// A scenario is a project, a command, and everything that should be seen.
type scenario struct {
	name    string
	needs   string
	files   files
	command string
	env     []string

	outcome proof.Outcome
	// tests lists each name after its status: + passed, - failed, ~ skipped.
	tests    string
	broken   string
	noReport bool
	// incomplete and prints are parts of the texts.
	incomplete, prints string
	cause              proof.Cause
	more               func(*testing.T, observed)
}

// play runs each scenario in a project made of base and its own files.
func play(t *testing.T, command string, base files, prepare func(*testing.T, string), scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, strings.Fields(s.needs)...)
			root := t.TempDir()
			base.write(t, root)
			s.files.write(t, root)
			if prepare != nil {
				prepare(t, root)
			}
			if s.command == "" {
				s.command = command
			}
			s.verify(t, check(t, root, s.command, s.env...))
		})
	}
}

func (s scenario) verify(t *testing.T, got observed) {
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
	equal(t, "outcome", got.Outcome(), s.outcome)
	equal(t, "cause", cause, s.cause)
	equal(t, "no report", got.Report == nil, s.noReport || s.cause != "")
	equal(t, "tests", summary(report), s.tests)
	equal(t, "broken", strings.Join(broken, ", "), s.broken)
	if s.incomplete == "" {
		equal(t, "incomplete", report.Incomplete, "")
	}
	contains(t, "incomplete", report.Incomplete, s.incomplete)
	contains(t, "output", got.output, s.prints)
	if s.more != nil && !t.Failed() {
		s.more(t, got)
	}
	if t.Failed() {
		t.Logf("exit %d, findings %q, output:\n%s", got.Exit, got.Findings, shorten(got.output))
	}
}

func summary(r *proof.Report) string {
	var names []string
	for _, t := range r.Tests {
		names = append(names, map[proof.TestStatus]string{proof.TestPassed: "+", proof.TestFailed: "-", proof.TestSkipped: "~"}[t.Status]+t.Name)
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(a[1:], b[1:]) })
	return strings.Join(names, ", ")
}

func (o observed) test(t *testing.T, id string) proof.Test {
	t.Helper()
	i := slices.IndexFunc(o.Report.Tests, func(test proof.Test) bool { return test.ID == id })
	if i < 0 {
		t.Fatalf("no test %q in %+v", id, o.Report.Tests)
	}
	return o.Report.Tests[i]
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func contains(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: %q lacks %q", what, got, want)
	}
}

// disguise changes a file and keeps its modification time.
func disguise(t *testing.T, path, old, replacement string) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(strings.Replace(readText(path), old, replacement, 1)), 0o644))
	must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

const (
	passed  = proof.Passed
	failed  = proof.Failed
	errored = proof.Errored
)
