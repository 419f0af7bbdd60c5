package tree

import (
	"math/bits"
	"strings"

	"loopproof/internal/sys/codec"
)

// byteSet is the bytes that one position of a glob accepts.
type byteSet [4]uint64

func (s *byteSet) add(b byte)      { s[b>>6] |= 1 << (b & 63) }
func (s *byteSet) has(b byte) bool { return s[b>>6]&(1<<(b&63)) != 0 }

func (s *byteSet) addRange(lo, hi byte) {
	for b := int(lo); b <= int(hi); b++ {
		s.add(byte(b))
	}
}

func (s *byteSet) members(yield func(byte) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(byte(i<<6 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// only returns the set's member when it has exactly one.
func (s *byteSet) only() (member byte, ok bool) {
	n := 0
	for member = range s.members {
		if n++; n > 1 {
			break
		}
	}
	return member, n == 1
}

// token is a run of stars, or else one byte out of a set.
type token struct {
	stars int
	set   byteSet
}

// segment is the part of a glob between two slashes.
type segment []token

// deep reports whether the segment is "**", which spans any number of folders.
func (s segment) deep() bool { return len(s) == 1 && s[0].stars > 1 }

// match never returns to a star but the latest, so no glob takes exponential time.
func (s segment) match(name string) bool {
	star, resume, i := -1, 0, 0
	for n := 0; n < len(name); {
		switch {
		case i < len(s) && s[i].stars > 0:
			star, resume = i, n
			i++
		case i < len(s) && s[i].set.has(name[n]):
			i++
			n++
		case star < 0:
			return false
		default:
			resume++
			i, n = star+1, resume
		}
	}
	return i == len(s) || i == len(s)-1 && s[i].stars > 0
}

// matchSegments is segment.match one level up, with "**" as the star.
func matchSegments(segments []segment, path string) bool {
	next := func(at int) int {
		if n := strings.IndexByte(path[at:], '/'); n >= 0 {
			return at + n + 1
		}
		return len(path) + 1
	}
	star, resume, i := -1, 0, 0
	for at := 0; at <= len(path); {
		switch end := next(at); {
		case i < len(segments) && segments[i].deep():
			star, resume = i, at
			i++
		case i < len(segments) && segments[i].match(path[at:end-1]):
			i++
			at = end
		case star < 0:
			return false
		default:
			resume = next(resume)
			i, at = star+1, resume
		}
	}
	return i == len(segments)
}

// parseGlob reads git's dialect, in which a malformed glob matches nothing.
// With fold, the result is for matching text in lower case.
func parseGlob(glob string, fold bool) (segments []segment, ok bool) {
	var current segment
	for glob != "" {
		var t token
		c := glob[0]
		glob = glob[1:]
		switch {
		case c == '/' || c == '\\' && strings.HasPrefix(glob, "/"):
			if c == '\\' {
				glob = glob[1:]
			}
			segments, current = append(segments, current), nil
			continue
		case c == '*':
			rest := strings.TrimLeft(glob, "*")
			t.stars, glob = 1+len(glob)-len(rest), rest
		case c == '?':
			t.set.addRange(0, 255)
		case c == '[':
			if t.set, glob, ok = parseClass(glob, fold); !ok {
				return nil, false
			}
		case c == '\\' && glob == "":
			return nil, false
		case c == '\\':
			t.set.add(glob[0])
			glob = glob[1:]
		case fold:
			t.set.add(lowerByte(c))
		default:
			t.set.add(c)
		}
		current = append(current, t)
	}
	return append(segments, current), true
}

// namedClasses holds the ranges of each class, as pairs of bytes.
var namedClasses = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
	"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
}

// parseClass reads a bracket expression from just after its "[".
func parseClass(glob string, fold bool) (set byteSet, rest string, ok bool) {
	d := codec.Decoder{Rest: glob}
	negated := strings.HasPrefix(glob, "!") || strings.HasPrefix(glob, "^")
	if negated {
		d.Take(1)
	}
	var ranges string
	var previous byte // the byte that a "-" would start a range from, or 0
	for c := d.Byte(); !d.Bad; {
		name, _, _ := strings.Cut(d.Rest, "]")
		switch {
		case c == '-' && previous != 0 && name != "":
			ranges += string([]byte{previous, unescape(d.Byte(), &d)})
			previous = 0
		case c == '[' && len(name) > 1 && name[0] == ':' && name[len(name)-1] == ':':
			pairs, known := namedClasses[name[1:len(name)-1]]
			d.Take(uint64(len(name)) + 1)
			ranges, previous, d.Bad = ranges+pairs, 0, d.Bad || !known
		default:
			previous = unescape(c, &d)
			set.add(previous)
		}
		if c = d.Byte(); c == ']' {
			break
		}
	}
	for ; ranges != ""; ranges = ranges[2:] {
		set.addRange(ranges[0], ranges[1])
		if lo, hi := max(ranges[0], 'A'), min(ranges[1], 'Z'); fold && lo <= hi {
			set.addRange(lowerByte(lo), lowerByte(hi))
		}
	}
	if negated {
		set = byteSet{^set[0], ^set[1], ^set[2], ^set[3]}
	}
	return set, d.Rest, !d.Bad
}

func unescape(c byte, d *codec.Decoder) byte {
	if c == '\\' {
		return d.Byte()
	}
	return c
}

func lowerByte(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// lowerASCII leaves other bytes alone, as git does.
func lowerASCII(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return s
	}
	b := []byte(s)
	for i, c := range b {
		b[i] = lowerByte(c)
	}
	return string(b)
}
