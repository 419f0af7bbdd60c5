//go:build unix

package tree

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/disk"
)

// shedRoot makes a child process an ordinary user, whom permissions bind.
func shedRoot() error {
	if os.Geteuid() != 0 {
		return nil
	}
	return syscall.Setuid(65534)
}

// usersFolder returns a folder that belongs to the user of shedRoot, after script has run in it.
func usersFolder(t *testing.T, f files, script string) string {
	dir := f.write(t, must(os.MkdirTemp("", "tree-test-")))
	t.Cleanup(func() { check(t, disk.RemoveAll(dir)) })
	sh(t, dir, script+`; if [ "$(id -u)" = 0 ]; then chown -R 65534 .; fi`)
	return dir
}

func TestUnreadableIsAClearError(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"dir", "dir/secret"} {
		dir := usersFolder(t, files{"p/dir/secret": ""}, "chmod 0 p/"+name)
		out, err := asProcess("scan", dir+"/store", dir+"/p").CombinedOutput()
		if err == nil || !strings.Contains(string(out), name+`": permission denied`) || !strings.Contains(string(out), ".gitignore") {
			t.Errorf("%s: got %v: %s", name, err, out)
		}
	}
}

func TestReadOnlyStoreScansButRefusesToWrite(t *testing.T) {
	t.Parallel()
	dir := usersFolder(t, files{"p/a": "", "s/format": "loopproof blobs 1\n", "s/tmp/": "", "s/packs/": ""}, "chmod -R a-w s")
	if out, err := asProcess("scan", dir+"/s", dir+"/p").CombinedOutput(); err != nil {
		t.Errorf("scan: %v: %s", err, out)
	}
	if out, err := asProcess("checkout", dir+"/s", dir+"/p", dir+"/q").CombinedOutput(); err == nil || !strings.Contains(string(out), "cannot write to the store") {
		t.Errorf("snapshot: %v: %s", err, out)
	}
}

func TestReadOnlyFoldersDoNotStopAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	dir := usersFolder(t, files{
		"src/ro/a": "new", "src/ro/sub/b": "new", "src/node_modules/ro/m": "new", "src/node_modules/secret": "", "src/node_modules/closed/f": "",
		"dst/ro/a": "old", "dst/ro/gone/c": "old", "dst/node_modules/ro/m": "old", "dst/node_modules/ro/extra/f": "", "dst/node_modules/secret": "old",
	}, "chmod 0 src/node_modules/secret src/node_modules/closed; chmod -R a-w dst/ro */node_modules/ro")
	for _, role := range []string{"checkout", "sync"} {
		if out, err := asProcess(role, dir+"/store", dir+"/src", dir+"/dst").CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", role, err, out)
		}
	}
	wantFiles(t, dir+"/dst", files{"ro/a": "new", "ro/sub/b": "new", "node_modules/ro/m": "new"})
}

func TestRehashSeesAWriteThroughAMemoryMap(t *testing.T) {
	t.Parallel()
	s, root := newStore(t), files{"f": "1"}.write(t, t.TempDir())
	f := must(os.OpenFile(filepath.Join(root, "f"), os.O_RDWR, 0))
	defer f.Close()
	memory := must(unix.Mmap(int(f.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED))
	defer func() { check(t, unix.Munmap(memory)) }()
	memory[0] = '2'
	settle()
	must(s.Scan(t.Context(), root, &Rules{}))
	memory[0] = '3'
	rehashed := must(s.Rehash(t.Context(), root, &Rules{}))
	if rehashed.entries[0].Sum != blob.SumOf([]byte("3")) || must(s.Scan(t.Context(), root, &Rules{})).ID() != rehashed.ID() {
		t.Fatal("the write was missed, or the stat cache still hides it")
	}
}
