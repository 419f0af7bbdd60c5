package proof

import (
	"slices"
	"strings"
	"unicode"

	"loopproof/internal/sys/match"
)

// A cause is the set of words in a failure's output, sorted. It leaves out what
// an unrelated edit or a second run would change: stack frames, line numbers,
// times, addresses and temporary paths. Other numbers count, as in "got 4".
type cause []string

var incidental = match.Regexp(`(?m)` + strings.Join([]string{
	`^\s*(?:at |❯ |File "|goroutine |created by |from |# \S+:\d).*$`,
	`^[>\s]*\d+ ?[|│].*$`,
	`\S*(?:/tmp|/var/folders|\\Temp)[/\\]\S+`,
	`\S*\.[A-Za-z]\w*(?::\d+|\(\d+,\d+\))\S*`,
	`\b(?:line|duration_ms|pid|seed):? [\d.]+`,
	`\b\d+(?:\.\d+)? ?(?:[nuµm]?s|seconds?)\b`,
	`\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\S+|\b\d\d:\d\d:\d\d\S*`,
	`\b0x[0-9a-f]{5,}\b`,
}, "|"))

var causeWord = match.Regexp(`-?\d+(?:\.\d+)?\b|[\pL\d_]+`)

func causeOf(output string) cause {
	words := causeWord.Compiled().FindAllString(incidental.Compiled().ReplaceAllString(output, " "), -1)
	slices.Sort(words)
	return slices.Compact(words)
}

func (c cause) has(word string) bool {
	_, found := slices.BinarySearch(c, word)
	return found
}

func (c cause) covers(other cause) bool { return len(other.without(c)) == 0 }

func (c cause) without(other cause) cause { return slices.DeleteFunc(slices.Clone(c), other.has) }

// plain drops the words that hold a digit.
func (c cause) plain() cause {
	return slices.DeleteFunc(slices.Clone(c), func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) })
}

// steadyPart compares c with a failure that gave the causes a and b in two runs
// of the same files, as one that prints a random id does. It returns the words
// that stayed, and whether c differs from them no more than a and b do.
func (c cause) steadyPart(a, b cause) (steady cause, alike bool) {
	if slices.Equal(a, b) {
		return a, slices.Equal(c, a)
	}
	a, b, c = a.plain(), b.plain(), c.plain()
	steady = a.without(a.without(b))
	return steady, c.covers(steady) && len(c) <= max(len(a), len(b))+1
}

// text is what the tool said of the failure.
func (f failure) text() string {
	if f.finding.Key != "" {
		return f.finding.Key
	}
	return f.output
}
