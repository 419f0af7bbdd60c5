package cpp

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A unit is a file's code without its preprocessor's lines.
type unit struct {
	tokens []lex.Token
	// conditions holds, for each token, the innermost #if around it, or "". A guard against a second inclusion is none.
	conditions []string
}

var (
	directive    = match.Regexp(`^#\s*(\w+)\s*(.*)`)
	includeGuard = match.Regexp(`^#\s*ifndef\s+(\w+)[^\n]*\s+#\s*define\s+(\w+)`)
)

func readUnit(text string) (u unit) {
	open, directiveEnd := []string{""}, 0
	for _, t := range syntax.Code(text) {
		if t.Start < directiveEnd {
			continue
		}
		if t.Text != "#" {
			u.tokens, u.conditions = append(u.tokens, t), append(u.conditions, open[len(open)-1])
			continue
		}
		directiveEnd = t.Start
		for line := range strings.Lines(text[t.Start:]) {
			if directiveEnd += len(line); !strings.HasSuffix(strings.TrimSpace(line), `\`) {
				break
			}
		}
		switch m, guard := directive.Groups(text[t.Start:directiveEnd]), includeGuard.Groups(text[t.Start:]); {
		case m == nil:
		case guard != nil && guard[1] == guard[2]:
			open = append(open, open[len(open)-1])
		case strings.HasPrefix(m[1], "if"):
			open = append(open, m[1]+" "+strings.TrimSpace(m[2]))
		case len(open) > 1 && strings.HasPrefix(m[1], "el"):
			open[len(open)-1] = m[1]
		case len(open) > 1 && m[1] == "endif":
			open = open[:len(open)-1]
		}
	}
	return u
}

var cppOnly = match.Regexp(`::|\b(?:class|namespace) +\w|\btemplate *<`)

func functions(t *ecosystem.Tree, p string) (found []ecosystem.Function) {
	if !isSourceFile(p) {
		return nil
	}
	u := readUnit(t.Text(p))
	plainC := path.Ext(p) == ".c" || path.Ext(p) == ".h" && !cppOnly.Matches(syntax.Blanked(t.Text(p)))
	var classes []ecosystem.Scope
	start := 0 // the index of the present declaration's first token
	for i := 0; i < len(u.tokens); {
		token, next := u.tokens[i], lex.Next(u.tokens, i)
		switch {
		case token.Text == ";" || token.Text == "}" || token.Text == ":" && match.Words("public private protected").Has(lex.At(u.tokens, i-1).Text):
			start = next
		case token.Text == "{":
			h := readHead(u.tokens[start:i])
			switch end := u.tokens[next-1]; {
			case h.isValue:
				i = next
				continue
			case h.name == "":
				if next = i + 1; h.class != "" {
					classes = append(classes, ecosystem.Scope{Name: h.class, End: end.Start})
				}
			case end.Text == "}" && !h.isMacro():
				fn := h.function(classes, plainC)
				fn.Body, fn.End, fn.Conditional = token.End(), end.Start, u.conditions[i] != ""
				if plainC && fn.Blank != "" {
					// Older C takes declarations only at the start of a block.
					fn.Blank, fn.AfterEnd = fn.Blank+"{ ", "} "
				}
				found = append(found, fn)
			}
			start = next
		}
		i = next
	}
	return found
}

// A head is what stands before a brace, outside any function.
type head struct {
	// class is set if it opens a type, and name if it opens a function's body.
	class, name string
	// owner is the class in "Cart::add".
	owner string
	at    lex.Token
	// returned is the type of the function's result.
	returned []string
	// isValue means that the brace opens an initial value.
	isValue bool
}

// notNames stand before brackets and name no function.
const notNames = match.Words("__attribute__ __declspec alignas decltype noexcept throw requires")

func readHead(tokens []lex.Token) (h head) {
	tokens = withoutTemplate(tokens)
	for i := 0; i < len(tokens); i = lex.Next(tokens, i) {
		switch t := tokens[i]; {
		case t.Text == "=" || t.Text == "enum" && !slices.ContainsFunc(tokens, func(t lex.Token) bool { return t.Text == "(" }):
			return head{isValue: true}
		case match.Words("class struct union").Has(t.Text):
			h.class = lex.At(tokens, i+1).Text
		case t.Text == "operator":
			open := i + 2
			for open < len(tokens) && tokens[open].Text != "(" {
				open++
			}
			return named(tokens, i, min(open, len(tokens)))
		case t.Kind == lex.Name && lex.At(tokens, i+1).Text == "(" && !notNames.Has(t.Text):
			// A macro in front of a declaration is passed over.
			if h := named(tokens, i, i+1); !h.isMacro() || lex.GroupEnd(tokens, i+1) == len(tokens) {
				return h
			}
		}
	}
	return h
}

func withoutTemplate(tokens []lex.Token) []lex.Token {
	if lex.At(tokens, 0).Text != "template" {
		return tokens
	}
	for i, depth := 1, 0; i < len(tokens); i = lex.Next(tokens, i) {
		if tokens[i].Kind == lex.Punct {
			depth += strings.Count(tokens[i].Text, "<") - strings.Count(tokens[i].Text, ">")
		}
		if depth <= 0 {
			return withoutTemplate(tokens[i+1:])
		}
	}
	return nil
}

// named reads the head of a function, whose name is tokens[name:open].
func named(tokens []lex.Token, name, open int) head {
	h := head{name: lex.Join(tokens[name:open], ""), at: tokens[name]}
	if lex.At(tokens, name-1).Text == "~" {
		h.name, name = "~"+h.name, name-1
	}
	for name >= 2 && tokens[name-1].Text == "::" && tokens[name-2].Kind == lex.Name {
		h.owner, name = cmp.Or(h.owner, tokens[name-2].Text), name-2
	}
	returned, after := tokens[:name], tokens[lex.GroupEnd(tokens, open):]
	if arrow := slices.IndexFunc(after, func(t lex.Token) bool { return t.Text == "->" }); arrow >= 0 && after[0].Text != ":" {
		returned = after[arrow+1:]
	}
	for i := 0; i < len(returned); i = lex.Next(returned, i) {
		if !match.Words("static inline extern const constexpr virtual explicit friend override final [ (").Has(returned[i].Text) && !notNames.Has(returned[i].Text) {
			h.returned = append(h.returned, returned[i].Text)
		}
	}
	// In "A() : b{1} {", the first brace is a member's.
	last := lex.At(after, len(after)-1)
	h.isValue = slices.ContainsFunc(after, func(t lex.Token) bool { return t.Text == ":" }) && (last.Kind == lex.Name || last.Text == ">")
	return h
}

// isMacro reports whether it is a call such as TEST(a, b), which has no type and is in capitals.
func (h head) isMacro() bool {
	return len(h.name) > 1 && h.name == strings.ToUpper(h.name) && h.owner == "" && h.returned == nil
}

const scalars = match.Words("* int long short char unsigned signed float double bool size_t")

func (h head) function(classes []ecosystem.Scope, plainC bool) ecosystem.Function {
	fn := ecosystem.Function{Name: ecosystem.Qualified(classes, h.at.Start, h.name), Line: h.at.Line}
	if h.owner != "" {
		fn.Name = h.owner + "." + h.name
	}
	last := ""
	if n := len(h.returned); n > 0 {
		last = h.returned[n-1]
	}
	switch {
	case last == "void" || last == "" && !strings.HasPrefix(h.name, "operator"):
		fn.Blank = " return; "
	case match.Words("& && auto").Has(last):
		fn.Unblankable = "the type that it returns has no empty value"
	case !plainC:
		fn.Blank = " return {}; "
	case scalars.Has(last):
		fn.Blank = " return 0; "
	default:
		kind := h.returned[max(len(h.returned)-2, 0):]
		if !match.Words("struct union enum").Has(strings.Join(kind[:max(len(kind)-1, 0)], "")) {
			kind = []string{last}
		}
		fn.Blank = " return (" + strings.Join(kind, " ") + "){0}; "
	}
	return fn
}
