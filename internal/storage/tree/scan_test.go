package tree

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/storage/blob"
)

func TestEveryKindOfEditIsSeen(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	lib := files{"f": "1"}.committed(t)
	root := files{"a": "1", "b": "1", "c": "1", "d/e": "1", "lf": "1\n", "link": "-> a", "nested/f": "1", "big": large("1")}.committed(t)
	sh(t, root, "git init -q nested; git submodule -q add "+lib+" sub")
	rules := must(Freeze(root, Options{}))
	for _, edit := range []struct{ script, want string }{
		{"touch a; mkdir empty; mkfifo pipe; chmod g+w b", ""},
		{"git update-index --assume-unchanged a; printf 2 >a", "a"},
		{"git update-index --skip-worktree b; printf 2 >b", "b"},
		{"cp -p c ../ref; printf 2 >c; touch -r ../ref c", "c"},
		{"printf 3 >../new; touch -r c ../new; mv ../new c", "c"},
		{"touch -r d ../ref; touch d/new; touch -r ../ref d", "d/new"},
		{"git config filter.x.clean 'echo 1'; echo '* filter=x' >.git/info/attributes; printf 4 >c", "c"},
		{`git config core.autocrlf true; printf '1\r\n' >lf`, "lf"},
		{"echo hidden >.git/info/exclude; touch hidden", "hidden"},
		{"mkdir self; echo '*' >self/.gitignore; touch self/f", "self/.gitignore self/f"},
		{"printf 2 >sub/f; printf 2 >nested/f", "sub/f nested/f"},
		{"git config core.fileMode false; chmod +x a", "a"},
		{"ln -sf b link", "link"},
		{"rm link; printf b >link", "link"},
		{"mv d d2; touch d", "d d/e d/new d2/e d2/new"},
		{"printf 2 >>big", "big"},
	} {
		settle()
		before := must(s.Scan(t.Context(), root, rules))
		sh(t, root, edit.script)
		untouched := fingerprint(t, root)
		after := must(s.Snapshot(t.Context(), root, rules))
		wantPaths(t, changedPaths(before, after), strings.Fields(edit.want)...)
		if must(Freeze(root, Options{})); (before.ID() == after.ID()) != (edit.want == "") || fingerprint(t, root) != untouched {
			t.Fatalf("%s: the ID is wrong, or the project was written to", edit.script)
		}
		check(t, s.Save(after))
	}
}

func TestDamagedStatCacheIsHarmless(t *testing.T) {
	t.Parallel()
	s, root := newStore(t), files{"a": "1", "d/b": "2"}.write(t, t.TempDir())
	settle()
	want := must(s.Scan(t.Context(), root, &Rules{})).ID()
	for _, how := range []func([]byte) []byte{cutInHalf, func(b []byte) []byte { b[len(b)-10] ^= 1; return b }} {
		if spoil(t, filepath.Join(s.Dir(), cacheDir), how); must(s.Scan(t.Context(), root, &Rules{})).ID() != want {
			t.Fatal("the digest changed")
		}
	}
}

func TestSnapshotOfChangingFilesMatchesItsDigest(t *testing.T) {
	t.Parallel()
	s, root := newStore(t), t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	defer func() { stop(); <-done }()
	go func() {
		defer close(done)
		for n := 0; ctx.Err() == nil; n++ {
			files{"grows": strings.Repeat("x", n%7*blob.MaxPacked/4), "dir/f": strings.Repeat("y", n%100)}.write(t, root)
			_ = os.RemoveAll(filepath.Join(root, "dir"))
		}
	}()
	for range 20 {
		for _, e := range must(s.Snapshot(ctx, root, &Rules{})).entries {
			if data := must(s.Get(e.Sum)); int64(len(data)) != e.Size {
				t.Fatalf("%s has %d bytes, not %d", e.Path, len(data), e.Size)
			}
		}
	}
}

