package rust

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A rustGraft gives one version of a file the tests of another.
type rustGraft struct {
	source, checks string
	// moved are the keys of top-level tests that went between files with the
	// code that they test, and arrived are those of them that belong here.
	moved   match.Set
	arrived map[string]movedTest
	// testModules are the names that a module of tests may have.
	testModules match.Words
	edits       []formats.Edit
}

type movedTest struct{ code, text string }

func (g *rustGraft) run() string {
	g.container(parseRust(g.source), parseRust(g.checks), true)
	return formats.Apply(g.source, g.edits)
}

// take removes the first item that matches from the list, and returns it.
func take(list *[]*rustItem, wanted func(*rustItem) bool) *rustItem {
	i := slices.IndexFunc(*list, wanted)
	if i < 0 {
		return nil
	}
	it := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	return it
}

// pair matches the children of two versions of a container. Those left over
// are the wanted version's alone.
func pair(have, want *rustItem) (pairs map[*rustItem]*rustItem, left []*rustItem) {
	pairs, left = map[*rustItem]*rustItem{}, slices.Clone(want.children)
	for _, alike := range []func(a, b *rustItem) bool{
		func(a, b *rustItem) bool { return len(a.tokens) == len(b.tokens) && a.code() == b.code() },
		func(a, b *rustItem) bool { return a.isTest() == b.isTest() },
		func(_, _ *rustItem) bool { return true },
	} {
		for _, a := range have.children {
			if pairs[a] == nil {
				pairs[a] = take(&left, func(b *rustItem) bool { return a.name == b.name && a.keyword == b.keyword && alike(a, b) })
			}
		}
	}
	return pairs, left
}

func (g *rustGraft) container(have, want *rustItem, top bool) {
	g.doctests(have.innerDocs, want.innerDocs, have.open)
	pairs, left := pair(have, want)
	for _, it := range have.children {
		other := pairs[it]
		arrived, ok := g.arrived[it.key()]
		switch {
		case other != nil:
			g.item(it, other)
		case top && ok:
			if arrived.code != it.code() {
				g.edits = append(g.edits, formats.Edit{Start: it.start, End: it.end, Text: arrived.text})
			}
		case top && g.moved[it.key()]:
		case it.isTest():
			g.remove(it)
		case it.container:
			g.container(it, &rustItem{innerDocs: it.innerDocs}, false)
		}
	}
	for _, it := range left {
		if text := g.testsOf(it); text != "" && (!top || !g.moved[it.key()]) {
			g.edits = append(g.edits, formats.Edit{Start: have.shut, End: have.shut, Text: "\n" + text + "\n"})
		}
	}
}

// testsOf is the text of the tests in an item that the source no longer has.
func (g *rustGraft) testsOf(it *rustItem) string {
	if it.isTest() {
		return g.checks[it.start:it.end]
	}
	if it.keyword != "mod" || !it.holdsTests() {
		return ""
	}
	text := ""
	for _, child := range it.children {
		if child.keyword == "use" {
			text += g.checks[child.start:child.end] + "\n"
		} else if tests := g.testsOf(child); tests != "" {
			text += tests + "\n"
		}
	}
	return "#[cfg(test)]\nmod " + it.name + " {\n" + text + "}"
}

// remove takes an item out with the blank lines before it.
func (g *rustGraft) remove(it *rustItem) {
	start := len(strings.TrimRight(g.source[:it.start], " \t\r\n"))
	if rest := strings.TrimSpace(g.source[it.end:formats.LineEnd(g.source, it.end)]); rest != "" {
		start = it.start // what follows must not end up in a comment
	}
	g.edits = append(g.edits, formats.Edit{Start: start, End: it.end, Text: ""})
}

func (g *rustGraft) item(have, want *rustItem) {
	switch {
	case want.isTest() && !have.isTest() && !want.holdsTests() && !slices.ContainsFunc(have.attrs, isCfg) && (want.keyword != "mod" || !g.testModules.Has(want.name)):
		// The product now uses what only tests did, so it must stay outside the gate.
		if body := g.checks[want.head:want.end]; declaration(have) != declaration(want) {
			g.edits = append(g.edits, formats.Edit{Start: have.head, End: have.end, Text: g.visibility(have, body)})
		}
	case want.isTest() || have.isTest() && have.holdsTests() && !have.container:
		if have.code() != want.code() {
			g.edits = append(g.edits, formats.Edit{Start: have.start, End: have.end, Text: g.checks[want.start:want.end]})
		}
	default:
		g.doctests(have.docs, want.docs, have.start)
		if have.container && want.container {
			g.container(have, want, false)
		} else if have.keyword == "struct" || have.keyword == "enum" {
			g.memberDoctests(have, want)
		}
	}
}

func isCfg(attr string) bool { return strings.HasPrefix(attr, "cfg(") }

