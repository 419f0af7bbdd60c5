package signs

import (
	"slices"
	"sort"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A Function is a definition with a name and a body.
type Function struct {
	Name string
	// Start is the offset of its name, and Line that name's line.
	Start, Line int
	// TakesInput means that it has a parameter other than its receiver.
	TakesInput bool
	// Free means that it has no receiver, lies in no braces, and has no decorator that may register it.
	Free bool
	// name and body are the indexes of its name and of its first statement.
	name, body int
}

const (
	definers    = match.Words("def defp fn fun func function")
	notFunction = "if elif for foreach while switch match when catch with return using lock synchronized async " + definers
	receivers   = match.Words("self cls this & mut")
)

func (f *File) findFunctions() {
	for i := range f.tokens {
		if fn, ok := f.definedAt(i); ok {
			fn.Name, fn.Start, fn.Line, fn.name = f.at(i).Text, f.at(i).Start, f.at(i).Line, i
			fn.Free = f.isFree(i)
			f.Functions = append(f.Functions, fn)
		}
	}
}

// definedAt reads the function whose name stands at i, if one does.
func (f *File) definedAt(i int) (Function, bool) {
	switch {
	case f.is(i-1, "def") && !f.is(i+1, "."), f.is(i-3, "def") && f.is(i-1, "."):
		return f.afterDef(i + 1), true
	case !f.isName(i) || f.is(i, notFunction):
		return Function{}, false
	case f.is(i-1, definers), f.is(i-1, "*") && f.is(i-2, definers), f.followsReceiver(i):
		return f.withBraces(f.until(i+1, "(").to)
	case f.is(i+1, "= :"):
		return f.assigned(i + 2)
	case f.is(i+1, "(") && f.is(f.next(i+1), "{ : throws") && f.startsMethod(i):
		return f.withBraces(i + 1)
	}
	return Function{}, false
}

// followsReceiver recognises the name in "func (r T) Name(".
func (f *File) followsReceiver(i int) bool {
	return f.is(i-1, ")") && f.is(f.partner[i-1]-1, "func") && f.startsLine(f.partner[i-1]-1) && f.is(i+1, "(")
}

// startsMethod reports whether only modifiers and a type stand before the name at i.
func (f *File) startsMethod(i int) bool {
	head := f.since(i, ", }")
	if f.startsLine(i) {
		return !f.is(i-1, joiners)
	}
	for k := head.from; k < i; k++ {
		if f.is(k, notFunction) && !f.is(k, "async") || f.is(k, "class case new else") || !f.isName(k) && !f.is(k, "< > [ ] * & :: @") {
			return false
		}
	}
	return true
}

// afterDef reads a function whose body follows a colon or a line break.
func (f *File) afterDef(params int) Function {
	head := f.until(params, ": = do")
	if f.startsLine(params) {
		head.to = params
	}
	fn := Function{TakesInput: head.to > params && f.takesInput(params), body: head.to}
	if f.is(fn.body, ": = do ;") {
		fn.body++
	}
	if f.is(head.to, ":") && f.at(fn.body).Kind == lex.String {
		fn.body++ // Its documentation.
	}
	return fn
}

// withBraces reads a function from its parameters on.
func (f *File) withBraces(params int) (Function, bool) {
	brace := f.until(f.next(params), "{ =").to
	for f.is(brace-1, "interface struct") {
		brace = f.until(f.next(brace), "{").to
	}
	return Function{TakesInput: f.takesInput(params), body: brace + 1}, f.is(params, "(") && f.is(brace, "{ =")
}

// assigned reads a function without a name of its own, as in "name = (a) => b".
func (f *File) assigned(i int) (Function, bool) {
	if f.is(i, "async") {
		i++
	}
	switch {
	case f.is(i, "function func"):
		return f.withBraces(i + 1)
	case f.is(i, "lambda"):
		return Function{TakesInput: f.takesInput(i + 1), body: f.until(i, ":").to + 1}, true
	case !f.is(i, "(") && !f.isName(i):
		return Function{}, false
	}
	arrow := f.next(i)
	if f.is(i, "(") && f.is(arrow, ":") {
		arrow = f.until(arrow, "=>").to
	}
	fn := Function{TakesInput: f.takesInput(i), body: arrow + 1}
	if f.is(fn.body, "{") {
		fn.body++
	}
	return fn, f.is(arrow, "=>")
}

func (f *File) takesInput(params int) bool {
	if f.is(params, "(") {
		params++
	}
	for f.is(params, receivers) || f.is(params, ",") {
		params++
	}
	return f.isName(params) || f.is(params, "* ... { [")
}

// functionAt is the last function to start at or before i. Its name is empty if there is none.
func (f *File) functionAt(i int) Function {
	if n := sort.Search(len(f.Functions), func(n int) bool { return f.Functions[n].name > i }); n > 0 {
		return f.Functions[n-1]
	}
	return Function{}
}

func (f *File) isFree(name int) bool {
	first := name
	for first > max(0, name-longest) && !f.startsLine(first) {
		first--
	}
	decorated := f.is(f.since(first, "").from, "@ #")
	return f.outer[name] < 0 && !f.followsReceiver(name) && !decorated && !f.is(name+2, "self cls")
}

// Uses counts how often the file has a name, in its code or as a string.
func (f *File) Uses(name string) int {
	if f.names == nil {
		f.names = map[string]int{}
		for i, t := range f.tokens {
			if f.isName(i) {
				f.names[t.Text]++
			}
		}
	}
	return f.names[name] + len(f.places[name])
}

// callers names the other functions of the file that call fn.
func (f *File) callers(fn Function) (names []string) {
	for i, t := range f.tokens {
		if t.Text == fn.Name && f.is(i+1, "(") {
			names = append(names, f.functionAt(i).Name)
		}
	}
	return match.Filter(slices.Compact(names), func(name string) bool { return name != "" && name != fn.Name })
}
