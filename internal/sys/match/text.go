package match

import (
	"slices"
	"strings"
)

// NameWords splits a name at punctuation and changes of case, in lower case.
func NameWords(name string) []string {
	var out []string
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && 'a' <= name[i]|0x20 && name[i]|0x20 <= 'z'
		hump := letter && i > start && name[i] <= 'Z' && name[i-1] >= 'a'
		if letter && !hump {
			continue
		}
		if i > start {
			out = append(out, strings.ToLower(name[start:i]))
		}
		if start = i + 1; hump {
			start = i
		}
	}
	return out
}

// ContainsAny reports whether s holds one of the parts.
func ContainsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// HasAnyPrefix reports whether s begins with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// IsWordByte reports whether b can be part of an identifier.
func IsWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// Mentions reports whether text holds word, other than inside a longer word.
func Mentions(text, word string) bool {
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || !IsWordByte(text[start-1])) && (end == len(text) || !IsWordByte(text[end])) {
			return true
		}
		from = start + 1
	}
	return false
}
