package disk

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// A file that is still being written has this prefix and suffix. No tree counts one.
const (
	TempPrefix = ".loopproof-"
	TempSuffix = ".tmp"
)

// Replace writes a file, and the folders above it, whole or not at all. A link
// stays a link, and a file keeps its mode.
func Replace(path string, write func(io.Writer) error) error {
	path, mode := Resolved(path), fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return publish(path, filepath.Dir(path), mode, write, os.Rename)
}

// ReplaceProgram is Replace for a file that can be run. A link at path is replaced, and not followed.
func ReplaceProgram(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return publish(path, filepath.Dir(path), 0o755, write, os.Rename)
}

// Create makes a file appear whole and durable, or fails with fs.ErrExist. Of
// two processes that create one at once, only one succeeds. A crash may leave a
// temporary file in the folder drafts, which must be on the same disk.
func Create(path, drafts string, data []byte, mode fs.FileMode) error {
	if err := publish(path, drafts, mode, Bytes(data), os.Link); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// Bytes is the write that gives a file this content.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func publish(path, drafts string, mode fs.FileMode, write func(io.Writer) error, name func(temp, path string) error) error {
	f, err := os.CreateTemp(drafts, TempPrefix+"*"+TempSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := cmp.Or(write(f), f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return name(f.Name(), path)
}

// SyncFolder makes a folder's names durable, where the system can.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
