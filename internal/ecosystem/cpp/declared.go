package cpp

import (
	"path"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

const (
	googleMacros = match.Words("TEST TEST_F TEST_P TYPED_TEST TYPED_TEST_P GTEST_TEST")
	catchMacros  = match.Words("TEST_CASE SCENARIO TEMPLATE_TEST_CASE TEST_CASE_METHOD SCENARIO_METHOD")
	disabled     = "DISABLED_"
)

// A testCase is one that GoogleTest's or Catch2's macros declare.
type testCase struct {
	proof.DeclaredTest
	// suite is GoogleTest's name for its group.
	suite string
}

var hiddenTag = match.Regexp(`\[(?:\.|!hide)`)

func casesIn(text string) (cases []testCase) {
	if !match.ContainsAny(text, "TEST", "SCENARIO") {
		return nil
	}
	u := readUnit(text)
	for i, t := range u.tokens {
		if lex.At(u.tokens, i+1).Text != "(" || !googleMacros.Has(t.Text) && !catchMacros.Has(t.Text) {
			continue
		}
		args := u.tokens[i+2 : max(lex.GroupEnd(u.tokens, i+1)-1, i+2)]
		texts := match.Filter(args, func(t lex.Token) bool { return t.Kind == lex.String })
		var c testCase
		switch {
		case googleMacros.Has(t.Text) && len(args) == 3:
			c.suite, c.Name = strings.TrimPrefix(args[0].Text, disabled), strings.TrimPrefix(args[2].Text, disabled)
			c.Off = c.suite != args[0].Text || c.Name != args[2].Text
		case catchMacros.Has(t.Text) && len(texts) > 0:
			c.Name, c.Off = strings.TrimSpace(strings.ReplaceAll(texts[0].Value(), `\"`, `"`)), hiddenTag.Matches(lex.Join(texts[1:], ""))
		default:
			continue
		}
		first := lex.At(u.tokens, lex.GroupEnd(u.tokens, i+1)+1).Text
		c.Off = c.Off || u.conditions[i] == "if 0" || first == "GTEST_SKIP" || first == "SKIP"
		c.Conditional = !c.Off && u.conditions[i] != ""
		cases = append(cases, c)
	}
	return cases
}

// startsFramework matches a file that only gives a framework its main function.
var startsFramework = match.Regexp(`RUN_ALL_TESTS|Catch::Session|(?:CATCH|DOCTEST)_CONFIG_`)

func declaredTests(t *ecosystem.Tree, p string) (tests []proof.DeclaredTest) {
	if unitExtensions.Has(path.Ext(p)) {
		for _, c := range casesIn(t.Text(p)) {
			tests = append(tests, c.DeclaredTest)
		}
	}
	return tests
}

// mayBeProgram reports whether a file with no cases that we know may be a test all the same.
func mayBeProgram(t *ecosystem.Tree, p string) bool {
	return !headerExtensions.Has(path.Ext(p)) && !startsFramework.Matches(t.Text(p))
}
