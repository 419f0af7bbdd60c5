package tree

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/storage/blob"
	"loopproof/internal/testkit/property"
)

// The caches may outlive the blobs that they speak of.
func TestNoCacheVouchesForWhatIsGone(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*Store){
		"removed": func(s *Store) { check(t, os.RemoveAll(filepath.Join(s.Dir(), packDir))) },
		"cut":     func(s *Store) { spoil(t, filepath.Join(s.Dir(), packDir), cutInHalf) },
	} {
		s, root := newStore(t), files{".gitignore": "*.o", "a/one": "1", "a/two": "2", "b/three": "3"}.committed(t)
		sh(t, root, "echo edited >b/three")
		settle()
		for range 3 {
			must(s.FromGit(t.Context(), root, "HEAD", Options{}))
		}
		if found := must(must(s.lister(t.Context(), root)).list("a/", nil)); found.pack == "" || !found.intact {
			t.Fatalf("%s: the folder's pack is not remembered: %+v", name, found)
		}
		lose(s)
		s = reopen(t, s.Dir())
		c := must(s.FromGit(t.Context(), root, "HEAD", Options{}))
		wantPaths(t, changedPaths(c.Base, c.Present), "b/three")
		for _, stored := range []*Tree{c.Base, c.Present} {
			check(t, s.Checkout(t.Context(), t.TempDir(), c.Rules, must(s.Load(stored.ID()))))
		}
	}
}

func TestARememberedCommitFollowsHeadAndTheRules(t *testing.T) {
	t.Parallel()
	s, root := newStore(t), files{"a": "1", "kept.o": "2"}.committed(t)
	for _, script := range []string{
		"", "echo '*.o' >.gitignore; git add .; git commit -qm ignore", "echo 3 >new.o", "git add -f new.o",
		"git rm -q --cached kept.o; git commit -qm untrack", "git reset -q --hard HEAD~2",
	} {
		sh(t, root, script)
		settle()
		want := must(newStore(t).FromGit(t.Context(), root, "HEAD", Options{}))
		for range 2 {
			if got := must(s.FromGit(t.Context(), root, "HEAD", Options{})); got.Base.ID() != want.Base.ID() || got.Present.ID() != want.Present.ID() {
				t.Fatalf("after %q: got %v and %v, want %v and %v", script, got.Base.Paths(), got.Present.Paths(), want.Base.Paths(), want.Present.Paths())
			}
		}
	}
}

func TestSharedPagesChangeNoAnswer(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	sums := []blob.Sum{must(s.Put([]byte("x"))), must(s.Put([]byte("y")))}
	entry := func(n, content int) Entry { return Entry{Path: fmt.Sprint("d/", n), Size: 1, Sum: sums[content]} }
	var entries []Entry
	for n := range 3 * pageEntries {
		entries = append(entries, entry(2*n, 0))
	}
	a := new(Tree).With(entries, nil)
	check(t, s.Save(a))
	property.Check(t, func(t *rapid.T) {
		var put []Entry
		var remove []string
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 6*pageEntries), 0, 4).Draw(t, "edits") {
			if n%3 == 0 {
				remove = append(remove, entry(n, 0).Path)
			} else {
				put = append(put, entry(n, 1))
			}
		}
		b := a.With(put, remove)
		if err := s.SaveBeside(b, a); err != nil {
			t.Fatal(err)
		}
		if got := must(s.Changes(a.ID(), b.ID())); !reflect.DeepEqual(got, Diff(a, b)) {
			t.Fatalf("got %v, want %v", got, Diff(a, b))
		}
		if differ := Diff(must(s.LoadBeside(b.ID(), a)), b); differ != nil {
			t.Fatalf("loaded with %v", differ)
		}
	})
}
