// Package slug turns titles into the last part of a URL.
package slug

import (
	"strings"
	"unicode"
)

// Slug gives a title's words in lower case, joined by hyphens.
func Slug(title string) string {
	slug := ""
	for _, word := range strings.FieldsFunc(title, isGap) {
		if slug != "" {
			slug += "-"
		}
		for _, r := range word {
			slug += string(unicode.ToLower(r))
		}
	}
	return slug
}

func isGap(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
