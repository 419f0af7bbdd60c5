package node

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// always is true, but a type checker cannot tell, so it still narrows types in the code that follows.
const always = "[].length === 0"

var componentScript = match.Regexp(`(?s)<script\b([^>]*)>(.*?)</script>`)

func functions(t *ecosystem.Tree, p string) (found []ecosystem.Function) {
	text, extension := t.Text(p), strings.ToLower(path.Ext(p))
	if !match.Words(".vue .svelte .astro").Has(extension) {
		return (&functionReader{tokens: syntax.Code(text), typed: strings.Contains(extension, "ts")}).read()
	}
	for _, m := range componentScript.Compiled().FindAllStringSubmatchIndex(text, -1) {
		tokens := syntax.Code(text[m[4]:m[5]])
		lines := strings.Count(text[:m[4]], "\n")
		for i := range tokens {
			tokens[i].Start, tokens[i].Line = tokens[i].Start+m[4], tokens[i].Line+lines
		}
		typed := extension == ".astro" || match.Mentions(text[m[2]:m[3]], "ts")
		found = append(found, (&functionReader{tokens: tokens, typed: typed}).read()...)
	}
	return found
}

// A functionReader finds declarations, methods, and functions that are given a name by = or by a colon.
// A function that is passed to a call is named for that call, as in "get('/cart')".
type functionReader struct {
	tokens []lex.Token
	typed  bool
	scopes []ecosystem.Scope
	found  []ecosystem.Function
	// callbacks are the outermost functions that are passed to a call, and handle no route.
	callbacks []ecosystem.Function
	// open holds the indexes of the brackets around the present token.
	open []int
}

func (r *functionReader) at(i int) lex.Token { return lex.At(r.tokens, i) }

func (r *functionReader) is(i int, words match.Words) bool {
	return r.at(i).Text != "" && words.Has(r.at(i).Text)
}

func (r *functionReader) isName(i int) bool { return r.at(i).Kind == lex.Name }

func (r *functionReader) read() []ecosystem.Function {
	for i := 0; i < len(r.tokens); i++ {
		r.argument(i)
		switch {
		case r.is(i, "( [ {"):
			r.open = append(r.open, i)
		case r.is(i, ") ] }"):
			r.open = r.open[:max(len(r.open)-1, 0)]
		case r.typed && r.is(i, "interface") && r.isName(i+1):
			i = lex.Next(r.tokens, r.find(i, "{")) - 1
		case r.typed && r.is(i, "type") && r.isName(i+1) && r.is(i+2, "= <"):
			i = r.expressionEnd(r.find(r.pastGenerics(i+2), "=")+1) - 1
		case r.is(i, "class") && r.isName(i+1):
			r.scopes = append(r.scopes, ecosystem.Scope{Name: r.at(i + 1).Text, End: r.at(lex.Next(r.tokens, r.find(i, "{")) - 1).End()})
		default:
			r.definition(i)
		}
	}
	return append(r.found, r.callbacks...)
}

const routers = match.Words("get post put patch delete del head options all use route set add on handle")

var routePath = match.Regexp(`^(?:[A-Z]+ )?/`)

// argument reads the function without a name that is passed at i, if there is one. Only a route's
// handler is blanked: honest tests often leave out other callbacks, such as those for a signal or an error.
func (r *functionReader) argument(i int) {
	if len(r.open) == 0 || !r.is(r.open[len(r.open)-1], "(") || !r.is(i-1, "( ,") {
		return
	}
	callee := r.open[len(r.open)-1] - 1
	passed := functionReader{tokens: r.tokens, typed: r.typed}
	if passed.value(callee, i, true); len(passed.found) == 0 {
		return
	}
	fn := passed.found[0]
	fn.Line = r.at(i).Line
	// A handler may be wrapped, as in "get('/cart', guarded(() => {}))".
	for k := len(r.open) - 1; k >= 0 && r.is(r.open[k], "("); k-- {
		method, route := r.open[k]-1, r.at(r.open[k]+1)
		if r.is(method, routers) && route.Kind == lex.String && routePath.Matches(route.Value()) {
			fn.Name = r.at(method).Text + "('" + route.Value() + "')"
			r.found = append(r.found, fn)
			return
		}
	}
	outermost := !r.inFunction(i) && (len(r.callbacks) == 0 || r.callbacks[len(r.callbacks)-1].End <= fn.Body)
	if hasBraces := strings.HasPrefix(fn.Blank, " if"); outermost && hasBraces {
		fn.Name, fn.Unblankable = r.at(callee).Text+"('')", "a function without a name is blanked only if it handles a route"
		r.callbacks = append(r.callbacks, fn)
	}
}

const (
	statements = match.Words("if for while switch catch with return function await typeof import super constructor")
	modifiers  = match.Words("{ } ; , * # static async get set public private protected override")
)

// definition reads the function that the token at i introduces, if there is one.
func (r *functionReader) definition(i int) {
	inBraces := len(r.open) > 0 && r.is(r.open[len(r.open)-1], "{")
	switch {
	case r.is(i, "function"):
		name := i + 1
		if r.is(name, "*") {
			name++
		}
		if r.isName(name) {
			r.withParameters(name, name+1)
		} else if r.is(i-1, "default") || r.is(i-2, "default") && r.is(i-1, "async") {
			r.withParameters(i, name)
		}
	case r.is(i, "=") && (inBraces || len(r.open) == 0):
		r.value(r.assignee(i), i+1, true)
	// Within a function, such a property is only a callback. In a type, it has no braces.
	case r.is(i, ":") && inBraces && r.is(i-2, "{ ,") && !r.inFunction(i):
		r.value(i-1, i+1, !r.typed)
	case inBraces && r.isName(i) && !r.is(i, statements) && r.is(i+1, "( <") && !r.is(i-2, "function"):
		startsLine := r.at(i-1).Line != r.at(i).Line && (r.at(i-1).Kind != lex.Punct || r.is(i-1, ") ]"))
		if r.is(i-1, modifiers) || startsLine {
			r.withParameters(i, i+1)
		}
	}
}

