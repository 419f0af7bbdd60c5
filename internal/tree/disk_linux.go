package tree

import (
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
