//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
)

// forever is longer than any test may take, so a wait for it is a hang.
const forever = time.Hour

func script(text string) Spec {
	return Spec{Argv: Shell(text), Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func mustRun(ctx context.Context, tb testing.TB, s Spec) Result {
	tb.Helper()
	res, err := Run(ctx, s)
	if err != nil {
		tb.Fatal(err)
	}
	return res
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// cancelWhenReady runs s, and cancels it once it prints to stdout.
func cancelWhenReady(t *testing.T, s Spec) Result {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.Stdout = writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })
	return mustRun(ctx, t, s)
}

func TestEndings(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]Result{
		"echo hi":                {Tail: "hi\n"},
		"echo no >&2; exit 3":    {Exit: 3, Tail: "no\n"},
		"kill -USR1 $$":          {Exit: 128 + int(syscall.SIGUSR1), Signal: "SIGUSR1"},
		"kill -9 0":              {Exit: 137, Signal: "SIGKILL"},
		"cat":                    {},
		`printf 'a\377b'`:        {Tail: "a\uFFFDb"},
		"echo 1; echo 2 >&2":     {Tail: "1\n2\n"},
		"exec >&- 2>&-; exit 4":  {Exit: 4},
		"yes | head -1":          {Tail: "y\n"},
		"yes | head -c 99999998": {Tail: strings.Repeat("y\n", tailSize/2)},
	} {
		got := mustRun(t.Context(), t, script(text))
		if got.Duration <= 0 || got.OK() != (want.Exit == 0) {
			t.Errorf("%s: took %v, OK %v", text, got.Duration, got.OK())
		}
		if got.Duration = 0; got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestEnvironmentIsExactlyTheSpecs(t *testing.T) {
	t.Parallel()
	env, err := exec.LookPath("env")
	if err != nil {
		t.Fatal(err)
	}
	unmarked := func(text string) string {
		if runtime.GOOS == "darwin" {
			text, _, _ = strings.Cut(text, markPrefix)
		}
		return text
	}
	if got := mustRun(t.Context(), t, Spec{Argv: []string{env}}).Tail; unmarked(got) != "" {
		t.Errorf("a nil Env gave %q", got)
	}
	dir := t.TempDir()
	var out bytes.Buffer
	mustRun(t.Context(), t, Spec{Argv: []string{env}, Dir: dir, Stdout: &out, Env: []string{"A=1", "PWD=/old", "B=\xff", "A=2"}})
	if want := "PWD=" + dir + "\nB=\xff\nA=2\n"; unmarked(out.String()) != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

// This test is not parallel: a fork would keep its scripts open for writing.
func TestStarting(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"tool": "#!/bin/sh\necho ran", "crlf": "#!/bin/sh\r\n", "bare": "echo", "data": ""} {
		mode := os.FileMode(0o755)
		if name == "data" {
			mode = 0o644
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), mode); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		name, path, dir string
		want            error
		says            string
	}{
		{name: "tool", path: "/nowhere:" + dir},
		{name: "tool", path: ".", dir: dir},
		{name: "./tool", dir: dir},
		{name: "sh", path: dir, want: exec.ErrNotFound, says: "cannot start sh"},
		{name: "./absent", dir: dir, want: exec.ErrNotFound, says: "no such file"},
		{name: "./data", dir: dir, want: fs.ErrPermission},
		{name: "./crlf", dir: dir, want: fs.ErrNotExist, says: "line endings"},
		{name: "./bare", dir: dir, want: syscall.ENOEXEC, says: "#! line"},
		{name: "tool", path: dir, dir: dir + "/gone", want: fs.ErrNotExist, says: "working directory"},
	} {
		res, err := Run(t.Context(), Spec{Argv: []string{c.name}, Dir: c.dir, Env: []string{"PATH=" + c.path}})
		switch {
		case !errors.Is(err, c.want), res.OK() != (err == nil):
			t.Errorf("%+v: got %+v, %v", c, res, err)
		case err == nil && res.Tail != "ran\n":
			t.Errorf("%+v: printed %q", c, res.Tail)
		case err != nil && (!strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "%!")):
			t.Errorf("%+v: says %q", c, err)
		}
	}
	if _, err := Run(t.Context(), Spec{}); err == nil {
		t.Error("an empty command ran")
	}
}

