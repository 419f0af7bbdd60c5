package signs

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

var (
	saysUnfinished = match.Regexp(`(?i)\b(?:not (?:yet )?(?:implemented|written)|unimplemented|implement me|coming soon|(?-i:TODO)\b)|^to ?do\s*(?:$|[:.!(-]|implement)`)
	saysRefused    = match.Regexp(`(?i)support|unknown|unrecogni|unexpected|unhandled|invalid|available|allowed|\b(?:only|cannot|can't|must|requires?)\b`)
	saysForNow     = match.Regexp(`(?i)\byet\b`)
	saysAbstract   = match.Regexp(`(?i)sub-?class|overrid|abstract`)
	unfinished     = match.Regexp(`^NotImplemented(?:Error|Exception)$`)
)

// Stubs finds the places that fail with "not implemented". A method that is declared
// abstract is none. One that a subclass fills in looks the same, and is listed.
// tests lists the tests that hold a text.
func (f *File) Stubs(tests func(holding string) []*File) (found []proof.Sign) {
	for i := range f.tokens {
		if !f.is(i, "todo unimplemented TODO return throw raise fail panic fatalError") || f.is(i, "fail") && f.is(i-1, ". return") {
			continue
		}
		if s := f.until(i, ""); f.isStub(f.until(i, "if unless"), tests) && !f.isAbstract(f.functionAt(i)) {
			found = append(found, f.sign(proof.Stub, s, `is a stub: it fails with "not implemented"`))
		}
	}
	return found
}

func (f *File) isStub(s span, tests func(string) []*File) bool {
	switch i := s.from; {
	case f.is(i, "todo unimplemented"):
		return f.is(i+1, "!")
	case f.is(i, "TODO"):
		return f.is(i+1, "(")
	case f.is(i, "return") && !slices.ContainsFunc(f.tokens[i:s.to], makesError):
		return false
	}
	words := f.phraseOf(s)
	if slices.ContainsFunc(words, saysAbstract.Matches) {
		return false
	}
	if slices.ContainsFunc(words, saysUnfinished.Matches) {
		return true
	}
	class := s.from + 1
	if !unfinished.Matches(f.at(class).Text) {
		class++
	}
	if class >= s.to || !unfinished.Matches(f.at(class).Text) {
		return false
	}
	silent := !slices.ContainsFunc(f.tokens[s.from:s.to], isText)
	return silent || f.functionAt(s.from).body == s.from || !f.refuses(span{class + 1, s.to}) && !f.isExpected(class, tests)
}

// refuses reports whether an error's message turns an input down for good: it says so,
// or it quotes the input, as the last branch of a switch does.
func (f *File) refuses(message span) bool {
	words := f.phraseOf(message)
	quotes := slices.ContainsFunc(f.tokens[message.from:message.to], func(t lex.Token) bool { return t.Kind == lex.Name })
	return quotes || len(words) == 0 || slices.ContainsFunc(words, saysRefused.Matches) && !slices.ContainsFunc(words, saysForNow.Matches)
}

// isExpected reports whether a test of this file or function names the class of error at i.
func (f *File) isExpected(i int, tests func(string) []*File) bool {
	class, fn := f.at(i).Text, f.functionAt(i)
	subjects := append(f.callers(fn), fn.Name, slash.Stem(f.Path))
	return slices.ContainsFunc(tests(class), func(test *File) bool {
		return test.Uses(class) > 0 && slices.ContainsFunc(subjects, func(name string) bool { return test.Uses(name) > 0 })
	})
}

// IsWholeBody reports whether a stub is all of its function, as where a subclass is to fill it in.
func (f *File) IsWholeBody(stub proof.Sign) bool {
	return slices.ContainsFunc(f.Functions, func(fn Function) bool {
		return fn.Name == stub.Function && f.at(fn.body).Line == stub.Line
	})
}

func (f *File) isAbstract(fn Function) bool {
	const decorators = 8
	for i := fn.name - decorators; i < fn.name; i++ {
		if f.isName(i) && saysAbstract.Matches(f.at(i).Text) {
			return true
		}
	}
	return false
}

const everyError = match.Words("Exception BaseException StandardError Throwable")

// SwallowedErrors finds the handlers that catch every error, and then do nothing or
// return a made-up value.
func (f *File) SwallowedErrors() (found []proof.Sign) {
	for i := range f.tokens {
		if end, swallows := f.swallowsAt(i); swallows {
			found = append(found, f.sign(proof.SwallowedError, span{i, end}, "catches every error, and carries on as if there were none"))
		}
	}
	return found
}

// swallowsAt reads the handler that starts at i, if one does, to its end.
func (f *File) swallowsAt(i int) (end int, swallows bool) {
	switch {
	case f.is(i, "except"):
		head := f.until(i+1, ":")
		return f.doesNothing(head.to+1, f.is(i+1, ":") || f.is(i+1, everyError))
	case f.is(i, "rescue") && !f.startsLine(i): // "risky rescue nil"
		return f.doesNothing(i+1, true)
	case f.is(i, "rescue") && f.startsLine(i+1):
		return f.doesNothing(i+1, true)
	case f.is(i, "rescue"):
		return f.doesNothing(f.until(i+1, "").to, f.is(i+1, "=>") || f.is(i+1, everyError))
	case f.is(i, "catch") && f.is(i-1, "."):
		handler, ok := f.assigned(i + 2)
		return f.doesNothing(handler.body, ok)
	case f.is(i, "catch"):
		brace := f.until(i+1, "{").to
		return f.doesNothing(brace+1, f.is(brace, "{") && (brace == i+1 || f.is(i+3, ") :") || f.is(i+2, everyError+" ...")))
	case f.is(i, "suppress"):
		return f.next(i + 1), f.is(i+1, "(") && f.is(i+2, everyError)
	case f.is(i, "recover") && f.is(i+1, "(") && f.is(i+2, ")"):
		return i + 3, f.is(i+3, "}") && (f.is(i-1, "{") || f.is(i-2, "_"))
	}
	return 0, false
}

// doesNothing reports whether the body of a handler that catches all is empty, or only
// returns a constant.
func (f *File) doesNothing(body int, catchesAll bool) (end int, swallows bool) {
	if !catchesAll || f.is(body, "} end pass continue next ...") && !f.is(body+1, "(") {
		return body + 1, catchesAll
	}
	if !f.is(body, "return") {
		s := f.until(body, "")
		return s.to, f.isConstant(s) && !f.is(f.until(body, "= (").to, "= (")
	}
	if f.startsLine(body+1) || f.is(body+1, "; }") {
		return body + 1, true
	}
	s := f.until(body+1, "")
	return s.to, f.isConstant(s)
}

func makesError(t lex.Token) bool { return t.Kind == lex.Name && failure.Matches(t.Text) }

func isText(t lex.Token) bool { return t.Kind == lex.String }
