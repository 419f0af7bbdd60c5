//go:build unix

package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func wantOnly(t *testing.T, file, content string, mode fs.FileMode, neighbours int) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	info, _ := os.Lstat(file)
	names, _ := os.ReadDir(filepath.Dir(file))
	if string(data) != content || info.Mode() != mode || len(names) != neighbours+1 {
		t.Fatalf("%q with mode %v, among %v", data, info.Mode(), names)
	}
}

func TestCreateNeverOverwrites(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "key")
	if first, second := Create(file, dir, []byte("one"), 0o600), Create(file, dir, []byte("two"), 0o644); first != nil || !errors.Is(second, fs.ErrExist) {
		t.Fatal(first, second)
	}
	wantOnly(t, file, "one", 0o600, 0)
}

func TestReplaceIsWholeAndKeepsLinksAndModes(t *testing.T) {
	dir := t.TempDir()
	file, link, broken := filepath.Join(dir, "file"), filepath.Join(dir, "link"), errors.New("broken")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o600), os.Symlink("file", link)); err != nil {
		t.Fatal(err)
	}
	if err := Replace(link, func(w io.Writer) error { return errors.Join(Bytes([]byte("half"))(w), broken) }); !errors.Is(err, broken) {
		t.Fatal(err)
	}
	wantOnly(t, file, "old", 0o600, 1)
	if err := Replace(link, Bytes([]byte("new"))); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, file, "new", 0o600, 1)
}
