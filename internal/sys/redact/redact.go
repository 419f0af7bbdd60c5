// Package redact takes secrets out of text before it is stored or shown.
//
// A secret is either a value that this process has learnt, from its environment
// or a project's .env files, or text with a secret's shape, such as a provider's
// token or whatever follows "password=". A variable's value becomes $NAME, and
// any other secret becomes [redacted]. Redacting twice changes nothing more.
//
// What is learnt holds for the whole process, and is never forgotten. Every
// function is safe for concurrent use.
package redact

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// Text takes every secret out of text.
func Text(text string) string { return replace(text, known.index().find(text), span.mark) }

// Name is Text for what results are matched by, such as a test's name. Names that
// differ only in a secret still differ afterwards.
func Name(name string) string { return replace(name, known.index().find(name), span.distinctMark) }

// Values takes out only the values that were learnt. It is for source code, in
// which much that has a secret's shape is none.
func Values(text string) string {
	return replace(text, merge(known.index().values(text)), span.mark)
}

// Bytes is Text for a file's content. It returns a binary file as it is.
func Bytes(data []byte) []byte {
	if IsBinary(data) {
		return data
	}
	return []byte(Text(string(data)))
}

const (
	plainMark = "[redacted]"
	markStart = "[redacted"
)

// A span is where a secret lies in a text.
type span struct {
	from, to int
	// secret is set if the span is exactly a value that was learnt.
	secret *secret
}

func (s span) mark(string) string {
	if s.secret != nil && s.secret.variable != "" {
		return "$" + s.secret.variable
	}
	return plainMark
}

// distinctMark adds a digest of the secret where no variable's name tells it from
// others. For a secret that could be guessed, the digest is too short to confirm a guess.
func (s span) distinctMark(value string) string {
	if s.secret != nil && s.secret.variable != "" && !s.secret.ambiguous {
		return s.mark(value)
	}
	digits := 3
	if len(value) >= 16 && hasRandomRun(value) {
		digits = 8
	}
	sum := sha256.Sum256([]byte(value))
	return markStart + ":" + hex.EncodeToString(sum[:4])[:digits] + "]"
}

func (x *index) find(text string) []span {
	return merge(append(x.values(text), shapes(text)...))
}

// merge puts spans in order, and joins those that overlap.
func merge(spans []span) (merged []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	for _, s := range spans {
		switch last := len(merged) - 1; {
		case last < 0 || s.from >= merged[last].to:
			merged = append(merged, s)
		case s.to > merged[last].to:
			merged[last].to, merged[last].secret = s.to, nil
		}
	}
	return merged
}

func replace(text string, spans []span, mark func(span, string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	at := 0
	for _, s := range spans {
		out.WriteString(text[at:s.from])
		out.WriteString(mark(s, text[s.from:s.to]))
		at = s.to
	}
	return out.String() + text[at:]
}
