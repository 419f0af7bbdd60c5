package report

import "strings"

// Patch shows a unified diff.
func (p *Page) Patch(patch string) {
	for line := range strings.Lines(patch) {
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		switch {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			p.Line("%s", strong(line))
		case strings.HasPrefix(line, "+"):
			p.Line("%s", good(line))
		case strings.HasPrefix(line, "-"):
			p.Line("%s", bad(line))
		default:
			p.Line("%s", line)
		}
	}
}
