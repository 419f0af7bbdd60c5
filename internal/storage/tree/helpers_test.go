package tree

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "loopproof/internal/ecosystem/all" // It provides the names of tools' files.
	"loopproof/internal/storage/blob"
	"loopproof/internal/testkit/gittest"
)

// childVar makes the test binary act as another process of the given role.
const childVar = "TREE_TEST_CHILD"

func TestMain(m *testing.M) {
	if role := os.Getenv(childVar); role != "" {
		if err := runChild(role, os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	gittest.Isolate()
	os.Exit(m.Run())
}

// files describes a folder. A path ending in "/" is an empty folder, content
// starting with "-> " a link, and content starting with "#!" an executable.
type files map[string]string

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// must panics, which fails the test and shows the line.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f files) write(t fataler, root string) string {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			check(t, os.Symlink(target, path))
		} else if strings.HasSuffix(name, "/") {
			check(t, os.MkdirAll(path, 0o755))
		} else {
			check(t, os.WriteFile(path, []byte(content), withExec(0o644, strings.HasPrefix(content, "#!"))))
		}
	}
	return root
}

// onDiskFiles describes everything under root but .git, without this package's walker.
func onDiskFiles(t fataler, root string) files {
	t.Helper()
	found := files{}
	check(t, filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		name := filepath.ToSlash(must(filepath.Rel(root, path)))
		switch {
		case err != nil || name == ".":
			return err
		case d.Name() == ".git" && d.IsDir():
			return fs.SkipDir
		case d.IsDir() && len(must(os.ReadDir(path))) == 0:
			found[name+"/"] = ""
		case d.Type() == fs.ModeSymlink:
			found[name] = "-> " + must(os.Readlink(path))
		case d.Type().IsRegular() && d.Name() != ".git":
			found[name] = string(must(os.ReadFile(path)))
			if (must(d.Info()).Mode()&0o100 != 0) != strings.HasPrefix(found[name], "#!") {
				found[name] += " (wrong exec bit)"
			}
		}
		return nil
	}))
	return found
}

func wantFiles(t fataler, root string, want files) {
	t.Helper()
	if got := onDiskFiles(t, root); !maps.Equal(got, want) {
		t.Fatalf("on disk:\n got %.80q\nwant %.80q", got, want)
	}
}

func wantPaths(t fataler, got []string, want ...string) {
	t.Helper()
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("paths:\n got %q\nwant %q", got, want)
	}
}

func changedPaths(a, b *Tree) (paths []string) {
	for _, c := range Diff(a, b) {
		paths = append(paths, c.Path)
	}
	return paths
}

func newStore(t testing.TB) *Store { return reopen(t, t.TempDir()) }

func reopen(t testing.TB, dir string) *Store {
	s := must(Open(dir))
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// stored returns the tree of f, with its contents in s.
func (f files) stored(t testing.TB, s *Store) *Tree {
	return must(s.Snapshot(t.Context(), f.write(t, t.TempDir()), &Rules{}))
}

func scanPaths(t testing.TB, root string, o Options) []string {
	return must(newStore(t).Scan(t.Context(), root, must(Freeze(root, o)))).Paths()
}

// settle lets the files written so far grow old enough for the stat cache.
func settle() { time.Sleep(150 * time.Millisecond) }

// committed returns a new repository with f in its one commit.
func (f files) committed(t testing.TB) string {
	root := f.write(t, t.TempDir())
	sh(t, root, "git init -q; git add -Af; git commit -qm first")
	return root
}

// fingerprint changes if anything under dir is written, even with the same bytes.
func fingerprint(t testing.TB, dir string) string {
	var all strings.Builder
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		fmt.Fprintln(&all, path, must(lstat(path)))
		return err
	}))
	return all.String()
}

// large is content too big for a pack.
func large(seed string) string { return strings.Repeat(seed, blob.MaxPacked/len(seed)+1) }

var sh = gittest.Sh
