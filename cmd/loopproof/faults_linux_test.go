package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loopproof/internal/testenv"
)

// TestDiskFaults runs the scripts that need a user namespace: to mount a small
// disk, or to be somebody other than root.
func TestDiskFaults(t *testing.T) {
	testenv.Need(t, "unshare", "git")
	if out, err := exec.Command("unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", t.TempDir()).CombinedOutput(); err != nil {
		testenv.Skip(t, "no user namespace can be made here: "+string(out))
	}
	t.Parallel()
	testscript.Run(t, scriptParams("testdata/faults/disk"))
}

// The builder needs a second attempt, and logs each launch.
const twoAttempts = `echo $LOOPPROOF_ITERATION >> "$HOME-launches"; echo $LOOPPROOF_ITERATION >> work; test $(wc -l < work) -lt 2 || echo ok > a`

func TestRunKilledAfterEachEventResumes(t *testing.T) {
	testenv.Need(t, "strace")
	if out, err := exec.Command("strace", "-o", os.DevNull, "true").CombinedOutput(); err != nil {
		testenv.Skip(t, "strace cannot trace here: "+string(out))
	}
	t.Parallel()
	run := []string{"run", "--run-id", "r", "--exit-zero", "--no-progress-k", "0", "--check", "grep -q ok a", "--exec", twoAttempts}
	for n := 1; ; n++ {
		project, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		s := crashSite{t, project, project + "-state"}
		s.sh("echo bad > a")
		if !s.killAfterCommit(n, run) {
			if n < 15 {
				t.Fatalf("the run made only %d commits", n-1)
			}
			return
		}
		again := run
		if s.command("loopproof", "report").Run() == nil {
			again = []string{"run", "--resume", "--exit-zero"}
		}
		if out, err := s.command("loopproof", again...).CombinedOutput(); err != nil {
			t.Fatalf("killed after commit %d, then %q: %v\n%s", n, again, err, out)
		}
		// No attempt was launched twice, and none lost its work.
		s.sh(fmt.Sprintf(`: commit %d; grep -q bad a; loopproof promote --yes; grep -q ok a
			test -z "$(sort "$HOME-launches" | uniq -d)"; test "$(tail -1 work)" = "$(tail -1 "$HOME-launches")"
			test $(wc -l < work) -ge $(($(wc -l < "$HOME-launches") - 1))`, n))
	}
}

// killAfterCommit kills loopproof once it has synced its events n times, and
// reports whether it got that far. strace's own count would be for each thread.
func (s crashSite) killAfterCommit(n int, args []string) (reached bool) {
	trace := []string{"-f", "--seccomp-bpf", "-qq", "-o", "/dev/stdout", "-e", "signal=none", "-e", "trace=fsync", "-e", "inject=fsync:delay_exit=10ms",
		"-P", filepath.Join(s.state, "events.db-wal"), "loopproof"}
	cmd := s.command("strace", slices.Concat(trace, args)...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.Fatal(err)
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		before, _, synced := strings.Cut(lines.Text(), " fsync(")
		if thread, err := strconv.Atoi(strings.TrimSpace(before)); synced && err == nil {
			if n--; n == 0 {
				_ = syscall.Kill(thread, syscall.SIGKILL) // It may just have ended.
			}
		}
	}
	if err := cmd.Wait(); err != nil && n > 0 {
		s.Fatalf("the run failed by itself: %v", err)
	}
	return n <= 0
}
