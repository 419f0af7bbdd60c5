package agent

import "io"

const (
	// MaxText is the most that is kept of one string in a stream, in bytes.
	MaxText = 256 << 10
	maxLine = 4 << 20
)

// SplitLines returns a writer that passes on each whole line of JSON, in bounded
// memory. It cuts long strings as they pass, so that an event with a huge text
// still parses and keeps its usage. A line that is too long even then is dropped.
func SplitLines(emit func(line []byte)) io.Writer { return &lineSplitter{emit: emit} }

type lineSplitter struct {
	emit func(line []byte)

	line     []byte
	overflow bool
	inString bool
	cutting  bool
	length   int // of the open string
	escape   int // bytes left of an escape, or afterBackslash
}

const afterBackslash = -1

func (s *lineSplitter) Write(p []byte) (int, error) {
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

// keeps advances over b, and reports whether it stays in the line. A cut never
// starts inside an escape or a character.
func (s *lineSplitter) keeps(b byte) bool {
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
		s.cutting = s.cutting || s.length >= MaxText && !continuation
		if b == '\\' {
			s.escape = afterBackslash
		}
	}
	s.length++
	return !s.cutting
}

func (s *lineSplitter) flush() {
	if len(s.line) > 0 && !s.overflow {
		s.emit(s.line)
	}
	*s = lineSplitter{emit: s.emit, line: s.line[:0]}
}
