package tree

import (
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Mode is the kind of an entry.
type Mode uint8

// The values are stored in manifests.
const (
	File Mode = iota
	Exec
	Link
)

var modeNames = []string{File: "file", Exec: "exec", Link: "link"}

func (m Mode) String() string {
	if m > Link {
		return fmt.Sprintf("mode(%d)", uint8(m))
	}
	return modeNames[m]
}

// MarshalText writes "file", "exec" or "link".
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (m *Mode) UnmarshalText(text []byte) error {
	i := slices.Index(modeNames, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not a mode: want file, exec or link", text)
	}
	*m = Mode(i)
	return nil
}

// Entry is one file or link. A link's content is its target.
type Entry struct {
	Path string // relative, with slashes; raw bytes, which need not be UTF-8
	Mode Mode
	Size int64
	Sum  Sum
}

// Tree is an immutable set of entries, sorted by path. The zero Tree is empty.
type Tree struct {
	entries []Entry
	once    sync.Once
	id      ID
}

// ID returns the digest of every path, mode and content.
func (t *Tree) ID() ID {
	t.once.Do(func() { t.id, _ = encodeManifest(t.entries, func(Sum, []byte) error { return nil }) })
	return t.id
}

// Len returns the number of entries.
func (t *Tree) Len() int { return len(t.entries) }

// Entries returns a copy of the entries, sorted by path.
func (t *Tree) Entries() []Entry { return slices.Clone(t.entries) }

// Paths returns the sorted paths.
func (t *Tree) Paths() []string {
	paths := make([]string, len(t.entries))
	for i := range t.entries {
		paths[i] = t.entries[i].Path
	}
	return paths
}

// Lookup returns the entry at exactly path.
func (t *Tree) Lookup(path string) (Entry, bool) {
	if i, ok := t.search(path); ok {
		return t.entries[i], true
	}
	return Entry{}, false
}

func (t *Tree) search(path string) (int, bool) {
	return slices.BinarySearchFunc(t.entries, path, func(e Entry, path string) int { return strings.Compare(e.Path, path) })
}

// below returns the entries whose paths start with prefix.
func (t *Tree) below(prefix string) []Entry {
	start, _ := t.search(prefix)
	end := start
	for end < len(t.entries) && strings.HasPrefix(t.entries[end].Path, prefix) {
		end++
	}
	return t.entries[start:end]
}

// With returns t without the paths in remove, and then with put. An entry that
// is put displaces whatever was in its way: the file at its path, a file where
// it needs a folder, or a whole folder. Among puts, the later one wins.
func (t *Tree) With(put []Entry, remove []string) *Tree {
	taken, folders := map[string]bool{}, map[string]bool{}
	displaced := func(path string) bool {
		for dir := parent(path); dir != ""; dir = parent(dir) {
			if taken[dir] {
				return true
			}
		}
		return taken[path] || folders[path]
	}
	entries := make([]Entry, 0, len(t.entries)+len(put))
	for _, e := range slices.Backward(put) {
		if !displaced(e.Path) {
			entries = append(entries, e)
		}
		taken[e.Path] = true
		for dir := parent(e.Path); dir != ""; dir = parent(dir) {
			folders[dir] = true
		}
	}
	removed := setOf(remove...)
	for _, e := range t.entries {
		if !removed[e.Path] && !displaced(e.Path) {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return &Tree{entries: entries}
}

// Change is one path's difference. Old is nil when it was added, and New when
// it was removed.
type Change struct {
	Path     string
	Old, New *Entry
}

// Diff returns the changes that turn a into b, sorted by path.
func Diff(a, b *Tree) []Change {
	var changes []Change
	from, to := a.entries, b.entries
	for len(from) > 0 || len(to) > 0 {
		switch {
		case len(to) == 0 || len(from) > 0 && from[0].Path < to[0].Path:
			changes = append(changes, Change{Path: from[0].Path, Old: new(from[0])})
			from = from[1:]
		case len(from) == 0 || to[0].Path < from[0].Path:
			changes = append(changes, Change{Path: to[0].Path, New: new(to[0])})
			to = to[1:]
		default:
			if from[0] != to[0] {
				changes = append(changes, Change{Path: to[0].Path, Old: new(from[0]), New: new(to[0])})
			}
			from, to = from[1:], to[1:]
		}
	}
	return changes
}

// parent returns the folder of a slash path, which is "" at the top.
func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// onDisk returns where a slash path lies under root.
func onDisk(root, path string) string {
	if path = strings.TrimSuffix(path, "/"); path == "" {
		return root
	}
	return root + string(filepath.Separator) + filepath.FromSlash(path)
}

// isGit ignores case, as some file systems do.
func isGit(name string) bool { return len(name) == 4 && strings.EqualFold(name, ".git") }

// checkPath refuses a path that could reach outside a root or into a repository.
func checkPath(path string) error {
	ok := strings.IndexByte(path, 0) < 0
	if runtime.GOOS == "windows" {
		ok = ok && !strings.ContainsAny(path, `\:`) && filepath.IsLocal(path)
	}
	for name := range strings.SplitSeq(path, "/") {
		ok = ok && name != "" && name != "." && name != ".." && !isGit(name)
	}
	if !ok {
		return fmt.Errorf("%q cannot be in a tree: a path must be relative, clean and outside .git", path)
	}
	return nil
}

func setOf[T comparable](items ...T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
