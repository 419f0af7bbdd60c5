package python

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A definition is a module, class or function.
type definition struct {
	name string
	// start and end bound it with its decorators, and body is where its body begins.
	start, end, body int
	indent           int
	doc              lex.Token
}

var pythonDefinition = match.Regexp(`(?m)^(?:[ \t]*@.*\n)*([ \t]*)(?:async +)?(?:def|class) +(\w+)`)

func pythonDefinitions(text string) []definition {
	tokens, code := syntax.Code(text), syntax.Blanked(text)
	docstring := func(from int) lex.Token {
		i, _ := slices.BinarySearchFunc(tokens, from, func(t lex.Token, at int) int { return t.Start - at })
		if i < len(tokens) && tokens[i].Kind == lex.String {
			return tokens[i]
		}
		return lex.Token{}
	}
	defs := []definition{{end: len(text), indent: -1, doc: docstring(0)}}
	parents := []definition{defs[0]}
	for _, m := range pythonDefinition.Compiled().FindAllStringSubmatchIndex(code, -1) {
		d := definition{start: m[0], indent: m[3] - m[2], body: headerEnd(code, m[1])}
		for parents[len(parents)-1].indent >= d.indent {
			parents = parents[:len(parents)-1]
		}
		d.name, d.doc, d.end = parents[len(parents)-1].name+"."+text[m[4]:m[5]], docstring(d.body), suiteEnd(code, d.body, d.indent)
		defs, parents = append(defs, d), append(parents, d)
	}
	return defs
}

// headerEnd is the offset past the colon that opens a body.
func headerEnd(code string, i int) int {
	for depth := 0; i < len(code); i++ {
		switch code[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case ':':
			if depth <= 0 {
				return i + 1
			}
		}
	}
	return len(code)
}

// suiteEnd is the start of the next line that is indented no more than indent.
func suiteEnd(code string, i, indent int) int {
	for i = formats.LineEnd(code, i) + 1; i < len(code); i = formats.LineEnd(code, i) + 1 {
		line := code[i:formats.LineEnd(code, i)]
		if rest := strings.TrimLeft(line, " \t\r"); rest != "" && len(line)-len(rest) <= indent && !strings.ContainsAny(rest[:1], ")]}") {
			return i
		}
	}
	return len(code)
}

func inlinePythonTests(text string) []formats.Block {
	var tests []formats.Block
	for _, d := range pythonDefinitions(text) {
		if d.indent == 0 && match.HasAnyPrefix(d.name, ".test", ".Test") {
			tests = append(tests, formats.Block{Key: d.name, Start: d.start, End: d.end})
		}
	}
	return tests
}

// hasOwnSubject reports whether a file defines what one of its tests is named after.
func hasOwnSubject(text string) bool {
	defs := pythonDefinitions(text)
	return slices.ContainsFunc(inlinePythonTests(text), func(test formats.Block) bool {
		return slices.ContainsFunc(defs, func(d definition) bool {
			return d.indent == 0 && !match.HasAnyPrefix(d.name, ".test", ".Test") && strings.Contains(strings.ToLower(test.Key), strings.ToLower(d.name[1:]))
		})
	})
}
