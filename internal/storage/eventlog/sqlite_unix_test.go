//go:build unix

package eventlog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func init() {
	roles["confined"] = func(ctx context.Context, _ backend, path string) error {
		// Permissions do not bind root.
		const nobody = 65534
		if os.Getuid() == 0 {
			if err := syscall.Setuid(nobody); err != nil {
				return err
			}
		}
		for _, path := range []string{path + "2", filepath.Join(filepath.Dir(path), "new", "events.db")} {
			fmt.Println("create", errors.Is(errOf(Open(ctx, path)), ErrReadOnly))
		}
		for _, open := range []func(context.Context, string) (*Store, error){Open, OpenReadOnly} {
			s, err := open(ctx, path)
			if err != nil {
				return err
			}
			used, err := s.Counter(ctx, "s", "used")
			fmt.Println("read", used, "write", errors.Is(s.Update(ctx, reserve), ErrReadOnly))
			if err := errors.Join(err, s.Close()); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestAReadOnlyFolderCanBeReadAndSaysWhyNotWritten(t *testing.T) {
	t.Run("at rest", func(t *testing.T) { testReadOnlyFolder(onSQLite(t), true) })
	t.Run("beside a writer", func(t *testing.T) { testReadOnlyFolder(onSQLite(t), false) })
}

func testReadOnlyFolder(f fixture, atRest bool) {
	// The parents of t.TempDir are closed to other users.
	dir, err := os.MkdirTemp("", "store")
	must(f, err)
	f.Cleanup(func() { must(f, errors.Join(os.Chmod(dir, 0o700), os.RemoveAll(dir))) })
	f.address = filepath.Join(dir, "events.db")
	s := f.store()
	must(f, s.Update(f.Context(), reserve))
	if atRest {
		must(f, s.Close())
	}

	entries, err := os.ReadDir(dir)
	must(f, err)
	for _, entry := range entries {
		info, err := entry.Info()
		must(f, err)
		equal(f, info.Mode(), 0o600)
		must(f, os.Chmod(filepath.Join(dir, entry.Name()), 0o444))
	}
	must(f, os.Chmod(dir, 0o555))
	equal(f, race(f, 1, "confined", f.name, f.address), "create true\ncreate true\nread 1 write true\nread 1 write true\n")
}
