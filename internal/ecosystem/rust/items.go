package rust

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A rustItem is a declaration with its attributes, or a whole file.
type rustItem struct {
	start, end int
	// head is where the declaration begins, after attributes and documentation.
	head int
	// keyword and name identify it among its siblings.
	keyword, name string
	// attrs are the attributes, inner ones too, without brackets or spaces.
	attrs []string
	// docs are the comments before it, and innerDocs those within it.
	docs, innerDocs []lex.Token
	// tokens are all of it but plain comments.
	tokens []lex.Token
	// children are the items of a file, module, impl or trait, which lie
	// between the offsets open and shut.
	children   []*rustItem
	container  bool
	open, shut int
}

func (it *rustItem) key() string { return it.keyword + " " + it.name }

// code is the item's text without layout or comments.
func (it *rustItem) code() string {
	var out strings.Builder
	for i, t := range it.tokens {
		trailing := t.Text == "," && i+1 < len(it.tokens) && it.tokens[i+1].Text == "}"
		if !isDoc(t) && !trailing {
			out.WriteString(t.Text + " ")
		}
	}
	return out.String()
}

func (it *rustItem) mentions(name string) bool {
	return slices.ContainsFunc(it.tokens, func(t lex.Token) bool { return t.Text == name })
}

var (
	testAttribute = match.Regexp(`^(\w+::)*(test|bench|rstest|test_case|test_matrix|quickcheck|proptest|wasm_bindgen_test)(\(|$)`)
	testGate      = match.Regexp(`^cfg\((test|doctest|any\((test|doctest),(test|doctest)\)|all\(((\w+(="[^"]*")?|\w+\([^()]*\)),)*test(,.*)?\))\)$`)
)

func (it *rustItem) gated() bool { return slices.ContainsFunc(it.attrs, testGate.Matches) }

// holdsTests reports whether it is a test function, or has one anywhere inside.
func (it *rustItem) holdsTests() bool {
	for i := range max(len(it.tokens)-3, 0) {
		if it.tokens[i].Text == "#" && it.tokens[i+1].Text == "[" &&
			testAttribute.Matches(joinTokens(it.tokens[i+2:max(lex.GroupEnd(it.tokens, i+1)-1, i+2)])) {
			return true
		}
	}
	return false
}

// isTest reports whether the item exists only for tests.
func (it *rustItem) isTest() bool {
	switch it.keyword {
	case "macro":
		return it.gated() || it.holdsTests()
	case "mod":
		return it.gated() || (it.name == "tests" || it.name == "test") && it.holdsTests()
	}
	return it.gated() || slices.ContainsFunc(it.attrs, testAttribute.Matches)
}

func joinTokens(tokens []lex.Token) string { return lex.Join(tokens, "") }

// isDoc reports whether a token is a comment that documents an item.
func isDoc(t lex.Token) bool {
	return t.Kind == lex.Comment && match.HasAnyPrefix(t.Text, "///", "//!", "/**", "/*!") && !match.HasAnyPrefix(t.Text, "////", "/***", "/**/")
}

func parseRust(text string) *rustItem {
	file := &rustItem{end: len(text), shut: len(text), container: true}
	file.tokens = match.Filter(syntax.Tokens(text), func(t lex.Token) bool { return t.Kind != lex.Comment || isDoc(t) })
	file.readBody(file.tokens, 0)
	return file
}

func rustOf(t *ecosystem.Tree, p string) *rustItem {
	return ecosystem.Memo(t, "rust", p, func() *rustItem { return parseRust(t.Text(p)) })
}

func (it *rustItem) readBody(tokens []lex.Token, depth int) {
	const deepest = 64
	child, first := &rustItem{}, 0
	for i := 0; i < len(tokens) && depth < deepest; {
		t, ahead := tokens[i], joinTokens(tokens[i:min(i+3, len(tokens))])
		switch {
		case isDoc(t) && t.Text[2] == '!':
			it.innerDocs, i = append(it.innerDocs, t), i+1
			child, first = &rustItem{}, i
		case isDoc(t):
			child.docs, i = append(child.docs, t), i+1
		case ahead == "#![":
			end := lex.GroupEnd(tokens, i+2)
			it.attrs, i = append(it.attrs, joinTokens(tokens[i+3:max(end-1, i+3)])), end
			child, first = &rustItem{}, i
		case strings.HasPrefix(ahead, "#["):
			end := lex.GroupEnd(tokens, i+1)
			child.attrs, i = append(child.attrs, joinTokens(tokens[i+2:max(end-1, i+2)])), end
		default:
			i += child.readDeclaration(tokens[i:], depth)
			child.tokens, child.start, child.head, child.end = tokens[first:i], tokens[first].Start, t.Start, tokens[i-1].End()
			it.children = append(it.children, child)
			child, first = &rustItem{}, i
		}
	}
}

const (
	rustNamed = match.Words("fn mod struct enum union trait type static const macro_rules")
	// These end at a semicolon, whatever braces they hold.
	rustStatements = match.Words("use type static const")
	rustQualifiers = match.Words("fn unsafe async extern")
)

// readDeclaration reads the item that the tokens begin with, and returns its length.
func (it *rustItem) readDeclaration(tokens []lex.Token, depth int) int {
	header := 0
	for i := 0; i < len(tokens); {
		text := tokens[i].Text
		if it.keyword == "" {
			it.identify(tokens[i:])
			header = i
		}
		if text != ";" && (text != "{" || rustStatements.Has(it.keyword)) {
			if i++; text == "(" || text == "[" || text == "{" {
				i = lex.GroupEnd(tokens, i-1)
			}
			continue
		}
		if it.name == "" {
			it.name = joinTokens(tokens[header:i])
		}
		if text == ";" {
			return i + 1
		}
		end := lex.GroupEnd(tokens, i)
		if (it.keyword == "mod" || it.keyword == "impl" || it.keyword == "trait") && end-1 > i {
			it.container, it.open, it.shut = true, tokens[i].End(), tokens[end-1].Start
			it.readBody(tokens[i+1:end-1], depth+1)
		}
		return end
	}
	return len(tokens)
}

func (it *rustItem) identify(tokens []lex.Token) {
	if len(tokens) < 3 {
		return
	}
	switch word, next := tokens[0].Text, tokens[1].Text; {
	case word == "const" && rustQualifiers.Has(next):
	case rustNamed.Has(word):
		if it.keyword, it.name = word, next; next == "!" || next == "mut" {
			it.name = tokens[2].Text
		}
	case word == "use" || word == "impl":
		it.keyword = word
	case next == "!":
		it.keyword = "macro"
	}
}

// inlineTest reports whether an offset of a source file lies in its tests.
func inlineTest(t *ecosystem.Tree, p string, offset int) bool {
	for it := rustOf(t, p); !it.isTest(); {
		i := slices.IndexFunc(it.children, func(c *rustItem) bool { return c.start <= offset && offset < c.end })
		if i < 0 {
			return rustTestFile(t, p)
		}
		it = it.children[i]
	}
	return true
}
