package proc

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// escapers starts three descendants that keep the output pipe, and prints
// their ids on one line: a plain one, one in a new session, and a daemon.
const escapers = `sleep 3600 & a=$!
setsid sleep 3600 & b=$!
c=$(setsid sh -c 'trap "" TERM; sleep 3600 >&2 & echo $!')
echo $a $b $c
`

// TestMain lets the test binary play a parent of its own, which runs a script.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "parent" {
		os.Exit(m.Run())
	}
	if err := parent(os.Args[2], os.Args[3]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// parent has everything that a child must not inherit.
func parent(lockFile, text string) error {
	lock, err := lockOf(lockFile)
	if err != nil {
		return err
	}
	if _, err := unix.FcntlInt(lock.Fd(), unix.F_DUPFD, 40); err != nil {
		return err
	}
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGPIPE, unix.SIGTERM, unix.SIGTTOU, unix.SIGTSTP, unix.SIGUSR2)
	runtime.LockOSThread()
	var blocked unix.Sigset_t
	blocked.Val[0] = 1 << (unix.SIGUSR1 - 1)
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, nil); err != nil {
		return err
	}
	s := script(text)
	s.Stdout, s.Stderr, s.Grace, s.Hold = os.Stdout, os.Stdout, forever, []*os.File{lock}
	if program, ok := strings.CutPrefix(text, "direct "); ok {
		s.Argv = strings.Fields(program)
	}
	_, err = Run(context.Background(), s)
	return err
}

func lockOf(path string) (*os.File, error) {
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return f, unix.Flock(int(f.Fd()), unix.LOCK_EX)
}

func living(t *testing.T, pids string) (alive []process) {
	t.Helper()
	for field := range strings.FieldsSeq(pids) {
		pid, err := strconv.Atoi(field)
		if err != nil {
			t.Fatalf("want process ids, got %q", pids)
		}
		if p, ok := readProcess(pid); ok && !p.zombie {
			alive = append(alive, p)
		}
	}
	return alive
}

func assertGone(t *testing.T, pids string, n int) {
	t.Helper()
	if alive := living(t, pids); len(alive) > 0 || len(strings.Fields(pids)) != n {
		t.Errorf("of the %d processes %q, these live: %+v", n, pids, alive)
	}
}

func FuzzParseStat(f *testing.F) {
	f.Add("a) Z 1 2 (b\n", 7)
	f.Fuzz(func(t *testing.T, name string, parent int) {
		stat := fmt.Sprintf("9 (%s) S %d 4 %s2 0\n", name, parent, strings.Repeat("0 ", 27))
		if got, _ := parseStat(9, []byte(stat)); got != (process{pid: 9, parent: parent, group: 4, ignoresInterrupt: true}) {
			t.Errorf("got %+v", got)
		}
		parseStat(9, []byte(name))
	})
}

func TestNothingOutlivesTheChild(t *testing.T) {
	t.Parallel()
	for _, grace := range []time.Duration{0, 50 * time.Millisecond} {
		s := script(escapers)
		s.Grace = grace
		res := mustRun(t.Context(), t, s)
		if !res.OK() {
			t.Errorf("%+v", res)
		}
		assertGone(t, res.Tail, 3)

		s.Argv = Shell(escapers + "wait")
		assertGone(t, cancelWhenReady(t, s).Tail, 3)
	}
}

func TestForkingDoesNotOutrunUs(t *testing.T) {
	t.Parallel()
	res := cancelWhenReady(t, script("for i in 1 2 3; do (for j in $(seq 300); do setsid sleep 3600 & echo $!; done) & done; sleep 3600"))
	if alive := living(t, res.Tail); len(alive) > 0 {
		t.Errorf("these live: %+v", alive)
	}
}

func TestDeafDescendantsDoNotUseUpTheGrace(t *testing.T) {
	t.Parallel()
	s := script(`sh -c 'echo $$; kill -STOP $$' & wait`)
	s.Grace, s.Interrupt = forever, true
	assertGone(t, cancelWhenReady(t, s).Tail, 1)
}

