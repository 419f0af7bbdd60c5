package git

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/disk"
	"loopproof/internal/testkit/gittest"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must panics, which fails the test and shows the line.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// committed returns a new repository with a, dir/b and dir/c in its one commit.
func committed(t testing.TB) string {
	root := t.TempDir()
	gittest.Sh(t, root, "git init -q; mkdir dir; echo 1 >a; echo 22 >dir/b; echo 333 >dir/c; git add .; git commit -qm first")
	return root
}

func TestRefs(t *testing.T) {
	t.Parallel()
	root, empty := committed(t), t.TempDir()
	first := gittest.Sh(t, root, "git init -q "+empty+"; git rev-parse HEAD; git branch side; git commit -qm 2 --allow-empty; git tag -am v v; git branch lone $(git commit-tree -m x HEAD^{tree})")
	if got := must(MergeBase(t.Context(), root, "v", "side")); got != first {
		t.Errorf("merge base %s, want %s", got, first)
	}
	for _, c := range []struct {
		root, ref string
		want      error
	}{
		{t.TempDir(), "HEAD", ErrNoRepository}, {empty, "HEAD", ErrNoCommit}, {root, "nope", ErrUnknownRef}, {root, "--all", ErrUnknownRef},
		{root, "HEAD:a", ErrUnknownRef}, {root, "side..main", ErrUnknownRef}, {root, "lone", ErrNoMergeBase},
	} {
		if _, err := MergeBase(t.Context(), c.root, c.ref, "HEAD"); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.ref, err, c.want)
		}
	}
}

func FuzzGitIndex(f *testing.F) {
	root := committed(f)
	for _, option := range []string{"--index-version 2", "--skip-worktree a", "--index-version 4", "--split-index"} {
		gittest.Sh(f, root, "git update-index "+option)
		f.Add(must(disk.ReadText(filepath.Join(root, ".git", "index"))))
	}
	f.Fuzz(func(t *testing.T, data string) {
		entries, link, _ := parseIndex(data, 20)
		for _, at := range readBitmap(&codec.Decoder{Rest: link[min(20, len(link)):]}, len(entries)) {
			if at >= len(entries) {
				t.Fatalf("position %d of %d", at, len(entries))
			}
		}
	})
}

func TestBlobsMayBeLeftHalfRead(t *testing.T) {
	t.Parallel()
	repo, got := Find(committed(t)), ""
	check(t, repo.ReadBlobs(t.Context(), must(repo.List(t.Context(), "HEAD", "")), func(o Object, content io.Reader) error {
		got += o.Path + "=" + string(must(io.ReadAll(io.LimitReader(content, 2)))) + ";"
		return nil
	}))
	if want := "a=1\n;dir/b=22;dir/c=33;"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func FuzzReadBlob(f *testing.F) {
	f.Add("id blob 2\nab\n")
	f.Add("id blob 3\nab")
	f.Add("id blob -1\n\n")
	f.Add("id missing\n")
	f.Fuzz(func(t *testing.T, reply string) {
		var got []byte
		err := readBlob(bufio.NewReader(strings.NewReader(reply)), "id", func(r io.Reader) (err error) { got, err = io.ReadAll(r); return err })
		_, content, _ := strings.Cut(reply, "\n")
		if err == nil && (!strings.HasPrefix(reply, "id blob ") || len(got) >= len(content) || string(got) != content[:len(got)]) {
			t.Fatalf("%q was read as %q", reply, got)
		}
	})
}
