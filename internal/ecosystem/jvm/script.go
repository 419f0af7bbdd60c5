package jvm

import (
	"slices"
	"strings"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// scriptRules say which statements of one Gradle script are check parts.
type scriptRules struct {
	syntax *lex.Syntax
	// used reports whether a check part uses a variable.
	used func(name string) bool
	// dropsModule means that a module is no longer included, though it is still there.
	dropsModule bool
}

const (
	// productBlocks say what the product is made of, whatever they mention.
	productBlocks = match.Words("import package plugins dependencies dependencyManagement repositories configurations buildscript pluginManagement " +
		"dependencyResolutionManagement publishing jar shadowJar bootJar javadoc description group version rootProject")
	// switches turn off any task or source, and so perhaps the tests.
	switches = match.Words("enabled setEnabled onlyIf ignoreFailures setIgnoreFailures startParameter exclude excludes actions setActions exit halt")
)

func (rules scriptRules) parse(text string) (*node, bool) {
	const deepest = 100
	return &node{end: len(text), children: rules.statements(rules.syntax.Code(text), 0, deepest)}, true
}

// statements reads tokens, the text before which ends at an offset.
func (rules scriptRules) statements(tokens []lex.Token, offset, depth int) (nodes []*node) {
	for len(tokens) > 0 {
		end := statementEnd(tokens, 0)
		n := rules.statement(tokens[:end], depth)
		n.start, n.end = offset, tokens[end-1].End()
		nodes, tokens, offset = append(nodes, n), tokens[end:], n.end
	}
	return numbered(nodes)
}

func (rules scriptRules) statement(tokens []lex.Token, depth int) *node {
	// Its head is what stands before the block that ends it, if one does.
	head := tokens
	for i := 0; i < len(tokens) && depth > 0; i = lex.Next(tokens, i) {
		if tokens[i].Text == "{" && lex.Next(tokens, i) == len(tokens) && tokens[len(tokens)-1].Text == "}" {
			head = tokens[:i]
		}
	}
	n := &node{key: lex.Join(head, " "), inner: -1}
	switch {
	case productBlocks.Has(tokens[0].Text):
	case rules.judges(head):
		n.judges, n.meaning = true, lex.Join(tokens, " ")
	case len(head) < len(tokens):
		n.inner = tokens[len(head)].End()
		n.children = rules.statements(tokens[len(head)+1:len(tokens)-1], n.inner, depth-1)
	}
	return n
}

func (rules scriptRules) judges(head []lex.Token) bool {
	first := lex.At(head, 0).Text
	if first == "include" || first == "includeBuild" {
		return rules.dropsModule
	}
	if i := slices.IndexFunc(head, func(t lex.Token) bool { return t.Text == "=" }); i > 0 && i < 6 {
		name := head[i-1].Text
		if match.Words("def val var").Has(first) {
			name = head[1].Text
		}
		if namesVersion(name) {
			return false
		} else if (i == 1 || match.Words("def val var ext extra").Has(first)) && rules.used(name) {
			return true
		}
	}
	return slices.ContainsFunc(head, func(t lex.Token) bool { return switches.Has(t.Text) || speaksOfTests(t.Text) })
}

// statementEnd is the index past the statement that begins at i, in Kotlin or Groovy.
func statementEnd(tokens []lex.Token, i int) int {
	const (
		opens     = match.Words(", . ?. = + - * / % && || ? : ?: -> << == != else")
		continues = match.Words(". ?. ? : && || { else catch finally as")
	)
	for i = lex.Next(tokens, i); i < len(tokens) && tokens[i-1].Text != ";"; i = lex.Next(tokens, i) {
		last := tokens[i-1]
		embedded := last.Kind == lex.String && strings.HasSuffix(last.Text, "${")
		if tokens[i].Line > last.Line+strings.Count(last.Text, "\n") && !opens.Has(last.Text) && !continues.Has(tokens[i].Text) && !embedded {
			break
		}
	}
	return i
}

// parseProperties reads a file of Java properties. steers reports whether one has a say in the checks.
func parseProperties(text string, steers func(name string) bool) (*node, bool) {
	root, last := &node{end: len(text)}, 0
	for _, m := range propertyLine.Compiled().FindAllStringSubmatchIndex(text, -1) {
		name := text[m[2]:m[3]]
		root.children = append(root.children, &node{key: name, start: last, end: m[1], inner: -1, judges: steers(name), meaning: strings.TrimSpace(text[m[4]:m[5]])})
		last = m[1]
	}
	numbered(root.children)
	return root, true
}

var propertyLine = match.Regexp(`(?m)^[ \t]*([^#!\s=:][^\s=:]*)[ \t]*[=:]?((?:\\\r?\n|[^\r\n])*)`)
