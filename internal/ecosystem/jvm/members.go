package jvm

import (
	"path"
	"slices"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A method is a function with a body, in Java or Kotlin.
type method struct {
	class *class
	name  lex.Token
	// annotations are the names of those that stand before it.
	annotations []string
	// result is its type as written, if it is. body is a block with its braces, or an expression.
	result, body []lex.Token
	block        bool
}

type class struct {
	name        string
	outer       *class
	annotations []string
	// abstract means that its tests run under the names of other classes.
	abstract bool
}

// methods lists the members of a file's classes, and Kotlin's top-level functions. It does not look into their bodies.
func methods(t *ecosystem.Tree, p string) []method {
	return ecosystem.Memo(t, "jvm methods", p, func() []method {
		const deepest = 50
		r := memberReader{kotlin: path.Ext(p) == ".kt"}
		if r.kotlin || path.Ext(p) == ".java" {
			r.read(t.Language(p).Syntax.Code(t.Text(p)), nil, deepest)
		}
		return r.found
	})
}

type memberReader struct {
	kotlin bool
	found  []method
}

const (
	classWords = match.Words("class interface enum record object")
	modifiers  = match.Words("public protected private static final abstract default synchronized native strictfp")
)

// read goes through the members of one class.
func (r *memberReader) read(tokens []lex.Token, in *class, depth int) {
	var annotations []string
	var pending *class
	// first is the index at which the present member begins, after its annotations.
	for i, first := 0, 0; i < len(tokens) && depth > 0; {
		token, next, done := tokens[i], lex.Next(tokens, i), false
		switch {
		case token.Text == "@" && lex.At(tokens, i+1).Text != "interface":
			var name string
			name, next = annotation(tokens, i)
			if annotations = append(annotations, name); pending == nil && !slices.ContainsFunc(tokens[first:i], isAbstract) {
				first = next
			}
		case r.opensClass(tokens, i):
			abstract := token.Text == "interface" || slices.ContainsFunc(tokens[max(first, i-3):i], isAbstract)
			pending, annotations = &class{name: lex.At(tokens, i+1).Text, outer: in, annotations: annotations, abstract: abstract}, nil
			if lex.At(tokens, i-1).Text == "companion" && in != nil {
				pending = in
			}
		case token.Text == "{":
			if pending != nil {
				r.read(tokens[i+1:max(i+1, next-1)], pending, depth-1)
			}
			done = true
		case r.kotlin && token.Text == "fun" && lex.At(tokens, i+1).Text != "interface":
			next, done = r.kotlinFunction(tokens, i, method{class: in, annotations: annotations}), true
		case !r.kotlin && token.Text == "(" && pending == nil:
			next, done = r.javaMethod(tokens, first, i, method{class: in, annotations: annotations})
		case token.Text == ";", r.kotlin && (token.Text == "val" || token.Text == "var"):
			done = true
		}
		if i = next; done {
			first, annotations, pending = i, nil, nil
		}
	}
}

func isAbstract(t lex.Token) bool { return t.Text == "abstract" }

func (r *memberReader) opensClass(tokens []lex.Token, i int) bool {
	word, before := tokens[i].Text, lex.At(tokens, i-1).Text
	if !classWords.Has(word) || before == "." || before == "::" || word == "object" && !r.kotlin {
		return false
	}
	return before == "companion" || lex.At(tokens, i+1).Kind == lex.Name && (word != "record" || match.Words("( <").Has(lex.At(tokens, i+2).Text))
}

// annotation gives the bare name of the one at i, and the index past it.
func annotation(tokens []lex.Token, i int) (name string, end int) {
	for i++; match.Words(". :").Has(lex.At(tokens, i+1).Text); {
		i += 2
	}
	if end = i + 1; lex.At(tokens, end).Text == "(" {
		end = lex.Next(tokens, end)
	}
	return lex.At(tokens, i).Text, min(end, len(tokens))
}

// javaMethod reads the member that begins at first, if the bracket at open holds a method's parameters.
func (r *memberReader) javaMethod(tokens []lex.Token, first, open int, m method) (end int, found bool) {
	end = lex.Next(tokens, open)
	body := end
	for body < len(tokens) && (tokens[body].Kind == lex.Name || match.Words(". ,").Has(tokens[body].Text)) {
		body++
	}
	if open <= first || lex.At(tokens, body).Text != "{" || body > end && tokens[end].Text != "throws" {
		return end, false
	}
	m.name, m.result = tokens[open-1], match.Filter(tokens[first:open-1], func(t lex.Token) bool { return !modifiers.Has(t.Text) })
	end = lex.Next(tokens, body)
	// A constructor has no result. Nor is a field's anonymous class a method, or an enum's constant.
	if m.result = m.result[pastAngles(m.result, 0):]; len(m.result) > 0 && m.result[len(m.result)-1].Text != "," &&
		!slices.ContainsFunc(m.result, func(t lex.Token) bool { return t.Text == "=" }) {
		m.body, m.block = tokens[body:end], true
		r.found = append(r.found, m)
	}
	return end, true
}

// pastAngles is the index past the type parameters at i, or i if there are none.
func pastAngles(tokens []lex.Token, i int) int {
	if lex.At(tokens, i).Text != "<" {
		return i
	}
	for depth := 0; i < len(tokens); i++ {
		if depth += map[string]int{"<": 1, ">": -1, ">>": -2}[tokens[i].Text]; depth <= 0 {
			return i + 1
		}
	}
	return i
}

// kotlinFunction reads the one whose "fun" is at i, and gives the index past it.
func (r *memberReader) kotlinFunction(tokens []lex.Token, i int, m method) int {
	open := pastAngles(tokens, i+1)
	for open < len(tokens) && tokens[open].Text != "(" {
		open++
	}
	if open == len(tokens) {
		return open
	}
	m.name = tokens[open-1]
	from := lex.Next(tokens, open)
	at := from
	for at < len(tokens) && tokens[at].Text != "{" && tokens[at].Text != "=" {
		if tokens[at].Line > tokens[at-1].Line && tokens[at].Text != ":" && tokens[at].Text != "where" && !match.Words(": ,").Has(tokens[at-1].Text) {
			return at // It has no body.
		}
		at = lex.Next(tokens, at)
	}
	if at >= len(tokens)-1 {
		return len(tokens)
	}
	if m.block = tokens[at].Text == "{"; tokens[from].Text == ":" {
		m.result = tokens[from+1 : at]
	}
	end := lex.Next(tokens, at)
	if !m.block {
		at++
		end = statementEnd(tokens, at)
	}
	m.body = tokens[at:end]
	r.found = append(r.found, m)
	return end
}