func TestRunsLeaveEachOtherAlone(t *testing.T) {
	t.Parallel()
	in, release := io.Pipe()
	out, printed := io.Pipe()
	s := script(escapers + "cat")
	s.Stdin, s.Stdout = in, printed
	done := make(chan error)
	go func() { _, err := Run(t.Context(), s); done <- err }()
	pids, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	mustRun(t.Context(), t, script(escapers))
	if alive := living(t, pids); len(alive) != 3 {
		t.Errorf("of %q only these live: %+v", pids, alive)
	}
	release.Close()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	assertGone(t, pids, 3)
}

func TestAnOutsiderHoldingThePipeDoesNotHangUs(t *testing.T) {
	t.Parallel()
	in, release := io.Pipe()
	s := script("echo $$; cat")
	s.Stdin = in
	s.Stdout = writerFunc(func(p []byte) (int, error) {
		defer release.Close()
		held, err := os.OpenFile("/proc/"+strings.TrimSpace(string(p))+"/fd/1", os.O_WRONLY, 0)
		t.Cleanup(func() { held.Close() })
		return len(p), err
	})
	if res := mustRun(t.Context(), t, s); !res.OK() {
		t.Errorf("%+v", res)
	}
}

func TestKillingUsEndsEverythingBeforeTheLockIsFree(t *testing.T) {
	t.Parallel()
	lockFile := filepath.Join(t.TempDir(), "lock")
	cmd := exec.Command(os.Args[0], "parent", lockFile, escapers+"wait")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pids, _ := bufio.NewReader(out).ReadString('\n')
	if err := unix.Kill(-cmd.Process.Pid, unix.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if cmd.Wait() == nil {
		t.Fatal("the parent was not killed")
	}
	lock, err := lockOf(lockFile)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	assertGone(t, pids, 3)
}

func TestAKilledSupervisorIsNeverASuccess(t *testing.T) {
	t.Parallel()
	if res := mustRun(t.Context(), t, script("kill -9 $PPID; exec sleep 3600")); res.Exit != 137 {
		t.Errorf("%+v", res)
	}
}

func TestTheChildInheritsNothing(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"direct grep -E ^Sig(Ign|Blk) /proc/self/status":      "SigBlk: 0000000000000000 SigIgn: 0000000000000000",
		"ls /proc/$$/fd; true":                                "0 1 2",
		`set -- $(cat /proc/$$/stat); echo $(($6 - $$)) "$7"`: "0 0", // Its own session, and no terminal.
	} {
		out, err := exec.Command(os.Args[0], "parent", filepath.Join(t.TempDir(), "lock"), text).Output()
		if got := strings.Join(strings.Fields(string(out)), " "); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func BenchmarkOverhead(b *testing.B) {
	b.Run("Run", func(b *testing.B) {
		for b.Loop() {
			mustRun(b.Context(), b, script(":"))
		}
	})
	b.Run("os-exec", func(b *testing.B) {
		for b.Loop() {
			if _, err := exec.Command("/bin/sh", "-c", ":").CombinedOutput(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// This is how macOS has to find them.
func TestNothingOutlivesTheChildWithoutAdoption(t *testing.T) {
	t.Parallel()
	bystander := exec.Command("sleep", "3600")
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = bystander.Process.Kill(), bystander.Wait() }()
	for name, c := range map[string]struct {
		text  string
		count int
	}{
		"by the mark":          {escapers, 3},
		"by the child's group": {`env -i sleep 3600 & echo $!`, 1},
		"by a member's group":  {`setsid sh -c '(env -i sleep 3600 & echo $!); sleep 3600 & echo $!'`, 2},
		"by having seen it":    {`env -i setsid sleep 3600 & echo $!; sleep 2`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := script(c.text)
			s.noAdoption, s.Grace = true, 50*time.Millisecond
			assertGone(t, mustRun(t.Context(), t, s).Tail, c.count)
		})
	}
	s := script(`env -i setsid sh -c 'echo $$; exec sleep 3600' & wait`)
	s.noAdoption = true
	assertGone(t, cancelWhenReady(t, s).Tail, 1)
	if len(living(t, strconv.Itoa(bystander.Process.Pid))) != 1 {
		t.Error("a process that is no descendant was ended")
	}
}
