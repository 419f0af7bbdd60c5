package rust

import (
	"slices"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

func functions(t *ecosystem.Tree, p string) []ecosystem.Function {
	if rustTestFile(t, p) {
		return nil
	}
	return rustOf(t, p).functions("", false)
}

// implemented finds the type in the joined tokens of an impl's header.
var implemented = match.Regexp(`^impl (?:< .*? > )?(?:.* for )?(?:(?:& |' |\w+ :: |mut |dyn )*)(\w+)`)

func (it *rustItem) functions(prefix string, conditional bool) (found []ecosystem.Function) {
	conditional = conditional || slices.ContainsFunc(it.attrs, isCfg)
	if it.isTest() {
		return nil
	}
	tokens := match.Filter(it.tokens, func(t lex.Token) bool { return t.Start >= it.head && t.Kind != lex.Comment })
	open := slices.IndexFunc(tokens, func(t lex.Token) bool { return t.Text == "{" })
	switch {
	case it.keyword == "fn" && open > 0 && tokens[len(tokens)-1].Text == "}":
		return []ecosystem.Function{{
			Name: prefix + it.name, Line: tokens[0].Line, Body: tokens[open].End(), End: tokens[len(tokens)-1].Start,
			Blank: " if true { return " + emptyValue(tokens[:open]) + "; } ", Conditional: conditional,
		}}
	case it.keyword == "trait":
		prefix = it.name + "."
	case it.keyword == "impl" && open > 0:
		if m := implemented.Groups(lex.Join(tokens[:open], " ")); m != nil {
			prefix = m[1] + "."
		}
	}
	for _, child := range it.children {
		found = append(found, child.functions(prefix, conditional)...)
	}
	return found
}

var returnsResult = match.Regexp(`^(?:\w+::)*\w*Result\b`)

// emptyValue is what a blanked function returns. If its type has no default, it does not build.
func emptyValue(signature []lex.Token) string {
	for i := 0; i < len(signature); i = lex.Next(signature, i) {
		if signature[i].Text == "->" && returnsResult.Matches(joinTokens(signature[i+1:])) {
			return "Ok(Default::default())"
		}
	}
	return "Default::default()"
}
