package results

import (
	"strings"

	"loopproof/internal/sys/match"
)

var quotedWord = match.Regexp(`(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\S)+`)

// WithoutOptions removes options from a list, and keeps the quoting of the
// rest. Those that match valued take the next word unless they hold an "=".
func WithoutOptions(options string, valued, switches *match.Pattern) string {
	var kept []string
	words := quotedWord.Compiled().FindAllString(options, -1)
	for i := 0; i < len(words); i++ {
		name, _, joined := strings.Cut(strings.Trim(words[i], `"'`), "=")
		switch {
		case valued != nil && valued.Matches(name):
			if !joined {
				i++
			}
		case !switches.Matches(name):
			kept = append(kept, words[i])
		}
	}
	return strings.Join(kept, " ")
}
