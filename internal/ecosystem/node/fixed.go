package node

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// harmless are the first words of the statements that add no test.
const harmless = match.Words("import export const let var function async class type interface vi jest " +
	"before after beforeEach afterEach beforeAll afterAll")

// fixedTests wants every test to have a literal title, and no loop, condition or call of a
// helper to stand among the tests.
func fixedTests(t *ecosystem.Tree, p string) bool {
	tokens, tests := syntax.Code(t.Text(p)), declaredTests(t, p)
	calls := 0
	for i := range tokens {
		if open, _ := callAt(tokens, i); open >= 0 && testCalls.Has(tokens[i].Text) || isSubtest(tokens, i) {
			calls++
		}
	}
	unsure := func(test proof.DeclaredTest) bool { return test.Conditional || test.Name == "" }
	return calls == len(tests) && !slices.ContainsFunc(tests, unsure) && onlyDeclares(tokens, 0)
}

// isSubtest tells t.test("title", () => {}) from a regular expression's test(text).
func isSubtest(tokens []lex.Token, i int) bool {
	if i == 0 || i+1 == len(tokens) || tokens[i-1].Text != "." || tokens[i].Text != "test" || tokens[i+1].Text != "(" {
		return false
	}
	return slices.ContainsFunc(tokens[i:lex.GroupEnd(tokens, i+1)], func(t lex.Token) bool { return match.Words(", => function").Has(t.Text) })
}

// onlyDeclares reports whether each statement of a file or a group is a test, a group or harmless.
func onlyDeclares(tokens []lex.Token, depth int) bool {
	const deepest = 32
	for i := 0; i < len(tokens); i++ {
		begins := i == 0 || tokens[i-1].Text == ";" || tokens[i-1].Line < tokens[i].Line
		switch open, _ := callAt(tokens, i); {
		case open >= 0:
			end := lex.GroupEnd(tokens, open)
			if groupCalls.Has(tokens[i].Text) {
				if body := groupBody(tokens[open+1 : end]); len(body) == 0 || depth == deepest || !onlyDeclares(body[:len(body)-1], depth+1) {
					return false
				}
			}
			i = end - 1
		case begins && !harmless.Has(tokens[i].Text) && tokens[i].Kind != lex.String && !match.Words(", ;").Has(tokens[i].Text):
			return false
		case match.Words("( [ {").Has(tokens[i].Text):
			i = lex.GroupEnd(tokens, i) - 1
		}
	}
	return true
}
