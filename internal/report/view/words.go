package view

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"loopproof/internal/core/loop"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/redact"
)

// Clean makes text safe to show on one line, by replacing its secrets and control characters.
// The text, Markdown and HTML printers pass all that they print through it.
func Clean(text string) string { return printable(redact.Text(text)) }

func printable(text string) string {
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
	lines := strings.Split(redact.Text(text), "\n")
	for i, line := range lines {
		cells := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
		for j, cell := range cells {
			cells[j] = printable(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// Redact only takes the secrets out of text, those that span lines too.
func Redact(text string) string { return redact.Text(text) }

// RedactJSON is Redact for a JSON document.
func RedactJSON(data []byte) []byte { return redact.JSON(data) }

// Few lists the first few paths, and counts the rest.
func Few(paths []string) string { return list(paths, 5) }

// many is Few for paths that the reader needs one by one.
func many(paths []string) string { return list(paths, 30) }

func list(paths []string, limit int) string {
	if shown, more := First(paths, limit); more > 0 {
		return fmt.Sprintf("%s and %d more", list(shown, limit), more)
	}
	return Clean(strings.Join(paths, ", "))
}

// First returns at most n items, and counts those that it left out.
func First[T any](list []T, n int) (shown []T, more int) {
	return list[:min(len(list), n)], max(0, len(list)-n)
}

// When formats a time in UTC, since the reader may be in any zone.
func When(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

// Shorten cuts text to limit characters, the last three of which are then dots.
// It redacts first, since half a secret may not be recognised.
func Shorten(text string, limit int) string {
	text = redact.Text(text)
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return text
}

// duration formats a duration as people say it: 0.4s, 38s, 2m5s, 12h.
func duration(d time.Duration) string {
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

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// plainWord matches a first word in lower case, and not a name such as isStub, cart.js or total().
var plainWord = match.Regexp(`^[a-z][a-z'-]*[,.:;]?(\s|$)`)

// Sentence capitalises the first letter, if the first word is a plain one.
func Sentence(text string) string {
	if text = strings.TrimSpace(text); !plainWord.Matches(text) {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// JoinPresent joins the parts that are not empty.
func JoinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// shortScore rounds a score to two decimals, unless it would then look like the
// target, or is so small that they would hide it.
func shortScore(score float64, target *float64) string {
	exact, short := loop.Number(score), strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.2f", score), "0"), ".")
	likeTarget := target != nil && short == loop.Number(*target)
	if likeTarget || math.Abs(score) < 1 || len(exact) <= len(short)+1 {
		return exact
	}
	return short
}

func costWords(cost string) string {
	if cost == "unknown" {
		return "cost unknown"
	}
	return cost
}

// withNote gives "text (note)", or only the text if there is no note.
func withNote(text, note string) string { return strings.TrimSuffix(text+" ("+note+")", " ()") }
