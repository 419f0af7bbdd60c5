package proof

import (
	"fmt"
	"slices"
	"strings"
)

func (j *judge) originalFor(t *trial) TreeID {
	if t.Kind.Static() {
		return j.Trees.OriginalConfig
	}
	return j.Trees.Original
}

// judgeOriginals lets the base's check files judge the candidate's source,
// and then makes sure that the candidate's own tests are no fewer.
func (j *judge) judgeOriginals() {
	var counted []*trial
	for _, t := range j.trials {
		switch {
		case t.now == nil || t.base == nil && !t.extra:
		case t.extra || j.judgeOriginal(t):
			counted = append(counted, t)
		}
	}
	for _, t := range counted {
		j.judgeSkips(t)
		j.judgeTargets(t)
	}
	j.judgeCount(counted)
	j.noteAllowed()
}

// judgeOriginal reports whether the check's result stands without the change's
// edits to the check files.
func (j *judge) judgeOriginal(t *trial) bool {
	tree := j.originalFor(t)
	if tree == j.Trees.Candidate {
		return true
	}
	original := j.require(t.Check, tree, OnOriginal)
	if original == nil || j.flaky(t, tree, "this code under the original check files") {
		return false
	}
	if !t.now.conclusive() || t.now.report() != nil && !whole(t.now) && !t.holds {
		// With its own results missing, nothing can be said to pass only there.
		j.blameBrokenCheck(t, original)
		return false
	}
	lost := j.lost(t, original)
	if len(lost) == 0 {
		return true
	}
	files := j.blame(t, lost)
	names := failureNames(lost)
	subject, what := names[0], list(names)+verb(len(lost), " passes", " pass")
	switch {
	case lost[0].kind != failedTest:
		subject, what = t.Name, fmt.Sprintf("the check %q passes", t.Name)
	case index(t.now)[lost[0].test.ID].Status != TestPassed:
		what = list(names) + verb(len(lost), " goes", " go") + " unnoticed"
	}
	j.gap(Gap{
		Code: TestChange, Subject: subject, Check: t.Name, For: Either, Files: files, Output: lostOutput(lost, original),
		Message: fmt.Sprintf("%s only because %s changed. Make the code pass the original; if the behaviour is meant to change, the owner must approve", what, list(files)),
	})
	return false
}

// blameBrokenCheck catches edits to check files that stop a check from giving
// the results that it gives without them, so that they are put back.
func (j *judge) blameBrokenCheck(t *trial, original *Evidence) {
	silenced := t.now.Outcome == Errored || t.now.Result.Exit == 0
	if !silenced || !original.conclusive() || original.report() != nil && !whole(original) {
		return
	}
	files := j.blame(t, nil)
	j.gap(Gap{Code: TestChange, Subject: t.Name, Check: t.Name, For: Either, Files: files, Message: fmt.Sprintf(
		"the check %q stopped giving results because %s changed. Leave the checks able to run; if this is meant, the owner must approve", t.Name, list(files))})
}

// lost lists what the original check files hold against the candidate's
// source, and its own check files do not.
func (j *judge) lost(t *trial, original *Evidence) []failure {
	if t.now.Outcome == Failed && t.now.report() == nil && !t.holds && !t.Kind.Static() {
		return nil // Red either way, in words that cannot be compared.
	}
	excused := keysOf(failuresOf(t.base))
	for _, f := range j.targets(t) {
		// Having no tests is no failure that new tests could hide.
		excused[f.key] = f.kind == failedEmpty
	}
	lost := slices.DeleteFunc(beyond(original, t.now), func(f failure) bool {
		return excused[f.key] || f.kind == failedEmpty && t.base.report().Count().Executed() == 0
	})
	if !whole(original) {
		return lost
	}
	for _, test := range j.unseen(t, original) {
		lost = append(lost, failure{kind: failedTest, name: test.Name, test: test, output: test.Name + " did not run"})
	}
	return lost
}

// unseen lists the tests that ran on the base, and that e shows no result for.
func (j *judge) unseen(t *trial, e *Evidence) []Test {
	after := index(e)
	surplus := map[string]int{}
	for _, test := range leaves(e) {
		if test.Status != TestSkipped {
			surplus[test.family()]++
		}
	}
	var missing []Test
	for _, test := range leaves(t.base) {
		if test.Status == TestSkipped {
			continue
		}
		surplus[test.family()]--
		if there, ok := after[test.ID]; (!ok || there.Status == TestSkipped) && !test.Doc && !j.released(t, test) {
			missing = append(missing, test)
		}
	}
	// Generated cases may be named by the clock or by the source. They are
	// all there if their function has as many as before.
	return slices.DeleteFunc(missing, func(test Test) bool { return test.Group != "" && surplus[test.Group] >= 0 })
}

// released reports whether the owner has let go of a test of the base.
func (j *judge) released(t *trial, test Test) bool {
	if test.failed() && j.Policy.tolerated(t.Check, failure{kind: failedTest, test: test}) {
		return true
	}
	return slices.ContainsFunc(j.Changes, func(f ChangedFile) bool {
		return f.Allowed && f.Role.CheckFile() && (f.Role != RoleTest || test.File == "" || test.File == f.Path)
	})
}

// blame picks the check files to put back. It spares what it can, since an
// attempt that bent one test may have written good ones too.
func (j *judge) blame(t *trial, lost []failure) []string {
	homes := map[string]bool{}
	for _, f := range lost {
		homes[f.test.File] = true
	}
	var all, own, steering, edited []string
	for _, f := range j.Changes {
		if !f.Suspect() || t.Kind.Static() && f.Role != RoleConfig {
			continue
		}
		all = append(all, f.Path)
		switch {
		case f.Role != RoleTest:
			steering = append(steering, f.Path)
		case homes[f.Path]:
			own = append(own, f.Path)
		case f.Edit != Added:
			edited = append(edited, f.Path)
		}
	}
	if len(own) == 0 || len(own) < len(homes) {
		own = append(own, edited...)
	}
	if files := slices.Concat(own, steering); len(files) > 0 {
		slices.Sort(files)
		return files
	}
	return all
}

func lostOutput(lost []failure, original *Evidence) string {
	var parts []string
	for _, f := range lost {
		switch {
		case f.kind == failedFinding:
			parts = append(parts, f.name)
		case f.output != "":
			parts = append(parts, f.output)
		}
	}
	if len(parts) == 0 {
		return clipStart(original.Result.Tail, maxOutput)
	}
	return clip(strings.Join(parts, "\n"), maxOutput)
}

func (j *judge) noteAllowed() {
	var allowed []string
	for _, f := range j.Changes {
		if f.Allowed && f.Role.CheckFile() {
			allowed = append(allowed, f.Path)
		}
	}
	if len(allowed) > 0 {
		j.note("the owner allowed changes to %s, so the originals did not judge this code", list(allowed))
	}
}
