package main

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"loopproof/internal/testkit/testenv"
)

// A crashSite is a project and its state, in which loopproof is killed with
// SIGKILL just as it is about to make a chosen system call.
type crashSite struct{ site }

// A crashPoint is the first of some system calls that concerns a path.
type crashPoint struct{ calls, path string }

const (
	renames = "/^rename"
	unlinks = "/^(unlink|rmdir)"
	mkdirs  = "/^mkdir"
	links   = "/^link"
	writes  = "/^p?write"
)

func newCrashSite(t *testing.T) crashSite {
	testenv.Need(t, "strace", "git")
	if out, err := exec.Command("strace", "-o", os.DevNull, "true").CombinedOutput(); err != nil {
		testenv.Skip(t, "strace cannot trace here: "+string(out))
	}
	return crashSite{newSite(t)}
}

// withRun leaves a converged run, "r", that makes every kind of change.
func (s crashSite) withRun() crashSite {
	s.sh(`mkdir dir; for f in edit tool gone file dir/x mine; do echo "old $f" > $f; done
		git init -q; git add -A; git commit -qm first; echo uncommitted >> edit`)
	s.sh(`loopproof run --run-id r --exit-zero --check 'grep -q new edit' --exec '
		echo new > edit; chmod +x tool; rm -r gone file dir; mkdir -p file deep/er
		echo new > file/x; echo new > dir; ln -s edit link; yes | head -c 2000000 > deep/er/big'`)
	return s
}

func (s crashSite) kill(at crashPoint, args ...string) {
	s.Helper()
	trace := []string{"-f", "-o", os.DevNull, "-e", "trace=" + at.calls, "-e", "inject=" + at.calls + ":signal=KILL", "-P", filepath.Join(s.project, at.path)}
	out, err := s.command("strace", slices.Concat(trace, []string{"loopproof"}, args)...).CombinedOutput()
	if err == nil || !strings.Contains(err.Error(), "killed") {
		s.Fatalf("%s was not killed at %v: %v\n%s", args, at, err, out)
	}
}

// inState gives a path in the state folder as a crashPoint wants it.
func (s crashSite) inState(path string) string {
	return filepath.Join("..", filepath.Base(s.state), path)
}

// files describes the project, a line for each file, link and folder.
func (s crashSite) files() map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(s.sh(`find . -name .git -prune -o -type f -printf '%p %m ' -execdir cksum {} \; -o -printf '%p %y %l\n'`)) {
		lines[line] = true
	}
	return lines
}

