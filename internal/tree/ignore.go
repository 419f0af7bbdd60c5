package tree

import (
	"math/bits"
	"slices"
	"strings"
)

// pattern is one line of an ignore file.
type pattern struct {
	segments []segment
	line     int
	negated  bool
	dirOnly  bool
	anchored bool // matched against the path, not the name
	// Every match contains literal, which is far cheaper to test.
	literal string
}

// specific reports whether the pattern says anything about the name, unlike "*" or "src/**".
func (p *pattern) specific() bool {
	return slices.ContainsFunc(p.segments[len(p.segments)-1], func(t token) bool { return t.stars == 0 })
}

func (p *pattern) match(path, name string, dir bool) bool {
	if !p.anchored {
		path = name
	}
	if p.dirOnly && !dir || !strings.Contains(path, p.literal) {
		return false
	}
	if p.anchored {
		return matchSegments(p.segments, path)
	}
	return p.segments[0].match(name)
}

func parsePattern(line string, fold bool) (*pattern, bool) {
	if strings.HasPrefix(line, "#") {
		return nil, false
	}
	line, _, _ = strings.Cut(strings.TrimSuffix(line, "\r"), "\x00")
	p := &pattern{}
	line, p.negated = strings.CutPrefix(trimTrailingSpaces(line), "!")
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	var ok bool
	if p.segments, ok = parseGlob(strings.TrimPrefix(line, "/"), fold); !ok || line == "" {
		return nil, false
	}
	p.literal = longestLiteral(p.segments)
	return p, true
}

func longestLiteral(segments []segment) (longest string) {
	for _, s := range segments {
		var run []byte
		for _, t := range s {
			b, ok := t.set.only()
			if !ok {
				run = run[:0]
			} else if run = append(run, b); len(run) > len(longest) {
				longest = string(run)
			}
		}
	}
	return longest
}

// trimTrailingSpaces keeps a space that a backslash protects.
func trimTrailingSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// A sieve holds up to 64 patterns, one to a bit. Each table says which of them
// allow a byte in one position, so a path meets only a few of them.
type sieve struct {
	patterns                      []*pattern
	nameStart, nameEnd, pathStart [256]uint64
}

func newSieve(patterns []*pattern) *sieve {
	s := &sieve{patterns: patterns}
	for i, p := range patterns {
		// An empty segment, like a star, rules nothing out.
		allow := func(table *[256]uint64, in segment, at int) {
			for b := range table {
				if len(in) == 0 || in[at].stars > 0 || in[at].set.has(byte(b)) {
					table[b] |= 1 << i
				}
			}
		}
		name, top := p.segments[len(p.segments)-1], segment(nil)
		if p.anchored {
			top = p.segments[0]
		}
		allow(&s.nameStart, name, 0)
		allow(&s.nameEnd, name, len(name)-1)
		allow(&s.pathStart, top, 0)
	}
	return s
}

// ignoreFile is a compiled ignore file.
type ignoreFile struct {
	dir    string // the folder that it governs, ending in a slash; "" for the root
	above  string // for a file above the root, the way from its folder down to the root
	text   string
	fold   bool
	sieves []*sieve // the last pattern comes first
}

func compileIgnore(dir, above, text string, fold bool) *ignoreFile {
	var patterns []*pattern
	for n, line := range slices.Backward(strings.Split(strings.TrimPrefix(text, "\xef\xbb\xbf"), "\n")) {
		if p, ok := parsePattern(line, fold); ok {
			p.line, patterns = n, append(patterns, p)
		}
	}
	f := &ignoreFile{dir: dir, above: above, text: text, fold: fold}
	for some := range slices.Chunk(patterns, 64) {
		f.sieves = append(f.sieves, newSieve(some))
	}
	return f
}

// match returns the last pattern that matches, or nil. The path starts at the
// root, lies under f.dir and ends in name, which is not empty.
func (f *ignoreFile) match(path, name string, dir bool) *pattern {
	path = f.above + path[len(f.dir):]
	if f.fold {
		path = lowerASCII(path)
		name = path[len(path)-len(name):]
	}
	for _, s := range f.sieves {
		for left := s.nameStart[name[0]] & s.nameEnd[name[len(name)-1]] & s.pathStart[path[0]]; left != 0; left &= left - 1 {
			if p := s.patterns[bits.TrailingZeros64(left)]; p.match(path, name, dir) {
				return p
			}
		}
	}
	return nil
}

// decide returns the pattern that settles a path, given files in rising precedence.
func decide(files []*ignoreFile, path, name string, dir bool) *pattern {
	for i := len(files) - 1; i >= 0; i-- {
		if p := files[i].match(path, name, dir); p != nil {
			return p
		}
	}
	return nil
}
