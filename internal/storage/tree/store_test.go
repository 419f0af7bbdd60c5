package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/disk"
)

// These are the blob store's folders, which some tests damage.
const packDir, largeDir = "packs", "large"

func spoil(t *testing.T, dir string, how func([]byte) []byte) {
	for _, file := range must(os.ReadDir(dir)) {
		path := filepath.Join(dir, file.Name())
		check(t, os.WriteFile(path, how(must(os.ReadFile(path))), 0o600))
	}
}

func flipFirst(b []byte) []byte { b[0] ^= 1; return b }
func cutInHalf(b []byte) []byte { return b[:len(b)/2] }

func TestDamageIsReportedAndRepaired(t *testing.T) {
	t.Parallel()
	for dir, content := range map[string]string{packDir: "small", largeDir: large("big")} {
		for _, how := range []func([]byte) []byte{flipFirst, cutInHalf} {
			first, root := newStore(t), files{"f": content}.write(t, t.TempDir())
			tree := must(first.Snapshot(t.Context(), root, &Rules{}))
			spoil(t, filepath.Join(first.Dir(), dir), how)
			for range 2 {
				dst := t.TempDir()
				if err := reopen(t, first.Dir()).Checkout(t.Context(), dst, &Rules{}, tree); !errors.Is(err, blob.ErrCorrupt) {
					t.Fatalf("%s: got %v", dir, err)
				}
				wantFiles(t, dst, files{})
			}
			must(reopen(t, first.Dir()).Snapshot(t.Context(), root, &Rules{}))
			must(reopen(t, first.Dir()).Get(tree.entries[0].Sum))

			spoil(t, filepath.Join(first.Dir(), dir), how)
			must(reopen(t, first.Dir()).Rehash(t.Context(), root, &Rules{}))
			must(reopen(t, first.Dir()).Get(tree.entries[0].Sum))
		}
	}
}

func TestSaveAndLoad(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	sum := must(s.Put([]byte("x")))
	var entries []Entry
	for n := range 5 * pageEntries {
		entries = append(entries, Entry{Path: fmt.Sprint("d/", n), Mode: Mode(n % 3), Size: 1, Sum: sum})
	}
	tree := (&Tree{}).With(entries, nil)
	if _, err := s.Load(tree.ID()); !errors.Is(err, blob.ErrMissing) {
		t.Fatalf("before Save: %v", err)
	}
	check(t, s.Save(tree))
	wantPaths(t, changedPaths(tree, must(s.Load(tree.ID()))))
	if _, err := s.Load(ID(sum)); !errors.Is(err, blob.ErrCorrupt) {
		t.Errorf("a blob as a tree: %v", err)
	}
	if err := s.Save(tree.With([]Entry{{Path: "new", Sum: blob.Sum{1}}}, nil)); !errors.Is(err, blob.ErrMissing) {
		t.Errorf("a tree without its contents: %v", err)
	}
}

func TestAManifestIsFetchedWithItsPagesAndNoFiles(t *testing.T) {
	t.Parallel()
	from, s := newStore(t), newStore(t)
	sum := must(from.Put([]byte(ManifestHeader + "and yet no manifest")))
	var entries []Entry
	for n := range 5 * pageEntries {
		entries = append(entries, Entry{Path: fmt.Sprint("d/", n), Sum: sum})
	}
	tree := new(Tree).With(entries, nil)
	check(t, from.Save(tree))
	requests := 0
	s.SetSource(func(sums []blob.Sum, keep func(blob.Sum, io.Reader) error) (err error) {
		requests++
		for _, sum := range sums {
			err = errors.Join(err, keep(sum, bytes.NewReader(must(from.Get(sum)))))
		}
		return err
	})
	wantPaths(t, changedPaths(tree, must(s.Load(tree.ID()))))
	if len(tree.pages) < 2 || requests != 2 || s.Has(sum) {
		t.Fatalf("%d pages took %d requests; file fetched: %t", len(tree.pages), requests, s.Has(sum))
	}
	if must(s.Get(sum)); requests != 3 {
		t.Fatalf("%d requests", requests)
	}
}

func TestCollect(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	kept := files{"a": "shared", "big": large("kept")}.stored(t, s)
	dropped := files{"a": "shared", "b": "dropped", "big": large("dropped")}.stored(t, s)
	files{"a": "again", "b": "beside"}.stored(t, s)
	keptBlob, droppedBlob := must(s.Put([]byte("kept"))), must(s.Put([]byte("lost")))
	cutoff := time.Now()
	again := files{"a": "again"}.stored(t, s)
	goneRoot := files{"a": "again"}.write(t, t.TempDir())
	must(s.Scan(t.Context(), goneRoot, &Rules{}))
	check(t, os.RemoveAll(goneRoot))
	collect := func(dryRun bool) int64 {
		return must(s.Collect(t.Context(), Keep{Trees: []ID{kept.ID(), {1}}, Blobs: []blob.Sum{keptBlob}}, cutoff, dryRun))
	}

	before := fingerprint(t, s.Dir())
	promised := collect(true)
	if fingerprint(t, s.Dir()) != before {
		t.Fatal("a dry run changed the store")
	}
	if freed := collect(false); freed != promised || freed < blob.MaxPacked || collect(false) != 0 {
		t.Fatalf("promised %d, freed %d", promised, freed)
	}
	for _, tree := range []*Tree{kept, again} {
		check(t, s.Checkout(t.Context(), t.TempDir(), &Rules{}, must(s.Load(tree.ID()))))
	}
	for _, sum := range []blob.Sum{droppedBlob, blob.Sum(dropped.ID()), dropped.entries[1].Sum, dropped.entries[2].Sum, blob.SumOf([]byte("beside"))} {
		if s.Has(sum) {
			t.Errorf("%s was kept", sum)
		}
	}
	if _, err := os.Stat(s.cachePath(statCache, goneRoot, "")); !disk.Gone(err) || !s.Has(keptBlob) {
		t.Errorf("stat cache: %v; blob kept: %t", err, s.Has(keptBlob))
	}
}

