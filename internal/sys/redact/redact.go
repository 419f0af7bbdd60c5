// Package redact takes secrets out of text before it is stored or shown.
package redact

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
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

// Text takes the obvious secrets out of text: the values of env's variables
// that are named like secrets, and whatever has a secret's shape.
func Text(text string, env []string) string {
	text = Values(text, env)
	lower := strings.ToLower(text)
	for _, s := range secretShapes {
		if slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = s.pattern.Compiled().ReplaceAllString(text, "${1}[redacted]${after}")
		}
	}
	return text
}

// Values replaces the value of each secret variable in env with its name.
func Values(text string, env []string) string {
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= 8 && strings.Contains(text, value) && SecretName(name) {
			text = strings.ReplaceAll(text, value, "$"+name)
		}
	}
	return text
}

var secretName = match.Regexp(`KEY|TOKEN|SECRET|PASSWORD|STORE`)

// SecretName reports whether a variable is named like one that holds a secret.
func SecretName(name string) bool { return secretName.Matches(name) }
