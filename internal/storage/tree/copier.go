package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"loopproof/internal/sys/disk"
)

// A copier copies files from one folder to another, as clones where the file system has them.
type copier struct {
	// noClones is set once a clone has failed, so that each file does not pay to find out.
	noClones atomic.Bool
}

// copy makes a new file or link at dst, with the mode and mtime of st.
func (c *copier) copy(src, dst string, st stamp) error {
	if st.kind() != kindFile {
		target, err := os.Readlink(src)
		if err != nil {
			return err
		}
		return os.Symlink(target, dst)
	}
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer in.Close()
	if c.clone(in, dst) {
		return errors.Join(os.Chmod(dst, st.mode.Perm()), os.Chtimes(dst, time.Time{}, time.Unix(0, st.mtime)))
	}
	out, err := os.OpenFile(dst, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Chmod(st.mode.Perm()), out.Close()); err != nil {
		return err
	}
	return os.Chtimes(dst, time.Time{}, time.Unix(0, st.mtime))
}

func (c *copier) clone(in *os.File, dst string) bool {
	if c.noClones.Load() {
		return false
	}
	err := disk.Clone(in.Fd(), dst)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		c.noClones.Store(true)
	}
	return err == nil
}

// canClone tries a clone in dir.
func canClone(dir string) bool {
	f, err := os.CreateTemp(dir, disk.TempPrefix+"*"+disk.TempSuffix)
	if err != nil {
		return false
	}
	defer func() { _, _, _ = f.Close(), os.Remove(f.Name()), os.Remove(tempBeside(f.Name())) }()
	return disk.Clone(f.Fd(), tempBeside(f.Name())) == nil
}
