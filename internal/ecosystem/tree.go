package ecosystem

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// Files is a stored tree, without its ignored files.
type Files interface {
	// Paths returns the slash paths, sorted.
	Paths() []string
	ReadFile(path string) ([]byte, error)
}

// A Tree answers questions about Files, reading each file at most once.
// Folders are slash paths, and the root is "".
type Tree struct {
	*Registry
	// Paths are all its files, sorted.
	Paths []string

	files Files
	// onDisk marks the view of this machine's files, by their absolute slash
	// paths. It has no Paths, so it lists nothing.
	onDisk bool
	texts  map[string]string
	failed map[string]error
	memos  map[[2]string]any
}

// Open gives a view of files, which may be nil for an empty tree. It is not safe for concurrent use.
func (r *Registry) Open(files Files) *Tree {
	t := &Tree{Registry: r, files: files, texts: map[string]string{}, failed: map[string]error{}, memos: map[[2]string]any{}}
	if files != nil {
		t.Paths = files.Paths()
	}
	return t
}

// OpenDisk gives a view of this machine's files, by their absolute slash paths. It can list none.
func (r *Registry) OpenDisk() *Tree {
	t := r.Open(diskFiles{})
	t.onDisk = true
	return t
}

type diskFiles struct{}

func (diskFiles) Paths() []string { return nil }

func (diskFiles) ReadFile(p string) ([]byte, error) {
	return []byte(results.ReadText(diskPath(p))), nil
}

// diskPath also takes "" for the top folder, as a walk upwards does.
func diskPath(p string) string { return results.Abs(string(filepath.Separator), filepath.FromSlash(p)) }

// Memo computes one fact about a subject once per tree.
func Memo[T any](t *Tree, fact, subject string, compute func() T) T {
	key := [2]string{fact, subject}
	if v, ok := t.memos[key].(T); ok {
		return v
	}
	v := compute()
	t.memos[key] = v
	return v
}

// MemoAcyclic is Memo for a question that may lead back to itself, as through a
// cycle of imports. The answer there is false.
func MemoAcyclic(t *Tree, fact, subject string, compute func() bool) bool {
	return Memo(t, fact, subject, func() bool {
		t.memos[[2]string{fact, subject}] = false
		return compute()
	})
}

// Has reports whether p is a file.
func (t *Tree) Has(p string) bool {
	if t.onDisk {
		info, err := os.Stat(diskPath(p))
		return err == nil && !info.IsDir()
	}
	_, ok := slices.BinarySearch(t.Paths, p)
	return ok
}

// Holds reports whether p is a file or a folder.
func (t *Tree) Holds(p string) bool {
	if t.onDisk {
		return results.Exists(diskPath(p))
	}
	return t.Has(p) || len(t.Under(p)) > 0
}

const byteOrderMark = "\xef\xbb\xbf"

// Text is the file's content without a byte-order mark. It is empty for a file
// that is missing or unreadable; Load tells which.
func (t *Tree) Text(p string) string {
	if s, ok := t.texts[p]; ok || !t.Has(p) {
		return s
	}
	data, err := t.files.ReadFile(p)
	if err != nil {
		t.failed[p] = err
	}
	t.texts[p] = string(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	return t.texts[p]
}

// Load is Text for a file that must be readable.
func (t *Tree) Load(p string) ([]byte, error) {
	s := t.Text(p)
	if err := t.failed[p]; err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", p, err)
	}
	if match.HasAnyPrefix(s, "\xff\xfe", "\xfe\xff") {
		return nil, fmt.Errorf("%s:1: it is UTF-16, which its tools cannot read; save it as UTF-8", p)
	}
	return []byte(s), nil
}

// Under lists every file below dir.
func (t *Tree) Under(dir string) []string {
	if dir == "" {
		return t.Paths
	}
	from, _ := slices.BinarySearch(t.Paths, dir+"/")
	to, _ := slices.BinarySearch(t.Paths, dir+"0") // the byte after the slash
	return t.Paths[from:to]
}

// In lists the files directly in dir.
func (t *Tree) In(dir string) []string {
	return Memo(t, "in", dir, func() []string {
		return match.Filter(t.Under(dir), func(p string) bool { return slash.Dir(p) == dir })
	})
}

// Named lists the files with this name, in any folder. Detection asks for a
// score of names, so it compares the paths' ends as numbers first.
func (t *Tree) Named(name string) []string {
	ends := Memo(t, "ends", "", func() []uint32 {
		ends := make([]uint32, len(t.Paths))
		for i, p := range t.Paths {
			ends[i] = lastBytes(p)
		}
		return ends
	})
	return Memo(t, "named", name, func() (found []string) {
		want := lastBytes(name)
		for i, end := range ends {
			if end == want && path.Base(t.Paths[i]) == name {
				found = append(found, t.Paths[i])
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

// First returns the path of the first of the names that dir holds, or "".
func (t *Tree) First(dir string, names ...string) string {
	for _, name := range names {
		if p := slash.Join(dir, name); t.Has(p) {
			return p
		}
	}
	return ""
}

// Nearest is like First, but goes on upwards to the root.
func (t *Tree) Nearest(dir string, names ...string) string {
	for d := range slash.Upwards(dir) {
		if p := t.First(d, names...); p != "" {
			return p
		}
	}
	return ""
}

// Expand turns a word, which may be a glob, into paths under the root.
func (t *Tree) Expand(dir, word string) []string {
	p, ok := shell.Resolve(dir, word)
	if !ok || p == "" {
		return nil
	}
	if t.onDisk || !strings.ContainsAny(p, "*?[{") {
		return []string{p}
	}
	fixed, _ := doublestar.SplitPattern(p)
	return match.Filter(t.Under(slash.Join(fixed)), func(q string) bool { return slash.Matches(p, q) })
}

// searchLimit bounds the files that one question may read, so that a huge tree
// costs no more than a large one.
const searchLimit = 3000

// Around yields the wanted files below root, those nearest to p first.
func (t *Tree) Around(p, root string, want func(string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		left, searched := searchLimit, ""
		for dir := range slash.Upwards(slash.Dir(p)) {
			for _, q := range t.Under(dir) {
				if q == p || searched != "" && slash.Within(q, searched) || !want(q) || t.Vendored(q) {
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

// KeySeparator stands between the parts of a key.
const KeySeparator = "\x00"

// Own lists the files of that name which belong to the project itself,
// not to a fixture, an example or a dependency.
func (t *Tree) Own(name string) []string {
	return match.Filter(t.Named(name), func(p string) bool { return !t.IsSample(p) })
}
