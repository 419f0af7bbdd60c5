package blob

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopproof/internal/sys/disk"
)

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

func newStore(t testing.TB) *Store { return reopen(t, t.TempDir()) }

func reopen(t testing.TB, dir string) *Store {
	s := must(Open(dir))
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func folderWith(t testing.TB, name, content string) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	return dir
}

func TestBlobsRoundTrip(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	other := reopen(t, s.dir)
	for _, content := range []string{"", "small", strings.Repeat("x", MaxPacked), strings.Repeat("y", MaxPacked+1)} {
		if _, err := other.Get(SumOf([]byte(content))); !errors.Is(err, ErrMissing) || other.Has(SumOf([]byte(content))) {
			t.Fatalf("before Put: %v", err)
		}
		dir := folderWith(t, "file", content)
		check(t, os.Symlink("file", filepath.Join(dir, "link")))
		sum, size, err := s.PutFile(filepath.Join(dir, "link"))
		if check(t, err); sum != must(s.Put([]byte(content))) || size != int64(len(content)) || string(must(other.Get(sum))) != content || !other.Has(sum) {
			t.Fatalf("%.10q did not come back", content)
		}
	}
	check(t, filepath.WalkDir(s.dir, func(path string, d fs.DirEntry, err error) error {
		if mode := must(d.Info()).Mode(); path != s.dir && mode&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
		return err
	}))
}

func TestPacksStayFew(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	reader := reopen(t, s.dir)
	var sums []Sum
	for n := range 5 * maxPacks {
		sums = append(sums, must(s.Put(fmt.Append(nil, n))))
		must(reader.Get(sums[n/2]))
	}
	for _, sum := range sums {
		must(reopen(t, s.dir).Get(sum))
	}
	if n := len(must(os.ReadDir(filepath.Join(s.dir, packDir)))); n > maxPacks+1 {
		t.Fatalf("%d packs", n)
	}
}

func TestNewerStoreIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := Open(folderWith(t, formatFile, "loopproof blobs 2\n")); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Fatalf("got %v", err)
	}
	if _, err := Open(folderWith(t, formatFile, storeFormat+"x")); !errors.Is(err, ErrCorrupt) {
		t.Fatalf("a damaged format is not a newer one: got %v", err)
	}
}

func FuzzPack(f *testing.F) {
	s := newStore(f)
	must(s.Put([]byte("seed")))
	dir := filepath.Join(s.dir, packDir)
	f.Add(must(disk.ReadText(filepath.Join(dir, must(os.ReadDir(dir))[0].Name()))))
	f.Fuzz(func(t *testing.T, data string) {
		p, err := readPack("", strings.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		for _, row := range must(p.rows()) {
			p.find(row.sum)
			if data, err := p.read(row); err == nil && SumOf(data) != row.sum {
				t.Fatal("read returned the wrong bytes")
			}
		}
	})
}

func FuzzJournal(f *testing.F) {
	f.Add("\n00 tr")
	f.Fuzz(func(t *testing.T, torn string) {
		want := saved{sum: Sum{1}, root: true, at: time.Unix(1, 0)}
		if items := parseJournal(torn + want.String()); len(items) == 0 || items[len(items)-1] != want {
			t.Fatalf("after %q, a whole line was read as %v", torn, items)
		}
	})
}

func TestOnlyARegularFileIsPut(t *testing.T) {
	t.Parallel()
	for _, path := range []string{t.TempDir(), os.DevNull} {
		if _, _, err := newStore(t).PutFile(path); err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAFailedMarkerRemovesNothing(t *testing.T) {
	t.Parallel()
	s, unsure := newStore(t), errors.New("unsure")
	sum := must(s.Put([]byte("x")))
	_, err := s.Collect(t.Context(), func([]Sum, map[Sum]bool) error { return unsure }, time.Now().Add(time.Hour), false)
	if !errors.Is(err, unsure) || !s.Has(sum) {
		t.Fatalf("got %v; kept: %t", err, s.Has(sum))
	}
}

func TestASourceIsNotBelieved(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.SetSource(func(sums []Sum, keep func(Sum, io.Reader) error) error {
		return keep(sums[0], strings.NewReader("right"))
	})
	if _, err := s.Get(SumOf([]byte("other"))); !errors.Is(err, ErrCorrupt) {
		t.Errorf("content under another's sum: got %v", err)
	}
	if got := must(s.Get(SumOf([]byte("right")))); string(got) != "right" {
		t.Errorf("got %q", got)
	}
}
