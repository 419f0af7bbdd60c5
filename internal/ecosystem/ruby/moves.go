package ruby

import (
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

var requireLine = match.Regexp(`(?m)^[ \t]*(require(_relative)?[ (]+["']([\w./-]+)["']\)?)`)

// repoint makes a check file's requires follow the files that moved.
func repoint(m ecosystem.Moves, p, text string) string {
	var edits []formats.Edit
	for _, at := range requireLine.Compiled().FindAllStringSubmatchIndex(text, -1) {
		dir := slash.Join(slash.Dir(m.Base.Nearest(slash.Dir(p), "Gemfile")), "lib")
		if at[4] >= 0 {
			dir = slash.Dir(p)
		}
		if to := m.Files[slash.Join(dir, strings.TrimSuffix(text[at[6]:at[7]], ".rb")+".rb")]; to != "" && !strings.ContainsAny(to, `'\`) {
			edits = append(edits, formats.Edit{Start: at[2], End: at[3], Text: "require_relative '" + strings.TrimSuffix(ecosystem.Relative(p, to), ".rb") + "'"})
		}
	}
	return formats.Apply(text, edits)
}
