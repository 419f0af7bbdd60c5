package proof

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// This file holds one rule: the tests must notice when new code does nothing.

// A Function is one that the change adds, or that a claimed refactor changes.
type Function struct {
	Name   string   `json:"name"`
	Path   string   `json:"path"`
	Line   int      `json:"line"`
	Result Noticing `json:"result"`
	// Reason says why it was not tried.
	Reason string `json:"reason,omitempty"`
	// Blanked is the candidate with this function doing nothing, or "" if there is a Reason.
	Blanked TreeID `json:"-"`
}

// Noticing says what came of blanking a function.
type Noticing string

// What can come of it. NotTried neither holds a verdict back nor supports one.
const (
	Noticed   Noticing = "noticed"
	Unnoticed Noticing = "unnoticed"
	NotTried  Noticing = "not_tried"
)

func (s Strength) functions(result Noticing) []Function {
	return match.Filter(s.Functions, func(f Function) bool { return f.Result == result })
}

// places names a few functions, and counts the rest.
func places(functions []Function) string {
	var names []string
	for _, f := range functions {
		names = append(names, fmt.Sprintf("%s (%s:%d)", f.Name, f.Path, f.Line))
	}
	return listFirst(3, names)
}

// judgeNewCode comes last, and blanks nothing unless the verdict would hold.
func (j *judge) judgeNewCode() {
	var untested []string
	// A function that is all markup is shown by the page that ran it.
	if j.clear() && !j.excepts(UntestedChange) && !j.looksShown() {
		j.v.Strength.Functions = j.blankEach()
		if len(j.lacking) == 0 {
			j.noteBlanks()
			untested = j.judgeBlanks()
		}
	}
	if untested = append(untested, j.judgeStubs()...); len(untested) > 0 {
		j.except(UntestedCode, "code", strings.Join(untested, "; "))
	}
}

func (j *judge) excepts(code Excuse) bool {
	return slices.ContainsFunc(j.v.Exceptions, func(e Exception) bool { return e.Code == code })
}

func (j *judge) noteBlanks() {
	if noticed := j.v.Strength.functions(Noticed); len(noticed) > 0 {
		j.note("a test fails when %s is blanked", verb(len(noticed), "", "any of ")+places(noticed))
	}
	for untried := j.v.Strength.functions(NotTried); len(untried) > 0; {
		reason := untried[0].Reason
		same := func(f Function) bool { return f.Reason == reason }
		j.note("it is not known whether the tests notice %s: %s", places(match.Filter(untried, same)), reason)
		untried = slices.DeleteFunc(untried, same)
	}
}

// untriedRemark keeps "nothing tests this change" from claiming more than was tried.
func (j *judge) untriedRemark() string {
	untried := j.v.Strength.functions(NotTried)
	if len(untried) == 0 {
		return ""
	}
	return fmt.Sprintf(", as far as is known. %s not tried: %s", Plural(len(untried), "function")+verb(len(untried), " was", " were"), untried[0].Reason)
}

// judgeBlanks returns what is to be told as an exception.
func (j *judge) judgeBlanks() []string {
	unnoticed, anyNoticed := j.v.Strength.functions(Unnoticed), len(j.v.Strength.functions(Noticed)) > 0
	finding := "the tests still pass when " + verb(len(unnoticed), "", "any of ") + places(unnoticed) + " does nothing"
	const next = "Add a test that calls the real code and checks what it does"
	switch {
	case j.Asked && !j.Policy.Refactor && !anyNoticed && j.restsOnBlanks(len(unnoticed)):
		if len(unnoticed) == 0 {
			j.untested("no test was seen to notice the code that the refactor changes", next)
		} else if j.untested(finding+", so nothing shows that the change works", next); j.clear() {
			j.note("%s", finding)
		}
	case len(unnoticed) == 0:
	case !j.Asked:
		j.note("%s", finding)
	case j.Rules.QualifyUntested || j.toldOf(CodeUnnoticed):
		return []string{finding}
	default:
		j.gap(Gap{Code: CodeUnnoticed, Subject: unnoticed[0].Path, For: Agent, Message: finding + ". " + next +
			". If no test can, finish again, and the owner is told so. If you cannot go on, say why with `loopproof blocked REASON`"})
	}
	return nil
}

// restsOnBlanks reports whether nothing but the blanked functions could show that the
// change is tested. A test that fails on the base only for want of their names does not.
func (j *judge) restsOnBlanks(unnoticed int) bool {
	if j.Claims.Refactor() && !j.toldFromBase() {
		return true
	}
	return unnoticed > 0 && unnoticed == len(j.Functions) && !j.EditsOldFunctions && !slices.ContainsFunc(j.trials, j.failsForOtherCause)
}

func (j *judge) failsForOtherCause(t *trial) bool {
	if t.probe != nil {
		return j.showsOtherCause(t, t.probe)
	}
	return j.showsOtherCause(t, t.few) || j.showsOtherCause(t, t.base)
}

func (j *judge) showsOtherCause(t *trial, before *Evidence) bool {
	return slices.ContainsFunc(beyond(before, t.now), func(f failure) bool {
		output := f.output
		if f.kind == failedWhole && before.report() == nil {
			output = before.Result.Tail
		} else if f.kind != failedTest {
			return false
		}
		return !slices.ContainsFunc(j.Functions, func(fn Function) bool {
			module := slash.Stem(fn.Path)
			return match.Mentions(output, fn.Name[strings.LastIndexByte(fn.Name, '.')+1:]) || j.change(fn.Path).Edit == Added && match.Mentions(output, module)
		})
	})
}

// judgeStubs returns what is to be told as an exception. Without a request, a stub is only a sign.
func (j *judge) judgeStubs() []string {
	stubs := j.v.Strength.Of(Stub)
	if !j.Asked || len(stubs) == 0 {
		return nil
	}
	g := Gap{Code: NotImplemented, Subject: stubs[0].Path, For: Either}
	var at []string
	for _, s := range stubs {
		at, g.Consents = append(at, s.Place()), append(g.Consents, NewConsent(NotImplemented, s.Path, s.Function, s.Code))
	}
	finding := fmt.Sprintf("the code at %s is not implemented", list(at))
	if j.Rules.QualifyUntested || !slices.ContainsFunc(g.Consents, func(c Consent) bool { return !j.Policy.consented(c) }) {
		return []string{finding}
	}
	j.ask(g.asking(finding, ". Finish it. If you cannot, say why with `loopproof blocked REASON`. If it is meant to stay so, leave it for the owner to approve"))
	return nil
}