func (s crashSite) want(at crashPoint, script string, want map[string]bool) {
	s.Helper()
	s.sh(script)
	if got := s.files(); !maps.Equal(got, want) {
		s.Fatalf("killed at %v, then %s:\n got %q\nwant %q", at, script, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// wantWhole allows each file to be old or new, but nothing in between.
func (s crashSite) wantWhole(at crashPoint, before, after map[string]bool) {
	s.Helper()
	for line := range s.files() {
		if !before[line] && !after[line] && !strings.Contains(line, "/.loopproof-") {
			s.Fatalf("killed at %v, the project holds %s", at, line)
		}
	}
}

const (
	promoteIt = "loopproof promote --yes"
	undoIt    = "loopproof promote --undo"
)

// An ending is a script, and the files that it should leave.
type ending struct {
	script string
	files  map[string]bool
}

// recoversBothWays kills promote twice: to take it back, and then to finish it.
// It leaves the project as it found it.
func (s crashSite) recoversBothWays(at crashPoint, flag string, back, on ending) {
	s.kill(at, "promote", flag)
	s.wantWhole(at, back.files, on.files)
	s.want(at, back.script, back.files)
	s.kill(at, "promote", flag)
	s.want(at, on.script, on.files)
	s.want(at, back.script, back.files)
}

func TestPromotionKilledAtEachStepLosesNothing(t *testing.T) {
	t.Parallel()
	s := newCrashSite(t).withRun()
	s.sh("echo later >> mine")
	before := s.files()
	s.sh(promoteIt)
	after := s.files()
	s.want(crashPoint{}, undoIt, before)

	// Until the intent is recorded, nothing has happened.
	intent := crashPoint{writes, s.inState("events.db-wal")}
	s.kill(intent, "promote", "--yes")
	s.want(intent, "! "+undoIt, before)

	for _, at := range []crashPoint{
		{unlinks, "dir/x"}, {unlinks, "file"}, {unlinks, "gone"}, {mkdirs, "deep"}, {mkdirs, "deep/er"}, {unlinks, "dir"}, {mkdirs, "file"},
		{renames, "deep/er/big"}, {renames, "dir"}, {renames, "edit"}, {renames, "file/x"}, {renames, "link"}, {renames, "tool"}, {"fsync", "."},
	} {
		s.recoversBothWays(at, "--yes", ending{undoIt, before}, ending{promoteIt, after})
	}
}

func TestUndoKilledAtEachStepLosesNothing(t *testing.T) {
	t.Parallel()
	s := newCrashSite(t).withRun()
	before := s.files()
	s.sh(promoteIt)
	after := s.files()
	for _, at := range []crashPoint{
		{writes, s.inState("events.db-wal")},
		{unlinks, "deep/er/big"}, {unlinks, "dir"}, {unlinks, "file/x"}, {unlinks, "link"}, {mkdirs, "dir"}, {unlinks, "file"},
		{renames, "dir/x"}, {renames, "edit"}, {renames, "file"}, {renames, "gone"}, {renames, "tool"},
		{unlinks, "deep/er"}, {unlinks, "deep"}, {"fsync", "."},
	} {
		s.recoversBothWays(at, "--undo", ending{promoteIt, after}, ending{undoIt, before})
	}
}

func TestReservationKilledAtEachStepSpendsOneCallOrNone(t *testing.T) {
	t.Parallel()
	for _, step := range []struct {
		at    crashPoint
		spent bool
	}{
		{crashPoint{mkdirs, "s/calls"}, false}, {crashPoint{links, "s/policy.json"}, false}, {crashPoint{"fsync", "s"}, false},
		{crashPoint{links, "s/calls/call-000001.json"}, false}, {crashPoint{"fsync", "s/calls"}, true},
		{crashPoint{writes, "state/events.db-wal"}, true}, {crashPoint{"fsync", "state/events.db-wal"}, true},
	} {
		s := newCrashSite(t)
		s.state = filepath.Join(s.project, "state")
		reserve := "budget reserve --json --store-dir " + s.project + " --policy policy.json --phase builder --call-id "
		// A first reservation elsewhere creates the state.
		s.sh(`echo '{"schema_version": 1, "scope": "s", "max_calls": 1, "phase_limits": {"builder": 1}}' > policy.json
			mkdir other; loopproof budget reserve --workdir other --phase builder --call-id 0`)
		s.kill(step.at, strings.Fields(reserve+"1")...)
		if again := s.command("loopproof", strings.Fields(reserve+"1")...).Run() == nil; again == step.spent {
			t.Errorf("killed at %v, the call was granted again: %v", step.at, again)
		}
		s.sh("loopproof " + reserve + "2 | grep allowance_exhausted; test $(ls s/calls | wc -l) = 1")
	}
}

func TestGCKilledAtEachStepLosesNothing(t *testing.T) {
	t.Parallel()
	s := newCrashSite(t).withRun()
	before := s.files()
	s.sh(promoteIt)
	after := s.files()
	s.sh(`loopproof run --exit-zero --run-id unwanted --check true --exec 'echo more >> junk'`)
	for _, at := range []crashPoint{
		{renames, s.inState("runs/unwanted")}, {writes, s.inState("events.db-wal")}, {unlinks, s.inState("trash")},
		{"fsync", s.inState("blobs/packs")}, {renames, s.inState("blobs/recent")},
	} {
		// One pack holds a file of a run to discard, and one that an accepted run needs.
		s.sh(`echo "unwanted $$" > junk; echo "wanted $$" > shared
			loopproof run --exit-zero --check true --exec 'echo more >> junk'; rm junk
			loopproof run --exit-zero --check true --exec 'rm shared'; rm shared
			loopproof accept --reason needed`)
		s.kill(at, "gc", "--discard", "--older-than", "0s")
		s.sh(`loopproof diff | grep '^-wanted'`)
		s.want(at, undoIt, before)
		s.want(at, promoteIt+" --run-id r", after)
	}
	s.sh(`loopproof gc --discard --older-than 0s; cd "$LOOPPROOF_HOME"; test -z "$(ls runs)"; test ! -e trash; ! grep -r unwanted blobs`)
	s.want(crashPoint{}, undoIt, before)
}

// The builder needs a second attempt, and logs each launch.
const twoAttempts = `echo $LOOPPROOF_ITERATION >> "$HOME-launches"; echo $LOOPPROOF_ITERATION >> work; test $(wc -l < work) -lt 2 || echo ok > a`

func TestRunKilledAfterEachEventResumes(t *testing.T) {
	t.Parallel()
	run := []string{"run", "--run-id", "r", "--exit-zero", "--no-progress-k", "0", "--check", "grep -q ok a", "--exec", twoAttempts}
	for n := 1; ; n++ {
		s := newCrashSite(t)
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
