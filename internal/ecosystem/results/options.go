package results

import (
	"strings"

	"loopproof/internal/sys/match"
)

var quotedWord = match.Regexp(`(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\S)+`)

// WithoutArguments removes options from a command's arguments. The valued ones take
// the next argument unless they hold an "=".
func WithoutArguments(args []string, valued, switches match.Words) (kept []string) {
	for i := 0; i < len(args); i++ {
		switch name, _, joined := strings.Cut(args[i], "="); {
		case valued.Has(name) && !joined:
			i++
		case !valued.Has(name) && !switches.Has(name):
			kept = append(kept, args[i])
		}
	}
	return kept
}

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
