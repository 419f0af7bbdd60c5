// Package slash works on the slash paths of a tree, whose root is "". It does no I/O.
package slash

import (
	"iter"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/sys/match"
)

// Matches reports whether a doublestar glob matches p. A malformed glob matches nothing.
func Matches(glob, p string) bool {
	ok, err := doublestar.Match(glob, p)
	return ok && err == nil
}

// Upwards yields dir and then each folder above it, ending with the root.
func Upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for d := dir; yield(d) && d != ""; {
			d = Dir(d)
		}
	}
}

// Dir is the folder that holds p.
func Dir(p string) string { return p[:max(strings.LastIndexByte(p, '/'), 0)] }

// Join is path.Join, but gives "" for the root.
func Join(parts ...string) string {
	if p := path.Join(parts...); p != "." {
		return p
	}
	return ""
}

// Within reports whether p is dir or lies below it.
func Within(p, dir string) bool {
	return dir == "" || strings.HasPrefix(p, dir) && (len(p) == len(dir) || p[len(dir)] == '/')
}

// Below is p relative to dir, which holds it.
func Below(p, dir string) string { return strings.TrimPrefix(strings.TrimPrefix(p, dir), "/") }

// Stem is the file's name up to its last dot.
func Stem(p string) string { return strings.TrimSuffix(path.Base(p), path.Ext(p)) }

// InFolder reports whether any folder above p has one of the names.
func InFolder(p string, names match.Words) bool {
	for name := range strings.SplitSeq(Dir(p), "/") {
		if names.Has(name) {
			return true
		}
	}
	return false
}

// Escapes reports whether a clean path leads out of the root.
func Escapes(p string) bool { return p == ".." || strings.HasPrefix(p, "../") }