func TestTooDeepIsRefused(t *testing.T) {
	t.Parallel()
	root := files{strings.Repeat("d/", MaxDepth) + "f": ""}.write(t, t.TempDir())
	if len(scanPaths(t, root, Options{})) != 1 {
		t.Fatal("the deepest file is missing")
	}
	files{strings.Repeat("d/", MaxDepth+1): ""}.write(t, root)
	_, freezeErr := Freeze(root, Options{})
	if _, err := newStore(t).Scan(t.Context(), root, &Rules{}); !errors.Is(err, ErrTooBig) || !errors.Is(freezeErr, ErrTooBig) {
		t.Fatalf("got %v and %v", err, freezeErr)
	}
}

func TestScanLeavesOutItsOwnStoreAndStopsWhenTold(t *testing.T) {
	t.Parallel()
	root := files{"a": ""}.write(t, t.TempDir())
	s := reopen(t, filepath.Join(root, "state"))
	wantPaths(t, must(s.Snapshot(t.Context(), root, &Rules{})).Paths(), "a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Snapshot(ctx, root, &Rules{}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

// Stored runs and receipts name trees by ID, so it must never change.
func TestIDIsStable(t *testing.T) {
	t.Parallel()
	tree := files{"a.b": "1", "a/b": "#!", "a0": "-> a"}.stored(t, newStore(t))
	page := ""
	for _, e := range []struct{ path, mode, content string }{{"a.b", "\x00", "1"}, {"a/b", "\x01", "#!"}, {"a0", "\x02", "a"}} {
		sum := blob.SumOf([]byte(e.content))
		page += string(rune(len(e.path))) + e.path + e.mode + string(rune(len(e.content))) + string(sum[:])
	}
	sum := blob.SumOf([]byte(page))
	if want := ID(blob.SumOf([]byte("loopproof tree 1\n" + string(sum[:])))); tree.ID() != want || must(ParseID(want.String())) != want {
		t.Fatalf("got %s, want %s", tree.ID(), want)
	}
}

func TestWithDisplaces(t *testing.T) {
	t.Parallel()
	start := (&Tree{}).With([]Entry{{Path: "a/x"}, {Path: "a/y/z"}, {Path: "a.b"}, {Path: "f"}, {Path: "gone"}}, nil)
	wantPaths(t, start.With([]Entry{{Path: "a"}, {Path: "f/g"}, {Path: "n/1"}, {Path: "n"}}, []string{"gone", "absent"}).Paths(), "a", "a.b", "f/g", "n")
	wantPaths(t, start.Paths(), "a/x", "a/y/z", "a.b", "f", "gone")
}

func TestEntriesSurviveJSON(t *testing.T) {
	t.Parallel()
	want := Diff(&Tree{}, files{"\xff%41\n": "#!", "é": "-> x"}.stored(t, newStore(t)))
	var got []Change
	check(t, json.Unmarshal(must(json.Marshal(want)), &got))
	if !slices.EqualFunc(got, want, func(a, b Change) bool { return a.Path == b.Path && a.Old == nil && *a.New == *b.New }) {
		t.Fatalf("got %s", must(json.Marshal(got)))
	}
}

func TestFilesFollowLinksOnlyInsideTheTree(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	f := s.Files(files{"d/f": "x", "d/up": "-> ../link", "link": "-> d/f", "dir": "-> ./d/", "loop": "-> loop", "out": "-> ../d/f", "abs": "-> /d/f"}.stored(t, s))
	for _, path := range []string{"d/f", "./link", "d/up", "dir/f", "dir/up"} {
		if got := must(f.ReadFile(path)); string(got) != "x" {
			t.Errorf("%s: got %q", path, got)
		}
	}
	for _, path := range []string{"", "d", "nope", "loop", "out", "abs", "link/x", "../d/f"} {
		if _, err := f.ReadFile(path); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAnAssetIsNotReadIntoMemory(t *testing.T) {
	files := newStore(t).Files(&Tree{entries: []Entry{{Path: "asset", Size: maxRead + 1}}})
	if _, err := files.ReadFile("asset"); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Fatalf("got %v", err)
	}
}

func FuzzPathsInJSON(f *testing.F) {
	for _, seed := range []string{"a b", "bad\xff", "p%41%", "new\nline", "\uFFFD"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		var got Entry
		if err := json.Unmarshal(must(json.Marshal(Entry{Path: path})), &got); err != nil || got.Path != path {
			t.Fatalf("%q came back as %q: %v", path, got.Path, err)
		}
	})
}
