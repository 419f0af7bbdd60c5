package tree

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/disk"
)

// A cache file holds a header, the folder that it is about, a body, and a CRC
// of them all. One that is damaged or of another version counts as empty.
const cacheHeader = "loopproof cache 2\n"

const cacheDir = "cache"

func (s *Store) cachePath(kind, root, key string) string {
	return filepath.Join(s.Dir(), cacheDir, kind+"-"+blob.SumOf([]byte(root + "\x00" + key)).String()[:32])
}

func (s *Store) readCache(kind, root, key string) string {
	if about, body := readCacheFile(s.cachePath(kind, root, key)); about == root {
		return body
	}
	return ""
}

func readCacheFile(path string) (root, body string) {
	data, err := readLarge(path)
	end := len(data) - crc32.Size
	if err != nil || end <= 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return "", ""
	}
	d := codec.Decoder{Rest: codec.OwnString(data[:end])}
	if d.Take(uint64(len(cacheHeader))) != cacheHeader {
		return "", ""
	}
	root = d.Text()
	return root, d.Rest
}

// readLarge reads a file that nothing appends to.
func readLarge(path string) ([]byte, error) {
	h, st, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	data := makeLarge[byte](int(st.size))
	_, err = io.ReadFull(h, data)
	return data, err
}

// writeCache may fail unnoticed: that costs only time, and a scan must work
// where the store is read-only, as it is inside an agent's sandbox.
func (s *Store) writeCache(kind, root, key string, body []byte) {
	f, err := s.CreateTemp()
	if err != nil {
		return
	}
	head := codec.AppendString([]byte(cacheHeader), root)
	crc := crc32.Update(crc32.ChecksumIEEE(head), crc32.IEEETable, body)
	for _, part := range [][]byte{head, body, binary.BigEndian.AppendUint32(nil, crc)} {
		_, writeErr := f.Write(part)
		err = errors.Join(err, writeErr)
	}
	_ = os.Mkdir(filepath.Join(s.Dir(), cacheDir), 0o700) // It is safe to delete, so somebody may have.
	if errors.Join(err, f.Close()) != nil || os.Rename(f.Name(), s.cachePath(kind, root, key)) != nil {
		_ = os.Remove(f.Name())
	}
}

// sweepCaches removes the caches that are damaged, or about a folder that is gone.
func (s *Store) sweepCaches(dryRun bool) (freedBytes int64, err error) {
	dir := filepath.Join(s.Dir(), cacheDir)
	files, err := os.ReadDir(dir)
	if err != nil && !disk.Gone(err) {
		return 0, err
	}
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		root, _ := readCacheFile(path)
		info, err := file.Info()
		if _, rootErr := os.Stat(root); err != nil || !disk.Gone(rootErr) {
			continue
		}
		if !dryRun {
			if err := disk.Remove(path); err != nil {
				return freedBytes, fmt.Errorf("%w in %s: %w. Check that it is writable", blob.ErrUnwritable, s.Dir(), err)
			}
		}
		freedBytes += info.Size()
	}
	return freedBytes, nil
}
