package python

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

var (
	fromImport  = match.Regexp(`(?m)^[ \t]*(from[ \t]+([\w.]+)[ \t]+import[ \t]+(\([^)]*\)|[\w*, \t]*[\w*]))`)
	plainImport = match.Regexp(`(?m)^[ \t]*import[ \t]+([\w., \t]+)`)
)

// repoint makes a check file's imports follow the modules and the names that moved.
func repoint(m ecosystem.Moves, p, text string) string {
	code := syntax.Blanked(text)
	var edits []formats.Edit
	for _, at := range fromImport.Compiled().FindAllStringSubmatchIndex(code, -1) {
		if statements := repointFrom(m, p, code[at[4]:at[5]], strings.Trim(code[at[6]:at[7]], "()")); statements != "" {
			edits = append(edits, formats.Edit{Start: at[2], End: at[3], Text: statements})
		}
	}
	for _, list := range plainImport.Compiled().FindAllStringSubmatch(code, -1) {
		for _, module := range dottedName.Compiled().FindAllString(list[1], -1) {
			from := findPythonModule(m.Base, p, module)
			if m.Files[from] == "" {
				continue
			}
			// The module goes by its whole name wherever it is used.
			for _, at := range dottedName.Compiled().FindAllStringIndex(code, -1) {
				word, line := code[at[0]:at[1]], code[formats.LineStart(code, at[0]):at[1]]
				if (strings.HasPrefix(word, module+".") || word == module && plainImport.Matches(line)) && text[at[0]] == code[at[0]] {
					edits = append(edits, formats.Edit{Start: at[0], End: at[0] + len(module), Text: moduleOf(m, module, from, m.Files[from])})
				}
			}
		}
	}
	return formats.Apply(text, edits)
}

// repointFrom gives the statements that stand for "from module import list", or "" if nothing in it moved.
func repointFrom(m ecosystem.Moves, p, module, list string) string {
	from, byModule, moved := findPythonModule(m.Base, p, module), map[string][]string{}, false
	var statements []string
	for item := range strings.SplitSeq(list, ",") {
		words := strings.Fields(item)
		if len(words) == 0 {
			continue
		}
		whole, home := strings.TrimSuffix(module, ".")+"."+words[0], module
		if inner := findPythonModule(m.Base, p, whole); m.Files[inner] != "" {
			statements, moved = append(statements, "import "+moduleOf(m, whole, inner, m.Files[inner])+" as "+words[len(words)-1]), true
			continue
		}
		if to := m.Home(from, words[0]); to != from {
			home, moved = moduleOf(m, module, from, to), true
		}
		byModule[home] = append(byModule[home], strings.Join(words, " "))
	}
	if !moved {
		return ""
	}
	for _, home := range slices.Sorted(maps.Keys(byModule)) {
		statements = append(statements, "from "+home+" import "+strings.Join(byModule[home], ", "))
	}
	return strings.Join(statements, "; ")
}

// moduleOf is the dotted name of the file to, which stands in for the file from that was imported as module.
func moduleOf(m ecosystem.Moves, module, from, to string) string {
	bare := func(p string) string { return strings.TrimSuffix(strings.TrimSuffix(p, ".py"), "/__init__") }
	root, absolute := strings.CutSuffix(bare(from), strings.ReplaceAll(module, ".", "/"))
	if root = slash.Join(root); !absolute || strings.HasPrefix(module, ".") || !slash.Within(to, root) {
		for root = slash.Dir(to); root != "" && m.Candidate.Has(slash.Join(root, "__init__.py")); {
			root = slash.Dir(root)
		}
	}
	if src := slash.Join(root, "src"); slash.Within(to, src) && !m.Candidate.Has(slash.Join(src, "__init__.py")) {
		root = src
	}
	return cmp.Or(strings.ReplaceAll(slash.Below(bare(to), root), "/", "."), module)
}
