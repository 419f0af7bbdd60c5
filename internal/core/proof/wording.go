package proof

import (
	"fmt"
	"strings"
	"unicode"
)

// list joins a few names, and counts the rest.
func list(names []string) string { return listFirst(5, names) }

func listFirst(shown int, names []string) string {
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// Plural counts a regular noun: "1 test", "2 tests".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// verb picks the form that agrees with n.
func verb(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// ending keeps the end of a tool's output, where it sums up.
func ending(text string) string {
	if len(text) <= maxOutput {
		return text
	}
	return "..." + strings.ToValidUTF8(text[len(text)-maxOutput:], "")
}

// title is a test's name as it stands in a sentence.
func (t Test) title() string {
	if strings.Contains(t.Name, " ") {
		return `"` + clip(t.Name, 120) + `"`
	}
	return clip(t.Name, 120)
}

func titles(tests []Test) []string {
	names := make([]string, len(tests))
	for i, t := range tests {
		names[i] = t.title()
	}
	return names
}

// maxOutput bounds a tool's words in one gap, in bytes.
const maxOutput = 6000

// sentenceAfter makes text a sentence that follows another. It is "" for "".
func sentenceAfter(text string) string {
	if text == "" {
		return ""
	}
	return ". " + strings.ToUpper(text[:1]) + text[1:]
}

// FirstSentence is a message without the advice that follows its first sentence.
func FirstSentence(message string) string {
	for i := 0; i+2 < len(message); i++ {
		if message[i] == '.' && message[i+1] == ' ' && unicode.IsUpper(rune(message[i+2])) {
			return message[:i]
		}
	}
	return message
}
