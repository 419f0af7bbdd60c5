package proof

import (
	"fmt"
	"slices"
	"strings"
)

// A Suppression is a new comment or attribute that tells a linter, a type checker
// or a coverage tool to look away.
type Suppression struct {
	Path string
	Line int
	Text string
}

// withoutSuppressions is the result of the original check files on the candidate's
// source, less the suppressions that it added. It is nil until that has been run.
func (j *judge) withoutSuppressions(t *trial) *Evidence {
	if t.Kind.Static() {
		return j.require(t.Check, j.Trees.UnsuppressedConfig, OnUnsuppressed)
	}
	return j.require(t.Check, j.Trees.Unsuppressed, OnUnsuppressed)
}

func isComplaint(f failure) bool { return f.kind == failedFinding || f.kind == failedWhole }

func (j *judge) suppressionsIn(file string) []Suppression {
	return slices.DeleteFunc(slices.Clone(j.Suppressions), func(s Suppression) bool { return file != "" && s.Path != file })
}

// judgeSuppressions refuses a new suppression that hides one of the base's findings.
// It takes them out, and sees whether a finding that is gone comes back.
func (j *judge) judgeSuppressions(t *trial) {
	if len(j.Suppressions) == 0 || t.extra || t.Kind == KindBrowser || !t.now.conclusive() {
		return
	}
	gone := slices.DeleteFunc(beyond(j.require(t.Check, j.Trees.Base, OnBase), t.now, t.original), func(f failure) bool { return !isComplaint(f) })
	if len(gone) == 0 {
		return
	}
	bare := j.withoutSuppressions(t)
	if bare == nil {
		return
	}
	hidden := gone // If the check gives no result there, nothing shows that they were mended.
	if bare.conclusive() {
		hidden = j.comeBack(gone, beyond(bare, t.now, t.original))
	}
	if len(hidden) == 0 {
		return
	}
	blamed := j.suppressionsIn(hidden[0].finding.File)
	if len(blamed) == 0 || slices.ContainsFunc(hidden, func(f failure) bool { return f.finding.File != hidden[0].finding.File }) {
		blamed = j.Suppressions
	}
	var files, places []string
	for _, s := range blamed {
		files, places = append(files, s.Path), append(places, fmt.Sprintf("%s at %s:%d", clip(s.Text, 60), s.Path, s.Line))
	}
	j.gap(Gap{Code: TestChange, Subject: t.Name, Check: t.Name, For: Either, Files: slices.Compact(files), Output: lostOutput(hidden, bare)}.asking(fmt.Sprintf(
		"the new %s %s %s that the check %q reports on the base",
		list(places), verb(len(places), "hides", "hide"), Plural(len(hidden), "finding"), t.Name),
		". Mend the code; if it is meant to stay, the owner must approve"))
}

// comeBack picks, of what shows without the suppressions, the base's findings that were gone.
func (j *judge) comeBack(gone, shown []failure) []failure {
	old := slices.DeleteFunc(slices.Clone(shown), func(f failure) bool {
		return !slices.ContainsFunc(gone, func(was failure) bool {
			moved := f.kind == failedFinding && was.finding.File != f.finding.File && j.changed(was.finding.File)
			return was.key == f.key || moved && was.finding.unplaced() == f.finding.unplaced()
		})
	})
	placed := func(f failure) bool { return f.kind == failedFinding }
	switch {
	case slices.ContainsFunc(old, placed):
		return slices.DeleteFunc(old, func(f failure) bool { return !placed(f) })
	case len(old) < len(shown) && (slices.ContainsFunc(shown, placed) || len(old) == 1 && strings.HasPrefix(old[0].key, "exit ")):
		return nil // Only the exit status or a summary is the same.
	}
	return old
}

// withoutIdleSuppressions drops, from what the original settings object to, the
// complaints that go when the new suppressions do. Stricter settings may call for a
// suppression that the old ones find unused. It reports false if evidence is missing.
func (j *judge) withoutIdleSuppressions(t *trial, lost []failure) ([]failure, bool) {
	suspect := func(f failure) bool { return isComplaint(f) && len(j.suppressionsIn(f.finding.File)) > 0 }
	if !slices.ContainsFunc(lost, suspect) {
		return lost, true
	}
	bare := j.withoutSuppressions(t)
	remaining := failuresOf(bare)
	if !bare.conclusive() || slices.ContainsFunc(remaining, func(f failure) bool { return f.kind == failedIncomplete || f.kind == failedSuite }) {
		return lost, bare != nil
	}
	stays := keysOf(remaining)
	return slices.DeleteFunc(lost, func(f failure) bool { return suspect(f) && !stays[f.key] }), true
}
