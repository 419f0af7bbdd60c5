package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	at "loopproof/internal/testkit/agenttest"
	"loopproof/internal/testkit/testenv"
)

// A night is the shop of testdata/days/night.txt, with a model that does whichever item it is given.
type night struct {
	agentRun

	mu sync.Mutex
	// sessions has the first word of each session's task.
	sessions []string
	running  *os.Process
}

// work is the model's first step in a session. The server fails the first session of the fix, and
// the run is killed in the first session of the change of behaviour.
func (n *night) work(r at.Request) at.Step {
	item := regexp.MustCompile(`# Task\s+(\w+)`).FindStringSubmatch(r.Prompt)[1]
	n.mu.Lock()
	defer n.mu.Unlock()
	again := slices.Contains(n.sessions, item)
	n.sessions = append(n.sessions, item)
	switch {
	case item == "Fix" && !again:
		return at.HTTPError(500)
	case item == "Charge" && !again:
		if err := n.running.Kill(); err != nil {
			n.t.Error(err)
		}
		return at.Hang()
	case item == "Give" && strings.Contains(r.Prompt, "Members get five percent"):
		item = "Answered"
	}
	return at.Shell("sh " + filepath.Join(n.home, "items.sh") + " " + item)
}

func (n *night) sh(script string) string {
	n.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = n.project, n.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (n *night) wantSessions(want string) {
	n.t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if got := strings.Join(n.sessions, " "); got != want {
		n.t.Errorf("the sessions were\n%s, want\n%s", got, want)
	}
}

func newNight(t *testing.T) *night {
	n := &night{agentRun: agentRun{terminal: terminal{t: t}}}
	n.model = at.Start(t, slices.Repeat([]at.Conversation{{at.Func(n.work), at.Say("That is all.")}}, 20)...)
	// The server's error must reach the run, and not be retried by the CLI.
	n.env = append(n.model.Env(t, "claude"), "CLAUDE_CODE_MAX_RETRIES=0", "npm_config_offline=true", "npm_config_update_notifier=false")
	n.home = at.Getenv(n.env, "HOME")
	n.project = filepath.Join(n.home, "shop")
	npm, err := exec.LookPath("npm")
	if err == nil {
		err = os.Symlink(npm, filepath.Join(filepath.SplitList(at.Getenv(n.env, "PATH"))[0], "npm"))
	}
	if err != nil {
		t.Fatal(err)
	}
	shop, err := txtar.ParseFile("testdata/days/night.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range shop.Files {
		n.write(f.Name, string(f.Data))
	}
	n.sh("sh ../setup.sh")
	return n
}

func TestANightsWork(t *testing.T) {
	testenv.Need(t, "npm")
	t.Parallel()
	if !at.Isolate(t) {
		return
	}
	n := newNight(t)
	var shown strings.Builder
	evening := exec.Command("loopproof", "run", "--task-file", "PLAN.md", "--run-id", "night", "--agent", "claude")
	evening.Dir, evening.Env, evening.Stdout, evening.Stderr = n.project, n.env, &shown, &shown
	n.mu.Lock()
	err := evening.Start()
	n.running = evening.Process
	n.mu.Unlock()
	if err != nil {
		t.Fatal(err)
	}
	err = evening.Wait()
	if t.Log(&shown); evening.ProcessState.Exited() {
		t.Fatalf("the run ended before it was killed: %v", err)
	}
	n.loopproof(0, "report").want("life", "cut_off")

	got := n.loopproof(11, "run", "--resume")
	got.want("items.*.status", "proven,proven,waiting,waiting,waiting,set_aside,set_aside,waiting")
	// Only the two mishaps, and the cheat, cost a second session.
	const overnight = "Add Fix Fix Rename Charge Charge Explain Give Round Round Upgrade"
	n.wantSessions(overnight)
	t.Log(n.sh("loopproof report"))

	n.loopproof(0, "tell", "Members get five percent.")
	n.loopproof(11, "run", "--resume").want("items.*.status", "proven,proven,waiting,waiting,waiting,proven,set_aside,waiting")
	n.wantSessions(overnight + " Give")

	n.loopproof(11, "promote", "--yes", "--branch", "night")
	t.Log(n.sh("loopproof accept --reason looked; loopproof promote --yes --branch night"))
	if commits := strings.Fields(n.sh("sh ../each-commit.sh")); len(commits) != 7 {
		t.Errorf("%d commits are green, want 7", len(commits))
	}
	if open := n.sh(`grep -F '[ ]' PLAN.md; ! grep -r nearest src`); open != "- [ ] Round the total to the nearest ten cents\n" {
		t.Errorf("what is left open is %q", open)
	}
}
