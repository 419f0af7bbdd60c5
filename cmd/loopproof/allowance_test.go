package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/testkit/testenv"
)

// A spender runs budget commands on a scope with a limit.
type spender struct {
	tb       testing.TB
	dir      string
	state    string
	account  []string
	reserved *atomic.Int64
}

// newSpender states the limit in the settings, or as an adapter would.
func newSpender(tb testing.TB, limit int, adapter bool) spender {
	s := spender{tb: tb, dir: tb.TempDir(), state: tb.TempDir(), reserved: new(atomic.Int64)}
	limits := fmt.Sprintf(`"max_calls": %d, "phase_limits": {"builder": %[1]d}`, limit)
	s.write("loopproof.json", `{"scope": "s", "allowance": {`+limits+`}}`)
	if adapter {
		s.write("policy.json", `{"schema_version": 1, "scope": "s", `+limits+`}`)
		s.account = []string{"--store-dir", s.dir, "--policy", "policy.json"}
	}
	return s
}

func (s spender) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.tb.Fatal(err)
	}
}

func (s spender) command(args ...string) *exec.Cmd {
	cmd := exec.Command("loopproof", slices.Concat([]string{"budget", "--json"}, args, s.account)...)
	cmd.Dir, cmd.Env = s.dir, []string{"LOOPPROOF_HOME=" + s.state}
	return cmd
}

type spenderReply struct {
	Status     string
	HaltReason string `json:"halt_reason"`
	Errors     []string
	Standing   budget.Standing `json:"budget_scope"`
}

// ask fails the test on any error but an exhausted allowance.
func (s spender) ask(args ...string) (r spenderReply) {
	out, err := s.command(args...).Output()
	if json.Unmarshal(out, &r) != nil || err != nil && r.HaltReason != "budget_exceeded" {
		s.tb.Errorf("budget %v: %v: %s", args, err, out)
	}
	return r
}

func (s spender) nextCall() []string {
	return []string{"reserve", "--phase", "builder", "--call-id", fmt.Sprint("c/", s.reserved.Add(1))}
}

func TestRacingProcessesGetExactlyTheLimit(t *testing.T) {
	t.Parallel()
	const limit = 23
	for name, c := range map[string]struct {
		adapter bool
		states  int
	}{"settings": {false, 1}, "four states on one store": {true, 4}} {
		t.Run(name, func(t *testing.T) {
			s := newSpender(t, limit, c.adapter)
			var racers sync.WaitGroup
			places := make([]int, 64)
			for i := range places {
				racer := s
				racer.state = filepath.Join(s.state, fmt.Sprint(i%c.states))
				racers.Go(func() { places[i] = racer.ask(racer.nextCall()...).Standing.Used })
			}
			racers.Wait()
			slices.Sort(places)
			for i, place := range places {
				if place != max(i+1-(len(places)-limit), 0) {
					t.Fatalf("the racers got the places %v; want each of 1 to %d once", places, limit)
				}
			}
		})
	}
}

// Wherever the signal falls, the count must hold, so nothing depends on timing.
func TestKilledReservationsRefundNothing(t *testing.T) {
	t.Parallel()
	s := newSpender(t, 100, true)
	began := time.Now()
	counted := s.ask(s.nextCall()...).Standing.Used
	took := time.Since(began)
	for i := range time.Duration(20) {
		call := s.nextCall()
		cmd := s.command(call...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(took * i / 20)
		_ = cmd.Process.Kill() // It may have ended already.
		granted := cmd.Wait() == nil
		now := s.ask("status").Standing.Used
		if now != counted+1 && (granted || now != counted) {
			t.Fatalf("the count went from %d to %d; granted: %v", counted, now, granted)
		}
		if again := s.command(call...).Run() == nil; again != (now == counted) {
			t.Fatalf("the count went from %d to %d; granted again: %v", counted, now, again)
		}
		counted++
	}
}

func TestTheLedgerExample(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the example needs a POSIX shell")
	}
	t.Parallel()
	cmd := exec.Command("sh", filepath.Join("..", "..", "examples", "ledger", "migrate.sh"))
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()}
	out, err := cmd.CombinedOutput()
	for _, want := range []string{"7 new, 0 counted before", "0 new, 7 counted before", "8 of 8 used", `draws on the allowance of "lighthouse"`, "9 of 10 used"} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("%v; want %q in:\n%s", err, want, out)
		}
	}
}
