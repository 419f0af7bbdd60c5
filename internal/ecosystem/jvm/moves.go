package jvm

import (
	"maps"
	"regexp"
	"slices"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/slash"
)

// repoint makes a check file find the classes that went to another package.
func repoint(m ecosystem.Moves, p, text string) string {
	for _, from := range slices.Sorted(maps.Keys(m.Files)) {
		to := m.Files[from]
		was, now := packageOf(m.Base.Text(from)), packageOf(m.Candidate.Text(to))
		if was == now || was == "" || now == "" {
			continue
		}
		class, qualified := slash.Stem(from), now+"."+slash.Stem(to)
		form := regexp.MustCompile(`^` + regexp.QuoteMeta(was+".") + `(?:` + regexp.QuoteMeta(class) + `\b|(\*))`)
		var edits []formats.Edit
		// The file saw the class without an import if it was in its package, or imported all of that.
		saw, uses := packageOf(text) == was, false
		tokens := m.Base.Language(p).Syntax.Code(text)
		for i, t := range tokens {
			if t.Kind != lex.Name || lex.At(tokens, i-1).Text == "." {
				continue
			}
			uses = uses || t.Text == class
			if at := form.FindStringSubmatchIndex(text[t.Start:]); at != nil && at[2] >= 0 {
				saw = true
			} else if at != nil {
				edits = append(edits, formats.Edit{Start: t.Start, End: t.Start + at[1], Text: qualified})
			}
		}
		if line := packageLine.Compiled().FindStringIndex(text); saw && uses && line != nil {
			statement := "import " + qualified + ";"
			if text[line[1]-1] != ';' {
				statement = "import " + qualified
			}
			edits = append(edits, formats.Edit{Start: line[1], End: line[1], Text: "\n" + statement})
		}
		text = formats.Apply(text, edits)
	}
	return text
}
