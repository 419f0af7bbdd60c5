package roles

import (
	"maps"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A side is one tree's version of the changed code of one ecosystem.
type side struct {
	tree *ecosystem.Tree
	// source and checks hold each file's tokens, without comments. A mixed file is in both.
	source, checks map[string][]lex.Token
	// declared holds the names that each source file declares.
	declared map[string]match.Set
}

func namesIn(files ...[]lex.Token) match.Set {
	names := match.Set{}
	for _, code := range files {
		for _, t := range code {
			if t.Kind == lex.Name {
				names[t.Text] = true
			}
		}
	}
	return names
}

// own lists the names that the side's source declares and its check files use, and
// that the other side's source has nowhere.
func (r *refactoring) own(s, other side) match.Set {
	used, elsewhere := namesIn(slices.Collect(maps.Values(s.checks))...), namesIn(slices.Collect(maps.Values(other.source))...)
	names := match.Set{}
	for _, declared := range s.declared {
		for name := range declared {
			if used[name] && !elsewhere[name] {
				names[name] = true
			}
		}
	}
	return names
}

// inUnchangedSource reports whether source that the change left alone has the name.
func (r *refactoring) inUnchangedSource(name string) bool {
	t := r.base.tree
	for q := range t.Around(r.anyPath, "", func(q string) bool { return known.Of(q) == r.ecosystem && !r.changed[q] && !t.TestSide(q) }) {
		if match.Mentions(t.Text(q), name) && namesIn(t.Tokens(q))[name] {
			return true
		}
	}
	return false
}

// findRenames pairs each name that is gone from the source with a new one, which the
// base lacked, by the places in which the two stand. A wrong pair can only make the originals fail.
func (r *refactoring) findRenames() map[string]string {
	gone, arrived := r.own(r.base, r.candidate), r.own(r.candidate, r.base)
	if len(gone) == 0 || len(arrived) == 0 {
		return nil
	}
	taken := namesIn(slices.Collect(maps.Values(r.base.checks))...)
	maps.DeleteFunc(arrived, func(name string, _ bool) bool { return taken[name] })
	before, after := r.base.surroundings(gone), r.candidate.surroundings(arrived)
	type pair struct{ from, to string }
	votes := map[pair]int{}
	for place, olds := range before {
		for from := range olds {
			for to := range after[place] {
				votes[pair{from, to}]++
			}
		}
	}
	renames, used := map[string]string{}, match.Set{}
	for _, p := range slices.SortedFunc(maps.Keys(votes), func(a, b pair) int {
		return (votes[b]-votes[a])*2 + strings.Compare(a.from+" "+a.to, b.from+" "+b.to)
	}) {
		if !used[p.from] && !used[p.to] {
			used[p.from], used[p.to] = true, true
			if !r.inUnchangedSource(p.from) && !r.inUnchangedSource(p.to) && !r.comesFromAssertions(p.from) {
				renames[p.from] = p.to
			}
		}
	}
	return renames
}

// surroundings maps each stretch of code around one of the names to the names
// that stand in it. All of the names look alike there, since several may change at once.
func (s side) surroundings(names match.Set) map[string]match.Set {
	found := map[string]match.Set{}
	for _, code := range slices.Concat(slices.Collect(maps.Values(s.source)), slices.Collect(maps.Values(s.checks))) {
		for i, t := range code {
			for reach := 2; names[t.Text] && reach <= 16; reach *= 2 {
				var place strings.Builder
				for _, near := range code[max(i-reach/2, 0):min(i+reach, len(code))] {
					if place.WriteByte(' '); !names[near.Text] {
						place.WriteString(near.Text)
					}
				}
				if found[place.String()] == nil {
					found[place.String()] = match.Set{}
				}
				found[place.String()][t.Text] = true
			}
		}
	}
	return found
}

var assertionImport = match.Regexp(`(?s)\b(?:import|const|let|var) *\{([^}]*)\} *(?:from|= *require\() *["'][^."'][^"']*(?:assert|test|chai|expect|globals)`)

// comesFromAssertions reports whether a check file takes the name from a test library, and not from the source.
func (r *refactoring) comesFromAssertions(name string) bool {
	for p := range r.base.checks {
		for _, m := range assertionImport.Compiled().FindAllStringSubmatch(r.base.tree.Text(p), -1) {
			if match.Mentions(m[1], name) {
				return true
			}
		}
	}
	return false
}

// asserters are what tests call their assertions on. No rename in the source reaches their members.
const asserters = match.Words("t tb self assert expect require should")

// onAsserter reports whether the name at i is a member of one, as in t.Error or expect(x).not.toBe.
func onAsserter(code []lex.Token, i int) bool {
	chained := false
	for ; i >= 2 && code[i-1].Text == "."; chained = true {
		i -= 2
		for depth := 0; i > 0 && (depth > 0 || code[i].Text == ")"); i-- {
			depth += strings.Count(punctuation(code[i]), ")") - strings.Count(punctuation(code[i]), "(")
		}
		// A test's own fields, as in self.cart.total, may well hold the product's objects.
		if asserters.Has(code[i].Text) && (!chained || code[i].Text != "self") {
			return true
		}
	}
	return false
}

func punctuation(t lex.Token) string {
	if t.Kind != lex.Punct {
		return ""
	}
	return t.Text
}

// usage is a name with the two tokens before it.
func usage(code []lex.Token, i int) string { return lex.Join(code[max(i-2, 0):i+1], " ") }

// rename carries the renames into a check file's text. It leaves literals alone, and
// any use of a name that the candidate's file has kept, since that means something else.
func (r *refactoring) rename(p, text string) string {
	if len(r.renames) == 0 {
		return text
	}
	kept := match.Set{}
	for i, t := range r.candidate.checks[p] {
		if r.renames[t.Text] != "" {
			kept[usage(r.candidate.checks[p], i)] = true
		}
	}
	syntax := known.Language(p).Syntax
	var edits []formats.Edit
	add := func(offset int, code []lex.Token) {
		for i, t := range code {
			if to := r.renames[t.Text]; to != "" && t.Kind == lex.Name && !kept[usage(code, i)] && !onAsserter(code, i) {
				edits = append(edits, formats.Edit{Start: offset + t.Start, End: offset + t.End(), Text: to})
			}
		}
	}
	add(0, syntax.Code(text))
	for _, t := range syntax.Tokens(text) {
		// Where source holds its tests, so do its documentation comments.
		if t.Kind == lex.Comment && known.TestsInline(p) && match.HasAnyPrefix(t.Text, "///", "//!") && !strings.Contains(r.candidate.tree.Text(p), t.Text) {
			add(t.Start+3, syntax.Code(t.Text[3:]))
		}
	}
	return formats.Apply(text, edits)
}
