package python

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

var (
	// harmless matches the statements of a module or a class that add no test, once strings are blanked.
	harmless = match.Regexp(`^(?:(?:import|from|def|async def|class|pass|try|except|else)\b|x+$|\.\.\.$|\w+ *(?::[^=]+)?=|if (?:__name__|(?:\w+\.)?TYPE_CHECKING)\b|` +
		`(?:unittest|pytest)\.main\(|sys\.path\.|@(?:pytest\.|unittest\.|mock\.|patch\b|skip|property|staticmethod|classmethod|contextmanager|dataclass))`)
	makesTests = match.Regexp(`\b(?:pytest_generate_tests|pytest_collection_modifyitems|load_tests|__test__|metaclass|__init_subclass__)\b`)
)

// fixedTests wants a file of plain definitions, whose parameters are spelled out, and no subtests.
// A fixture or a hook in any other file of the tests' may multiply its tests too.
func fixedTests(t *ecosystem.Tree, p string) bool {
	multiplied := ecosystem.Memo(t, "python makes tests", "", func() bool {
		return slices.ContainsFunc(t.Under(""), func(q string) bool {
			return t.Of(q) == t.Of(p) && t.TestSide(q) && !t.Vendored(q) && multiplies(t.Text(q), t.NamedLikeTest(q))
		})
	})
	conditional := slices.ContainsFunc(declaredTests(t, p), func(test proof.DeclaredTest) bool { return test.Conditional })
	subtests := slices.ContainsFunc(append([]string{p}, t.Imports(p)...), func(q string) bool { return strings.Contains(t.Text(q), "subTest") })
	return !multiplied && !conditional && !subtests && spellsOut(syntax.Code(t.Text(p)), "parametrize", ",") && onlyDefines(syntax.Blanked(t.Text(p)))
}

// multiplies reports whether a file may decide how many tests another has.
func multiplies(text string, holdsTests bool) bool {
	if !holdsTests && (makesTests.Matches(text) || strings.Contains(text, "parametrize") || strings.Contains(text, "subTest")) {
		return true
	}
	return strings.Contains(text, "params") && !spellsOut(syntax.Code(text), "fixture", "params")
}

// spellsOut reports whether, in each call of a function, the argument after the word is a literal list.
func spellsOut(tokens []lex.Token, function, word string) bool {
	for i := range len(tokens) - 1 {
		if tokens[i].Text != function || tokens[i+1].Text != "(" {
			continue
		}
		args := tokens[i+2 : lex.GroupEnd(tokens, i+1)]
		outer := outermost(args)
		at := slices.IndexFunc(outer, func(k int) bool { return args[k].Text == word })
		if at < 0 {
			continue
		}
		if at++; at < len(outer) && args[outer[at]].Text == "=" {
			at++
		}
		if at+1 >= len(outer) || !match.Words(", )").Has(args[outer[at+1]].Text) || !isList(args[outer[at]:outer[at+1]]) {
			return false
		}
	}
	return true
}

// outermost lists the indexes of the tokens that no bracket encloses. A group is listed by its first token.
func outermost(tokens []lex.Token) (indexes []int) {
	for i := 0; i < len(tokens); i++ {
		if indexes = append(indexes, i); match.Words("( [ {").Has(tokens[i].Text) {
			i = lex.GroupEnd(tokens, i) - 1
		}
	}
	return indexes
}

// isList reports whether tokens are a list or a tuple whose length can be read off it.
func isList(tokens []lex.Token) bool {
	items := tokens[1:]
	has := func(words match.Words) bool {
		return slices.ContainsFunc(outermost(items), func(k int) bool { return words.Has(items[k].Text) })
	}
	return (tokens[0].Text == "[" || tokens[0].Text == "(" && has(",")) && !has("for *")
}

// onlyDefines reports whether each statement outside a function is harmless.
func onlyDefines(code string) bool {
	function, brackets := -1, 0
	for line := range strings.Lines(code) {
		text, continues := strings.TrimSpace(line), brackets > 0
		brackets += strings.Count(text, "(") + strings.Count(text, "[") + strings.Count(text, "{") -
			strings.Count(text, ")") - strings.Count(text, "]") - strings.Count(text, "}")
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if continues || text == "" || function >= 0 && indent > function {
			continue
		}
		if function = -1; match.HasAnyPrefix(text, "def ", "async def ") {
			function = indent
		}
		if !harmless.Matches(text) || makesTests.Matches(text) {
			return false
		}
	}
	return true
}
