package tree

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/disk"
)

// kind is what a name in a folder stands for. The values are stored in stat caches.
type kind uint8

const (
	kindOther kind = iota // a socket, FIFO or device
	kindFile
	kindLink
	kindFolder
)

func kindOf(mode fs.FileMode) kind {
	switch mode.Type() {
	case 0:
		return kindFile
	case fs.ModeSymlink:
		return kindLink
	case fs.ModeDir:
		return kindFolder
	}
	return kindOther
}

// stamp is the part of a file's status that changes when the file does. No
// call lets a program set ctime back.
type stamp struct {
	size, mtime, ctime int64
	inode              uint64
	mode               fs.FileMode
}

const stampSize = 4*8 + 4

func (s stamp) kind() kind { return kindOf(s.mode) }

func (s stamp) entryMode() Mode {
	switch {
	case s.kind() == kindLink:
		return Link
	case s.mode&0o100 != 0:
		return Exec
	}
	return File
}

// coarse reports whether the file system seems to keep only hundredths of a second, or less.
func (s stamp) coarse() bool { return s.ctime%int64(10*time.Millisecond) == 0 }

// settled reports whether any write after now is sure to change the stamp.
// Timestamps tick coarsely, and a long write sets them only as it starts.
func (s stamp) settled(now time.Time) bool {
	margin := 100 * time.Millisecond
	if s.coarse() || s.kind() == kindFile && s.size > blob.MaxPacked {
		margin = 3 * time.Second
	}
	return s.ctime < now.Add(-margin).UnixNano()
}

func (s stamp) append(b []byte) []byte {
	for _, field := range [...]uint64{uint64(s.size), uint64(s.mtime), uint64(s.ctime), s.inode} {
		b = binary.BigEndian.AppendUint64(b, field)
	}
	return binary.BigEndian.AppendUint32(b, uint32(s.mode))
}

// decodeStamp reads what append wrote at the start of encoded.
func decodeStamp(encoded string) stamp {
	b := []byte(encoded[:stampSize])
	word := func(at int) uint64 { return binary.BigEndian.Uint64(b[at:]) }
	return stamp{int64(word(0)), int64(word(8)), int64(word(16)), word(24), fs.FileMode(binary.BigEndian.Uint32(b[32:]))}
}

// is reports whether encoded is what append writes for s.
func (s stamp) is(encoded string) bool { return len(encoded) == stampSize && s == decodeStamp(encoded) }

// errNotRegular means that a path stopped being a regular file before it was opened.
var errNotRegular = errors.New("no longer a regular file")

// makeRoot is disk.RealDir for a folder that may not exist yet.
func makeRoot(root string) (string, error) {
	if err := os.MkdirAll(root, 0o777); err != nil {
		return "", err
	}
	return disk.RealDir(root)
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %q: %w. Make it readable, or add it to .gitignore if it is no part of the project", path, err)
}
