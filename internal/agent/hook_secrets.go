package agent

import (
	"unicode/utf8"

	"loopproof/internal/sys/redact"
)

// The most that is kept of each text, in bytes.
const (
	maxRequest = 4 << 10
	maxCommand = 2 << 10
	maxOutput  = 8 << 10
	// margin is read beyond a cut, so that a secret across it is still known.
	margin = 8 << 10
)

func head(text string, limit int, env []string) string {
	return cut(redact.Text(cut(text, limit+margin), env), limit)
}

func tail(text string, limit int, env []string) string {
	return lastBytes(redact.Text(lastBytes(text, limit+margin), env), limit)
}

func lastBytes(text string, limit int) string {
	start := max(0, len(text)-limit)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}
