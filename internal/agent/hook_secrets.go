package agent

import (
	"slices"
	"strings"
	"unicode/utf8"

	"loopproof/internal/sys/match"
)

// The most that is kept of each text, in bytes.
const (
	maxRequest = 4 << 10
	maxCommand = 2 << 10
	maxOutput  = 8 << 10
	// margin is read beyond a cut, so that a secret across it is still known.
	margin = 8 << 10
)

// A secretShape is a pattern whose first group is kept. Its hints, in lower
// case, spare most hooks from compiling it.
type secretShape struct {
	hints   []string
	pattern *match.Pattern
}

func shape(pattern string, hints ...string) secretShape {
	return secretShape{hints, match.Regexp(pattern)}
}

var secretShapes = []secretShape{
	shape(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`, "private key"),
	shape(`\b()(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|npm_[A-Za-z0-9]{30,})`,
		"sk-", "k_live_", "k_test_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "npm_"),
	shape(`\b()(?:(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`, "akia", "asia", "aiza", "eyj"),
	shape(`(?i)(\bbearer +|authorization: *(?:basic|token) +)[\w.~+/=-]{8,}`, "bearer", "authorization"),
	shape(`(://[^\s:/@]*:)[^\s/@]+\b(?P<after>@)`, "://"),
	shape(`(?i)((?:secret|[\w"'-]token|passw(?:or)?d|(?:api|access|private|secret)[_-]?key)["']?(?: ?=|:) ?["']?|token=["']?|--(?:password|token) )[^\s"']{6,}`,
		"secret", "token", "passw", "key"),
}

// Redact takes the obvious secrets out of text: the values of env's variables
// that are named like secrets, and whatever has a secret's shape.
func Redact(text string, env []string) string {
	text = redact(text, env)
	lower := strings.ToLower(text)
	for _, s := range secretShapes {
		if slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = s.pattern.Compiled().ReplaceAllString(text, "${1}[redacted]${after}")
		}
	}
	return text
}

func head(text string, limit int, env []string) string {
	return cut(Redact(cut(text, limit+margin), env), limit)
}

func tail(text string, limit int, env []string) string {
	return lastBytes(Redact(lastBytes(text, limit+margin), env), limit)
}

func lastBytes(text string, limit int) string {
	start := max(0, len(text)-limit)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}
