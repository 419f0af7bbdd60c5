package allowance

import (
	"fmt"
	"strings"
	"unicode"

	"loopproof/internal/budget"
)

// An Entry is a call in somebody else's record.
type Entry struct {
	budget.Call
	// Where is its file, and its line if the file has several.
	Where string
}

// newEntry takes any legible id, since history cannot be renamed.
func newEntry(where, id, phase string) (Entry, error) {
	id, phase = strings.TrimSpace(id), strings.ToLower(strings.TrimSpace(phase))
	illegible := func(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsGraphic(r) }
	switch {
	case id == "":
		return Entry{}, fmt.Errorf("%s: this call has no call_id; give it one that will not change", where)
	case len(id) > 256 || strings.ContainsFunc(id, illegible):
		return Entry{}, fmt.Errorf("%s: the call_id %.40q is not one line of UTF-8 text within 256 bytes; correct it, or save the file as UTF-8", where, id)
	case phase == "":
		return Entry{}, fmt.Errorf("%s: the call %q has no phase; fill it in, as in builder", where, id)
	case !budget.ValidPhase(phase):
		return Entry{}, fmt.Errorf("%s: a phase cannot be called %.40q; use letters, digits, _ and -", where, phase)
	}
	return Entry{budget.Call{ID: id, Phase: phase}, where}, nil
}
