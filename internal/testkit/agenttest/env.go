package agenttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	sh "loopproof/internal/sys/shell"
	"loopproof/internal/testkit/testenv"
)

const madeUpKey = "made-up-key"

// A cli sets up one agent's CLI for the scripted model.
type cli interface {
	// connect writes what the CLI needs in its fresh home, or in the folder bin
	// that holds its program, and returns the variables that point it at url.
	connect(tb testing.TB, url, home, bin string) []string
	trust(tb testing.TB, env []string, project string)
}

var clis = map[string]cli{"claude": claude{}, "codex": codex{}, "copilot": copilot{}, "gemini": gemini{}}

func cliNamed(tb testing.TB, name string) cli {
	tb.Helper()
	if clis[name] == nil {
		tb.Fatalf("the scripted model cannot serve %q yet: implement cli for it, and list it in clis", name)
	}
	return clis[name]
}

// Env returns a whole environment in which the named CLI talks to this server:
// a fresh HOME with its configuration, a made-up key, and Go's real caches.
// PATH has that CLI, node, git, go, the system's own folders, and loopproof if
// the test has it. The working directory is not trusted in any CLI's settings.
//
// It fails the test outside Isolate, and skips it if the CLI is not installed.
func (s *Server) Env(tb testing.TB, name string) []string {
	tb.Helper()
	if !isolated() {
		tb.Fatal("an agent CLI may only run in isolation: begin the test with `if !agenttest.Isolate(t) { return }`")
	}
	d, known := agents.Known().Lookup(name)
	if !known {
		tb.Fatalf("there is no agent %q", name)
	}
	testenv.Need(tb, d.Program)
	root := testenv.PlainDir(tb)
	home, bin, tmp := filepath.Join(root, "home"), filepath.Join(root, "bin"), filepath.Join(root, "tmp")
	for _, dir := range []string{home, bin, tmp} {
		must(tb, os.Mkdir(dir, 0o700))
	}
	for _, program := range []string{d.Program, "node", "git", "go", "gofmt", "sh", "bash", "loopproof"} {
		if path, err := exec.LookPath(program); err == nil {
			must(tb, os.Symlink(path, filepath.Join(bin, program)))
		}
	}
	env := append(inherit(goVars...), "HOME="+home, "TMPDIR="+tmp, "PATH="+bin+":/usr/bin:/bin", "SHELL="+filepath.Join(bin, "bash"), "LANG=C.UTF-8")
	return append(env, cliNamed(tb, name).connect(tb, s.URL, home, bin)...)
}

// exportCache is a line of shell that points a variable at the folder of cacheVar, except
// where that cannot be written to, as in a sandbox.
func exportCache(variable string) string {
	dir := os.Getenv(cacheVar)
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return fmt.Sprintf("test -w %[2]s && export %[1]s=%[2]s\n", variable, sh.Quote(dir))
}

// Trust records, in the fresh HOME that Env made, what a person's yes to the
// CLI's questions would: that a project and its hooks are trusted.
func Trust(tb testing.TB, name string, env []string, project string) {
	tb.Helper()
	cliNamed(tb, name).trust(tb, env, project)
}

// Getenv reads a variable from what Env returned, such as HOME.
func Getenv(env agent.Env, name string) string { return env.Get(name) }

func put(tb testing.TB, path, text string, mode os.FileMode) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	must(tb, os.WriteFile(path, []byte(text), mode))
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
