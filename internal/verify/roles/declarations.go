package roles

import (
	"slices"
	"unicode"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

const (
	// definers stand before a name that they declare, in one language or another.
	definers = match.Words("func def fn fun function class struct enum interface trait type mod module package record object")
	// A block after one of the memberBlocks lists names that it declares.
	memberBlocks = match.Words("class struct enum interface type const var")
	modifiers    = match.Words("pub export readonly static public private protected const let var val final async")
	// reserved words may stand where a declared name would.
	reserved = match.Words("if elif else for while switch catch with match return try except finally true false True False None nil null undefined self this")
)

// declarations lists the names that code offers to other files: its functions,
// types, members and top-level values. Local variables, the keys of literal objects and
// the names that it only uses are not among them.
func declarations(text string, code []lex.Token) match.Set {
	names := match.Set{}
	var members []bool // for each open bracket, whether it lists members
	line := 0          // the index of the line's first token
	for i, t := range code {
		if t.Line != code[line].Line {
			line = i
		}
		switch {
		case t.Kind == lex.Name && !reserved.Has(t.Text) && !modifiers.Has(t.Text) && !definers.Has(t.Text):
			at := place{code: code, i: i, line: line, depth: len(members), amongMembers: len(members) > 0 && members[len(members)-1]}
			at.indented = code[line].Start > 0 && (text[code[line].Start-1] == ' ' || text[code[line].Start-1] == '\t')
			if at.declares() {
				names[t.Text] = true
			}
		case t.Text == "{" || t.Text == "(" || t.Text == "[":
			members = append(members, opensMembers(code[max(line, i-12):i], t.Text))
		case (t.Text == "}" || t.Text == ")" || t.Text == "]") && len(members) > 0:
			members = members[:len(members)-1]
		}
	}
	return names
}

// opensMembers reports whether a bracket follows a head such as "class Cart" or "const".
func opensMembers(head []lex.Token, bracket string) bool {
	grouping := func(t lex.Token) bool { return t.Text == "const" || t.Text == "var" }
	if bracket != "{" {
		return bracket == "(" && len(head) == 1 && grouping(head[0])
	}
	return slices.ContainsFunc(head, func(t lex.Token) bool { return memberBlocks.Has(t.Text) && !grouping(t) }) &&
		!slices.ContainsFunc(head, func(t lex.Token) bool { return t.Text == "(" })
}

// A place is where a name stands in a file's code.
type place struct {
	code                   []lex.Token
	i, line, depth         int
	indented, amongMembers bool
}

func (p place) text(offset int) string { return lex.At(p.code, p.i+offset).Text }

func (p place) declares() bool {
	before, after := p.text(-1), p.text(1)
	first := p.i
	for first > p.line && modifiers.Has(p.code[first-1].Text) {
		first--
	}
	switch leads := first == p.line; {
	case before == ".":
		return match.Words("self this exports").Has(p.text(-2)) && (after == "=" || definers.Has(p.text(-3)))
	case definers.Has(before):
		return true
	case p.amongMembers && after == "(" && !leads && before != "new" && before != "@":
		// It follows its result's type.
		return match.Words("{ throws").Has(p.text(lex.GroupEnd(p.code, p.i+1)-p.i)) || match.Words("{ , ;").Has(p.code[first-1].Text)
	case p.amongMembers:
		return leads || match.Words("{ , ;").Has(p.code[first-1].Text)
	case after == "(":
		return p.hasBody()
	case leads && p.depth == 0 && after == ":":
		return p.i+2 < len(p.code) && p.code[p.i+2].Line == p.code[p.i].Line // an annotated field
	}
	return first == p.line && p.depth == 0 && after == "=" && (!p.indented || unicode.IsUpper(rune(p.text(0)[0])))
}

// hasBody tells a method or a function without a keyword from a call.
func (p place) hasBody() bool {
	head := p.code[p.line:p.i]
	if len(head) > 1 && definers.Has(head[0].Text) && head[1].Text == "(" {
		return lex.GroupEnd(head, 1) == len(head) // It follows a receiver.
	}
	if p.depth > 1 || len(head) > 8 || slices.ContainsFunc(head, func(t lex.Token) bool { return t.Kind != lex.Name && t.Text != "*" || reserved.Has(t.Text) }) {
		return false
	}
	return p.text(lex.GroupEnd(p.code, p.i+1)-p.i) == "{"
}
