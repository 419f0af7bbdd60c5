package agenttest

import (
	"bytes"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/testkit/testenv"
)

const (
	// stageVar tells a copy of the test binary which part it plays.
	stageVar  = "AGENTTEST_STAGE"
	stageInit = "init"
	stageTest = "test"
	// cacheVar names a folder that outlasts the test, for what a CLI derives from its own program alone.
	cacheVar = "AGENTTEST_CACHE"
	// exitNoNamespace is the status of a copy that could not set itself up.
	exitNoNamespace = 125
)

// goVars keep Go builds warm and offline under a fresh HOME.
var goVars = []string{"GOCACHE", "GOMODCACHE", "CGO_ENABLED", "GOPROXY", "GOTOOLCHAIN"}

// EachCLI runs test in parallel, and isolated, for each CLI named, or for all.
func EachCLI(t *testing.T, names []string, test func(t *testing.T, name string)) {
	t.Parallel()
	if len(names) == 0 {
		names = agents.Launchable().Names()
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if Isolate(t) {
				test(t, name)
			}
		})
	}
}

// Isolate runs the current test again in a process of its own, with an emptied
// environment, no network but loopback, and a PID namespace that ends whatever
// the test leaves running. It returns true in that process. In the original it
// reports the other's result and returns false, and the test should return.
//
// Code before the call runs in both. Flags are passed on to the test binary.
func Isolate(t *testing.T, flags ...string) bool {
	t.Helper()
	if isolated() {
		return true
	}
	if os.Getenv(stageVar) != "" {
		t.Fatal("the isolated test can still reach a network")
	}
	cmd := isolatedCommand(t, flags)
	if err := confine(cmd); err != nil {
		testenv.Skip(t, err.Error())
	}
	// The copy is killed when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	output, err := cmd.CombinedOutput()
	// Marked, so that whatever reads our output takes none of it for results.
	quoted := "\n| " + strings.ReplaceAll(strings.TrimSpace(string(output)), "\n", "\n| ")
	var exit *exec.ExitError
	switch {
	case err != nil && (!errors.As(err, &exit) || exit.ExitCode() == exitNoNamespace):
		testenv.Skip(t, "cannot make a private network namespace: "+err.Error()+quoted)
	case err != nil:
		t.Fatalf("in isolation: %v%s", err, quoted)
	case bytes.Contains(output, []byte("--- SKIP: "+t.Name()+" (")):
		testenv.Skip(t, "in isolation:"+quoted)
	case !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" (")):
		t.Fatalf("the test did not run in isolation:%s", quoted)
	}
	t.Log(quoted)
	return false
}

func isolatedCommand(t *testing.T, flags []string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	caches, err := goCaches()
	must(t, err)
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	args := []string{"-test.v", "-test.run=" + strings.Join(levels, "/")}
	if deadline, ok := t.Deadline(); ok {
		// Sooner than ours, so that it is the copy's stacks that get printed.
		args = append(args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	if testing.Short() {
		args = append(args, "-test.short")
	}
	cmd := exec.Command(self, append(args, flags...)...)
	cmd.Env = slices.Concat(inherit("PATH", "CGO_ENABLED", "LOOPPROOF_TEST_NO_SKIP"), caches, []string{
		stageVar + "=" + stageInit, "HOME=" + testenv.PlainDir(t), "TMPDIR=" + testenv.PlainDir(t), "GOPROXY=off", "GOTOOLCHAIN=local",
	})
	if dir, err := os.UserCacheDir(); err == nil {
		cmd.Env = append(cmd.Env, cacheVar+"="+filepath.Join(dir, "loopproof-ci", "agents"))
	}
	return cmd
}

var goCaches = sync.OnceValues(func() ([]string, error) {
	output, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	build, modules, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return []string{"GOCACHE=" + build, "GOMODCACHE=" + modules}, err
})

func inherit(names ...string) (env []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// isolated reports whether this is the isolated copy of the test. Besides reading
// stageVar, it checks that no network but loopback is up.
func isolated() bool {
	if os.Getenv(stageVar) != stageTest {
		return false
	}
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	})
}
