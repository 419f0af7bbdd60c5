// Package pgtest runs a throw-away PostgreSQL on loopback, for tests. It uses
// the programs that are installed, and never a server that is already running.
package pgtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"loopproof/internal/testkit/testenv"
)

// A Server has one superuser, postgres, and the database of that name.
type Server struct {
	Password string

	bin, dir string
	port     int
	process  *os.Process
	exited   chan struct{}
}

// shared is the server behind Address, from its first use until Run returns.
var shared struct {
	once   sync.Once
	server *Server
	err    error
}

// Run is m.Run for a package whose tests call Address.
func Run(m *testing.M) int {
	code := m.Run()
	if shared.server != nil {
		if err := shared.server.remove(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	return code
}

// Address names a schema that does not exist yet, on a server that the package's
// tests share. It skips the test where PostgreSQL is not installed.
func Address(tb testing.TB) string {
	tb.Helper()
	bin := programs(tb)
	shared.once.Do(func() { shared.server, shared.err = create(bin) })
	if shared.err != nil {
		tb.Fatal(shared.err)
	}
	return shared.server.Address() + "&search_path=test_" + strings.ToLower(rand.Text())
}

// New starts a server for one test, which may stop and start it.
func New(tb testing.TB) *Server {
	tb.Helper()
	s, err := create(programs(tb))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := s.remove(); err != nil {
			tb.Error(err)
		}
	})
	return s
}

// programs finds the server's folder, which Debian keeps off PATH.
func programs(tb testing.TB) string {
	tb.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 || !supported {
		testenv.Skip(tb, "PostgreSQL is not installed, or this is not Linux; .ci/run installs it")
	}
	return filepath.Dir(found[len(found)-1])
}

// Address holds the password.
func (s *Server) Address() string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/postgres?sslmode=disable", s.Password, s.port)
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func create(bin string) (*Server, error) {
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, err
	}
	s := &Server{Password: rand.Text(), bin: bin, dir: dir}
	if err = s.initialise(); err == nil {
		// Another process may take the port before the server does.
		for range 5 {
			if s.port, err = freePort(); err == nil {
				err = s.Start()
			}
			if err == nil {
				return s, nil
			}
		}
	}
	return nil, errors.Join(err, s.remove())
}

func (s *Server) initialise() error {
	if err := os.WriteFile(s.path("password"), []byte(s.Password), 0o644); err != nil {
		return err
	}
	// MD5 keeps the many connections of a race cheap.
	cmd, err := s.command("initdb", "--username=postgres", "--auth=md5", "--pwfile="+s.path("password"), "--encoding=UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, out)
	}
	return nil
}

func (s *Server) command(program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PGDATA=" + s.path("data"), "LC_ALL=C"}
	return cmd, confine(cmd)
}

func freePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}

// Start starts a stopped server at its address, and waits until it is ready.
func (s *Server) Start() error {
	cmd, err := s.command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "", "-B", "16MB", "-N", "200")
	if err != nil {
		return err
	}
	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // The log says more than the exit code.
		close(exited)
	}()
	for deadline := time.After(3 * time.Minute); ; {
		// The file is missing until the server has got that far.
		state, _ := os.ReadFile(s.path("data/postmaster.pid"))
		if strings.Contains(string(state), "\nready") {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		s.Stop()
		text, err := os.ReadFile(log.Name())
		return errors.Join(fmt.Errorf("PostgreSQL did not start:\n%s", text), err)
	}
}

// Stop ends the server as a crash would, with no checkpoint.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Signal(quit) // It may have ended already.
		<-s.exited
		s.process = nil
	}
}

func (s *Server) remove() error {
	s.Stop()
	return os.RemoveAll(s.dir)
}
