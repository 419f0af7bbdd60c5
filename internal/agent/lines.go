package agent

import "encoding/json"

const (
	maxString = 256 << 10
	maxLine   = 4 << 20
)

// lines splits a stream of JSON lines in bounded memory. It cuts long strings
// as they pass, so that an event with a huge text still parses and keeps its
// usage. A line that is too long even then is dropped.
type lines struct {
	emit func(line []byte)

	line     []byte
	overflow bool
	inString bool
	cutting  bool
	length   int // of the open string
	escape   int // bytes left of an escape, or afterBackslash
}

const afterBackslash = -1

func (s *lines) Write(p []byte) (int, error) {
	for _, b := range p {
		switch {
		case b == '\n':
			s.flush()
		case s.overflow || !s.keeps(b):
		case len(s.line) == maxLine:
			s.overflow = true
		default:
			s.line = append(s.line, b)
		}
	}
	return len(p), nil
}

// keeps advances over b. A cut never starts inside an escape or a character.
func (s *lines) keeps(b byte) bool {
	switch {
	case !s.inString:
		s.inString, s.length = b == '"', 0
		return true
	case s.escape == afterBackslash && b == 'u':
		s.escape = 4
	case s.escape == afterBackslash:
		s.escape = 0
	case s.escape > 0:
		s.escape--
	case b == '"':
		s.inString, s.cutting = false, false
		return true
	default:
		continuation := b&0xc0 == 0x80
		s.cutting = s.cutting || s.length >= maxString && !continuation
		if b == '\\' {
			s.escape = afterBackslash
		}
	}
	s.length++
	return !s.cutting
}

func (s *lines) flush() {
	if len(s.line) > 0 && !s.overflow {
		s.emit(s.line)
	}
	*s = lines{emit: s.emit, line: s.line[:0]}
}

// decode fills what it can of v. The CLIs give one field different types in
// different events, so a mismatch leaves that field empty and spares the rest.
func decode(line []byte, v any) {
	_ = json.Unmarshal(line, v)
}
