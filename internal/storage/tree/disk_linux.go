package tree

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// searchFlags open a folder only to find its children, which costs less.
const searchFlags = unix.O_PATH | unix.O_DIRECTORY

// makeLarge is make for a slice that may take megabytes, and is about to be filled.
// Faulting those in a small page at a time takes longer than filling them.
func makeLarge[T any](n int) []T {
	const hugePage = 2 << 20
	items := make([]T, n)
	start, size := unsafe.Pointer(unsafe.SliceData(items)), uintptr(n)*unsafe.Sizeof(*new(T))
	if skip := -uintptr(start) % hugePage; size >= skip+hugePage {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Add(start, skip)), (size-skip)&^(hugePage-1)), unix.MADV_HUGEPAGE) // It is only advice.
	}
	return items
}

// quickestLstat picks rawLstat if root is on a local file system. On a network one a
// call may hang, which rawLstat cannot allow.
func quickestLstat(root string) func(handle, string) (stamp, error) {
	var fs unix.Statfs_t
	local := []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC}
	if unix.Statfs(root, &fs) == nil && slices.Contains(local, uint32(fs.Type)) {
		return handle.rawLstat
	}
	return handle.lstat
}

// rawLstat is lstat, a sixth faster. It allocates nothing and does not tell Go's
// scheduler about the call, so nothing else can run on this thread until it returns.
func (h handle) rawLstat(name string) (stamp, error) {
	var path [unix.NAME_MAX + 1]byte
	var st unix.Statx_t
	if copy(path[:], name) == len(path) {
		return h.lstat(name)
	}
	_, _, errno := unix.RawSyscall6(unix.SYS_STATX, uintptr(h.fd), uintptr(unsafe.Pointer(&path)),
		unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, unix.STATX_BASIC_STATS, uintptr(unsafe.Pointer(&st)), 0)
	if errno != 0 {
		return h.lstat(name) // An old kernel, or a container, may refuse this call.
	}
	nanos := func(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
	return stamp{size: int64(st.Size), mtime: nanos(st.Mtime), ctime: nanos(st.Ctime), inode: st.Ino, mode: modeOf(st.Mode)}, nil
}
