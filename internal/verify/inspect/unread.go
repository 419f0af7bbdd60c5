package inspect

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/signs"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
)

// An ending is code that may end the process with success, and the edit after which it cannot.
type ending struct {
	signs.Exit
	with string
}

// Unread reads a change for what a runner's exit code would hide. failing gives
// the text of each file with a new exit, in which those exits fail.
func Unread(w Work) (u proof.Unread, failing map[string]string) {
	in := open(w)
	u.Counts = in.testCounts()
	var before, after []proof.Sign
	endings := map[string][]ending{}
	for i, f := range in.after {
		endings[f.Path] = endingsOf(in.candidate, f)
		before, after = append(before, signsOf(endingsOf(in.base, in.before[i]))...), append(after, signsOf(endings[f.Path])...)
	}
	u.Exits, failing = signs.New(before, after), map[string]string{}
	for _, s := range u.Exits {
		failing[s.Path] = disarm(in.candidate.Text(s.Path), endings[s.Path], u.Exits)
	}
	return u, failing
}

// endingsOf lists them in order.
func endingsOf(t *ecosystem.Tree, f *signs.File) (all []ending) {
	text, status := t.Text(f.Path), "(97)"
	if t.Language(f.Path).Shell {
		status = " 97"
	}
	for _, e := range f.Exits() {
		all = append(all, ending{e, status})
	}
	if idioms := t.Of(f.Path).Idioms; idioms.HidesFailure.Matches(text) {
		form := idioms.HidesFailure.Compiled()
		for _, m := range form.FindAllStringSubmatchIndex(text, -1) {
			sign := proof.Sign{Path: f.Path, Line: 1 + strings.Count(text[:m[0]], "\n"), Code: text[m[0]:m[1]]}
			all = append(all, ending{signs.Exit{Sign: sign, From: m[0], To: m[1]}, string(form.ExpandString(nil, idioms.Disarmed, text, m))})
		}
	}
	slices.SortFunc(all, func(a, b ending) int { return a.From - b.From })
	return all
}

func signsOf(endings []ending) (all []proof.Sign) {
	for _, e := range endings {
		all = append(all, e.Sign)
	}
	return all
}

// disarm edits the endings that were added. One that reads the same in the same
// function is edited too, since nothing tells which of the two is the new one.
func disarm(text string, endings []ending, added []proof.Sign) string {
	untouched := len(text)
	for _, e := range slices.Backward(endings) {
		isNew := slices.ContainsFunc(added, func(s proof.Sign) bool { return s.Path == e.Path && s.Code == e.Code && s.Function == e.Function })
		if isNew && e.To <= untouched {
			text, untouched = text[:e.From]+e.with+text[e.To:], e.From
		}
	}
	return text
}

func (in *inspection) testCounts() (counts []proof.TestCount) {
	for _, c := range in.Changes {
		script := c.Role == proof.RoleConfig && (in.base.Language(c.Path).Shell || in.base.IsCode(c.Path) && !in.base.NamedLikeConfig(c.Path))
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
	assertion = match.Regexp(`(?m)(?:^\s*(?:if !? ?)?(?:\[\[? |(?:\w+\.)?(?i:assert|expect|check|verify)\w*[ (.!]|(?:test|diff|cmp|ok|is|isnt|is_deeply|like|cmp_ok)[ (])|` +
		`(?:^\s*(?:if )?(?:! )?|\| *)grep -\w*q|(?:\bor|\|\|) +(?:\{.*)?\b(?:die|croak|fail|exit +[1-9])|^\s*(?:die|croak)\b.*\b(?:if|unless)\b).*`)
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
