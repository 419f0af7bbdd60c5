package proc

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"loopproof/internal/sys/shell"

	"golang.org/x/sys/windows"
)

// killedExit is what a shell on Unix reports after SIGKILL.
const killedExit = 137

// outputTimeout bounds the wait for a pipe that an outsider holds.
const outputTimeout = 10 * time.Second

var (
	shellFlags = []string{"/d", "/s", "/c"}
	// Go keeps no handle to a child's first thread, so ResumeThread won't do.
	resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
)

// Shell returns the argv that runs command in the platform's shell. A simple one that was
// written for a POSIX shell is translated.
func Shell(command string) []string {
	return slices.Concat([]string{cmp.Or(os.Getenv("ComSpec"), "cmd.exe")}, shellFlags, []string{shell.ForCmd(command)})
}

// commandLine quotes for cmd.exe, which does not follow the usual rules. It is
// empty for any other program.
func commandLine(argv []string) string {
	if len(argv) != len(shellFlags)+2 || !slices.Equal(argv[1:len(argv)-1], shellFlags) {
		return ""
	}
	return windows.ComposeCommandLine(argv[:len(argv)-1]) + ` "` + argv[len(argv)-1] + `"`
}

// execute carries out j in a job object, which dies with its only handle.
func execute(ctx context.Context, j job, std [3]*os.File, _ []*os.File) (Result, error) {
	object, err := newJobObject()
	if err != nil {
		return Result{}, err
	}
	defer object.close()
	began := time.Now()
	child, err := object.start(j, std)
	if err != nil {
		return Result{}, err
	}

	var res Result
	var state *os.ProcessState
	var waitErr error
	exited := make(chan struct{})
	go func() {
		state, waitErr = child.Wait()
		res.Duration = time.Since(began)
		close(exited)
	}()
	select {
	case <-exited:
	case <-j.deadline():
		res.TimedOut = true
	case <-ctx.Done():
		res.Cancelled = true
	}
	if j.Grace > 0 && object.active() > 0 && windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(child.Pid)) == nil {
		object.awaitEmpty(j.Grace)
	}
	if err := windows.TerminateJobObject(windows.Handle(object), killedExit); err != nil {
		return Result{}, os.NewSyscallError("TerminateJobObject", err)
	}
	object.awaitEmpty(outputTimeout)
	<-exited
	if waitErr != nil {
		return Result{}, waitErr
	}
	res.Exit = state.ExitCode()
	return res, nil
}

type jobObject windows.Handle

func newJobObject() (jobObject, error) {
	h, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, os.NewSyscallError("CreateJobObject", err)
	}
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(h, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	if err != nil {
		jobObject(h).close()
		return 0, os.NewSyscallError("SetInformationJobObject", err)
	}
	return jobObject(h), nil
}

func (o jobObject) close() { _ = windows.CloseHandle(windows.Handle(o)) }

// start keeps the child suspended until it is in the job, so that nothing it
// starts is outside.
func (o jobObject) start(j job, std [3]*os.File) (*os.Process, error) {
	child, err := os.StartProcess(j.Path, j.Argv, &os.ProcAttr{
		Dir: j.Dir, Env: j.Env, Files: std[:],
		Sys: &syscall.SysProcAttr{
			CmdLine:       commandLine(j.Argv),
			CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP,
		},
	})
	if err != nil {
		return nil, err
	}
	if err := o.adopt(child.Pid); err != nil {
		return nil, errors.Join(err, child.Kill(), child.Release())
	}
	return child, nil
}

func (o jobObject) adopt(pid int) error {
	h, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return os.NewSyscallError("OpenProcess", err)
	}
	defer func() { _ = windows.CloseHandle(h) }()
	if err := windows.AssignProcessToJobObject(windows.Handle(o), h); err != nil {
		return os.NewSyscallError("AssignProcessToJobObject", err)
	}
	if status, _, _ := resumeProcess.Call(uintptr(h)); status != 0 {
		return os.NewSyscallError("NtResumeProcess", windows.NTStatus(status))
	}
	return nil
}

// active counts the job's living processes.
func (o jobObject) active() int {
	var info struct {
		_      [4]int64
		_      [2]uint32
		active uint32
		_      uint32
	}
	if windows.QueryInformationJobObject(windows.Handle(o), windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil) != nil {
		return 0
	}
	return int(info.active)
}

func (o jobObject) awaitEmpty(limit time.Duration) {
	for end := time.Now().Add(limit); o.active() > 0 && time.Now().Before(end); {
		time.Sleep(20 * time.Millisecond)
	}
}

// copyOutput copies from a pipe until it ends or endOutput gives up on it.
func copyOutput(dst io.Writer, pipe *os.File) error {
	if _, err := io.Copy(dst, pipe); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

func endOutput(pipe *os.File) { time.AfterFunc(outputTimeout, func() { pipe.Close() }) }
