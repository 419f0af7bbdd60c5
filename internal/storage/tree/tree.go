package tree

import (
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/slash"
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
	Sum  blob.Sum
}

// Tree is an immutable set of entries, sorted by path. The zero Tree is empty.
type Tree struct {
	entries []Entry
	once    sync.Once
	id      ID
	pages   []page // known once id has been worked out from the entries
	listed  sync.Once
	paths   []string
}

// ID returns the digest of every path, mode and content.
func (t *Tree) ID() ID {
	t.once.Do(func() { t.id, t.pages, _ = encodeManifest(t.entries, func(blob.Sum, []byte) error { return nil }) })
	return t.id
}

// Len returns the number of entries.
func (t *Tree) Len() int { return len(t.entries) }

// Entries returns a copy of the entries, sorted by path.
func (t *Tree) Entries() []Entry { return slices.Clone(t.entries) }

// Paths returns a copy of the sorted paths.
func (t *Tree) Paths() []string { return slices.Clone(t.sharedPaths()) }

func (t *Tree) sharedPaths() []string {
	t.listed.Do(func() {
		t.paths = make([]string, len(t.entries))
		for i := range t.entries {
			t.paths[i] = t.entries[i].Path
		}
	})
	return t.paths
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

// span locates the entries in and below a folder, which ends in a slash.
func (t *Tree) span(dir string) (from, to int) {
	from, _ = t.search(dir)
	to, _ = t.search(dir[:len(dir)-1] + "0") // the byte after the slash
	return from, to
}

func (t *Tree) below(dir string) []Entry {
	from, to := t.span(dir)
	return t.entries[from:to]
}

// HasFolder reports whether any entry lies below the slash path.
func (t *Tree) HasFolder(path string) bool { return len(t.below(path+"/")) > 0 }

// With returns t without the paths in remove, and then with put. An entry that
// is put displaces whatever was in its way: the file at its path, a file where
// it needs a folder, or a whole folder. Among puts, the later one wins.
func (t *Tree) With(put []Entry, remove []string) *Tree {
	if len(put)+len(remove) == 0 {
		return t
	}
	put = dropDisplaced(put)
	var dropped []int
	drop := func(path string) {
		if i, ok := t.search(path); ok {
			dropped = append(dropped, i)
		}
	}
	for _, path := range remove {
		drop(path)
	}
	for i := 0; i < len(put) && len(t.entries) > 0; i++ {
		for path := put[i].Path; path != ""; path = slash.Dir(path) {
			drop(path)
		}
		for from, to := t.span(put[i].Path + "/"); from < to; from++ {
			dropped = append(dropped, from)
		}
	}
	slices.Sort(dropped)
	dropped = slices.Compact(dropped)
	entries := make([]Entry, 0, len(t.entries)+len(put)-len(dropped))
	for i, e := range t.entries {
		if len(dropped) > 0 && dropped[0] == i {
			dropped = dropped[1:]
			continue
		}
		for ; len(put) > 0 && put[0].Path < e.Path; put = put[1:] {
			entries = append(entries, put[0])
		}
		entries = append(entries, e)
	}
	return &Tree{entries: append(entries, put...)}
}

// dropDisplaced sorts entries, without those that a later one displaces.
func dropDisplaced(entries []Entry) []Entry {
	if inOrder(entries) {
		return entries
	}
	taken, folders := map[string]bool{}, map[string]bool{}
	kept := make([]Entry, 0, len(entries))
	for _, e := range slices.Backward(entries) {
		displaced := taken[e.Path] || folders[e.Path]
		taken[e.Path] = true
		for dir := slash.Dir(e.Path); dir != ""; dir = slash.Dir(dir) {
			displaced, folders[dir] = displaced || taken[dir], true
		}
		if !displaced {
			kept = append(kept, e)
		}
	}
	slices.SortFunc(kept, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return kept
}

// inOrder reports whether entries could be a tree's as they stand.
func inOrder(entries []Entry) bool {
	t := Tree{entries: entries}
	for i := 1; i < len(entries); i++ {
		if entries[i-1].Path >= entries[i].Path {
			return false
		}
	}
	for i := 1; i < len(entries); i++ {
		if before := entries[i-1].Path; strings.HasPrefix(entries[i].Path, before) && t.HasFolder(before) {
			return false
		}
	}
	return true
}

// Change is one path's difference. Old is nil when it was added, and New when
// it was removed.
type Change struct {
	Path     string
	Old, New *Entry
}

// Diff returns the changes that turn a into b, sorted by path.
func Diff(a, b *Tree) []Change {
	if a == b {
		return nil
	}
	var changes []Change
	from, to := a.entries, b.entries
	for len(from) > 0 || len(to) > 0 {
		switch {
		case len(from) > 0 && len(to) > 0 && from[0] == to[0]:
			from, to = from[1:], to[1:]
		case len(to) == 0 || len(from) > 0 && from[0].Path < to[0].Path:
			changes = append(changes, Change{Path: from[0].Path, Old: new(from[0])})
			from = from[1:]
		case len(from) == 0 || to[0].Path < from[0].Path:
			changes = append(changes, Change{Path: to[0].Path, New: new(to[0])})
			to = to[1:]
		default:
			changes = append(changes, Change{Path: to[0].Path, Old: new(from[0]), New: new(to[0])})
			from, to = from[1:], to[1:]
		}
	}
	return changes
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

// Sums lists the blobs of t's files.
func (t *Tree) Sums() []blob.Sum {
	sums := make([]blob.Sum, len(t.entries))
	for i, e := range t.entries {
		sums[i] = e.Sum
	}
	return sums
}

// Changed returns t with each change's New, whatever t had at that path.
func (t *Tree) Changed(changes []Change) *Tree {
	var put []Entry
	var remove []string
	for _, c := range changes {
		if c.New == nil {
			remove = append(remove, c.Path)
		} else {
			put = append(put, *c.New)
		}
	}
	return t.With(put, remove)
}

// PathsOf lists the paths of changes.
func PathsOf(changes []Change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	return paths
}
