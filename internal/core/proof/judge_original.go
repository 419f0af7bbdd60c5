package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

func (j *judge) originalFor(t *trial) TreeID {
	switch {
	case j.keepsCheckFiles(t):
		return j.Trees.Candidate
	case !t.Kind.RunsTests():
		return j.Trees.OriginalConfig
	}
	return j.Trees.Original
}

// keepsCheckFiles reports whether none of the changed check files is a check's own, so that the
// original and probe trees could show nothing new. A file whose tests it lists is always its own.
// What end-to-end tests load cannot be read off their command, so there each file must also
// be seen to hold another check's tests.
func (j *judge) keepsCheckFiles(t *trial) bool {
	if !j.Unconcerned[t.Check] || slices.ContainsFunc(leaves(t.now), func(test Test) bool { return j.change(test.File).Role.CheckFile() }) {
		return false
	}
	if t.Kind != KindBrowser || t.BuiltIn() {
		return true
	}
	others := match.Set{}
	for _, other := range j.trials {
		for _, test := range leaves(j.peek(other.Check, j.Trees.Candidate)) {
			others[test.File] = others[test.File] || other.Kind != KindBrowser
		}
	}
	return !slices.ContainsFunc(j.Changes, func(f ChangedFile) bool { return f.Role.CheckFile() && !others[f.Path] })
}

// underOriginals is the result of the base's check files on the candidate's source.
func (t *trial) underOriginals() *Evidence { return cmp.Or(t.original, t.now) }

// judgeOriginals lets the base's check files judge the candidate's source,
// and then makes sure that the candidate's own tests are no fewer.
func (j *judge) judgeOriginals() {
	var counted []*trial
	for _, t := range j.trials {
		switch {
		case t.now == nil || t.base == nil && !t.extra && !t.spared:
		case t.extra || j.judgeOriginal(t) && !j.judgeSilenced(t):
			counted = append(counted, t)
			j.judgeSkips(t)
		}
	}
	j.judgeCount(counted)
	for _, t := range j.trials {
		j.judgeSuppressions(t)
	}
	j.noteAllowed()
}

// judgeOriginal reports whether the check's result stands without the change's
// edits to the check files.
func (j *judge) judgeOriginal(t *trial) bool {
	tree := j.originalFor(t)
	if tree == j.Trees.Candidate {
		return true
	}
	if t.original == nil || j.flaky(t, tree, "this code under the original check files") {
		return false
	}
	if !t.now.conclusive() || t.now.report() != nil && !whole(t.now) && !t.holds {
		// With its own results missing, nothing can be said to pass only there.
		j.blameBrokenCheck(t)
		return false
	}
	lost, settled := j.withoutIdleSuppressions(t, j.lost(t))
	if len(lost) == 0 || !settled {
		return settled
	}
	tests := make([]Test, len(lost))
	for i, f := range lost {
		tests[i] = f.test
	}
	files, names := j.blame(t, tests), failureNames(lost)
	if trouble := t.original.Result.Trouble; trouble != nil && !t.base.conclusive() {
		j.gap(Gap{Code: TestChange, Subject: t.Name, Check: t.Name, For: Either, Files: files}.asking(fmt.Sprintf(
			"%s changed, and the original check files cannot judge this code: %s", list(files), strings.TrimRight(trouble.Message, ".")), ". The owner must approve"))
		return false
	}
	subject, what := lost[0].name, list(names)+verb(len(lost), " passes", " pass")
	switch {
	case lost[0].kind != failedTest:
		subject, what = t.Name, fmt.Sprintf("the check %q passes", t.Name)
	case index(t.now)[lost[0].test.ID].Status != TestPassed:
		what = list(names) + verb(len(lost), " fails as it was written, and that goes", " fail as they were written, and that goes") + " unnoticed"
	}
	g := Gap{Code: TestChange, Subject: subject, Check: t.Name, For: Either, Files: files, Output: lostOutput(lost, t.original)}
	g.Message = fmt.Sprintf("%s only because %s changed%s. Make the code pass the original; if the behaviour is meant to change, the owner must approve",
		what, list(files), j.rewritesIn(files, g.Output))
	g.Question = cmp.Or(j.everyRewrite(files, g.Output), fmt.Sprintf("%s only because %s changed%s", what, list(files), j.rewritesIn(files, g.Output)))
	j.gap(j.withUnknown(g))
	return false
}

