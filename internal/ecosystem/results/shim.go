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
	"slices"
	"strings"
	"syscall"
	"time"
)

// A shim is this executable, started through a link that has a tool's name.
type shim struct {
	site site
	// tool is the program that the link stands in front of.
	tool string
	args []string
	dir  string
	env  environ
}

// shimmed gives the function that stands in for a tool, or nil.
func shimmed(name string) func(*shim) (int, error) {
	switch {
	case name == "go":
		return (*shim).goCommand
	case name == "cargo":
		return (*shim).cargoCommand
	case name == "node" || startsPython(name):
		return (*shim).rehook
	}
	return nil
}

// Dispatching here makes every executable that can prepare a probe, test
// binaries included, able to serve as its shims.
func init() {
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	if act := shimmed(name); act != nil {
		status, err := serve(name, act)
		if err != nil {
			fmt.Fprintf(os.Stderr, "loopproof: %s: %v\n", name, err)
			status = max(status, 1)
		}
		os.Exit(status)
	}
}

func serve(name string, act func(*shim) (int, error)) (int, error) {
	dir, err := os.Getwd()
	if err != nil {
		return 1, err
	}
	// The link leaves PATH, or a version manager would find it again for ever.
	own := func(entry string) bool { return inProbe(entry) && filepath.Base(entry) == name }
	env := environ(os.Environ())
	folders := append([]string{filepath.Dir(os.Args[0])}, env.list("PATH")...)
	s := &shim{args: os.Args[1:], dir: dir, env: env.drop("PATH", own)}
	var found bool
	if s.tool, found = s.env.lookPath(dir, name); !found {
		return 127, errors.New("command not found")
	}
	if i := slices.IndexFunc(folders, own); i >= 0 {
		if s.site, err = loadSite(filepath.Dir(filepath.Dir(folders[i]))); err == nil {
			return act(s)
		}
	}
	return s.handOver()
}

// installShims links each tool that is installed. Where links cannot be made,
// the runner is out of reach and its text is read instead.
func (p *Probe) installShims() error {
	self, err := os.Executable()
	if err != nil || !exists(self) {
		return nil //nolint:nilerr // the command still runs, without shims
	}
	for _, name := range p.wantedShims() {
		if _, installed := p.env.lookPath(p.dir(), name); !installed {
			continue
		}
		folder := p.site.shimFolder(name)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		if os.Symlink(self, filepath.Join(folder, name)) == nil {
			p.env = p.env.prepend("PATH", folder)
		}
	}
	return nil
}

func (s site) shimFolder(name string) string { return filepath.Join(s.Home, "bin", name) }

// handOver becomes the tool, with the arguments as they are.
func (s *shim) handOver() (int, error) {
	if runtime.GOOS != "windows" {
		return 126, syscall.Exec(s.tool, append([]string{s.tool}, s.args...), s.env)
	}
	return wait(s.command(s.args...))
}

func (s *shim) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.tool, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.env, os.Stdin, os.Stdout, os.Stderr
	return cmd
}

// ask gives what the tool prints for a query of our own.
func (s *shim) ask(args ...string) ([]byte, error) {
	cmd := exec.Command(s.tool, args...)
	cmd.Env = s.env
	return cmd.Output()
}

// record runs a runner out of reach of every probe, and keeps what it showed.
func (s *shim) record(runner, dir string, watch func(*run) error) (int, error) {
	s.env = s.env.withoutProbes()
	file, err := beginRecord(s.site, runner, dir)
	if err != nil {
		return 1, err
	}
	r := &run{runner: runner, dir: dir}
	if err = watch(r); err != nil {
		r.doubt(fmt.Sprintf("%s could not be followed: %v", runner, err))
	}
	return r.exit, errors.Join(err, endRecord(file, r))
}

// leftoverGrace is how long output is awaited from a process that a test left
// behind.
const leftoverGrace = 5 * time.Second

// follow runs cmd and visits its standard output, and with merged its standard
// error too.
func follow(cmd *exec.Cmd, merged bool, visit func(piece []byte, start bool)) (int, error) {
	in, out := io.Pipe()
	cmd.Stdout, cmd.WaitDelay = out, leftoverGrace
	if merged {
		cmd.Stderr = out
	}
	done := make(chan error)
	go func() { done <- eachPiece(in, maxLine, visit) }()
	status, err := wait(cmd)
	return status, errors.Join(err, out.Close(), <-done)
}

// wait runs cmd, passes signals on, and gives its status as a shell would.
func wait(cmd *exec.Cmd) (int, error) {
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
