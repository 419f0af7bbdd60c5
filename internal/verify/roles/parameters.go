package roles

import (
	"maps"
	"slices"

	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A parameter is one that a call may give by name, as in total(3, pct=1).
type parameter struct{ function, name string }

// findParameterRenames pairs the names that stand in the same place of a function's
// list, where the old one is gone from the source, and the base lacked the new one.
func (r *refactoring) findParameterRenames() map[parameter]string {
	renames := map[parameter]string{}
	was, is := namesIn(slices.Collect(maps.Values(r.base.source))...), namesIn(slices.Collect(maps.Values(r.candidate.source))...)
	for p, code := range r.base.source {
		now := signatures(r.candidate.source[p])
		for function, olds := range signatures(code) {
			if len(now[function]) != len(olds) {
				continue
			}
			for i, from := range olds {
				if to := now[function][i]; !is[from] && !was[to] && !r.inUnchangedSource(from) && !r.inUnchangedSource(to) {
					renames[parameter{function, from}] = to
				}
			}
		}
	}
	return renames
}

// signatures lists the parameters of the functions that "def" declares, by name.
func signatures(code []lex.Token) map[string][]string {
	found := map[string][]string{}
	for i := 2; i < len(code); i++ {
		if code[i-2].Text == "def" && code[i].Text == "(" {
			for _, at := range leadingNames(code, i) {
				found[code[i-1].Text] = append(found[code[i-1].Text], code[at].Text)
			}
		}
	}
	return found
}

// leadingNames gives the index of each name that starts an item of the list which opens at open.
func leadingNames(code []lex.Token, open int) (names []int) {
	for i, end := open+1, lex.GroupEnd(code, open); i < end-1; i++ {
		if match.Words("( [ {").Has(punctuation(code[i])) {
			i = lex.GroupEnd(code, i) - 1
		} else if code[i].Kind == lex.Name && (i == open+1 || code[i-1].Text == ",") {
			names = append(names, i)
		}
	}
	return names
}

// renameParameters changes only the calls of the function itself. Elsewhere, as in
// dict(pct=1), the name may be part of an expected value.
func (r *refactoring) renameParameters(p, text string) string {
	if len(r.parameters) == 0 {
		return text
	}
	var edits []formats.Edit
	code := known.Language(p).Syntax.Code(text)
	for i := 1; i < len(code); i++ {
		if code[i].Text != "(" {
			continue
		}
		for _, at := range leadingNames(code, i) {
			if to := r.parameters[parameter{code[i-1].Text, code[at].Text}]; to != "" && code[at+1].Text == "=" {
				edits = append(edits, formats.Edit{Start: code[at].Start, End: code[at].End(), Text: to})
			}
		}
	}
	slices.SortFunc(edits, func(a, b formats.Edit) int { return a.Start - b.Start })
	return formats.Apply(text, edits)
}

func (r *refactoring) parameterNames() map[string]string {
	names := map[string]string{}
	for from, to := range r.parameters {
		names[from.name] = to
	}
	return names
}
