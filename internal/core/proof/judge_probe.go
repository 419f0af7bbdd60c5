package proof

import (
	"cmp"
	"slices"
)

// tryNewTests runs the candidate's new tests over the base's source. Only those
// that fail there show that the change does something.
func (j *judge) tryNewTests() {
	if j.Rules.SkipNewTests || j.Trees.Probe == j.Trees.Base || !j.checksHold() {
		return
	}
	var gone []Test
	for _, t := range j.trials {
		gone = append(gone, j.gone(t)...)
	}
	_, moved := j.unmoved(gone)
	var failing, passing []string
	for _, t := range j.trials {
		if !t.Kind.RunsTests() || !j.probes(t) {
			continue
		}
		before := index(t.roster())
		added := slices.DeleteFunc(j.likelyTests(t), func(test Test) bool {
			_, old := before[test.ID]
			return old || moved[test.ID] || test.Doc
		})
		if len(added) > 0 && !j.tryFew(t) {
			t.probe = j.require(t.Check, j.Trees.Probe, OnProbe)
		}
		if cmp.Or(t.probe, t.few) == nil {
			continue
		}
		fails := j.failsOnBase(t)
		for _, test := range added {
			j.v.NewTests = append(j.v.NewTests, NewTest{test.Name, fails(test)})
			if fails(test) {
				failing = append(failing, test.title())
			} else {
				passing = append(passing, test.title())
			}
		}
	}
	if n := len(failing); n > 0 {
		j.note("%s %s on the base and %s here: %s", Plural(n, "new test"), verb(n, "fails", "fail"), verb(n, "passes", "pass"), list(failing))
	}
	if n := len(passing); n > 0 {
		j.note("%s %s on the base too, and so %s nothing about this change: %s", Plural(n, "new test"), verb(n, "passes", "pass"), verb(n, "shows", "show"), list(passing))
	}
}

// probes reports whether a check's own check files differ from the base's.
func (j *judge) probes(t *trial) bool { return j.Trees.Probe != j.Trees.Base && !j.keepsCheckFiles(t) }

// inChangedFile reports whether the change may have written or fed this test.
func (j *judge) inChangedFile(test Test) bool {
	return slices.ContainsFunc(j.Changes, func(f ChangedFile) bool {
		return f.Role.CheckFile() && (test.File == "" || f.Path == test.File || f.Role != RoleTest)
	})
}

// failsOnBase returns a test of whether one of the candidate's tests is red
// over the base's source. One that cannot even be loaded there is red.
func (j *judge) failsOnBase(t *trial) func(Test) bool {
	if t.unfair() {
		return func(Test) bool { return false }
	}
	probe := cmp.Or(t.probe, t.few)
	before, probed, idle := index(t.base), index(probe), t.addsOnlySkips()
	if t.spared {
		before = index(t.roster())
	}
	return func(test Test) bool {
		if there, ok := probed[test.ID]; ok {
			return there.failed()
		}
		was, ok := before[test.ID]
		switch {
		case ok && was.failed():
			return true
		case probe != nil:
			return keptFromRunning(probe, test) && (!ok || j.inChangedFile(test) && !idle)
		}
		return !ok && t.base != nil && keptFromRunning(t.base, test)
	}
}

// unfair reports whether the base lacked something that it needs, so that its
// failures show nothing.
func (t *trial) unfair() bool {
	return slices.ContainsFunc([]*Evidence{t.base, t.probe, t.few}, func(e *Evidence) bool { return e != nil && e.Unfair != "" })
}

// keptFromRunning reports whether a failure explains why e does not list a test.
func keptFromRunning(e *Evidence, test Test) bool {
	if e.Outcome == Passed || e.Outcome == Unknown {
		return false
	}
	if !whole(e) {
		return true
	}
	family, listed := index(e)[test.family()]
	return listed && family.failed()
}

// checkFailsOnBase reports whether a check tells the candidate from the base.
func (j *judge) checkFailsOnBase(t *trial) bool {
	if t.unfair() {
		return false
	}
	telling := func(f failure) bool { return f.kind != failedEmpty }
	if slices.ContainsFunc(beyond(t.base, t.now), telling) {
		return true
	}
	if t.probe == nil || t.probe.Outcome == Unknown {
		return t.few != nil && slices.ContainsFunc(j.likelyTests(t), j.failsOnBase(t))
	}
	after, idle := index(t.now), t.addsOnlySkips()
	return slices.ContainsFunc(beyond(t.probe, t.base, t.now), func(f failure) bool {
		return telling(f) && (!idle || f.kind == failedTest && after[f.test.ID].Status == TestPassed)
	})
}

// addsOnlySkips reports whether there are new tests and none of them runs. That
// their file cannot load on the base then shows only that it imports a new name.
func (t *trial) addsOnlySkips() bool {
	added := onlyIn(t.now, t.roster())
	return len(added) > 0 && !slices.ContainsFunc(added, Test.ran)
}
