package conformance

import (
	"bytes"
	"context"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/testkit/agenttest"
)

var record = flag.Bool("record", false, "rewrite the streams in testdata from the real CLI")

// Isolate makes a test parallel, and is then agenttest.Isolate, passing on -record.
func Isolate(t *testing.T) bool {
	t.Helper()
	t.Parallel()
	return agenttest.Isolate(t, "-record="+strconv.FormatBool(*record))
}

// A Session is one real CLI, launched as a run would launch it, in a project
// that holds parse.txt. Change its fields before Run.
type Session struct {
	agent.Launch
	T      *testing.T
	Server *agenttest.Server
	// Home is the fresh home folder, and Bin the first folder on PATH.
	Home, Bin string
	Prompt    string

	cli *agent.Descriptor
	// stop ends the CLI, as a deadline would.
	stop           chan struct{}
	reader         agent.Reader
	stdout, stderr bytes.Buffer
}

// NewSession needs a test that has passed Isolate. Each Run takes the next conversation.
func NewSession(t *testing.T, d *agent.Descriptor, script ...agenttest.Conversation) *Session {
	s := &Session{T: t, Server: agenttest.Start(t, script...), Prompt: "Mend the parser.", cli: d, stop: make(chan struct{})}
	s.Env = s.Server.Env(t, d.Program)
	s.Home, s.Bin = s.Env.Get("HOME"), filepath.SplitList(s.Env.Get("PATH"))[0]
	s.Dir, s.Temp = filepath.Join(s.Home, "my project"), filepath.Join(s.Home, ".state", "my temp")
	must(t, os.MkdirAll(s.Temp, 0o700))
	WriteFile(t, filepath.Join(s.Dir, "parse.txt"), "broken\n")
	return s
}

// Configure puts text at the start of a file under Home, which it may create.
func (s *Session) Configure(file, text string) {
	path := filepath.Join(s.Home, file)
	WriteFile(s.T, path, text+ReadFile(path))
}

// Run runs the CLI until it ends or is doomed.
func (s *Session) Run() agent.Outcome {
	s.T.Helper()
	command, err := agents.Command(s.cli, s.Launch)
	must(s.T, err)
	s.reader = s.cli.Launcher.NewReader(s.Launch)
	s.stdout.Reset()
	s.stderr.Reset()
	ctx, cancel := context.WithTimeout(s.T.Context(), 150*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(s.Bin, filepath.Base(command.Argv[0])), command.Argv[1:]...)
	cmd.Dir, cmd.Env = s.Dir, command.Env
	stdin, err := cmd.StdinPipe()
	must(s.T, err)
	go func(input io.Reader) {
		_, _ = io.Copy(stdin, input) // the CLI need not read it all
		stdin.Close()
	}(command.Input(s.reader, s.Prompt))
	cmd.Stdout, cmd.Stderr = io.MultiWriter(s.reader, &s.stdout), &s.stderr
	cmd.WaitDelay = 30 * time.Second
	cmd.Cancel = func() error {
		defer stdin.Close()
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
	must(s.T, cmd.Start())
	_ = cmd.Wait() // the status is for the reader to judge
	out := s.reader.Finish(cmd.ProcessState.ExitCode(), s.stderr.String())
	s.T.Cleanup(func() {
		if s.T.Failed() {
			s.T.Logf("%v\nstdout:\n%s\nstderr:\n%s\ntool results: %q", cmd.ProcessState, &s.stdout, &s.stderr, s.lastRequest().ToolResults)
		}
	})
	if ctx.Err() == context.DeadlineExceeded {
		s.T.Error("the CLI was left to run until the test's deadline")
	}
	return out
}

// lastRequest is the model's latest request.
func (s *Session) lastRequest() agenttest.Request {
	requests := s.Server.Requests()
	if len(requests) == 0 {
		return agenttest.Request{}
	}
	return requests[len(requests)-1]
}

// WantFailure checks the kind of failure, which is "" for none, and that one is explained.
func (s *Session) WantFailure(out agent.Outcome, want agent.Failure) {
	s.T.Helper()
	if out.Failure != want || want != "" && (out.Message == "" || out.Remedy == "") {
		s.T.Errorf("failure %q (%s; %s), want %q", out.Failure, out.Message, out.Remedy, want)
	}
}

// WantBilled checks that the outcome counts every token that the model billed.
func (s *Session) WantBilled(out agent.Outcome, partial bool) {
	s.T.Helper()
	if got := Amount(out.Usage.Tokens); got != s.Server.Billed() || out.Partial != partial {
		s.T.Errorf("recorded %d tokens, partial %v; want the %d billed, partial %v", got, out.Partial, s.Server.Billed(), partial)
	}
}

// Record saves the latest stream as the Recording name, if the test runs with -record.
func (s *Session) Record(name string) {
	if *record {
		scrub := strings.NewReplacer(s.Dir, "/project", s.Home, "/home/user", filepath.Dir(s.Home), "/scratch", s.Server.URL, "http://127.0.0.1",
			strings.NewReplacer("/", "-", " ", "-").Replace(s.Dir), "-project")
		path := filepath.Join("testdata", name+".jsonl")
		WriteFile(s.T, path, scrub.Replace(s.stdout.String()))
		must(s.T, os.Chmod(path, 0o644))
	}
}
