package tree

import (
	"io/fs"
	"os"

	"loopproof/internal/sys/disk"
)

const folderFlags = os.O_RDONLY

// lstat has no ctime or inode to offer here, so only Rehash sees an edit that
// keeps both size and mtime.
func lstat(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	mtime := info.ModTime().UnixNano()
	return stamp{size: info.Size(), mtime: mtime, ctime: mtime, mode: info.Mode()}, nil
}

// handle is an open file or folder.
type handle struct{ *os.File }

func openFolder(path string) (handle, stamp, error) {
	st, err := lstat(path)
	if err != nil {
		return handle{}, st, err
	}
	f, err := os.Open(path)
	return handle{f}, st, err
}

func openFile(path string) (handle, stamp, error) {
	if st, err := lstat(path); err == nil && st.kind() != kindFile {
		return handle{}, st, errNotRegular
	}
	return openFolder(path)
}

func (h handle) lstat(name string) (stamp, error) { return lstat(disk.Under(h.Name(), name)) }

func inheritOwner(string, fs.FileInfo) {}
