package allowance

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

var errNoHeader = errors.New("has no header line with the columns call_id and phase")

// A header says how the rows below it are laid out.
type header struct {
	separator rune
	names     []string
}

// findHeader skips whatever is above the header, such as a title. It returns
// the header's line number, and the text below it.
func findHeader(text string) (h header, line int, rest string, found bool) {
	for rest = text; rest != ""; {
		var first string
		first, rest, _ = strings.Cut(rest, "\n")
		line++
		if !strings.Contains(fieldName(first), idField) {
			continue
		}
		for _, separator := range ",;\t|" {
			// A line that this separator cannot split is not the header.
			cells, _ := rowReader(first, separator).Read()
			if h = (header{separator, fieldNames(cells)}); slices.Contains(h.names, idField) && slices.Contains(h.names, phaseField) {
				return h, line, rest, true
			}
		}
	}
	return header{}, 0, "", false
}

func fieldNames(cells []string) []string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = fieldName(cell)
	}
	return names
}

// rowReader is strict about quotes: one left open would swallow the calls below.
func rowReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

func parseTable(name, text string) ([]SourceCall, error) {
	h, above, rest, found := findHeader(text)
	if !found {
		return nil, fmt.Errorf("%s %w; add one above the calls", name, errNoHeader)
	}
	for _, field := range []string{idField, phaseField} {
		if i := slices.Index(h.names, field); slices.Contains(h.names[i+1:], field) {
			return nil, fmt.Errorf("%s:%d: column %d's name is used twice; rename the one that is not meant", name, above, i+1)
		}
	}
	var entries []SourceCall
	for rows := rowReader(rest, h.separator); ; {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf(`%s:%d: %w; put the whole cell in quotes, and double each " in it`, name, above+bad.StartLine, bad.Err)
		}
		line, _ := rows.FieldPos(0)
		if h.isFiller(cells) {
			continue
		}
		e, err := h.entry(fmt.Sprintf("%s:%d", name, above+line), cells)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
}

// isFiller is true of a row that is blank or a rule, of a comment, and of the
// header again, as in files that were joined.
func (h header) isFiller(cells []string) bool {
	names := fieldNames(cells)
	return strings.Join(names, "") == "" || slices.Equal(names, h.names) || len(cells) == 1 && strings.HasPrefix(cells[0], "#")
}

func (h header) entry(where string, cells []string) (SourceCall, error) {
	cell := func(field string) string {
		if i := slices.Index(h.names, field); i < len(cells) {
			return cells[i]
		}
		return ""
	}
	// A stray separator moves every later cell, which matters unless call_id and phase come first.
	lastNeeded := max(slices.Index(h.names, idField), slices.Index(h.names, phaseField))
	if len(cells) > len(h.names) && strings.TrimSpace(strings.Join(cells[len(h.names):], "")) != "" && (lastNeeded > 1 || len(h.names) == 2) {
		return SourceCall{}, fmt.Errorf("%s: this row has %d cells, and the header %d; put quotes round any cell that holds %q", where, len(cells), len(h.names), h.separator)
	}
	return newSourceCall(where, cell(idField), cell(phaseField))
}
