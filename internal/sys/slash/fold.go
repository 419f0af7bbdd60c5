package slash

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Composed writes each accented letter as one character, as git on macOS does. Finder
// writes the letter and then its accent, and the disk keeps whichever it was given.
func Composed(p string) string { return norm.NFC.String(p) }

// Fold gives the same text for paths that differ only in case, or in how their accents
// are written. The usual disk of a Mac takes those for one file.
func Fold(p string) string { return strings.ToLower(Composed(p)) }