func (r *functionReader) inFunction(i int) bool {
	return slices.ContainsFunc(r.found, func(f ecosystem.Function) bool { return r.at(i).Start < f.End })
}

// assignee is the index of the name that the = at i assigns to, before any type.
func (r *functionReader) assignee(i int) int {
	const longest = 40
	for k := i - 1; k >= max(i-longest, 0) && r.at(k).Line == r.at(i).Line && !r.is(k, "; ="); k-- {
		if r.is(k, "const let var") && r.is(k+2, ":") {
			return k + 1
		}
	}
	if r.is(i-2, ":") {
		return i - 3
	}
	return i - 1
}

// value reads the function at i. bare allows an arrow function without braces.
func (r *functionReader) value(name, i int, bare bool) {
	if r.is(i, "async") {
		i++
	}
	if r.is(i, "function") {
		if params := r.find(i, "("); !r.isName(i+1) && !r.isName(params-1) || params == i+1 {
			r.withParameters(name, params)
		}
		return
	}
	i = r.pastGenerics(i)
	arrow := lex.Next(r.tokens, i)
	if r.is(i, "(") {
		arrow = r.pastReturnType(arrow)
	}
	switch {
	case !r.is(arrow, "=>"):
	case r.is(arrow+1, "{"):
		r.withBody(name, arrow+1)
	case bare && arrow+1 < len(r.tokens):
		r.add(name, r.at(arrow+1).Start, r.at(r.expressionEnd(arrow+1)-1).End(), always+" ? "+r.nothing()+" : ")
	}
}

func (r *functionReader) withParameters(name, i int) {
	if i = r.pastGenerics(i); r.is(i, "(") {
		if brace := r.pastReturnType(lex.Next(r.tokens, i)); r.is(brace, "{") {
			r.withBody(name, brace)
		}
	}
}

func (r *functionReader) withBody(name, brace int) {
	value := r.nothing()
	if r.is(name-1, "set") {
		value = ""
	}
	r.add(name, r.at(brace).End(), r.at(lex.Next(r.tokens, brace)-1).Start, " if ("+always+") return "+value+"; ")
}

func (r *functionReader) nothing() string {
	if r.typed {
		return "(undefined as never)"
	}
	return "undefined"
}

func (r *functionReader) add(name, body, end int, blank string) {
	own := r.at(name)
	if own.Kind != lex.Name || end < body {
		return
	}
	if own.Text == "function" {
		own.Text = "default"
	}
	r.found = append(r.found, ecosystem.Function{Name: ecosystem.Qualified(r.scopes, own.Start, own.Text), Line: own.Line, Body: body, End: end, Blank: blank})
	r.scopes = append(r.scopes, ecosystem.Scope{Name: own.Text, End: end})
}

// find is the index of the next of the words, outside any brackets.
func (r *functionReader) find(i int, words match.Words) int {
	for i < len(r.tokens) && !r.is(i, words) {
		i = lex.Next(r.tokens, i)
	}
	return i
}

// angles is by how much the token at i deepens the brackets of type arguments.
func (r *functionReader) angles(i int) int {
	if r.is(i, "< << > >>") {
		return strings.Count(r.at(i).Text, "<") - strings.Count(r.at(i).Text, ">")
	}
	return 0
}

func (r *functionReader) pastGenerics(i int) int {
	if !r.typed || !r.is(i, "<") {
		return i
	}
	for depth := 0; i < len(r.tokens) && !r.is(i, "; ) ] }"); i = lex.Next(r.tokens, i) {
		if depth += r.angles(i); depth <= 0 {
			return i + 1
		}
	}
	return i
}

// pastReturnType steps from the end of the parameters to the brace or the arrow.
func (r *functionReader) pastReturnType(i int) int {
	if !r.typed || !r.is(i, ":") {
		return i
	}
	for i++; i < len(r.tokens); {
		expectsType := r.is(i-1, ": | & ? => is extends keyof readonly")
		switch {
		case r.is(i, "<"):
			i = r.pastGenerics(i)
		case r.is(i, "(") && r.is(lex.Next(r.tokens, i), "=>") && expectsType:
			i = lex.Next(r.tokens, i) + 1
		case r.is(i, "; , = => ) ] }"), !expectsType && (r.is(i, "{") || r.breaks(i)):
			return i
		default:
			i = lex.Next(r.tokens, i)
		}
	}
	return i
}

// breaks reports whether a line break ends the statement before i.
func (r *functionReader) breaks(i int) bool {
	ended := r.at(i-1).Kind != lex.Punct || r.is(i-1, ") ] } >")
	return r.at(i).Line != r.at(i-1).Line && ended && r.isName(i)
}

func (r *functionReader) expressionEnd(i int) int {
	end := lex.Next(r.tokens, i)
	for end < len(r.tokens) && !r.is(end, "; , ) ] }") && !r.breaks(end) {
		end = lex.Next(r.tokens, end)
	}
	return min(end, len(r.tokens))
}