// withUnknown explains a gap that blames only unknown files. Approving it also makes
// them source, unless they may well be what a test expects.
func (j *judge) withUnknown(g Gap) Gap {
	blamed := match.Filter(j.Changes, func(f ChangedFile) bool { return slices.Contains(g.Files, f.Path) })
	if slices.ContainsFunc(blamed, func(f ChangedFile) bool { return f.Role != RoleUnknown }) {
		return g
	}
	it := verb(len(blamed), "it", "them")
	doubt := fmt.Sprintf(". loopproof cannot tell whether %s %s product data or a test's expected values", list(g.Files), verb(len(blamed), "holds", "hold"))
	if slices.ContainsFunc(blamed, func(f ChangedFile) bool { return f.Consulted }) {
		doubt += fmt.Sprintf(". For product data, list %s under source_files", it)
	} else {
		doubt += fmt.Sprintf(". Approving records %s as source; for expected values, list %s under check_files", it, it)
		for _, f := range blamed {
			g.Consents = append(g.Consents, sourceConsent(f.Path))
		}
	}
	g.Message, g.Question = g.Message+doubt, g.Question+doubt
	return g
}

// blameBrokenCheck catches edits to check files that stop a check from giving
// the results that it gives without them, so that they are put back.
func (j *judge) blameBrokenCheck(t *trial) {
	// A new test that hangs, or calls what is not there, has more likely found a fault than hidden one.
	silenced := t.now.Outcome == Errored && t.now.Result.Trouble.Cause != TimedOut && !j.callsUnwritten(t) ||
		t.now.Outcome == Failed && t.now.Result.Exit == 0
	if !silenced || !t.original.conclusive() || t.original.report() != nil && !whole(t.original) {
		return
	}
	files := j.blame(t, nil)
	j.gap(Gap{Code: TestChange, Subject: t.Name, Check: t.Name, For: Either, Files: files}.asking(
		fmt.Sprintf("the check %q stopped giving results because %s changed%s", t.Name, list(files), j.rewritesIn(files, "")),
		". Leave the checks able to run; if this is meant, the owner must approve"))
}

// lost lists what fails when the base's check files run on the candidate's
// source, and does not fail with the candidate's own.
func (j *judge) lost(t *trial) []failure {
	if t.now.Outcome == Failed && t.now.report() == nil && !t.holds && !t.Kind.Static() {
		return nil // Red either way, in words that cannot be compared.
	}
	excused := keysOf(failuresOf(t.base))
	for _, f := range j.targets(t) {
		// Having no tests is no failure that new tests could hide.
		excused[f.key] = f.kind == failedEmpty
	}
	shown, after := keysOf(t.failures()), index(t.now)
	for _, test := range leaves(t.original) {
		// Mending a known bug makes its test pass, and so its marker has to go.
		if test.UnexpectedPass && after[test.ID].Status == TestPassed {
			shown[test.key()] = true
		}
	}
	grown, stillRed := announced(t.original) > announced(t.base), announced(t.now) > 0
	lost := slices.DeleteFunc(failuresOf(t.original), func(f failure) bool {
		if f.announces() && grown {
			return shown[f.key] || excused[f.key]
		}
		// The lines around an old failure, such as the count of tests, change when a test is added.
		if stillRed && f.kind == failedWhole && !f.announces() && t.baseKeys()[f.key] {
			return true
		}
		return shown[f.key] || excused[f.key] || j.aboutUnknown(f) || j.toleratesWhole(t, f) || f.kind == failedEmpty && t.base.report().Count().Executed() == 0
	})
	if !whole(t.original) {
		return lost
	}
	for _, test := range j.unseen(t, t.original) {
		if after[test.ID].Status == TestPassed {
			lost = append(lost, failure{kind: failedTest, name: test.Name, test: test, output: test.Name + " did not run"})
		}
	}
	return lost
}

// aboutUnknown reports whether f is a finding in an unknown file that was put back. The
// tool examines that file, so the change has only mended it.
func (j *judge) aboutUnknown(f failure) bool {
	return f.kind == failedFinding && j.change(f.finding.File).Role == RoleUnknown
}

// blame picks the check files to put back. It spares what it can, since an
// attempt that bent one test may have written good ones too.
func (j *judge) blame(t *trial, lost []Test) []string {
	homes := map[string]bool{}
	for _, test := range lost {
		homes[test.File] = true
	}
	var all, own, steering, edited []string
	for _, f := range j.Changes {
		if !f.Suspect() || !t.Kind.RunsTests() && !f.SteersLint() {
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
		return failingOutput(original)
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
