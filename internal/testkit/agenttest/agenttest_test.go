package agenttest_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/testkit/agenttest"
	"loopproof/internal/testkit/testenv"
)

// The tests of the commands start this way too.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"loopproof": func() { fmt.Println("recorded ev_7") }})
}

func TestIsolate(t *testing.T) {
	const name = "AGENTTEST_INHERITED"
	inherited := os.Getenv(name)
	t.Setenv(name, "yes")
	t.Run("a (name) that needs+quoting", func(t *testing.T) {
		if !agenttest.Isolate(t) {
			return
		}
		if inherited != "" || os.Getppid() != 1 {
			t.Errorf("inherited %q, with the parent %d", inherited, os.Getppid())
		}
		if self, err := os.Readlink("/proc/self"); self != fmt.Sprint(os.Getpid()) {
			t.Errorf("/proc is another namespace's: %s, %v", self, err)
		}
		addresses, err := net.InterfaceAddrs()
		if err != nil || len(addresses) == 0 {
			t.Fatal(addresses, err)
		}
		for _, address := range addresses {
			if !address.(*net.IPNet).IP.IsLoopback() {
				t.Errorf("it has the address %v", address)
			}
		}
	})
}

func TestIsolatePassesOnAFailure(t *testing.T) {
	if strings.Contains(strings.Join(os.Args, " "), "fail-inside") {
		if agenttest.Isolate(t, "fail-inside") {
			t.Error("planted failure")
		}
		return
	}
	output, err := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$", "fail-inside").CombinedOutput()
	if strings.Contains(string(output), "--- SKIP") {
		testenv.Skip(t, "cannot make a private network namespace")
	}
	if err == nil || !strings.Contains(string(output), "planted failure") {
		t.Errorf("%v\n%s", err, output)
	}
}

type fatalRecorder struct {
	testing.TB
	message chan string
}

func (r fatalRecorder) Fatal(args ...any) {
	r.message <- fmt.Sprint(args...)
	runtime.Goexit()
}

func TestEnvNeedsIsolation(t *testing.T) {
	r := fatalRecorder{t, make(chan string, 1)}
	model := agenttest.Start(t)
	go func() {
		model.Env(r, "claude")
		r.message <- "it was handed out"
	}()
	if message := <-r.message; !strings.Contains(message, "Isolate") {
		t.Error(message)
	}
}

func TestConversationsFollowSessions(t *testing.T) {
	for _, name := range agents.Launchable().Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if !agenttest.Isolate(t) {
				return
			}
			cite := agenttest.Func(func(r agenttest.Request) agenttest.Step {
				return agenttest.Say("see " + regexp.MustCompile(`ev_\d+`).FindString(r.LastResult()))
			})
			model := agenttest.Start(t,
				agenttest.Conversation{agenttest.Say("first"), agenttest.Say("never asked for")},
				agenttest.Conversation{agenttest.Shell("loopproof"), cite},
			)
			cli, _ := agents.Launchable().Lookup(name)
			l := agent.Launch{Dir: t.TempDir(), Temp: t.TempDir(), Env: model.Env(t, name)}
			var tokens int64
			for _, want := range []string{"first", "see ev_7"} {
				out := run(t, cli, l)
				if out.Said != want || out.Usage.Tokens == nil {
					t.Fatalf("%+v, want it to say %q", out, want)
				}
				tokens += *out.Usage.Tokens
			}
			if seen := model.Requests(); len(seen) != 3 || seen[2].Conversation != 1 || tokens != model.Billed() {
				t.Errorf("%d requests; %d tokens of %d", len(seen), tokens, model.Billed())
			}
		})
	}
}

func run(t *testing.T, cli *agent.Descriptor, l agent.Launch) agent.Outcome {
	command, err := agents.Command(cli, l)
	if err != nil {
		t.Fatal(err)
	}
	bin := filepath.SplitList(agenttest.Getenv(l.Env, "PATH"))[0]
	cmd, reader := exec.Command(filepath.Join(bin, cli.Program), command.Argv[1:]...), cli.Launcher.NewReader(l)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = l.Dir, command.Env, strings.NewReader(command.Stdin("Go on.")), reader, &stderr
	if err := cmd.Run(); err != nil {
		t.Error(err, stderr.String())
	}
	return reader.Finish(cmd.ProcessState.ExitCode(), stderr.String())
}
