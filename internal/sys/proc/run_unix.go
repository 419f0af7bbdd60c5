//go:build unix

package proc

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Shell returns the argv that runs command in the platform's shell.
func Shell(command string) []string { return []string{"/bin/sh", "-c", command} }

// execute has a supervisor carry out j, and waits for it.
func execute(ctx context.Context, j job, std [3]*os.File, hold []*os.File) (Result, error) {
	began := time.Now()
	sup, orders, reports, err := startSupervisor(std, hold)
	if err != nil {
		return Result{}, fmt.Errorf("no supervisor: %w", err)
	}
	defer orders.Close()
	defer reports.Close()

	var started startReport
	var res endReport
	dec := gob.NewDecoder(reports)
	err = gob.NewEncoder(orders).Encode(j)
	if err == nil {
		// This write fails only if the supervisor is gone, which Decode tells.
		defer context.AfterFunc(ctx, func() { _, _ = orders.Write([]byte{0}) })()
		err = dec.Decode(&started)
	}
	if err == nil && started.Errno == 0 {
		err = dec.Decode(&res)
	}
	orders.Close()
	state, waitErr := sup.Wait()
	switch {
	case started.Errno != 0:
		return Result{}, startError(j.Path, started.Errno)
	case err == nil && res.NeverRan:
		return Result{}, ErrCannotConfine
	case err == nil:
		return res.Result, nil
	case waitErr != nil:
		return Result{}, fmt.Errorf("lost its supervisor: %w", waitErr)
	}

	// The supervisor was killed. The child's group is all that we can reach.
	if started.Pid > 0 {
		_ = syscall.Kill(-started.Pid, syscall.SIGKILL)
	} else if state.Exited() {
		return Result{}, fmt.Errorf("its supervisor failed with %s: %w", state, err)
	}
	return Result{Exit: 128 + int(syscall.SIGKILL), Signal: "SIGKILL", Duration: time.Since(began)}, nil
}

func startError(path string, errno syscall.Errno) error {
	err := &fs.PathError{Op: "exec", Path: path, Err: errno}
	switch errno {
	case syscall.ENOENT:
		return fmt.Errorf("%w (the file is there, so check the interpreter on its #! line, and its line endings)", err)
	case syscall.ENOEXEC:
		return fmt.Errorf("%w (a script needs a #! line; a program must be built for this machine)", err)
	}
	return err
}

func startSupervisor(std [3]*os.File, hold []*os.File) (sup *os.Process, orders, reports *os.File, err error) {
	self, err := executable()
	if err != nil {
		return nil, nil, nil, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer theirOrders.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		orders.Close()
		return nil, nil, nil, err
	}
	defer theirReports.Close()

	sup, err = os.StartProcess(self, []string{supervisorName}, &os.ProcAttr{
		// The child could read a fuller environment, with our keys, from /proc.
		Env:   []string{"GOMAXPROCS=1"},
		Files: append([]*os.File{std[0], std[1], std[2], ordersFD: theirOrders, reportsFD: theirReports}, hold...),
		// It has to outlive a signal to our process group.
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		orders.Close()
		reports.Close()
		return nil, nil, nil, err
	}
	return sup, orders, reports, nil
}

// pipeCapacity is the most that an unprivileged process can make a pipe hold.
const pipeCapacity = 1 << 20

// copyOutput copies from a pipe until it ends or, after endOutput, is empty.
func copyOutput(dst io.Writer, pipe *os.File) error {
	_, err := io.Copy(dst, pipe)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	conn, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	var copyErr error
	err = conn.Control(func(fd uintptr) {
		_, copyErr = io.Copy(dst, io.LimitReader(nonBlockingFD(fd), pipeCapacity))
	})
	return errors.Join(err, copyErr)
}

// endOutput wakes copyOutput. It fails only if that has closed the pipe.
func endOutput(pipe *os.File) { _ = pipe.SetReadDeadline(time.Now()) }

// nonBlockingFD reads what a non-blocking descriptor holds now.
type nonBlockingFD int

func (fd nonBlockingFD) Read(p []byte) (int, error) {
	n, err := unix.Read(int(fd), p)
	if n == 0 || errors.Is(err, unix.EAGAIN) {
		return 0, io.EOF
	}
	return max(n, 0), err
}
