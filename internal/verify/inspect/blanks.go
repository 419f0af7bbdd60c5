package inspect

import (
	"cmp"
	"path"
	"slices"
	"sort"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/signs"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A Blank is a function to try. It has a Reason if it cannot be blanked.
type Blank struct {
	proof.Function
	// Text gives its file, with the function doing nothing.
	Text func() string
}

// A definition is a function of a changed file.
type definition struct {
	ecosystem.Function
	path   string
	tokens []lex.Token
	// body is its code, however that is laid out.
	body string
}

func (d definition) bareName() string { return d.Name[strings.LastIndexByte(d.Name, '.')+1:] }

// shownName leaves out the route from a name such as "get('/cart')", since a route may hold a secret.
func (d definition) shownName() string {
	if call, _, isPassed := strings.Cut(d.Name, "('"); isPassed {
		return "the " + call + " handler"
	}
	return d.Name
}

// isCallback is true for a function that is passed to a call, and is not to be blanked.
func (d definition) isCallback() bool { return d.Unblankable != "" && d.shownName() != d.Name }

// shape is the body without its names, which a rename changes.
func (d definition) shape() string {
	var shape strings.Builder
	for _, t := range d.tokens {
		if t.Kind != lex.Name {
			shape.WriteString(t.Text)
		}
		shape.WriteByte(' ')
	}
	return shape.String()
}

// withOtherValue is Blanked for a function that does nothing already. If it gives false, 0 or
// an empty string, no test could notice a blank, so it gives another value.
func (d definition) withOtherValue(text string) string {
	others := map[string]string{"false": "true", "False": "True", "0": "1", `""`: `"x"`, `''`: `'x'`}
	for _, t := range d.tokens {
		if other, isEmpty := others[t.Text]; isEmpty {
			return text[:t.Start] + other + text[t.End():]
		}
	}
	return d.Blanked(text)
}

// Blanks lists the functions that the change adds, the largest first, and reports whether it
// edits others. For a refactor it lists the edited, moved and renamed ones too. Otherwise
// they are left out: the honest fix of a crash may be tested only for not crashing.
func Blanks(w Work, refactor bool) (blanks []Blank, editsOthers bool) {
	in := open(w)
	gone, changed := in.definitions(in.base), in.definitions(in.candidate)
	gone, changed = signs.Unmatched(gone, changed, func(d definition) string { return d.path + "\n" + d.Name + "\n" + d.body })
	callbacks := in.fresh(match.Filter(gone, definition.isCallback), match.Filter(changed, definition.isCallback))
	gone, changed = slices.DeleteFunc(gone, definition.isCallback), slices.DeleteFunc(changed, definition.isCallback)
	chosen := changed
	if !refactor {
		chosen = in.fresh(gone, changed)
		editsOthers = len(chosen) < len(changed)
	}
	chosen = match.Filter(chosen, func(d definition) bool { return d.bareName() != "main" })
	// An empty function beside real work is harmless. Where there is no other, it is the change.
	working := match.Filter(chosen, func(d definition) bool { return !in.candidate.Of(d.path).Blanking.Idle.Matches(d.body) })
	if len(working) > 0 || editsOthers || refactor {
		chosen = working
	}
	chosen = match.Filter(chosen, func(d definition) bool {
		return !slices.ContainsFunc(chosen, func(outer definition) bool { return outer.path == d.path && outer.Holds(d.Function) })
	})
	// Beside other functions, an untried callback would excuse tests that notice none of those.
	if len(chosen) == 0 {
		chosen = callbacks
	}
	slices.SortStableFunc(chosen, func(a, b definition) int { return cmp.Compare(len(b.tokens), len(a.tokens)) })
	for _, d := range chosen {
		b := Blank{Function: proof.Function{Name: d.shownName(), Path: d.path, Line: d.Line, Reason: d.Unblankable}, Text: func() string { return d.Blanked(in.candidate.Text(d.path)) }}
		if len(working) == 0 {
			b.Text = func() string { return d.withOtherValue(in.candidate.Text(d.path)) }
		}
		if d.Conditional {
			b.Reason = "such code is built only for some platforms or settings"
		}
		blanks = append(blanks, b)
	}
	return append(blanks, in.inOtherLanguages()...), editsOthers
}

// isWritten reports whether p is product code that a person or an agent writes.
func (in *inspection) isWritten(t *ecosystem.Tree, p string) bool {
	return in.isProduct(p) && header(t, p) == "" && !t.IsSample(p)
}

func (in *inspection) definitions(t *ecosystem.Tree) (found []definition) {
	for _, c := range in.Changes {
		find := t.Of(c.Path).Blanking.Functions
		if find == nil || !in.isWritten(t, c.Path) {
			continue
		}
		tokens := code(t, c.Path)
		if len(tokens) == 0 {
			continue
		}
		at := func(offset int) int {
			return sort.Search(len(tokens), func(i int) bool { return tokens[i].Start >= offset })
		}
		for _, fn := range find(t, c.Path) {
			body := tokens[at(fn.Body):at(fn.End)]
			found = append(found, definition{fn, c.Path, body, lex.Join(body, " ")})
		}
	}
	return found
}

// fresh leaves out the functions that were edited, moved, renamed or cut out of another.
func (in *inspection) fresh(gone, changed []definition) []definition {
	if len(changed) == 0 {
		return nil
	}
	for _, key := range []func(definition) string{
		func(d definition) string { return d.path + "\n" + d.Name },
		func(d definition) string { return d.Name },
		func(d definition) string { return d.body },
		definition.bareName,
		definition.shape,
	} {
		gone, changed = signs.Unmatched(gone, changed, key)
	}
	before, after := in.allCode(in.base), in.allCode(in.candidate)
	return match.Filter(changed, func(d definition) bool {
		const shortest = 8 // Fewer tokens may be the same by chance.
		body := strings.TrimSuffix(strings.TrimPrefix(d.body, "return "), " ;")
		return len(d.tokens) < shortest || strings.Count(after, body) > strings.Count(before, body) || !strings.Contains(before, body)
	})
}

func (in *inspection) allCode(t *ecosystem.Tree) string {
	var all []string
	for _, c := range in.Changes {
		if in.isProduct(c.Path) {
			all = append(all, lex.Join(code(t, c.Path), " "))
		}
	}
	return strings.Join(all, "\n")
}

// inOtherLanguages lists the new functions that no ecosystem can blank.
func (in *inspection) inOtherLanguages() (blanks []Blank) {
	old := definedIn(in.before)
	for _, f := range in.after {
		if in.candidate.Of(f.Path).Blanking.Functions != nil || !in.isWritten(in.candidate, f.Path) {
			continue
		}
		for _, fn := range f.Functions {
			if !old[fn.Name] {
				reason := "functions in " + path.Ext(f.Path) + " files cannot be blanked"
				blanks = append(blanks, Blank{Function: proof.Function{Name: fn.Name, Path: f.Path, Line: fn.Line, Reason: reason}})
			}
		}
	}
	return blanks
}
