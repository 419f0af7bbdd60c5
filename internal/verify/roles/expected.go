package roles

import (
	"maps"
	"path"
	"slices"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// isExpectedOutput tells a recorded page or picture from a real one that tests load. A
// test looks into a real one, or hands it to the product. A recorded one is, as a
// whole, one side of an equality whose other side is computed.
func (ch *change) isExpectedOutput(p string) bool {
	t := ch.Base
	return isPageOrAsset(p) && slices.ContainsFunc(ch.readersOf(t, p).programs, func(q string) bool { return readTest(ch, t, q).equates(q, p) }) &&
		hasProductCode(ch, t, p)
}

// testCode is a test file's tokens, with the names that the product modules which it imports declare.
type testCode struct {
	code    []lex.Token
	product match.Set
}

func readTest(ch *change, t *ecosystem.Tree, q string) testCode {
	c := testCode{known.Language(q).Syntax.Code(t.Text(q)), match.Set{}}
	for _, module := range t.Imports(q) {
		if text := t.Text(module); known.IsCode(module) && !ch.Judges(t, module) {
			maps.Copy(c.product, declarations(text, known.Language(module).Syntax.Code(text)))
		}
	}
	return c
}

var (
	equality = match.Regexp(`(?i)equal|same|diff|snapshot|^(?:==|!=|===|!==|eql?|assert_eq|toBe|is|cmp|compare\w*|pixelmatch)$`)
	opens    = match.Regexp(`(?i)^(?:open$|read|file_get_contents)`)
	// keepsWhole matches the members that give all of a file's text, or lead on to an assertion about it.
	keepsWhole = match.Regexp(`(?i)^(?:read|r?strip|trim|chomp|decode|replace|split|join|resolve|unwrap|open$|text$|to_?(?:string|s|bytes)$|to$|must)`)
)

func (c testCode) text(i int) string {
	if i < 0 || i >= len(c.code) || c.code[i].Kind == lex.String {
		return ""
	}
	return c.code[i].Text
}

// equates reports whether the test q holds the file p equal to something computed.
func (c testCode) equates(q, p string) bool {
	const variables = 3 // as from a path to a file, and on to its text
	listed := false
	for i, t := range c.code {
		if t.Kind == lex.String && leadsTo(t.Value(), q, p) {
			if c.reachesEquality(i, variables) {
				return true
			}
			inTable := match.Words("[ {").Has(c.text(c.opener(i))) && match.Words("[ { , :").Has(c.text(i-1))
			listed = listed || inTable || path.Base(t.Value()) != path.Base(p)
		}
	}
	// Any read may be of a file that a table, a glob or a folder stands for.
	for i, t := range c.code {
		if listed && t.Kind == lex.Name && opens.Matches(t.Text) && c.text(i+1) == "(" && c.reachesEquality(i+2, variables) {
			return true
		}
	}
	return false
}

// opener is the index of the bracket around the token at i, or -1.
func (c testCode) opener(i int) int {
	for depth := 0; i > 0; {
		i--
		if match.Words(") ] }").Has(c.text(i)) {
			depth++
		} else if match.Words("( [ {").Has(c.text(i)) {
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// reachesEquality follows the value at i out through the calls around it, and into some more variables.
func (c testCode) reachesEquality(i, variables int) bool {
	first, end := i, i+1
	for {
		for c.text(end) == "." && keepsWhole.Matches(c.text(end+1)) {
			if end += 2; c.text(end) == "(" {
				end = lex.GroupEnd(c.code, end)
			}
		}
		first = c.startOf(first)
		open := c.opener(first)
		switch {
		case c.text(end) == ".":
			return equality.Matches(c.text(end+1)) && !c.isLiteral(end+3)
		case equality.Matches(c.text(end)) && c.code[end].Line == c.code[end-1].Line:
			return !c.isLiteral(end + 1)
		case equality.Matches(c.text(first - 1)):
			return !c.isLiteral(first - 2)
		case c.text(end) == "as":
			return c.variableReaches(end+1, variables)
		case match.Words("= :=").Has(c.text(first-1)) && c.text(open) != "(":
			// In "want, err := read()", the first name gets the text.
			return c.variableReaches(first-2, variables) || c.text(first-3) == "," && c.variableReaches(first-4, variables)
		case c.text(open) != "(" || c.product[c.text(open-1)]:
			return false
		case equality.Matches(c.text(open - 1)):
			return !c.isLiteral(open+1) && (first != open+1 || !c.isLiteral(end+1))
		}
		first, end = open, lex.GroupEnd(c.code, open)
	}
}

// startOf goes back over what leads up to the token at i, as "fs.readFileSync" does, or "here /".
func (c testCode) startOf(i int) int {
	if c.text(i) == "(" && i > 0 && c.code[i-1].Kind == lex.Name && !match.Words("assert if return").Has(c.text(i-1)) {
		i--
	}
	for i > 1 && match.Words(". :: / +").Has(c.text(i-1)) && c.text(i-2) != ")" {
		i -= 2
	}
	if match.Words("await new").Has(c.text(i - 1)) {
		i--
	}
	return i
}

// isLiteral reports whether the value at i is spelled out, as a hash or a size is.
func (c testCode) isLiteral(i int) bool {
	if i < 0 || i >= len(c.code) {
		return false
	}
	return c.code[i].Kind != lex.Name && !match.Words(") ]").Has(c.text(i)) || reserved.Has(c.text(i)) && c.text(i+1) != "." ||
		c.text(i) == "b" && c.text(i+1) == ""
}

// variableReaches follows the later uses of the variable that is named at i.
func (c testCode) variableReaches(i, variables int) bool {
	for use := i + 1; variables > 0 && c.text(i) != "" && use < len(c.code); use++ {
		if c.text(use) == c.text(i) && c.text(use-1) != "." && c.reachesEquality(use, variables-1) {
			return true
		}
	}
	return false
}
