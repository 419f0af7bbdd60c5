package ecosystem

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// These tell a tool's output from a person's source, among ignored files.
const outputFolders = match.Words("dist generated __generated__ gen coverage")

var generatedMark = match.Regexp(`(?i)do not (?:edit|modify)|@generated|auto-?generated|generated (?:by|from|with|file|code)|sourceMappingURL=`)

// Generated reports whether the ignored file p, whose text is given, is some tool's
// output. area is the ignored folder that holds it, or p itself. t is without them.
func (t *Tree) Generated(p, area, text string) bool {
	const edge, longestLine = 600, 2000
	ends := text[:min(len(text), edge)] + text[max(len(text)-edge, 0):]
	minified := len(text) > longestLine*(strings.Count(text, "\n")+1)
	if t.Vendored(p) || slash.InFolder(p, outputFolders) || minified || generatedMark.Matches(ends) {
		return true
	}
	if area == p {
		// It is compiled from a file beside it, as a.js is from a.ts.
		stem, _, _ := strings.Cut(path.Base(p), ".")
		return slices.ContainsFunc(t.In(slash.Dir(p)), func(q string) bool { return slash.Stem(q) == stem && path.Ext(q) != path.Ext(p) })
	}
	return Memo(t, "built into", area, func() bool { return t.buildsInto(area) })
}

// buildsInto reports whether the manifests or settings beside a folder name it as a path.
func (t *Tree) buildsInto(area string) bool {
	name := regexp.QuoteMeta(path.Base(area))
	names := match.Regexp(`(?:^|[\s"'=]|\./)` + name + `/|(?:(?i:out-?dir)|\s-[doB])\W+` + name + `\b`)
	return slices.ContainsFunc(t.In(slash.Dir(area)), func(q string) bool {
		return (t.IsManifest(q) || t.NamedLikeConfig(q) || path.Base(q) == "Makefile") && names.Matches(t.Text(q))
	})
}

// AmidSource reports whether an ignored area lies among code of p's ecosystem. A
// package's top folder does not count, since output and scratch files gather there.
func (t *Tree) AmidSource(p, area string) bool {
	dir := slash.Dir(area)
	if dir == "" || slices.ContainsFunc(t.In(dir), t.IsManifest) {
		return false
	}
	return t.IsCode(p) && slices.ContainsFunc(t.Under(dir), func(q string) bool { return t.Of(q) == t.Of(p) })
}

// Uses reports whether the code in user loads the file p.
func (t *Tree) Uses(user, p string) bool {
	d := t.Of(user)
	switch {
	case !t.IsCode(user) || !t.Has(user):
		return false
	case d.Roles.Uses != nil:
		return d.Roles.Uses(t, user, p)
	case d.Roles.Modules != nil:
		return slices.Contains(t.Imports(user), p)
	}
	// Other languages name a file by its stem: as a module, a class or the end of a path.
	stem := slash.Stem(p)
	return t.Of(p) == d && strings.Contains(t.Text(user), stem) && slices.ContainsFunc(t.Tokens(user), func(token lex.Token) bool {
		return token.Kind == lex.Name && token.Text == stem || token.Kind == lex.String && slash.Stem(token.Value()) == stem
	})
}

// UsedAtAll reports whether any of the wanted files loads p.
func (t *Tree) UsedAtAll(p string, wanted func(string) bool) bool {
	for q := range t.Around(p, "", func(q string) bool { return t.IsCode(q) && wanted(q) }) {
		if t.Uses(q, p) {
			return true
		}
	}
	return false
}
