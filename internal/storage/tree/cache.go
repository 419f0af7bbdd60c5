package tree

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// A cache file holds a header, the folder that it is about, a body, and a CRC
// of them all. One that is damaged or of another version counts as empty.
const cacheHeader = "loopproof cache 2\n"

func (s *Store) cachePath(kind, root, key string) string {
	return filepath.Join(s.dir, cacheDir, kind+"-"+SumOf([]byte(root + "\x00" + key)).String()[:32])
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
	d := decoder{rest: ownString(data[:end])}
	if d.take(uint64(len(cacheHeader))) != cacheHeader {
		return "", ""
	}
	root = d.string()
	return root, d.rest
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
	f, err := s.createTemp()
	if err != nil {
		return
	}
	head := appendString([]byte(cacheHeader), root)
	crc := crc32.Update(crc32.ChecksumIEEE(head), crc32.IEEETable, body)
	for _, part := range [][]byte{head, body, binary.BigEndian.AppendUint32(nil, crc)} {
		_, writeErr := f.Write(part)
		err = errors.Join(err, writeErr)
	}
	_ = os.Mkdir(filepath.Join(s.dir, cacheDir), 0o700) // It is safe to delete, so somebody may have.
	if errors.Join(err, f.Close()) != nil || os.Rename(f.Name(), s.cachePath(kind, root, key)) != nil {
		_ = os.Remove(f.Name())
	}
}
