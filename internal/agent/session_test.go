package agent_test

import (
	"bytes"
	"context"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/testkit/agenttest"
)

var record = flag.Bool("record", false, "rewrite the streams in testdata from the real CLIs")

// A session is one real CLI, launched as the engine would launch it.
type session struct {
	agent.Launch
	t      *testing.T
	cli    agent.Agent
	model  *agenttest.Server
	home   string
	prompt string
	// stop ends the CLI, as a deadline would.
	stop chan struct{}

	reader         agent.Reader
	stdout, stderr bytes.Buffer
}

// eachCLI runs test in isolation for each CLI named, or for all.
func eachCLI(t *testing.T, test func(t *testing.T, name string), names ...string) {
	agenttest.EachCLI(t, names, test, "-record="+flag.Lookup("record").Value.String())
}

func newSession(t *testing.T, name string, script ...agenttest.Conversation) *session {
	s := &session{t: t, model: agenttest.Start(t, script...), prompt: "Mend the parser.", stop: make(chan struct{})}
	s.cli = lookup(t, name)
	s.Env = s.model.Env(t, name)
	s.home = agenttest.Getenv(s.Env, "HOME")
	s.Dir, s.Temp = filepath.Join(s.home, "my project"), filepath.Join(s.home, ".state", "my temp")
	must(t, os.MkdirAll(s.Temp, 0o700))
	write(t, filepath.Join(s.Dir, "parse.txt"), "broken\n")
	return s
}

func (s *session) run() agent.Outcome {
	s.t.Helper()
	command, err := s.cli.Command(s.Launch)
	must(s.t, err)
	s.reader = s.cli.NewReader(s.Launch)
	s.stdout.Reset()
	s.stderr.Reset()
	ctx, cancel := context.WithTimeout(s.t.Context(), 150*time.Second)
	defer cancel()
	bin := filepath.SplitList(agenttest.Getenv(s.Env, "PATH"))[0]
	cmd := exec.CommandContext(ctx, filepath.Join(bin, command.Argv[0]), command.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = s.Dir, command.Env, strings.NewReader(command.Stdin(s.prompt))
	cmd.Stdout, cmd.Stderr = io.MultiWriter(s.reader, &s.stdout), &s.stderr
	cmd.WaitDelay = 30 * time.Second
	cmd.Cancel = func() error {
		if command.Interrupt {
			return cmd.Process.Signal(syscall.SIGINT)
		}
		return cmd.Process.Signal(syscall.SIGTERM)
	}
	go func(doomed <-chan struct{}) {
		select {
		case <-doomed:
		case <-s.stop:
		case <-ctx.Done():
		}
		cancel()
	}(s.reader.Doomed())
	must(s.t, cmd.Start())
	_ = cmd.Wait() // the status is for the reader to judge
	out := s.reader.Finish(cmd.ProcessState.ExitCode(), s.stderr.String())
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Logf("%v\nstdout:\n%s\nstderr:\n%s\ntool results: %q", cmd.ProcessState, &s.stdout, &s.stderr, s.seen().ToolResults)
		}
	})
	if ctx.Err() == context.DeadlineExceeded {
		s.t.Error("the CLI was left to run until the test's deadline")
	}
	return out
}

// seen is the model's latest request.
func (s *session) seen() agenttest.Request {
	requests := s.model.Requests()
	if len(requests) == 0 {
		return agenttest.Request{}
	}
	return requests[len(requests)-1]
}

func (s *session) wantFailure(out agent.Outcome, want agent.Failure) {
	s.t.Helper()
	if out.Failure != want || want != "" && (out.Message == "" || out.Remedy == "") {
		s.t.Errorf("failure %q (%s; %s), want %q", out.Failure, out.Message, out.Remedy, want)
	}
}

func (s *session) wantBilled(out agent.Outcome, partial bool) {
	s.t.Helper()
	if got := amount(out.Usage.Tokens); got != s.model.Billed() || out.Partial != partial {
		s.t.Errorf("recorded %d tokens, partial %v; want the %d billed, partial %v", got, out.Partial, s.model.Billed(), partial)
	}
}

// keep saves the stream as a fixture, under -record.
func (s *session) keep(name string) {
	if *record {
		scrub := strings.NewReplacer(s.Dir, "/project", s.home, "/home/user", filepath.Dir(s.home), "/scratch", s.model.URL, "http://127.0.0.1",
			strings.NewReplacer("/", "-", " ", "-").Replace(s.Dir), "-project")
		path := filepath.Join("testdata", s.cli.Name(), name+".jsonl")
		write(s.t, path, scrub.Replace(s.stdout.String()))
		must(s.t, os.Chmod(path, 0o644))
	}
}

func lookup(tb testing.TB, name string) agent.Agent {
	tb.Helper()
	a, ok := agent.Lookup(name)
	if !ok {
		tb.Fatalf("no agent %q", name)
	}
	return a
}

const unknown = -1

func amount[T ~int64](n *T) int64 {
	if n == nil {
		return unknown
	}
	return int64(*n)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
}

// read gives "" for a file that is not there.
func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
