// Package projecttest makes small projects for tests that run in one process.
package projecttest

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"loopproof/internal/storage/home"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/testenv"
)

// Files maps slash paths to their text.
type Files map[string]string

// A Project is a folder, with a state folder of its own.
type Project struct {
	Dir  string
	Home *home.Home
	tb   testing.TB
}

// New makes a project that lasts until the test ends. Its checks may use sh.
func New(tb testing.TB, files Files) *Project {
	tb.Helper()
	if runtime.GOOS == "windows" {
		testenv.Skip(tb, "the project's checks need a POSIX shell")
	}
	top := testenv.PlainDir(tb)
	p := &Project{Dir: filepath.Join(top, "project"), Home: jt.Home(tb, filepath.Join(top, "state")), tb: tb}
	p.Write(files)
	return p
}

// Write saves files in the project.
func (p *Project) Write(files Files) {
	p.tb.Helper()
	for name, text := range files {
		path := filepath.Join(p.Dir, filepath.FromSlash(name))
		jt.Check(p.tb, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
	}
}

// Read returns a file's text, or "" if there is no such file.
func (p *Project) Read(name string) string {
	p.tb.Helper()
	text, err := os.ReadFile(filepath.Join(p.Dir, filepath.FromSlash(name)))
	if !errors.Is(err, fs.ErrNotExist) {
		jt.Check(p.tb, err)
	}
	return string(text)
}

// Commit commits everything, making a repository first.
func (p *Project) Commit() {
	p.tb.Helper()
	testenv.Need(p.tb, "git")
	cmd := exec.Command("sh", "-c", "git init -q -b main && git add -A && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m work")
	cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		p.tb.Fatalf("%v: %s", err, output)
	}
}
