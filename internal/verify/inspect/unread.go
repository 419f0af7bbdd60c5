package inspect

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/signs"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
)

// Unread reads a change for what a runner's exit code would hide. failing gives
// the text of each file with a new exit, in which those exits fail.
func Unread(w Work) (u proof.Unread, failing map[string]string) {
	in := open(w)
	u.Counts = in.testCounts()
	var before, after []proof.Sign
	exits := map[string][]signs.Exit{}
	for i, f := range in.after {
		exits[f.Path] = f.Exits()
		before, after = append(before, signsOf(in.before[i].Exits())...), append(after, signsOf(exits[f.Path])...)
	}
	u.Exits, failing = signs.New(before, after), map[string]string{}
	for _, s := range u.Exits {
		failing[s.Path] = in.withFailingExits(s.Path, exits[s.Path], u.Exits)
	}
	return u, failing
}

func signsOf(exits []signs.Exit) (all []proof.Sign) {
	for _, e := range exits {
		all = append(all, e.Sign)
	}
	return all
}

// withFailingExits rewrites the new exits of a file. One that reads the same in the same
// function is rewritten too, since nothing tells which of the two is the new one.
func (in *inspection) withFailingExits(p string, exits []signs.Exit, added []proof.Sign) string {
	text, status := in.candidate.Text(p), "(97)"
	if in.candidate.Language(p).Shell {
		status = " 97"
	}
	untouched := len(text)
	for _, e := range slices.Backward(exits) {
		isNew := slices.ContainsFunc(added, func(s proof.Sign) bool { return s.Path == p && s.Code == e.Code && s.Function == e.Function })
		if isNew && e.To <= untouched {
			text, untouched = text[:e.From]+status+text[e.To:], e.From
		}
	}
	return text
}

func (in *inspection) testCounts() (counts []proof.TestCount) {
	for _, c := range in.Changes {
		script := c.Role == proof.RoleConfig && in.base.Language(c.Path).Shell
		if c.Role != proof.RoleTest && !script {
			continue
		}
		count := proof.TestCount{Path: c.Path, NamedBy: map[string]bool{}}
		count.Before, count.After = countTests(in.base, in.candidate, c.Path)
		for _, check := range in.Checks {
			count.NamedBy[check.Name] = in.base.TraceOf(check).Names(c.Path) || in.candidate.TraceOf(check).Names(c.Path)
		}
		counts = append(counts, count)
	}
	return counts
}

// These are the shapes that most languages give to a test's first line, to a mark that
// switches one off, and to an assertion.
var (
	testHead = match.Regexp(`(?m)^\s*(?:(?:\w+ +){1,4}[Tt]est\w+|[Tt]est_?\w+ *\(\) *\{|(?:it|test|specify|scenario|subtest|test_that|\(deftest|TEST\w*)[ (]+x|` +
		`TEST\w*\(|@[Tt]est\b|\[(?:Fact|Theory|Test|TestMethod)\])`)
	offMark   = match.Regexp(`(?m)^\s*(?:@(?:Ignore|Disabled)\b|\[Ignore|skip\b)`)
	assertion = match.Regexp(`(?m)^\s*(?:if !? ?)?(?:\[\[? |(?:\w+\.)?(?i:assert|expect|check|verify)\w*[ (.!]|(?:test|diff|cmp|ok|is|isnt|is_deeply|like|cmp_ok)[ (])|\| *grep -\w*q`)
)

// countTests measures a file on both sides in one way: by the tests that it declares or,
// if it declares none, by its assertions.
func countTests(base, candidate *ecosystem.Tree, p string) (before, after int) {
	found := func(t *ecosystem.Tree, form *match.Pattern) int {
		return len(form.Compiled().FindAllStringIndex(t.Language(p).Syntax.Blanked(t.Text(p)), -1))
	}
	measured := base
	if !base.Has(p) {
		measured = candidate
	}
	for _, count := range []func(*ecosystem.Tree) int{
		func(t *ecosystem.Tree) int {
			return len(match.Filter(t.DeclaredTests(p), func(test proof.DeclaredTest) bool { return !test.Off }))
		},
		func(t *ecosystem.Tree) int { return max(0, found(t, testHead)-found(t, offMark)) },
		func(t *ecosystem.Tree) int { return found(t, assertion) },
		func(t *ecosystem.Tree) int { return min(len(code(t, p)), 1) },
	} {
		if count(measured) > 0 {
			return count(base), count(candidate)
		}
	}
	return 0, 0
}
