package tree

import (
	"math/bits"
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/slash"
)

// pattern is one line of an ignore file.
type pattern struct {
	segments []segment
	line     int
	negated  bool
	dirOnly  bool
	anchored bool // matched against the path, not the name
	// Every match has these in its name and in its folder's path, which is far
	// cheaper to test.
	nameLiteral, folderLiteral string
}

// specific reports whether the pattern says anything about the name, unlike "*" or "src/**".
func (p *pattern) specific() bool {
	return slices.ContainsFunc(p.segments[len(p.segments)-1], func(t token) bool { return t.stars == 0 })
}

// match judges a name in a folder, which is "" or ends in a slash.
func (p *pattern) match(folder, name string, dir bool) bool {
	last := p.segments[len(p.segments)-1]
	if p.dirOnly && !dir || !strings.Contains(name, p.nameLiteral) || !last.match(name) {
		return false
	}
	return !p.anchored || matchSegments(p.segments, folder+name)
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
	last := len(p.segments) - 1
	p.nameLiteral, p.folderLiteral = longestLiteral(p.segments[last:]), longestLiteral(p.segments[:last])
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

// A patternGroup holds up to 64 patterns, one for each bit of a mask. Its tables
// give, for a first or last byte, the mask of the patterns that allow it. So a path
// is matched in full against only a few of them.
type patternGroup struct {
	patterns                      []*pattern
	nameStart, nameEnd, pathStart byteTable
	dirOnly, withFolder           uint64
}

type byteTable struct {
	always uint64
	given  [256]uint64
}

func (t *byteTable) allowing(b byte) uint64 { return t.always | t.given[b] }

// inFolder picks the patterns that could match a name in the folder.
func (s *patternGroup) inFolder(dir string) uint64 {
	picked := ^uint64(0)
	if dir != "" {
		picked = s.pathStart.allowing(dir[0])
	}
	for left := picked & s.withFolder; left != 0; left &= left - 1 {
		if i := bits.TrailingZeros64(left); !strings.Contains(dir, s.patterns[i].folderLiteral) {
			picked &^= 1 << i
		}
	}
	return picked
}

func newPatternGroup(patterns []*pattern) *patternGroup {
	s := &patternGroup{patterns: patterns}
	for i, p := range patterns {
		if p.dirOnly {
			s.dirOnly |= 1 << i
		}
		if p.folderLiteral != "" {
			s.withFolder |= 1 << i
		}
		// An empty segment, like a star, rules nothing out.
		allow := func(table *byteTable, in segment, at int) {
			if len(in) == 0 || in[at].stars > 0 {
				table.always |= 1 << i
				return
			}
			for b := range in[at].set.members {
				table.given[b] |= 1 << i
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
	groups []*patternGroup // the last pattern comes first
}

func compileIgnore(dir, above, text string, fold bool) *ignoreFile {
	var patterns []*pattern
	for n, line := range slices.Backward(strings.Split(strings.TrimPrefix(text, "\xef\xbb\xbf"), "\n")) {
		if fold {
			line = slash.Composed(line)
		}
		if p, ok := parsePattern(line, fold); ok {
			p.line, patterns = n, append(patterns, p)
		}
	}
	f := &ignoreFile{dir: dir, above: above, text: text, fold: fold}
	for some := range slices.Chunk(patterns, 64) {
		f.groups = append(f.groups, newPatternGroup(some))
	}
	return f
}

// folderIgnores holds the patterns that could match a name in one folder, in falling
// precedence.
type folderIgnores []folderPatterns

type folderPatterns struct {
	*patternGroup
	picked uint64
	dir    string // the folder, as its ignore file spells it
	fold   bool
}

// ignoresIn picks from files, which come in rising precedence, the patterns that
// could match in a folder below them all.
func ignoresIn(files []*ignoreFile, folder string) (fitted folderIgnores) {
	n := 0
	for _, f := range files {
		n += len(f.groups)
	}
	fitted = make(folderIgnores, 0, n)
	for _, f := range slices.Backward(files) {
		dir := f.above + folder[len(f.dir):]
		if f.fold {
			dir = lowerASCII(slash.Composed(dir))
		}
		for _, s := range f.groups {
			fitted = append(fitted, folderPatterns{s, s.inFolder(dir), dir, f.fold})
		}
	}
	return fitted
}

// decide returns the pattern that settles a name, which is not empty, or nil.
func (fitted folderIgnores) decide(name string, dir bool) *pattern {
	for i := range fitted {
		s, name := &fitted[i], name
		if s.fold {
			name = lowerASCII(slash.Composed(name))
		}
		left := s.picked & s.nameStart.allowing(name[0]) & s.nameEnd.allowing(name[len(name)-1])
		if !dir {
			left &^= s.dirOnly
		}
		for ; left != 0; left &= left - 1 {
			if p := s.patterns[bits.TrailingZeros64(left)]; p.match(s.dir, name, dir) {
				return p
			}
		}
	}
	return nil
}

// match returns the last pattern that matches a path under f.dir, or nil.
func (f *ignoreFile) match(file string, dir bool) *pattern {
	folder, name := path.Split(file)
	return ignoresIn([]*ignoreFile{f}, folder).decide(name, dir)
}