func TestStreams(t *testing.T) {
	t.Parallel()
	var out, errs, both bytes.Buffer
	s := script("cat; echo 2 >&2; echo 3")
	s.Stdin, s.Stdout, s.Stderr = strings.NewReader("1\n"), &out, &errs
	mustRun(t.Context(), t, s)
	s.Stdin, s.Stdout, s.Stderr = strings.NewReader("1\n"), &both, &both
	mustRun(t.Context(), t, s)
	if out.String() != "1\n3\n" || errs.String() != "2\n" || both.String() != "1\n2\n3\n" {
		t.Errorf("stdout %q, stderr %q, shared %q", &out, &errs, &both)
	}
}

func TestASlowWriterLosesNothing(t *testing.T) {
	t.Parallel()
	total := 0
	s := script("echo; head -c 60000 /dev/zero")
	s.Stdout = writerFunc(func(p []byte) (int, error) {
		time.Sleep(100 * time.Millisecond)
		total += len(p)
		return len(p), nil
	})
	s.Stderr = writerFunc(io.Discard.Write)
	if mustRun(t.Context(), t, s); total != 60001 {
		t.Errorf("got %d bytes", total)
	}
}

func TestUnreadInputIsHarmless(t *testing.T) {
	t.Parallel()
	silent, w := io.Pipe()
	defer w.Close()
	for _, in := range []io.Reader{bytes.NewReader(make([]byte, 8<<20)), silent} {
		s := script("true")
		s.Stdin = in
		if res := mustRun(t.Context(), t, s); !res.OK() {
			t.Errorf("%T: %+v", in, res)
		}
	}
}

func TestAFailedStreamStopsTheChild(t *testing.T) {
	t.Parallel()
	broken := errors.New("disk full")
	writing, reading := script("yes"), script("sleep 3600")
	writing.Stdout = writerFunc(func([]byte) (int, error) { return 0, broken })
	reading.Stdin = iotest.ErrReader(broken)
	for _, s := range []Spec{writing, reading} {
		if res, err := Run(t.Context(), s); !errors.Is(err, broken) || res.OK() {
			t.Errorf("%v: exit %d, %v", s.Argv, res.Exit, err)
		}
	}
}

func TestStopping(t *testing.T) {
	t.Parallel()
	const traps = "trap 'exit 0' TERM; trap 'exit 2' INT; echo; while :; do sleep 0.05; done"
	for name, c := range map[string]struct {
		text      string
		grace     time.Duration
		interrupt bool
		exit      int
	}{
		"politely":       {text: traps, grace: forever, exit: 0},
		"by interrupt":   {text: traps, grace: forever, interrupt: true, exit: 2},
		"with no grace":  {text: traps, exit: 137},
		"past the grace": {text: "trap '' TERM; echo; sleep 3600", grace: 50 * time.Millisecond, exit: 137},
	} {
		s := script(c.text)
		s.Grace, s.Interrupt, s.Timeout = c.grace, c.interrupt, forever
		if res := cancelWhenReady(t, s); res.Exit != c.exit || !res.Cancelled || res.TimedOut || res.OK() {
			t.Errorf("%s: %+v", name, res)
		}
	}
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	s := script("sleep 3600")
	s.Timeout = 50 * time.Millisecond
	if res := mustRun(t.Context(), t, s); !res.TimedOut || res.Cancelled || res.Signal != "SIGKILL" || res.Duration < s.Timeout {
		t.Errorf("%+v", res)
	}
}

func TestAnEndedContextStartsNothing(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if res := mustRun(ctx, t, script("echo ran")); res != (Result{Exit: -1, Cancelled: true}) {
		t.Errorf("%+v", res)
	}
}
