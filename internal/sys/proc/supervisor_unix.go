//go:build unix

package proc

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// supervisorName, as the whole argv, makes this binary a supervisor. It leaves
// out the product's name, so that whoever kills us by name spares the process
// that cleans up after us.
const supervisorName = "child-supervisor"

// markPrefix begins the name of the variable by which a family knows its members.
const markPrefix = "SUPERVISED_BY_"

const (
	// ordersFD carries a job, then perhaps one byte that asks to stop it. Its
	// end means that the parent is dead.
	ordersFD = 3
	// reportsFD carries a startReport, then an endReport.
	reportsFD = 4
)

const (
	// settleTime lets a descendant that is about to exit anyway, such as the
	// tee in "cmd > >(tee log)", finish its work.
	settleTime = 100 * time.Millisecond
	// killTimeout is how long we go on killing. What survives it belongs to
	// another user or is stuck in the kernel, and must not hang us.
	killTimeout  = 10 * time.Second
	killInterval = 20 * time.Millisecond
)

type startReport struct {
	Pid   int
	Errno syscall.Errno
}

type endReport struct {
	Result
	// NeverRan means that bubblewrap failed before it ran the child, so Exit is not the child's.
	NeverRan bool
}

// init runs on the main thread, to which Go pins it. The child's signal mask
// and parent-death signal both depend on that.
func init() {
	if len(os.Args) != 1 || os.Args[0] != supervisorName {
		return
	}
	// os.Exit would run the hooks of race and coverage builds.
	if err := supervise(os.NewFile(ordersFD, "orders"), os.NewFile(reportsFD, "reports")); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", supervisorName, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// A supervisor watches one child.
type supervisor struct {
	job
	pid    int
	family family
	// stop is a request to stop politely, and orphaned the parent's death.
	stop     chan os.Signal
	orphaned chan struct{}
	// exited closes once status and ended are set; childless, once there is
	// nothing left to reap.
	exited, childless chan struct{}
	status            syscall.WaitStatus
	ended             time.Time
}

func supervise(ordersPipe, reportsPipe *os.File) error {
	s := &supervisor{
		stop: make(chan os.Signal, 1), orphaned: make(chan struct{}),
		exited: make(chan struct{}), childless: make(chan struct{}),
	}
	// exec keeps a signal ignored, but resets one that is handled. These are
	// the ones that Go would leave as it found them, or die of.
	signal.Notify(s.stop, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT)
	if err := errors.Join(hideDescriptors(), unblockSignals()); err != nil {
		return err
	}
	orders, reports := bufio.NewReader(ordersPipe), gob.NewEncoder(reportsPipe)
	if err := gob.NewDecoder(orders).Decode(&s.job); err != nil {
		return err
	}

	if s.NoAdoption || !adoptOrphans() {
		// Its name is its own, so that a supervisor further down does not replace it.
		s.family.mark = markPrefix + rand.Text() + "=1"
		s.Env = append(s.Env, s.family.mark)
	}

	status, theirStatus, err := os.Pipe()
	if err != nil {
		return err
	}
	files := []uintptr{0, 1, 2}
	if s.Confined {
		files = append(files, theirStatus.Fd())
	}
	began := time.Now()
	pid, err := syscall.ForkExec(s.Path, s.Argv, &syscall.ProcAttr{Dir: s.Dir, Env: s.Env, Files: files, Sys: childAttributes()})
	theirStatus.Close()
	if err != nil {
		errno := syscall.EINVAL
		errors.As(err, &errno)
		return reports.Encode(startReport{Errno: errno})
	}
	s.pid = pid
	s.family.follow(pid)
	go s.reap()
	go s.listen(orders)
	// A dead parent is no reason to return early: the clean-up is still due.
	err = reports.Encode(startReport{Pid: pid})
	end := endReport{Result: s.watch(began)}
	if s.Confined && !end.TimedOut && !end.Cancelled && end.Signal == "" {
		said, _ := io.ReadAll(status) // What cannot be read does not show that it ran.
		end.NeverRan = !bytes.Contains(said, []byte(`"exit-code"`))
	}
	return errors.Join(err, reports.Encode(end))
}

// hideDescriptors keeps everything but the standard three from the child.
func hideDescriptors() error {
	dir, err := os.Open(descriptorsDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func (s *supervisor) listen(orders *bufio.Reader) {
	defer close(s.orphaned)
	for {
		if _, err := orders.ReadByte(); err != nil {
			return
		}
		select {
		case s.stop <- unix.SIGTERM:
		default:
		}
	}
}

func (s *supervisor) reap() {
	defer close(s.childless)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		// A later descendant may be given the same id.
		if pid == s.pid && !closed(s.exited) {
			s.status, s.ended = status, time.Now()
			close(s.exited)
		}
	}
}

func (s *supervisor) watch(began time.Time) Result {
	var res Result
	polite := unix.SIGTERM
	if s.Interrupt {
		polite = unix.SIGINT
	}
	select {
	case <-s.exited:
		if !s.awaitGone(settleTime, s.orphaned) {
			s.end(unix.SIGTERM)
		}
	case <-s.deadline():
		res.TimedOut = true
		s.end(polite)
	case <-s.stop:
		res.Cancelled = true
		s.end(polite)
	case <-s.orphaned:
		s.kill()
	}

	if !closed(s.exited) {
		res.Exit, res.Signal, res.Duration = 128+int(unix.SIGKILL), "SIGKILL", time.Since(began)
		return res
	}
	res.Exit, res.Duration = s.status.ExitStatus(), s.ended.Sub(began)
	if s.status.Signaled() {
		res.Exit, res.Signal = 128+int(s.status.Signal()), signalName(s.status.Signal())
	}
	return res
}

// end ends every descendant, politely first.
func (s *supervisor) end(polite syscall.Signal) {
	if s.Grace > 0 {
		// Bubblewrap would die of the signal, and never tell how the child ended.
		spared := 0
		if s.Confined {
			spared = s.pid
		}
		s.family.signal(polite, spared)
		if s.awaitGone(s.Grace, s.orphaned) {
			return
		}
	}
	s.kill()
}

// kill repeats itself because a descendant may fork while we look for it.
func (s *supervisor) kill() {
	s.family.signal(unix.SIGKILL, 0)
	for limit := time.Now().Add(killTimeout); !s.awaitGone(killInterval, nil) && time.Now().Before(limit); {
		s.family.signal(unix.SIGKILL, 0)
	}
}

// awaitGone reports whether every descendant ended before the limit or abort.
func (s *supervisor) awaitGone(limit time.Duration, abort <-chan struct{}) bool {
	expired := time.After(limit)
	childless := s.childless
	var again <-chan time.Time
	for {
		select {
		case <-childless:
			childless = nil
		case <-again:
		case <-expired:
			return false
		case <-abort:
			return false
		}
		if !s.family.straysRemain() {
			return true
		}
		again = time.After(killInterval)
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func signalName(sig syscall.Signal) string {
	if name := unix.SignalName(sig); name != "" {
		return name
	}
	return "SIG" + strconv.Itoa(int(sig))
}
