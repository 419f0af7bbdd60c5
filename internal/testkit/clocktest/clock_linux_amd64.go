// Package clocktest makes the wall clock of a test's processes jump, and leaves
// the machine's alone. As in a real jump, the monotonic clock goes on as before.
//
// Go asks the kernel for the time without libc, so libfaketime has no effect on
// it. Instead, this takes the place of the function that the runtime calls.
package clocktest

import (
	"encoding/binary"
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"
)

// offset is the seconds to add, in a file that every follower has mapped.
var offset unsafe.Pointer //nolint:unused // The assembly reads it.

// divert has the runtime read the clock through offset.
func divert()

// Set puts the clock in a file that far ahead of the machine's. Its followers
// see the jump at once.
func Set(file string, ahead time.Duration) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(binary.Write(f, binary.NativeEndian, int64(ahead/time.Second)), f.Close())
}

// Follow has this process go by the clock that was Set in a file.
func Follow(file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	mapped, err := syscall.Mmap(int(f.Fd()), 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return err
	}
	offset = unsafe.Pointer(&mapped[0])
	divert()
	return nil
}
