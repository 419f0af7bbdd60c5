package view

import (
	"bytes"
	"strings"
	"unicode"
)

// GitHub's runner obeys a line of a job's output that starts with "::", after any
// space, and one that has "##[" anywhere.

// Inert makes whole lines of output into text that GitHub's runner does not obey.
func Inert(text string) string {
	text = strings.ReplaceAll(text, "##[", `##\[`)
	if !strings.Contains(text, "::") {
		return text
	}
	var out strings.Builder
	for text != "" {
		end := strings.IndexAny(text, "\r\n") + 1
		if end == 0 {
			end = len(text)
		}
		line := text[:end]
		if indent, rest, _ := strings.Cut(line, "::"); strings.HasPrefix(strings.TrimLeftFunc(line, isUnseen), "::") {
			line = indent + `\::` + rest
		}
		out.WriteString(line)
		text = text[end:]
	}
	return out.String()
}

// isUnseen holds for a space, and for what the runner's comparison of text may pass over.
func isUnseen(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) }

// InertJSON is Inert for JSON on one line, whose meaning it keeps.
func InertJSON(data []byte) []byte { return bytes.ReplaceAll(data, []byte("##["), []byte(`##\u005b`)) }
