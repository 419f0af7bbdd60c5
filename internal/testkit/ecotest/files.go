// Package ecotest holds the helpers with which each ecosystem tests what is its own.
// The suite that all of them pass is in the folder conformance.
package ecotest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/results"
)

// Files is a tree held in a map.
type Files map[string]string

// Paths implements ecosystem.Files.
func (f Files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// ReadFile implements ecosystem.Files.
func (f Files) ReadFile(p string) ([]byte, error) {
	text, ok := f[p]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(text), nil
}

// Removed is the content with which a change takes a file away.
const Removed = "<removed>"

// With gives a copy with changes made.
func (f Files) With(changes Files) Files {
	out := Files{}
	maps.Copy(out, f)
	maps.Copy(out, changes)
	maps.DeleteFunc(out, func(_, text string) bool { return text == Removed })
	return out
}

// Write puts the files under root, all executable. Content after "-> " is a link's target.
func (f Files) Write(tb testing.TB, root string) {
	tb.Helper()
	for p, text := range f {
		name := filepath.Join(root, filepath.FromSlash(p))
		Must(tb, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, link := strings.CutPrefix(text, "-> "); link {
			Must(tb, os.Symlink(target, name))
		} else {
			Must(tb, os.WriteFile(name, []byte(text), 0o755))
		}
	}
}

// OnDisk writes files into dir, and returns dir.
func OnDisk(tb testing.TB, dir string, files Files) string {
	tb.Helper()
	files.Write(tb, dir)
	return dir
}

// Disguise changes a file and keeps its modification time.
func Disguise(t *testing.T, path, old, replacement string) {
	t.Helper()
	info, err := os.Stat(path)
	Must(t, err)
	Must(t, os.WriteFile(path, []byte(strings.Replace(results.ReadText(path), old, replacement, 1)), 0o644))
	Must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// Must ends the test at an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Equal fails the test, naming what, unless got is want.
func Equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// Contains fails the test, naming what, unless got holds want.
func Contains(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: %q lacks %q", what, got, want)
	}
}
