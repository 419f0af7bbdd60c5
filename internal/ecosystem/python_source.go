package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A definition is a module, class or function.
type definition struct {
	name string
	// start and end bound it with its decorators, and body is where its body begins.
	start, end, body int
	indent           int
	doc              span
}

var pythonDefinition = match.Regexp(`(?m)^(?:[ \t]*@.*\n)*([ \t]*)(?:async +)?(?:def|class) +(\w+)`)

func pythonDefinitions(text string) []definition {
	spans := scanText("x.py", text)
	code := blanked(text, spans)
	docstring := func(from int) span {
		at := len(code) - len(strings.TrimLeft(code[from:], " \t\r\nru"))
		if i, ok := slices.BinarySearchFunc(spans, at, func(s span, at int) int { return s.start - at }); ok {
			return spans[i]
		}
		return span{}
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
	for i = lineEnd(code, i) + 1; i < len(code); i = lineEnd(code, i) + 1 {
		line := code[i:lineEnd(code, i)]
		if rest := strings.TrimLeft(line, " \t\r"); rest != "" && len(line)-len(rest) <= indent && !strings.ContainsAny(rest[:1], ")]}") {
			return i
		}
	}
	return len(code)
}

func inlinePythonTests(text string) []block {
	var tests []block
	for _, d := range pythonDefinitions(text) {
		if d.indent == 0 && hasAnyPrefix(d.name, ".test", ".Test") {
			tests = append(tests, block{d.name, d.start, d.end})
		}
	}
	return tests
}

// hasOwnSubject reports whether a file defines what one of its tests is named after.
func hasOwnSubject(text string) bool {
	defs := pythonDefinitions(text)
	return slices.ContainsFunc(inlinePythonTests(text), func(test block) bool {
		return slices.ContainsFunc(defs, func(d definition) bool {
			return d.indent == 0 && !hasAnyPrefix(d.name, ".test", ".Test") && strings.Contains(strings.ToLower(test.key), strings.ToLower(d.name[1:]))
		})
	})
}

func runsDoctests(ch *change, p string) bool {
	text := ch.base.text(p) + ch.candidate.text(p)
	if !strings.Contains(text, ">>>") {
		return false
	}
	if strings.Contains(text+ch.pytestSettings(p), "doctest") {
		return true
	}
	for q := range ch.base.around(p, "", func(q string) bool { return languageOf(q) == langPython && ch.judging(ch.base, q) }) {
		if strings.Contains(ch.base.text(q), "doctest") {
			return true
		}
	}
	return false
}

// graftDoctests swaps the docstrings whose examples differ, for the definitions that both versions have.
func graftDoctests(source, checks string) (string, bool) {
	wanted := pythonDefinitions(checks)
	var edits []edit
	for _, d := range pythonDefinitions(source) {
		i := slices.IndexFunc(wanted, func(w definition) bool { return w.name == d.name })
		if i < 0 {
			continue
		}
		other := wanted[i]
		wanted = slices.Delete(wanted, i, i+1)
		want := checks[other.doc.start:other.doc.end]
		switch first := len(source) - len(strings.TrimLeft(source[d.body:], " \t\r\n")); {
		case slices.Equal(pythonExamples(source[d.doc.start:d.doc.end]), pythonExamples(want)):
		case d.doc.end > 0 && want == "":
			edits = append(edits, edit{d.doc.start, d.doc.end, `""""""`})
		case d.doc.end > 0:
			edits = append(edits, edit{d.doc.start, d.doc.end, want})
		case strings.TrimSpace(source[lineStart(source, first):first]) == "":
			edits = append(edits, edit{first, first, want + "\n" + source[lineStart(source, first):first]})
		default:
			edits = append(edits, edit{first, first, want + "; "})
		}
	}
	return apply(source, edits), true
}

func pythonExamples(doc string) []string {
	var lines []string
	inside := false
	for line := range strings.Lines(strings.TrimSuffix(strings.TrimSuffix(doc, `"""`), "'''")) {
		line = strings.TrimSpace(line)
		if inside = line != "" && (inside || strings.HasPrefix(strings.TrimLeft(line, `"' `), ">>>")); inside {
			lines = append(lines, line)
		}
	}
	return lines
}
