package tree

import (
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
	// Every match has these literal parts, which are far cheaper to test.
	prefix, suffix string
}

// specific reports whether the pattern says anything about the name, unlike "*" or "src/**".
func (p *pattern) specific() bool {
	return slices.ContainsFunc(p.segments[len(p.segments)-1], func(t token) bool { return t.stars == 0 })
}

func (p *pattern) match(path, name string, dir bool) bool {
	if !p.anchored {
		path = name
	}
	if p.dirOnly && !dir || !strings.HasSuffix(name, p.suffix) || !strings.HasPrefix(path, p.prefix) {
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
	for _, t := range p.segments[0] {
		b, ok := t.set.only()
		if !ok {
			break
		}
		p.prefix += string([]byte{b})
	}
	for _, t := range slices.Backward(p.segments[len(p.segments)-1]) {
		b, ok := t.set.only()
		if !ok {
			break
		}
		p.suffix = string([]byte{b}) + p.suffix
	}
	return p, true
}

// trimTrailingSpaces keeps a space that a backslash protects.
func trimTrailingSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// ignoreFile is a compiled ignore file. Its patterns are filed by a byte that
// every match must have, so a path meets only a few of them.
type ignoreFile struct {
	dir   string // the folder that it governs, ending in a slash; "" for the root
	above string // for a file above the root, the way from its folder down to the root
	text  string
	fold  bool

	byNameEnd, byNameStart, byPathStart [32][]*pattern
	others                              []*pattern
}

func compileIgnore(dir, above, text string, fold bool) *ignoreFile {
	f := &ignoreFile{dir: dir, above: above, text: text, fold: fold}
	for n, line := range slices.Backward(strings.Split(strings.TrimPrefix(text, "\xef\xbb\xbf"), "\n")) {
		p, ok := parsePattern(line, fold)
		if !ok {
			continue
		}
		p.line = n
		bucket := &f.others
		switch {
		case p.suffix != "":
			bucket = &f.byNameEnd[p.suffix[len(p.suffix)-1]%32]
		case p.prefix != "" && p.anchored:
			bucket = &f.byPathStart[p.prefix[0]%32]
		case p.prefix != "":
			bucket = &f.byNameStart[p.prefix[0]%32]
		}
		*bucket = append(*bucket, p)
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
	var last *pattern
	for _, bucket := range [...][]*pattern{f.byNameEnd[name[len(name)-1]%32], f.byNameStart[name[0]%32], f.byPathStart[path[0]%32], f.others} {
		for _, p := range bucket {
			if last != nil && p.line < last.line {
				break
			}
			if p.match(path, name, dir) {
				last = p
			}
		}
	}
	return last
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
