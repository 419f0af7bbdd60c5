package python

import (
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
)

func functions(t *ecosystem.Tree, p string) (found []ecosystem.Function) {
	text := t.Text(p)
	tokens := syntax.Code(text)
	var scopes []ecosystem.Scope
	for i := 0; i+1 < len(tokens); i++ {
		keyword, name := tokens[i].Text, tokens[i+1]
		if keyword != "def" && keyword != "class" {
			continue
		}
		first, end := suite(text, tokens, i)
		if first >= end {
			continue
		}
		fn := ecosystem.Function{Name: ecosystem.Qualified(scopes, name.Start, name.Text), Line: name.Line, End: tokens[end-1].End()}
		scopes = append(scopes, ecosystem.Scope{Name: name.Text, End: fn.End})
		// The docstring stays first, since its examples may be the tests.
		for first < end && tokens[first].Kind == lex.String {
			first++
		}
		if keyword == "class" || first == end {
			continue
		}
		fn.Body, fn.Blank = tokens[first].Start, "return None; "
		if lead, starts := tokens[first].Indentation(text); starts {
			fn.Blank = "return None\n" + lead
		}
		found = append(found, fn)
	}
	return found
}

// suite gives the indexes that bound the statements of the definition at i.
func suite(text string, tokens []lex.Token, i int) (first, end int) {
	lead, _ := tokens[i].Indentation(text)
	for first = i; first < len(tokens) && tokens[first].Text != ":"; {
		first = lex.Next(tokens, first)
	}
	first++
	for end = first; end < len(tokens); end = lex.Next(tokens, end) {
		if own, starts := tokens[end].Indentation(text); starts && len(own) <= len(lead) && tokens[end-1].Text != `\` {
			break
		}
	}
	return first, end
}
