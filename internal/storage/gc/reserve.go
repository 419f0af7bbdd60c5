package gc

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// reserveSize is room for gc to take its locks and record what it does.
const reserveSize = 512 << 10

func reservePath(stateDir string) string { return filepath.Join(stateDir, "reserve") }

// HoldReserve sets aside the room that gc needs on a full disk. Nothing else
// depends on it, so where there is no room or no right to write it does without.
func HoldReserve(stateDir string) {
	f, err := os.OpenFile(reservePath(stateDir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return
	}
	// A file system that compresses would keep no room for zeros.
	_, err = io.CopyN(f, rand.Reader, reserveSize)
	if errors.Join(err, f.Close()) != nil {
		SpendReserve(stateDir)
	}
}

// SpendReserve frees that room. Call it before opening the state, which itself needs
// some room.
func SpendReserve(stateDir string) { _ = os.Remove(reservePath(stateDir)) }
