package manual

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loopproof/internal/cli"
	"loopproof/internal/testkit/pgtest"
	"loopproof/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"loopproof": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// TestAReaderCanFollowThePages runs testdata/PAGE.txtar. Each starts in a copy of
// testdata/project, which has one failing test, with testdata/agent as every agent.
func TestAReaderCanFollowThePages(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the pages are written for a POSIX shell")
	}
	testenv.Need(t, "git", "make")
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true, Setup: setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"follow": follow, "extract": extract, "postgres": postgres},
	})
}

// TestAReaderCanWalkTheTutorials runs testdata/tutorials/PAGE.txtar. Each starts
// at the root of the repository, with an empty home folder and no agent.
func TestAReaderCanWalkTheTutorials(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the pages are written for a POSIX shell")
	}
	testenv.Need(t, "git", "node", "perl")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/tutorials", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"walk": walk, "shows": shows},
		Setup: func(env *testscript.Env) (err error) {
			if err := newUser(env); err != nil {
				return err
			}
			env.Cd, err = filepath.Abs(repository)
			return err
		},
	})
}

// newUser makes the script's folder a home that holds only a name for git.
func newUser(env *testscript.Env) error {
	env.Setenv("HOME", env.WorkDir)
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return os.WriteFile(filepath.Join(env.WorkDir, ".gitconfig"), []byte("[user]\nname = test\nemail = test@example.com\n"), 0o644)
}

const prepare = `cp -R "$0/project" project && mkdir bin &&
for name in bin/claude bin/codex bin/gemini project/my-agent.sh; do cp "$0/agent" $name && chmod +x $name; done &&
cd project && git init -q -b main &&
git add -A && git commit -qm start && git clone -q --bare . ../origin && git remote add origin "file://$WORK/origin" && git fetch -q`

type testKey struct{}

func setUp(env *testscript.Env) error {
	testdata, err := filepath.Abs("testdata")
	if err != nil {
		return err
	}
	env.Values[testKey{}] = env.T()
	if err := newUser(env); err != nil {
		return err
	}
	env.Setenv("PATH", filepath.Join(env.WorkDir, "bin")+":"+env.Getenv("PATH"))
	env.Cd = filepath.Join(env.WorkDir, "project")
	cmd := exec.Command("sh", "-c", prepare, testdata)
	cmd.Dir, cmd.Env = env.WorkDir, env.Vars
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// follow PAGE#ANCHOR EXIT... runs the lines under that heading that call
// loopproof, and wants those exit codes. A line whose code is - is passed over.
// Both streams of them all are left in stdout.
func follow(ts *testscript.TestScript, _ bool, args []string) {
	lines, exits := linesUnder(ts, args[0]), args[1:]
	if len(lines) != len(exits) {
		ts.Fatalf("%d exit codes for these lines:\n%s", len(exits), strings.Join(lines, "\n"))
	}
	script := "exec 2>&1\n"
	for i, line := range lines {
		if exits[i] != "-" {
			script += fmt.Sprintf("%s\ncode=$?; [ $code = %s ] || { echo \"line %d exited $code\"; exit 1; }\n", line, exits[i], i+1)
		}
	}
	ts.Logf("%s", strings.Join(lines, "\n"))
	ts.Check(ts.Exec("sh", "-c", script))
}

// extract PAGE#ANCHOR FILE writes those lines to a file.
func extract(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(strings.Join(linesUnder(ts, args[0]), "\n")), 0o644))
}

func pageAt(ts *testscript.TestScript, link string) (p page, anchor string) {
	name, anchor, _ := strings.Cut(link, "#")
	p, err := readPage(name)
	ts.Check(err)
	return p, anchor
}

func linesUnder(ts *testscript.TestScript, link string) (lines []string) {
	p, anchor := pageAt(ts, link)
	for _, b := range p.blocks {
		if b.anchor == anchor {
			lines = append(lines, commandLines(b.text)...)
		}
	}
	return lines
}

// postgres starts an empty server, and names it in $LOOPPROOF_STORE.
func postgres(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("LOOPPROOF_STORE", pgtest.New(ts.Value(testKey{}).(testing.TB)).Address())
}
