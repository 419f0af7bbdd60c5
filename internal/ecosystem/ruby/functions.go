package ruby

import (
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// methodHead matches what follows def, up to any parameters. Its group is the name.
var methodHead = match.Regexp(`^\s+(?:\w+\.)?([\pL_][\pL\d_]*[?!=]?|\[\]=?|[-+*/%<>=!~&|^]+@?)`)

// functions finds the end of a definition by its indentation, since `if` and `do` may or may not need an `end`.
func functions(t *ecosystem.Tree, p string) (found []ecosystem.Function) {
	text := t.Text(p)
	tokens := syntax.Code(text)
	var scopes []ecosystem.Scope
	for i, token := range tokens {
		_, first := token.Indentation(text)
		switch next := lex.At(tokens, i+1); {
		case (token.Text == "class" || token.Text == "module") && first && next.Kind == lex.Name:
			scopes = append(scopes, ecosystem.Scope{Name: next.Text, End: lex.At(tokens, closing(text, tokens, i)).Start})
		case token.Text == "def" && !match.Words(". :").Has(lex.At(tokens, i-1).Text):
			if fn, ok := method(text, tokens, i); ok {
				fn.Name = ecosystem.Qualified(scopes, token.Start, fn.Name)
				found = append(found, fn)
			}
		}
	}
	return found
}

func method(text string, tokens []lex.Token, def int) (fn ecosystem.Function, ok bool) {
	head := methodHead.Groups(text[tokens[def].End():])
	if head == nil {
		return fn, false
	}
	fn.Name, fn.Line = head[1], tokens[def].Line
	i := def
	for i < len(tokens) && tokens[i].Start < tokens[def].End()+len(head[0]) {
		i++
	}
	if next := lex.At(tokens, i); next.Text == "(" && next.Line == fn.Line {
		i = lex.Next(tokens, i)
	} else if next.Text != "=" {
		for i < len(tokens) && tokens[i].Text != ";" && (tokens[i].Line == tokens[i-1].Line || tokens[i-1].Text == ",") {
			i = lex.Next(tokens, i)
		}
	}
	end := closing(text, tokens, def)
	if fn.Blank = "return nil if true; "; lex.At(tokens, i).Text == "=" {
		fn.Blank, end = "true ? nil : ", i+2
		for end = max(end, lex.Next(tokens, i+1)); end < len(tokens) && tokens[end].Line == tokens[end-1].Line; {
			end = lex.Next(tokens, end)
		}
	}
	if match.Words("= ;").Has(lex.At(tokens, i).Text) {
		i++
	}
	if i >= end || end > len(tokens) {
		return fn, false
	}
	fn.Body, fn.End = tokens[i].Start, tokens[end-1].End()
	return fn, true
}

// closing is the index of the `end` of the definition at i, or -1.
func closing(text string, tokens []lex.Token, i int) int {
	lead, _ := tokens[i].Indentation(text)
	for k := i + 1; k < len(tokens); k++ {
		own, first := tokens[k].Indentation(text)
		lastOnLine := tokens[k].Line == tokens[i].Line && lex.At(tokens, k+1).Line != tokens[k].Line
		switch outer := first && !strings.HasPrefix(own, lead+" ") && !strings.HasPrefix(own, lead+"\t"); {
		case tokens[k].Text == "end" && (outer || lastOnLine):
			return k
		case outer && tokens[k].Text == "def":
			return -1
		}
	}
	return -1
}