// runChild plays another process that uses the store in args[0].
func runChild(role string, args []string) error {
	ctx := context.Background()
	if role == "scan" || role == "sync" || role == "checkout" {
		if err := shedRoot(); err != nil {
			return err
		}
	}
	s, err := Open(args[0])
	if err != nil {
		return err
	}
	switch role {
	case "scan":
		_, err := s.Scan(ctx, args[1], &Rules{})
		return err
	case "sync":
		_, err := s.SyncIgnored(ctx, args[1], args[2], &Rules{})
		return err
	case "checkout":
		tree, err := s.Snapshot(ctx, args[1], &Rules{})
		if err != nil {
			return err
		}
		return s.Checkout(ctx, args[2], &Rules{}, tree)
	}
	for n, start := 0, time.Now(); ; n++ {
		if role == "collect" {
			must(s.Collect(ctx, Keep{}, start.Add(-time.Hour), false))
			time.Sleep(20 * time.Millisecond)
			continue
		}
		if err := os.WriteFile(filepath.Join(args[1], fmt.Sprint(n%5)), fmt.Append(nil, role, n), 0o644); err != nil {
			return err
		}
		fmt.Println(must(s.Snapshot(ctx, args[1], &Rules{})).ID())
	}
}

func asProcess(role string, args ...string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), args...)
	cmd.Env = append(os.Environ(), childVar+"="+role)
	return cmd
}

func TestWhatKilledProcessesReportedIsThere(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	reported := make(chan string)
	var children []*exec.Cmd
	for _, role := range []string{"one", "two", "three", "collect"} {
		cmd := asProcess(role, dir, t.TempDir())
		cmd.Stdout, cmd.Stderr = lineWriter(reported), lineWriter(reported)
		check(t, cmd.Start())
		children = append(children, cmd)
	}
	var ids []string
	for len(ids) < 100 { // enough for packs to be merged several times
		if ids = append(ids, strings.Fields(<-reported)...); len(ids[len(ids)-1]) != 64 {
			break
		}
	}
	go func() {
		for _, cmd := range children {
			_ = cmd.Process.Kill()
		}
		for _, cmd := range children {
			_ = cmd.Wait()
		}
		close(reported)
	}()
	for lines := range reported {
		ids = append(ids, strings.Fields(lines)...)
	}
	s := reopen(t, dir)
	must(s.Collect(t.Context(), Keep{}, time.Time{}, false))
	for _, text := range ids {
		id, err := ParseID(text)
		if err != nil {
			t.Fatalf("a child failed: %s", ids)
		}
		for _, e := range must(s.Load(id)).entries {
			must(s.Get(e.Sum))
		}
	}
}

type lineWriter chan string

func (w lineWriter) Write(p []byte) (int, error) { w <- string(p); return len(p), nil }

func FuzzRecords(f *testing.F) {
	f.Add(string(encodePage(nil, []Entry{{Path: "a/b", Size: 300}, {Path: "c", Mode: Link}})))
	f.Add(encodeRecord(stamp{}, "pack", []child{{name: "a", kind: kindFile}}))
	f.Fuzz(func(t *testing.T, data string) {
		decodeRecord(nil, data)
		entries, _ := decodePage(nil, data)
		for _, e := range entries {
			if !filepath.IsLocal(e.Path) {
				t.Fatalf("accepted %q", e.Path)
			}
		}
	})
}

func TestSpareTreesStayAsFarAsThereIsRoom(t *testing.T) {
	s, large := must(Open(t.TempDir())), strings.Repeat("l", blob.MaxPacked+1)
	defer s.Close()
	keep := Keep{SpareBytes: 1500}
	for _, letter := range []string{"a", "b", "c"} {
		dir := t.TempDir()
		for name, text := range map[string]string{"small": strings.Repeat(letter, 1000), "large": large} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		keep.Spare = append(keep.Spare, must(s.Snapshot(t.Context(), dir, &Rules{})).ID())
	}
	must(s.Collect(t.Context(), keep, time.Now().Add(time.Hour), false))
	for text, want := range map[string]bool{strings.Repeat("a", 1000): true, strings.Repeat("b", 1000): true, strings.Repeat("c", 1000): false, large: false} {
		if s.Has(blob.SumOf([]byte(text))) != want {
			t.Errorf("%.3s is stored: %t", text, !want)
		}
	}
}
