package report

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Clean makes text safe to show on one line of a terminal.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || r == '\r':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// CleanLines is Clean for text that may keep its lines and tabs.
func CleanLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
		for j, cell := range cells {
			cells[j] = Clean(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// Few lists the first few paths, and counts the rest.
func Few(paths []string) string {
	const shown = 5
	if len(paths) <= shown {
		return Clean(strings.Join(paths, ", "))
	}
	return fmt.Sprintf("%s and %d more", Few(paths[:shown]), len(paths)-shown)
}

// When words a moment for a reader who may be anywhere.
func When(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return text
}

// span words a duration as people say it: 0.4s, 38s, 2m5s, 12h.
func span(d time.Duration) string {
	if d < 10*time.Second && d%time.Second != 0 {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// firstSentence is the part of a gap's message that says what is wrong.
func firstSentence(message string) string {
	for i := 0; i+2 < len(message); i++ {
		if message[i] == '.' && message[i+1] == ' ' && unicode.IsUpper(rune(message[i+2])) {
			return message[:i]
		}
	}
	return message
}

func sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// joinPresent joins the parts that are not empty.
func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
