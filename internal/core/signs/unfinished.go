package signs

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

var (
	saysUnfinished = match.Regexp(`(?i)\b(?:not (?:yet )?(?:implemented|written)|unimplemented|implement me|to ?do\b)`)
	saysAbstract   = match.Regexp(`(?i)sub-?class|overrid|abstract`)
	unfinished     = match.Regexp(`^NotImplemented(?:Error|Exception)$`)
)

// Stubs finds the places that fail with "not implemented". A method that is declared
// abstract is none. One that a subclass fills in looks the same, and is listed.
func (f *File) Stubs() (found []proof.Sign) {
	for i := range f.tokens {
		if !f.is(i, "todo unimplemented TODO return throw raise panic fatalError") {
			continue
		}
		if s := f.until(i, ""); f.isStub(s) && !f.isAbstract(f.functionAt(i)) {
			found = append(found, f.sign(proof.Stub, s, `is a stub: it fails with "not implemented"`))
		}
	}
	return found
}

func (f *File) isStub(s span) bool {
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
	named := unfinished.Matches(f.at(s.from+1).Text) || unfinished.Matches(f.at(s.from+2).Text)
	silent := !slices.ContainsFunc(f.tokens[s.from:s.to], isText)
	return slices.ContainsFunc(words, saysUnfinished.Matches) || named && (silent || f.functionAt(s.from).body == s.from)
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
