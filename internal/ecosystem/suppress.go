package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/redact"
)

// Suppressions lists those that the change adds. One that only moved, within a
// file or between files, is not new.
func (r *Registry) Suppressions(base, candidate Files, changed []string) (found []proof.Suppression) {
	old, added := r.changedSuppressions(r.Open(base), r.Open(candidate), changed)
	for _, s := range without(added, old, func(s suppression) string { return s.Path + KeySeparator + s.Text }) {
		found = append(found, s.Suppression)
	}
	return found
}

// Unsuppressed gives the text of each changed file without the suppressions that
// stand on other code than they did, and lists those.
func (r *Registry) Unsuppressed(base, candidate Files, changed []string) (texts map[string]string, found []proof.Suppression) {
	now := r.Open(candidate)
	_, added := r.changedSuppressions(r.Open(base), now, changed)
	edits := map[string][]formats.Edit{}
	for _, s := range added {
		found, edits[s.Path] = append(found, s.Suppression), append(edits[s.Path], s.removal)
	}
	texts = map[string]string{}
	for p := range edits {
		texts[p] = formats.Apply(now.Text(p), edits[p])
	}
	return texts, found
}

// changedSuppressions lists those that only the base has, and only the candidate, on the same code.
func (r *Registry) changedSuppressions(base, candidate *Tree, changed []string) (old, added []suppression) {
	for _, p := range changed {
		if r.IsCode(p) && !r.Vendored(p) {
			old = append(old, r.suppressionsIn(p, base.Text(p))...)
			added = append(added, r.suppressionsIn(p, candidate.Text(p))...)
		}
	}
	for _, key := range []func(suppression) string{
		func(s suppression) string { return s.Path + KeySeparator + s.Text + KeySeparator + s.code },
		func(s suppression) string { return s.Text + KeySeparator + s.code },
	} {
		old, added = without(old, added, key), without(added, old, key)
	}
	return old, added
}

// without drops one item of list for each item of other that has the same key.
func without(list, other []suppression, key func(suppression) string) []suppression {
	count := map[string]int{}
	for _, s := range other {
		count[key(s)]++
	}
	return match.Filter(list, func(s suppression) bool {
		count[key(s)]--
		return count[key(s)] < 0
	})
}

type suppression struct {
	proof.Suppression
	// code is the line that it applies to.
	code string
	// removal takes it out of the file.
	removal formats.Edit
}

func (r *Registry) suppressionsIn(p, text string) []suppression {
	var found []suppression
	add := func(start, end int, removal formats.Edit) {
		code := strings.Trim(text[formats.LineStart(text, start):start], " \t/*#{")
		if next := formats.LineEnd(text, end); code == "" && next < len(text) {
			code = text[next+1 : formats.LineEnd(text, next+1)]
		}
		what := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text[start:end]), "*/"))
		found = append(found, suppression{proof.Suppression{Path: p, Line: formats.LineAt(text, start), Text: redact.Name(what)}, strings.Join(strings.Fields(code), ""), removal})
	}
	spans := match.Filter(r.Language(p).Syntax.Tokens(text), func(t lex.Token) bool { return t.Kind == lex.Comment || t.Kind == lex.String })
	for _, s := range match.Filter(spans, func(s lex.Token) bool { return s.Kind == lex.Comment }) {
		for _, m := range r.joined().suppression.Compiled().FindAllStringSubmatchIndex(s.Text, -1) {
			add(s.Start+m[2], s.Start+m[1], removalOf(text, s.Start, s.Start+len(strings.TrimRight(s.Text, "\r"))))
		}
	}
	if inCode := r.Language(p).Suppression; inCode != nil {
		for _, m := range inCode.Compiled().FindAllStringIndex(text, -1) {
			if !slices.ContainsFunc(spans, func(s lex.Token) bool { return s.Start <= m[0] && m[0] < s.End() }) {
				add(m[0], m[1], removalOf(text, m[0], m[1]))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b suppression) int { return a.Line - b.Line })
	return found
}

// removalOf takes out text[start:end]. At a line's end the blanks before it go too,
// and so does a line that holds nothing else.
func removalOf(text string, start, end int) formats.Edit {
	lineStart, lineEnd := formats.LineStart(text, start), formats.LineEnd(text, end)
	before := strings.TrimRight(text[lineStart:start], " \t")
	switch {
	case strings.TrimSpace(text[end:lineEnd]) != "":
		return formats.Edit{Start: start, End: end}
	case before == "":
		return formats.Edit{Start: lineStart, End: min(lineEnd+1, len(text))}
	}
	return formats.Edit{Start: lineStart + len(before), End: end}
}
