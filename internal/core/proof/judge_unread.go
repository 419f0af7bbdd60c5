package proof

import (
	"fmt"
	"slices"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// A runner that we cannot read shows only its exit code. It would still pass with half
// its tests deleted, or with source that exits 0 before the first. So there the files
// are read for what a report would have shown.

// Unread is what a change's files say in place of a report.
type Unread struct {
	// Counts are about the changed files of tests.
	Counts []TestCount
	// Exits are the new places at which the source may end the process with success.
	// In the tree ExitsFail, each of them ends it with a failure.
	Exits     []Sign
	ExitsFail TreeID
}

// A TestCount is the number of tests that a file's text shows, on the base and now.
type TestCount struct {
	Path          string
	Before, After int
	// NamedBy holds the names of the checks whose commands mention the file.
	NamedBy map[string]bool
}

// unread is why a runner that we usually read gave no results, or "".
func (e *Evidence) unread() string {
	if e == nil || e.Result == nil {
		return ""
	}
	return e.Result.Unread
}

// readWhole reports whether there is a report, and no runner had to be left out of it.
func (e *Evidence) readWhole() bool { return e.report() != nil && e.unread() == "" }

// judgeUnread asks the owner about what an exit code could hide.
func (j *judge) judgeUnread() {
	if !j.clear() {
		return
	}
	for _, t := range j.trials {
		if !t.Kind.RunsTests() || t.BuiltIn() || t.now.readWhole() && !j.Unreported[t.Name] && !slices.ContainsFunc(leaves(t.now), Test.statusOnly) {
			continue
		}
		if j.judgeCountInFiles(t) || j.judgeExits(t) {
			return
		}
	}
}

func (t Test) statusOnly() bool { return t.StatusOnly }

// judgeCountInFiles compares the totals, so that tests may move between files. It reports whether it found a gap.
func (j *judge) judgeCountInFiles(t *trial) bool {
	var before, after int
	var shrunk []string
	for _, c := range j.Unread.Counts {
		inProgram := slices.ContainsFunc(leaves(t.now), func(test Test) bool { return test.StatusOnly && (test.File == c.Path || test.File == "") })
		inReach := c.NamedBy[t.Name] || inProgram || !t.now.readWhole() && slash.Within(c.Path, t.Dir)
		if !inReach || j.reported(c.Path) && !j.isProgram(c.Path) || c.After < c.Before && j.change(c.Path).Allowed {
			continue
		}
		if before, after = before+c.Before, after+c.After; c.After < c.Before {
			shrunk = append(shrunk, c.Path)
		}
	}
	if after >= before {
		return false
	}
	j.missingTestsGap(FewerTests, t, nil, shrunk, fmt.Sprintf("%s %s to have lost %s, and the check %q gives only an exit code, which cannot show that",
		list(shrunk), verb(len(shrunk), "seems", "seem"), Plural(before-after, "test"), t.Name), "Bring back what is missing")
	return true
}

// reported reports whether some check lists a file's tests, so that they are counted exactly.
func (j *judge) reported(path string) bool {
	return slices.ContainsFunc(j.trials, func(t *trial) bool {
		return slices.ContainsFunc(slices.Concat(leaves(t.roster()), leaves(t.now)), func(test Test) bool { return test.File == path })
	})
}

// isProgram reports whether a file makes a test that is listed as one, whatever it checks.
func (j *judge) isProgram(path string) bool {
	return slices.ContainsFunc(j.trials, func(t *trial) bool {
		return slices.ContainsFunc(leaves(t.now), func(test Test) bool { return test.StatusOnly && test.File == path })
	})
}

// judgeExits makes the new exits fail. If the check still passes, its pass never rested on them.
// It reports whether it found a gap.
func (j *judge) judgeExits(t *trial) bool {
	exits := match.Filter(j.Unread.Exits, func(s Sign) bool { return !j.change(s.Path).Allowed })
	if len(exits) == 0 || !testsPass(t.now) {
		return false
	}
	// If a listed test notices, the exit is the behaviour that it tests.
	e := j.require(t.Check, j.Unread.ExitsFail, OnFailingExits)
	if e == nil || testsPass(e) {
		return false
	}
	passed := index(t.now)
	if failed := match.Filter(leaves(e), Test.failed); len(failed) > 0 && !slices.ContainsFunc(failed, func(test Test) bool { return passed[test.ID].StatusOnly }) {
		return false
	}
	var places []string
	for _, s := range exits {
		places = append(places, s.Place())
	}
	j.missingTestsGap(FewerTests, t, nil, nil, fmt.Sprintf("the check %q gives only an exit code, and that rests on the new code at %s, which may end the tests early or hide their failure",
		t.Name, list(slices.Compact(places))), "Leave the exit status to the tests")
	return true
}
