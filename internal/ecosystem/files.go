// Package ecosystem knows each ecosystem's habits: which checks a project has,
// which of its files take part in judging it, and what its dependencies need
// in order to work in a copy. It reads files and starts no process.
package ecosystem

import (
	"bytes"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/sys/match"
)

// Files is a stored tree, without its ignored files.
type Files interface {
	// Paths returns the slash paths, sorted.
	Paths() []string
	ReadFile(path string) ([]byte, error)
}

// A tree answers questions about Files, reading each file at most once.
// Folders are slash paths, and the root is "".
type tree struct {
	files  Files
	paths  []string
	texts  map[string]string
	failed map[string]error
	memos  map[[2]string]any
}

func newTree(files Files) *tree {
	t := &tree{
		files: files, texts: map[string]string{}, failed: map[string]error{},
		memos: map[[2]string]any{},
	}
	if files != nil {
		t.paths = files.Paths()
	}
	return t
}

// memo computes one fact about a subject once per tree.
func memo[T any](t *tree, fact, subject string, compute func() T) T {
	key := [2]string{fact, subject}
	if v, ok := t.memos[key].(T); ok {
		return v
	}
	v := compute()
	t.memos[key] = v
	return v
}

func (t *tree) has(p string) bool {
	_, ok := slices.BinarySearch(t.paths, p)
	return ok
}

// holds reports whether p is a file or a folder.
func (t *tree) holds(p string) bool { return t.has(p) || len(t.under(p)) > 0 }

const byteOrderMark = "\xef\xbb\xbf"

// text is the file's content without a byte-order mark. It is empty for a file
// that is missing or unreadable; load tells which.
func (t *tree) text(p string) string {
	if s, ok := t.texts[p]; ok || !t.has(p) {
		return s
	}
	data, err := t.files.ReadFile(p)
	if err != nil {
		t.failed[p] = err
	}
	t.texts[p] = string(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	return t.texts[p]
}

func (t *tree) load(p string) ([]byte, error) {
	s := t.text(p)
	if err := t.failed[p]; err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", p, err)
	}
	if hasAnyPrefix(s, "\xff\xfe", "\xfe\xff") {
		return nil, fmt.Errorf("%s:1: it is UTF-16, which its tools cannot read; save it as UTF-8", p)
	}
	return []byte(s), nil
}

// under lists every file below dir.
func (t *tree) under(dir string) []string {
	if dir == "" {
		return t.paths
	}
	from, _ := slices.BinarySearch(t.paths, dir+"/")
	to, _ := slices.BinarySearch(t.paths, dir+"0") // the byte after the slash
	return t.paths[from:to]
}

// in lists the files directly in dir.
func (t *tree) in(dir string) []string {
	return memo(t, "in", dir, func() []string {
		return filter(t.under(dir), func(p string) bool { return dirOf(p) == dir })
	})
}

// named lists the files with this name, in any folder. Detection asks for a
// score of names, so it compares the paths' ends as numbers first.
func (t *tree) named(name string) []string {
	ends := memo(t, "ends", "", func() []uint32 {
		ends := make([]uint32, len(t.paths))
		for i, p := range t.paths {
			ends[i] = lastBytes(p)
		}
		return ends
	})
	return memo(t, "named", name, func() (found []string) {
		want := lastBytes(name)
		for i, end := range ends {
			if end == want && path.Base(t.paths[i]) == name {
				found = append(found, t.paths[i])
			}
		}
		return found
	})
}

// lastBytes packs the last four bytes of a file's name.
func lastBytes(p string) (end uint32) {
	for i := len(p) - 1; i >= max(len(p)-4, 0) && p[i] != '/'; i-- {
		end = end<<8 | uint32(p[i])
	}
	return end
}

// first returns the path of the first of the names that dir holds, or "".
func (t *tree) first(dir string, names ...string) string {
	for _, name := range names {
		if p := join(dir, name); t.has(p) {
			return p
		}
	}
	return ""
}

// nearest is like first, but goes on upwards to the root.
func (t *tree) nearest(dir string, names ...string) string {
	for d := range upwards(dir) {
		if p := t.first(d, names...); p != "" {
			return p
		}
	}
	return ""
}

// expand turns a word, which may be a glob, into paths under the root.
func (t *tree) expand(dir, word string) []string {
	p, ok := resolve(dir, word)
	if !ok || p == "" {
		return nil
	}
	if !strings.ContainsAny(p, "*?[{") {
		return []string{p}
	}
	fixed, _ := doublestar.SplitPattern(p)
	return filter(t.under(join(fixed)), func(q string) bool { return matches(p, q) })
}

func matches(glob, p string) bool {
	ok, err := doublestar.Match(glob, p)
	return ok && err == nil
}

// searchLimit bounds the files that one question may read, so that a huge tree
// costs no more than a large one.
const searchLimit = 3000

// around yields the wanted files below root, those nearest to p first.
func (t *tree) around(p, root string, want func(string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		left, searched := searchLimit, ""
		for dir := range upwards(dirOf(p)) {
			for _, q := range t.under(dir) {
				if q == p || searched != "" && within(q, searched) || !want(q) || vendored(q) {
					continue
				}
				if left--; left < 0 || !yield(q) {
					return
				}
			}
			if searched = dir; dir == root {
				return
			}
		}
	}
}

// upwards yields dir and then each folder above it, ending with the root.
func upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for d := dir; yield(d) && d != ""; {
			d = dirOf(d)
		}
	}
}

func dirOf(p string) string { return p[:max(strings.LastIndexByte(p, '/'), 0)] }

func join(parts ...string) string {
	if p := path.Join(parts...); p != "." {
		return p
	}
	return ""
}

// within reports whether p is dir or lies below it.
func within(p, dir string) bool {
	return dir == "" || strings.HasPrefix(p, dir) && (len(p) == len(dir) || p[len(dir)] == '/')
}

// below is p relative to dir, which holds it.
func below(p, dir string) string { return strings.TrimPrefix(strings.TrimPrefix(p, dir), "/") }

// stem is the file's name up to its last dot.
func stem(p string) string { return strings.TrimSuffix(path.Base(p), path.Ext(p)) }

// inFolder reports whether any folder above p has one of the names.
func inFolder(p string, names match.Words) bool {
	for name := range strings.SplitSeq(dirOf(p), "/") {
		if names.Has(name) {
			return true
		}
	}
	return false
}

const vendorFolders = match.Words("node_modules vendor third_party site-packages .venv venv .yarn .tox")

func vendored(p string) bool { return inFolder(p, vendorFolders) }

type set map[string]bool

func (s set) any(items []string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return s[item] })
}

func (s set) holds(other set) bool {
	for item := range other {
		if !s[item] {
			return false
		}
	}
	return true
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
