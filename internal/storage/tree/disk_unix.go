//go:build unix

package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// folderFlags keep an open from waiting on a FIFO that took a folder's place.
const folderFlags = os.O_RDONLY | unix.O_DIRECTORY

func stampOf(st *unix.Stat_t) stamp {
	return stamp{size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(), inode: st.Ino, mode: modeOf(uint16(st.Mode))}
}

func modeOf(raw uint16) fs.FileMode {
	mode := fs.FileMode(raw & 0o777)
	switch raw & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	default:
		mode |= fs.ModeIrregular
	}
	return mode
}

// retry repeats a call that a signal interrupted, as happens on network file systems.
func retry(op, path string, call func() error) error {
	for {
		if err := call(); err == nil {
			return nil
		} else if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
}

func lstat(path string) (stamp, error) { return handle{fd: unix.AT_FDCWD}.lstat(path) }

// handle is an open file or folder. It spares the system calls that os.File
// spends on each, and lets a folder's children be found without their paths.
type handle struct {
	fd   int
	path string
}

func openHandle(path string, flags int) (handle, stamp, error) {
	h := handle{path: path}
	if err := retry("open", path, func() (err error) {
		h.fd, err = unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC|flags, 0)
		return err
	}); err != nil {
		return h, stamp{}, err
	}
	var st unix.Stat_t
	if err := retry("stat", path, func() error { return unix.Fstat(h.fd, &st) }); err != nil {
		return h, stamp{}, errors.Join(err, h.Close())
	}
	return h, stampOf(&st), nil
}

func openFolder(path string) (handle, stamp, error) { return openHandle(path, searchFlags) }

// openFile neither follows a link nor waits on a FIFO.
func openFile(path string) (handle, stamp, error) {
	h, st, err := openHandle(path, 0)
	switch {
	case errors.Is(err, unix.ELOOP), errors.Is(err, unix.ENXIO):
		err = errNotRegular
	case err == nil && st.kind() != kindFile:
		err = errors.Join(errNotRegular, h.Close())
	}
	return h, st, err
}

func (h handle) lstat(name string) (stamp, error) {
	var st unix.Stat_t
	err := retry("stat", name, func() error { return unix.Fstatat(h.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return stampOf(&st), err
}

func (h handle) Read(p []byte) (n int, err error) {
	if err := retry("read", h.path, func() (err error) { n, err = unix.Read(h.fd, p); return err }); err != nil {
		return 0, err
	}
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (h handle) Fd() uintptr { return uintptr(h.fd) }

func (h handle) Close() error { return unix.Close(h.fd) }

// inheritOwner keeps a file its owner's when root replaces it. Others cannot
// give files away, and neither can root on every file system.
func inheritOwner(path string, from fs.FileInfo) {
	if st, ok := from.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 && (st.Uid != 0 || st.Gid != 0) {
		_ = os.Lchown(path, int(st.Uid), int(st.Gid))
	}
}
