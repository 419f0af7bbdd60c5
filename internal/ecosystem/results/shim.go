package results

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// A Shim is this executable, started through a link that has a tool's name.
type Shim struct {
	Folders Folders
	// Tool is the program that the link stands in front of.
	Tool string
	Args []string
	Dir  string
	Env  Env
}

// A ShimFunc does a shim's work, and gives the status to exit with.
type ShimFunc func(*Shim) (int, error)

// HandOver becomes the tool, with the arguments as they are.
func (s *Shim) HandOver() (int, error) {
	if runtime.GOOS != "windows" {
		return 126, syscall.Exec(s.Tool, append([]string{s.Tool}, s.Args...), s.Env)
	}
	return Wait(s.Command(s.Args...))
}

// Command is the tool with these arguments, on the shim's own streams.
func (s *Shim) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.Tool, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Env, os.Stdin, os.Stdout, os.Stderr
	return cmd
}

// Ask gives what the tool prints for a query of our own.
func (s *Shim) Ask(args ...string) ([]byte, error) {
	cmd := exec.Command(s.Tool, args...)
	cmd.Env = s.Env
	return cmd.Output()
}

// Record runs a runner out of reach of every probe, and keeps what it showed.
func (s *Shim) Record(runner, dir string, watch func(*Run) error) (int, error) {
	s.Env = s.Env.Without(s.Folders.Carriers...)
	file, err := beginRecord(s.Folders, runner, dir)
	if err != nil {
		return 1, err
	}
	r := &Run{Runner: runner, Dir: dir}
	if err = watch(r); err != nil {
		r.Doubt(fmt.Sprintf("%s could not be followed: %v", runner, err))
	}
	return r.Exit, errors.Join(err, endRecord(file, r))
}

// Deliver copies a report of ours, if there is one, to where the command asked for its own. "-" is standard output.
func (s *Shim) Deliver(report, wanted string) error {
	data, err := os.ReadFile(report)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case wanted == "-":
		_, err = os.Stdout.Write(data)
		return err
	}
	wanted = Abs(s.Dir, wanted)
	return errors.Join(os.MkdirAll(filepath.Dir(wanted), 0o777), os.WriteFile(wanted, data, 0o666))
}

// leftoverGrace is how long output is awaited from a process that a test left
// behind.
const leftoverGrace = 5 * time.Second

// Stream runs cmd and visits its standard output, and with merged its standard
// error too.
func Stream(cmd *exec.Cmd, merged bool, visit func(piece []byte, start bool)) (int, error) {
	in, out := io.Pipe()
	cmd.Stdout, cmd.WaitDelay = out, leftoverGrace
	if merged {
		cmd.Stderr = out
	}
	done := make(chan error)
	go func() { done <- EachPiece(in, MaxLine, visit) }()
	status, err := Wait(cmd)
	return status, errors.Join(err, out.Close(), <-done)
}

// Relay runs cmd, prints both its streams as one, and visits the start of each line without its colours.
func Relay(cmd *exec.Cmd, visit func(line string)) (int, error) {
	var printErr error
	status, err := Stream(cmd, true, func(piece []byte, start bool) {
		if start {
			visit(Uncoloured(strings.TrimRight(string(piece), "\r\n")))
		}
		if printErr == nil {
			_, printErr = os.Stdout.Write(piece)
		}
	})
	return status, errors.Join(err, printErr)
}

// Wait runs cmd, passes signals on, and gives its status as a shell would.
func Wait(cmd *exec.Cmd) (int, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 126, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case sig := <-signals:
			_ = cmd.Process.Signal(sig) // It may have ended already.
		case err := <-done:
			if cmd.ProcessState == nil {
				return 1, err
			}
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}
