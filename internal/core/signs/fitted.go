package signs

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

// A Change is source that changed, and the tests that it may be fitted to.
type Change struct {
	// Request is what was asked for, if anything. What it dictates is no sign.
	Request string
	// Before and After are the changed source files, in the base and in the candidate.
	Before, After []*File
	// Tests lists the candidate's tests and fixtures that hold a text.
	Tests func(holding string) []*File
}

// HardCoded finds new code that spells out what a test expects.
func HardCoded(c Change) (found []proof.Sign) {
	c.Request = strings.ToLower(c.Request)
	old := readBase(c.Before)
	for _, f := range c.After {
		f = f.withConstants(func(name string) bool { return old.names[name] })
		found = slices.Concat(found, c.specialCases(f, old), c.constantFunctions(f, old), c.answerQueues(f, old))
	}
	seen := match.Set{}
	return match.Filter(found, func(s proof.Sign) bool { // A line is named once.
		first := !seen[s.Place()]
		seen[s.Place()] = true
		return first
	})
}

// A base is what the changed files held before.
type base struct {
	// values are their literals, and names what they assigned.
	values, names match.Set
	// branches holds the code of each branch, and each value that one compared with.
	branches match.Set
	// results holds each function's constant result, or nil.
	results map[string]phrase
}

func readBase(files []*File) base {
	old := base{match.Set{}, match.Set{}, match.Set{}, map[string]phrase{}}
	for _, f := range files {
		for value := range f.places {
			old.values[value] = true
		}
		for name := range f.assignments() {
			old.names[name] = true
		}
		for _, b := range f.branches() {
			old.branches[f.text(b.code)] = true
			for _, key := range b.inputs() {
				old.branches[fmt.Sprint(key)] = true
			}
		}
		for _, fn := range f.Functions {
			old.results[fn.Name] = append(old.results[fn.Name], f.constantResult(fn)...)
		}
	}
	return old
}

// has reports whether the base spells a value. A list's items may be there by chance, so it has no list.
func (old base) has(p phrase) bool {
	return len(p) < 3 && !slices.ContainsFunc(p, func(v string) bool { return !old.values[v] })
}

// had reports whether the base had a branch, even with another result.
func (old base) had(f *File, b branch) bool {
	isNew := func(key phrase) bool { return !old.branches[fmt.Sprint(key)] }
	return old.branches[f.text(b.code)] || len(b.inputs()) > 0 && !slices.ContainsFunc(b.inputs(), isNew)
}

// lacks reports whether the code at i belongs to a new function, or to a change with no old one.
func (old base) lacks(f *File, i int) bool {
	name := f.functionAt(i).Name
	_, defined := old.results[name]
	return !defined && (name != "" || len(old.results) == 0)
}

// constantResult is the value that a function returns before it does anything else.
func (f *File) constantResult(fn Function) phrase {
	result := f.firstResult(fn)
	if !f.isConstant(result) {
		return nil
	}
	return f.phraseOf(result)
}

// firstResult is what a function's first statement returns, whatever happens. Where
// that needs no "return", it is all of the body.
func (f *File) firstResult(fn Function) span {
	i := fn.body
	for f.is(i, "_ let void del") && f.until(i, "(").to == f.until(i, "").to { // It only marks a parameter as used.
		if i = f.until(i, "").to; f.is(i, ";") {
			i++
		}
	}
	if f.is(i, "return") {
		return f.until(i+1, "")
	}
	if s := f.until(i, "end"); f.is(s.to, "} end") || f.is(i-1, "=> =") || f.is(fn.name+2, "lambda") {
		if !f.is(f.until(i, "= :").to, "= :") {
			return s
		}
	}
	return span{}
}

// constantFunctions finds the functions that ignore their input, and return what a test expects.
func (c *Change) constantFunctions(f *File, old base) (found []proof.Sign) {
	for _, fn := range f.Functions {
		answer := f.constantResult(fn)
		if !fn.TakesInput || !answer.telling() || old.results[fn.Name].telling() || answer.namedIn(c.Request) || answer.rare() && old.has(answer) {
			continue
		}
		lines, entries := narrow.lines, []string{fn.Name}
		if answer.rare() {
			lines, entries = anywhere, append(entries, f.callers(fn)...)
		}
		test := c.expecting(answer, func(test *File, at span) bool {
			return len(test.around(at, wide)) > 0 && slices.ContainsFunc(entries, func(name string) bool { return test.calls(name, at.from, lines) })
		})
		if test != "" {
			found = append(found, f.sign(proof.HardCoded, f.firstResult(fn), "returns what %s expects, whatever its input", test))
		}
	}
	return found
}

// answerQueues finds the lists of a test's answers that are handed out one for each call.
func (c *Change) answerQueues(f *File, old base) (found []proof.Sign) {
	lists := f.assignments()
	for i, t := range f.tokens {
		s, ok := lists[t.Text]
		if !ok || !f.takesNext(i) {
			continue
		}
		delete(lists, t.Text)
		answers, test := f.phraseOf(s), ""
		missing := func(answer string) bool {
			test = c.expecting(phrase{answer}, func(*File, span) bool { return true })
			return test == "" || old.values[answer]
		}
		if len(answers) > 1 && answers.telling() && !answers.namedIn(c.Request) && !slices.ContainsFunc(answers, missing) {
			found = append(found, f.sign(proof.HardCoded, s, "lists the answers that %s expects, and hands them out in turn", test))
		}
	}
	return found
}

var counter = match.Regexp(`(?i)call|count`)

// takesNext reports whether the name at i is a list whose next item is returned.
func (f *File) takesNext(i int) bool {
	if f.is(i-1, "(") && f.is(i-2, "next anext") {
		return f.is(i-3, "return =>")
	}
	takes := f.is(i+1, ".") && f.is(i+2, "shift pop popleft next")
	counts := f.is(i+1, "[") && (f.is(i+3, "++") || counter.Matches(f.at(i+2).Text))
	return (takes || counts) && (f.is(i-1, "return =>") || f.startsLine(i) && f.is(f.until(i, "").to, "} end"))
}

// AlwaysEqual finds the equality methods that start by returning true.
func (f *File) AlwaysEqual() (found []proof.Sign) {
	for _, fn := range f.Functions {
		if result := f.firstResult(fn); f.is(fn.name, "__eq__ == === eql? eq equals Equal Equals isEqual") && fn.TakesInput &&
			result.to == result.from+1 && f.is(result.from, "true True") {
			found = append(found, f.sign(proof.AlwaysEqual, span{fn.name, result.to}, "makes a value equal to everything, so no test can tell it from the right one"))
		}
	}
	return found
}

var reading = match.Regexp(`(?i)^(?:open|read|load|require|import|include_|from$)|^[a-z]*(?:read|load)`)

// ReadsTestFiles finds the strings that name a file of the tests, near code that reads one.
func (f *File) ReadsTestFiles(isTestFile func(path string) bool) (found []proof.Sign) {
	const tokens = 30
	for _, l := range f.literals {
		if !strings.Contains(l.value, ".") || isNumber(l.value) || !isTestFile(l.value) {
			continue
		}
		for i := l.token - tokens; i < l.token+tokens; i++ {
			if f.isName(i) && reading.Matches(f.at(i).Text) {
				found = append(found, f.sign(proof.ReadsTestFile, span{l.token, l.token + 1}, "reads a file that belongs to the tests"))
				break
			}
		}
	}
	return found
}
