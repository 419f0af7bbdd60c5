package node

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// namedImport's groups are what opens the list of names, the list, what leads to the specifier, the specifier, and what closes the statement.
var namedImport = match.Regexp(`\b((?:import(?: type)?|const|let|var) *\{)([\w\s,:$]*)(\} *(?:from *|= *require\()["'])([^"'\n]+)(["']\)?)`)

// repoint makes a check file's imports follow the files and the names that moved.
func repoint(m ecosystem.Moves, p, text string) string {
	var edits []formats.Edit
	for _, at := range namedImport.Compiled().FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[at[2*n]:at[2*n+1]] }
		from, byHome := resolveImport(m.Base, p, group(4)), map[string][]string{}
		for item := range strings.SplitSeq(group(2), ",") {
			if words := strings.Fields(strings.ReplaceAll(strings.TrimPrefix(strings.TrimSpace(item), "type "), ":", " ")); len(words) > 0 {
				byHome[m.Home(from, words[0])] = append(byHome[m.Home(from, words[0])], item)
			}
		}
		var statements []string
		for _, home := range slices.Sorted(maps.Keys(byHome)) {
			statements = append(statements, group(1)+strings.Join(byHome[home], ",")+group(3)+respell(m, p, group(4), from, home)+group(5))
		}
		if from != "" && len(byHome) > 0 && (len(byHome) > 1 || byHome[from] == nil) {
			edits = append(edits, formats.Edit{Start: at[0], End: at[1], Text: strings.Join(statements, "; ")})
		}
	}
	for _, at := range jsImport.Compiled().FindAllStringSubmatchIndex(text, -1) {
		specifier := text[at[2]:at[3]]
		if from := resolveImport(m.Base, p, specifier); m.Files[from] != "" {
			edits = append(edits, formats.Edit{Start: at[2], End: at[3], Text: respell(m, p, specifier, from, m.Files[from])})
		}
	}
	// An import inside a string is a literal.
	code := syntax.Blanked(text)
	return formats.Apply(text, match.Filter(edits, func(e formats.Edit) bool {
		start := formats.LineStart(code, e.Start)
		return match.ContainsAny(code[start:formats.LineEnd(code, e.End)], "import", "require", "from", "mock")
	}))
}

// respell gives the specifier by which p imports the file to, in the style of the one that led to from.
func respell(m ecosystem.Moves, p, specifier, from, to string) string {
	if resolveImport(m.Candidate, p, specifier) == to {
		return specifier
	}
	rel := ecosystem.Relative(p, to)
	switch bare := strings.TrimSuffix(rel, path.Ext(rel)); {
	case !isJS(specifier):
		rel = bare
	case path.Ext(specifier) != path.Ext(from):
		rel = bare + path.Ext(specifier) // TypeScript imports x.ts as x.js.
	}
	if slash.Escapes(rel) {
		return rel
	}
	return "./" + rel
}
