package text

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/report/view"
)

// History shows each scope's runs, oldest first, and what was decided about them.
func (p *Page) History(h *view.History) {
	p.warnings(h.Warnings)
	p.optional("%s", h.Empty)
	for i, s := range h.Scopes {
		if i > 0 {
			p.Line("")
		}
		p.Line("%s  %s\n%s\n", strong(s.Name), s.Summary, s.Totals)
		if p.runTable(s); s.Earlier > 0 {
			p.Line("%s", faint(s.EarlierNote))
		}
		p.section("Decisions", "  %s", oldestFirst(s.Decisions))
		p.section("Promotions", "  %s", oldestFirst(s.Promotions))
	}
}

func oldestFirst(items []view.Badge) (lines []string) {
	for _, item := range slices.Backward(items) {
		lines = append(lines, item.Detail)
	}
	return lines
}

// runTable lists the runs oldest first: in columns or, where those would not fit,
// with each one's cells named.
func (p *Page) runTable(s view.Scope) {
	widths := make([]int, len(s.Columns))
	for i, name := range s.Columns {
		widths[i] = len(name)
	}
	for _, row := range s.Runs {
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], len([]rune(cell)))
		}
	}
	aligned := func(cells []string) (line string) {
		for i, cell := range cells {
			line += fmt.Sprintf("%-*s  ", widths[i], cell)
		}
		return line
	}
	header := aligned(s.Columns)
	fits := p.Width == 0 || len(header) <= p.Width
	if fits {
		p.verbatim("%s", faint(strings.TrimSpace(header)))
	}
	for _, row := range slices.Backward(s.Runs) {
		if fits {
			p.verbatim("%s", aligned(row.Cells))
		} else {
			p.Line("%s  %s  %s", strong(row.ID), row.Halt, faint(row.Date))
			p.Line("    %s", row.Summary)
		}
		for _, remark := range row.Remarks {
			p.Line("    %s", warn(remark))
		}
	}
}
