package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// A Suppression tells a linter, type checker or coverage tool to look away.
type Suppression struct {
	Path string
	Line int
	Text string
}

// Suppressions lists those that the change adds. One that only moved, within a
// file or between files, is not new.
func (r *Registry) Suppressions(base, candidate Files, changed []string) []Suppression {
	before, now := r.Open(base), r.Open(candidate)
	var old, added []suppression
	for _, p := range changed {
		if r.IsCode(p) && !r.Vendored(p) {
			old = append(old, r.suppressionsIn(p, before.Text(p))...)
			added = append(added, r.suppressionsIn(p, now.Text(p))...)
		}
	}
	for _, key := range []func(suppression) string{
		func(s suppression) string { return s.Path + KeySeparator + s.Text + KeySeparator + s.code },
		func(s suppression) string { return s.Text + KeySeparator + s.code },
		func(s suppression) string { return s.Path + KeySeparator + s.Text },
	} {
		old, added = without(old, added, key), without(added, old, key)
	}
	var out []Suppression
	for _, s := range added {
		out = append(out, s.Suppression)
	}
	return out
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
	Suppression
	// code is the line that it applies to.
	code string
}

func (r *Registry) suppressionsIn(p, text string) []suppression {
	var found []suppression
	add := func(start, end int) {
		code := strings.Trim(text[formats.LineStart(text, start):start], " \t/*#{")
		if next := formats.LineEnd(text, end); code == "" && next < len(text) {
			code = text[next+1 : formats.LineEnd(text, next+1)]
		}
		what := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text[start:end]), "*/"))
		found = append(found, suppression{Suppression{p, formats.LineAt(text, start), what}, strings.Join(strings.Fields(code), "")})
	}
	spans := match.Filter(r.Language(p).Syntax.Tokens(text), func(t lex.Token) bool { return t.Kind == lex.Comment || t.Kind == lex.String })
	for _, s := range match.Filter(spans, func(s lex.Token) bool { return s.Kind == lex.Comment }) {
		for _, m := range r.joined().suppression.Compiled().FindAllStringSubmatchIndex(s.Text, -1) {
			add(s.Start+m[2], s.Start+m[1])
		}
	}
	if inCode := r.Language(p).Suppression; inCode != nil {
		for _, m := range inCode.Compiled().FindAllStringIndex(text, -1) {
			if !slices.ContainsFunc(spans, func(s lex.Token) bool { return s.Start <= m[0] && m[0] < s.End() }) {
				add(m[0], m[1])
			}
		}
	}
	slices.SortStableFunc(found, func(a, b suppression) int { return a.Line - b.Line })
	return found
}
