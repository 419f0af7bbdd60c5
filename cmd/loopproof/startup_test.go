package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An allocation is what some package initialisers took from the heap.
type allocation struct{ bytes, count int }

// A hook starts the whole binary on every event. Time varies with the machine, so
// the budgets are of allocations, which do not.
func TestInitialisersStayWithinBudget(t *testing.T) {
	t.Parallel()
	byPackage := traceInitialisers(t)
	for _, c := range []struct {
		name, prefix string
		budget       allocation
	}{
		{"all packages", "", allocation{512 << 10, 3800}},
		{"our own packages", "loopproof/", allocation{32 << 10, 300}},
	} {
		var used allocation
		var lines []string
		for name, a := range byPackage {
			if strings.HasPrefix(name, c.prefix) {
				used.bytes, used.count = used.bytes+a.bytes, used.count+a.count
				lines = append(lines, fmt.Sprintf("%9d bytes %6d allocations  %s", a.bytes, a.count, name))
			}
		}
		slices.Sort(lines)
		slices.Reverse(lines)
		switch {
		case used.count == 0:
			t.Errorf("the trace shows no allocation by %s; has its format changed?", c.name)
		case used.bytes > c.budget.bytes || used.count > c.budget.count:
			t.Errorf("the initialisers of %s allocate %+v, and the budget is %+v. Defer the work with sync.OnceValue, or use a lighter library. The largest:\n%s",
				c.name, used, c.budget, strings.Join(lines[:min(len(lines), 10)], "\n"))
		}
	}
}

// traceInitialisers builds the real program, since the test binary also
// initialises the tests' libraries. It keeps the tests' own settings, so that nothing is compiled twice.
func traceInitialisers(t *testing.T) map[string]allocation {
	dir := t.TempDir()
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", dir, ".")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	run := exec.Command(filepath.Join(dir, "loopproof"), "--version")
	run.Env = []string{"GODEBUG=inittrace=1"}
	trace, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, trace)
	}
	byPackage := map[string]allocation{}
	for line := range strings.Lines(string(trace)) {
		var name, at, took string
		var a allocation
		if _, err := fmt.Sscanf(line, "init %s %s ms, %s ms clock, %d bytes, %d allocs", &name, &at, &took, &a.bytes, &a.count); err == nil {
			if name == "main" {
				name = "loopproof/cmd/loopproof"
			}
			byPackage[name] = a
		}
	}
	return byPackage
}
