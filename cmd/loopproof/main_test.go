package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"loopproof/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(testenv.Quick{M: m}, map[string]func(){"loopproof": main, "mkpng": mkpng})
}

// TestScripts runs testdata/AREA/NAME.txtar, each as TestScripts/AREA/NAME.
// A script's project is $WORK/p, where it starts; its state is beside that.
func TestScripts(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the scripts need a POSIX shell")
	}
	testenv.Need(t, "git")
	t.Parallel()
	areas, err := filepath.Glob("testdata/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		if scripts, _ := filepath.Glob(filepath.Join(area, "*.txtar")); len(scripts) == 0 {
			continue
		}
		t.Run(filepath.Base(area), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, scriptParams(area))
		})
	}
}

func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir: dir, RequireExplicitExec: true, RequireUniqueNames: true, Setup: setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "json": jsonMatches, "nojson": jsonAbsent, "jsonenv": jsonEnv, "need": need, "commit": commit, "await": await,
			"action": action,
		},
	}
}

// toolEnv lets the real toolchains find their installations and warm caches.
var toolEnv = sync.OnceValue(func() []string {
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	env := []string{"GOCACHE=" + strings.TrimSpace(string(cache)), "GOTOOLCHAIN=local", "GOPROXY=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0"}
	userHome, _ := os.UserHomeDir()
	for name, dir := range map[string]string{"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "PYENV_ROOT": ".pyenv"} {
		value := os.Getenv(name)
		if value == "" {
			value = filepath.Join(userHome, dir)
		}
		env = append(env, name+"="+value)
	}
	return append(env, "LOOPPROOF_CHROMIUM="+lightChromium(), "npm_config_update_notifier=false", "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
})

// lightChromium is Chromium's headless shell, or "" if that is not installed. It starts in a fraction
// of the whole browser's time. The tests of package browser, and browser/run.txtar, use the whole one.
func lightChromium() string {
	program, _ := exec.LookPath("chrome-headless-shell")
	return program
}

func setUp(env *testscript.Env) error {
	env.Cd = filepath.Join(env.WorkDir, "p")
	userHome := filepath.Join(env.WorkDir, "user")
	env.Vars = append(env.Vars, toolEnv()...)
	env.Values[testKey{}] = env.T()
	testdata, err := filepath.Abs("testdata")
	env.Setenv("TESTDATA", testdata)
	env.Setenv("HOME", userHome)
	env.Setenv("LOOPPROOF_HOME", filepath.Join(env.WorkDir, "state"))
	return errors.Join(err, os.MkdirAll(env.Cd, 0o755), os.MkdirAll(userHome, 0o755))
}

// exits CODE COMMAND ARGS... runs a command, and wants that exit code.
func exits(ts *testscript.TestScript, neg bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if (strconv.Itoa(code) == args[0]) == neg {
		ts.Fatalf("exit code %d", code)
	}
}

// need TOOL... skips the script without them, and fails it in CI.
func need(ts *testscript.TestScript, _ bool, tools []string) {
	testenv.Need(ts.Value(testKey{}).(testing.TB), tools...)
}

type testKey struct{}

// commit commits everything in the current folder, making a repository first.
func commit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-c", "{ test -e .git || git init -q -b main; } && git add -A && git commit -q --allow-empty -m work"))
}

// await FILE waits for a background command to create a file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never appeared", args[0])
}
