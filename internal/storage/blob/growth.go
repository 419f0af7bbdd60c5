package blob

import (
	"os"
	"path/filepath"
)

// growthFile has a byte for each growthUnit bytes that the store has gained. Any number of
// processes can append to it, and one stat reads it.
const (
	growthFile = "grown"
	growthUnit = 4 << 10
)

// noteGrowth ignores a failure, which only puts off the next collection.
func (s *Store) noteGrowth(bytes int64) {
	if bytes == 0 {
		return
	}
	if f, err := os.OpenFile(filepath.Join(s.dir, growthFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = f.Write(make([]byte, bytes/growthUnit+1))
		_ = f.Close()
	}
}

// GrownBy reports whether the store has gained that many bytes since it last reported so.
func (s *Store) GrownBy(bytes int64) bool {
	path := filepath.Join(s.dir, growthFile)
	info, err := os.Stat(path)
	return err == nil && info.Size()*growthUnit >= bytes && os.Remove(path) == nil
}