var rustVisibility = match.Regexp(`^pub(\([^)]*\))?\s+`)

// visibility gives a declaration the visibility that the item has.
func (g *rustGraft) visibility(it *rustItem, text string) string {
	return rustVisibility.Compiled().FindString(g.source[it.head:it.end]) + rustVisibility.Compiled().ReplaceAllString(text, "")
}

// declaration is an item's code from its keyword on.
func declaration(it *rustItem) string {
	i := slices.IndexFunc(it.tokens, func(t lex.Token) bool { return t.Start >= it.head && t.Text == it.keyword })
	return (&rustItem{tokens: it.tokens[max(i, 0):]}).code()
}

// memberDoctests handles the documentation of fields and variants.
func (g *rustGraft) memberDoctests(have, want *rustItem) {
	docs := func(it *rustItem) map[string][]lex.Token {
		byName := map[string][]lex.Token{}
		var pending []lex.Token
		for _, t := range it.tokens {
			if t.Start >= it.head && isDoc(t) {
				pending = append(pending, t)
			} else if t.Kind == lex.Name && t.Text != "pub" && pending != nil {
				byName[t.Text], pending = pending, nil
			}
		}
		return byName
	}
	wanted := docs(want)
	for name, comments := range docs(have) {
		g.doctests(comments, wanted[name], comments[0].Start)
	}
}

// doctests swaps an item's documentation when the examples in it differ.
func (g *rustGraft) doctests(have, want []lex.Token, at int) {
	if examples(have) == examples(want) {
		return
	}
	if len(have) > 0 {
		at = have[0].Start
	}
	indent := g.source[formats.LineStart(g.source, at):at]
	if strings.TrimSpace(indent) != "" {
		indent = ""
	}
	var text strings.Builder
	for _, t := range want {
		text.WriteString(t.Text + "\n" + indent)
	}
	g.edits = append(g.edits, formats.Edit{Start: at, End: at, Text: text.String()})
	for _, t := range have {
		g.edits = append(g.edits, formats.Edit{Start: t.Start, End: len(g.source) - len(strings.TrimLeft(g.source[t.End():], " \t\r\n")), Text: ""})
	}
}

var runnableFence = match.Regexp(`^(rust|should_panic|no_run|compile_fail|test_harness|standalone_crate|edition\d+|ignore-\w+|E\d+|[, ])*$`)

// examples is the code in documentation that rustdoc compiles, without layout.
func examples(docs []lex.Token) string {
	var out strings.Builder
	fenced, runs := false, false
	for _, t := range docs {
		for line := range strings.SplitSeq(t.Text[3:], "\n") {
			indented := strings.HasPrefix(line, "     ") && strings.Contains(line, "assert")
			line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "* "))
			if match.HasAnyPrefix(line, "```", "~~~") {
				info := strings.TrimLeft(line, "`~")
				fenced = !fenced
				runs, line = fenced && runnableFence.Matches(info), "\n"+strings.Trim(strings.TrimPrefix(info, "rust"), ", ")
			}
			if (runs || indented && !fenced) && !strings.HasPrefix(line, "//") {
				out.WriteString(strings.ReplaceAll(joinTokens(syntax.Code(line)), "\r", ""))
			}
		}
	}
	return out.String()
}

// A rustMove is a test item that changed files together with its subject.
type rustMove struct {
	from, to string
	item     *rustItem
}

// rustMoves finds them. Tests that leave their subject behind have not moved:
// elsewhere they could be testing anything.
func rustMoves(ch *ecosystem.Change) []rustMove {
	files := match.Filter(ch.Changed, isRust)
	has := func(t *ecosystem.Tree, p string, it *rustItem) bool {
		return slices.ContainsFunc(rustOf(t, p).children, func(other *rustItem) bool {
			return other.key() == it.key() && other.isTest() == it.isTest()
		})
	}
	var moves []rustMove
	for _, from := range files {
		items := rustOf(ch.Base, from).children
		for _, test := range match.Filter(items, func(it *rustItem) bool { return it.isTest() && !has(ch.Candidate, from, it) }) {
			subjects := match.Filter(items, func(it *rustItem) bool { return !it.isTest() && rustNamed.Has(it.keyword) && test.mentions(it.name) })
			if slices.ContainsFunc(subjects, func(it *rustItem) bool { return has(ch.Candidate, from, it) }) {
				continue
			}
			i := slices.IndexFunc(files, func(to string) bool {
				return has(ch.Candidate, to, test) && !has(ch.Base, to, test) && (!ch.Candidate.Has(from) && !ch.Base.Has(to) && len(subjects) == 0 ||
					slices.ContainsFunc(subjects, func(it *rustItem) bool { return has(ch.Candidate, to, it) }))
			})
			if i >= 0 {
				moves = append(moves, rustMove{from, files[i], test})
			}
		}
	}
	return moves
}
