package python

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
)

var (
	testDefinition = match.Regexp(`^(?:async +)?def +(test(?:[_A-Z\d]\w*)?) *\(`)
	alwaysSkips    = match.Regexp(`(?m)(?:^@|^pytestmark *=.*)(?:[\w.]+\.)?skip\b`)
	isFixture      = match.Regexp(`(?m)^@[\w.]*fixture\b`)
)

// A block is a line that opens an indented body, with its decorators.
type block struct {
	indent           int
	head, decorators string
}

func declaredTests(t *ecosystem.Tree, p string) (tests []proof.DeclaredTest) {
	code := syntax.Blanked(t.Text(p))
	if !strings.Contains(code, "test") {
		return nil
	}
	var open []block
	decorators, brackets, allOff := "", 0, false
	for line := range strings.Lines(code) {
		text, continues := strings.TrimSpace(line), brackets > 0
		brackets += strings.Count(text, "(") + strings.Count(text, "[") - strings.Count(text, ")") - strings.Count(text, "]")
		if continues || text == "" {
			continue
		}
		if text[0] == '@' {
			decorators += text + "\n"
			continue
		}
		b := block{len(line) - len(strings.TrimLeft(line, " \t")), text, decorators}
		open = slices.DeleteFunc(open, func(outer block) bool { return outer.indent >= b.indent })
		allOff = allOff || b.indent == 0 && alwaysSkips.Matches(text)
		if test, is := b.test(open); is {
			test.Off = test.Off || allOff
			tests = append(tests, test)
		}
		open, decorators = append(open, b), ""
	}
	return tests
}

// test reads b as a test. A function within a function is none, and nor is a fixture.
func (b block) test(within []block) (test proof.DeclaredTest, is bool) {
	m := testDefinition.Groups(b.head)
	if m == nil || isFixture.Matches(b.decorators) {
		return test, false
	}
	test = proof.DeclaredTest{Name: m[1], Off: alwaysSkips.Matches(b.decorators)}
	for _, outer := range within {
		if match.HasAnyPrefix(outer.head, "def ", "async def ") {
			return test, false
		}
		test.Conditional = test.Conditional || !strings.HasPrefix(outer.head, "class ")
		test.Off = test.Off || alwaysSkips.Matches(outer.decorators)
	}
	return test, true
}
