package redact

import (
	"bytes"
	"encoding/json"
	"slices"
)

// JSON takes the secrets out of the strings in a JSON document, and leaves every
// other byte as it is.
func JSON(data []byte) []byte {
	return rewrite(data, func(removal) {})
}

// A removal is one secret that was taken out of a JSON document.
type removal struct {
	// member is the name of the member that held it.
	member string
	// at and length place its mark in the new document.
	at, length int
	value      string
	sources    []string
}

// rewrite is JSON, and tells removed of each secret in turn.
func rewrite(data []byte, removed func(removal)) []byte {
	x := known.index()
	var out []byte
	var member string
	copied := 0
	for at := 0; ; {
		from, to := nextString(data, at)
		if from < 0 {
			break
		}
		at = to
		text := unquote(data[from:to])
		spans := x.find(text)
		if bytes.HasPrefix(bytes.TrimLeft(data[to:], " \t\r\n"), []byte(":")) {
			// A password that is a plain word must not rename a member.
			member, spans = text, slices.DeleteFunc(spans, func(s span) bool { return !hasRandomRun(text[s.from:s.to]) })
		}
		if len(spans) == 0 {
			continue
		}
		out, copied = append(out, data[copied:from+1]...), to-1
		done := 0
		for _, s := range spans {
			value := text[s.from:s.to]
			out = append(out, escape(text[done:s.from])...)
			mark := escape(s.mark(value))
			removed(removal{member, len(out), len(mark), value, x.sources[value]})
			out, done = append(out, mark...), s.to
		}
		out = append(out, escape(text[done:])...)
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
}

// nextString finds the next string at or after at, with its quotes. from is -1 if there is none.
func nextString(data []byte, at int) (from, to int) {
	i := bytes.IndexByte(data[at:], '"')
	for to = at + i + 1; i >= 0 && to < len(data); to++ {
		switch data[to] {
		case '"':
			return at + i, to + 1
		case '\\':
			to++
		}
	}
	return -1, -1
}

func unquote(quoted []byte) (text string) {
	if bytes.IndexByte(quoted, '\\') < 0 || json.Unmarshal(quoted, &text) != nil {
		return string(quoted[1 : len(quoted)-1])
	}
	return text
}

// escape spells text as part of a JSON string.
func escape(text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return quoted[1 : len(quoted)-1]
}
