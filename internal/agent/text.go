package agent

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"loopproof/internal/sys/redact"
)

// cut keeps at most limit bytes, of whole characters.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return strings.Clone(text[:limit])
}

// oneLine makes an agent's text safe to print on a line of a terminal.
func oneLine(text string, limit int) string {
	words := strings.FieldsFunc(cut(text, 4*limit), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	text = strings.ToValidUTF8(strings.Join(words, " "), "?")
	if len(text) > limit {
		return cut(text, limit-3) + "..."
	}
	return text
}

// SecretMargin is how far past a cut we look, so that a secret that lies across
// the cut is still recognised.
const SecretMargin = 8 << 10

// redactedHead keeps the first limit bytes of a text, without its secrets.
func redactedHead(text string, limit int) string {
	return cut(redact.Text(cut(text, limit+SecretMargin)), limit)
}

// redactedTail keeps the last limit bytes of a text, without its secrets.
func redactedTail(text string, limit int) string {
	return lastBytes(redact.Text(lastBytes(text, limit+SecretMargin)), limit)
}

func lastBytes(text string, limit int) string {
	start := max(0, len(text)-limit)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}

// A NameSet is a small sorted set of printable names, such as the models that ran.
type NameSet []string

// Add passes over an empty name, and any name once the set is full.
func (n *NameSet) Add(name string) {
	name = oneLine(name, 200)
	if name == "" || len(*n) >= maxTracked {
		return
	}
	if i, found := slices.BinarySearch(*n, name); !found {
		*n = slices.Insert(*n, i, name)
	}
}

func (n NameSet) String() string { return strings.Join(n, ",") }

// RecentIDs remembers the latest ids, so that a repeated message is counted once.
type RecentIDs []string

// Add reports whether id is new.
func (r *RecentIDs) Add(id string) bool {
	if id = cut(id, maxMessage); slices.Contains(*r, id) {
		return false
	}
	*r = append((*r)[max(0, len(*r)-maxTracked):], id)
	return true
}
