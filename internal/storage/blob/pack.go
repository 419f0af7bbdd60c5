package blob

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"loopproof/internal/sys/disk"
)

// A pack is its blobs, then a row for each, sorted by sum, then a trailer. The
// trailer says where the rows for each first byte end, so that a lookup reads
// only those rows, and closes with its own CRC and packMagic.
const (
	packMagic   = "lppack1\n"
	rowSize     = len(Sum{}) + 8 + 4 // sum, offset, size
	fanoutSize  = 256 * 4
	trailerSize = fanoutSize + crc32.Size + len(packMagic)
)

var errBadPack = errors.New("not a whole pack")

type packRow struct {
	sum    Sum
	offset int64
	size   uint32
}

func decodeRow(b []byte) packRow {
	return packRow{Sum(b), int64(binary.BigEndian.Uint64(b[32:])), binary.BigEndian.Uint32(b[40:])}
}

type pack struct {
	name    string
	file    io.ReaderAt
	size    int64
	rowsAt  int64
	ends    [257]int64 // the rows for first byte b are ends[b] up to ends[b+1]
	buckets [256]struct {
		once sync.Once
		rows []byte
	}
}

func readPack(name string, file io.ReaderAt, size int64) (*pack, error) {
	var trailer [trailerSize]byte
	if size < int64(trailerSize) {
		return nil, errBadPack
	}
	if _, err := file.ReadAt(trailer[:], size-int64(trailerSize)); err != nil {
		return nil, err
	}
	if !bytes.HasSuffix(trailer[:], []byte(packMagic)) || crc32.ChecksumIEEE(trailer[:fanoutSize]) != binary.BigEndian.Uint32(trailer[fanoutSize:]) {
		return nil, errBadPack
	}
	p := &pack{name: name, file: file, size: size}
	for b := range 256 {
		p.ends[b+1] = int64(binary.BigEndian.Uint32(trailer[b*4:]))
	}
	p.rowsAt = size - int64(trailerSize) - p.ends[256]*int64(rowSize)
	if p.rowsAt < 0 || !slices.IsSorted(p.ends[:]) {
		return nil, errBadPack
	}
	return p, nil
}

func (p *pack) readRows(from, to int64) ([]byte, error) {
	rows := make([]byte, (to-from)*int64(rowSize))
	_, err := p.file.ReadAt(rows, p.rowsAt+from*int64(rowSize))
	return rows, err
}

func (p *pack) rows() ([]packRow, error) {
	raw, err := p.readRows(0, p.ends[256])
	rows := make([]packRow, 0, p.ends[256])
	for row := range slices.Chunk(raw, rowSize) {
		rows = append(rows, decodeRow(row))
	}
	return rows, err
}

// find looks up a blob's row. If the rows cannot be read it reports the blob absent,
// so that writers store it again.
func (p *pack) find(sum Sum) (packRow, bool) {
	from, to := p.ends[sum[0]], p.ends[int(sum[0])+1]
	if from == to {
		return packRow{}, false
	}
	bucket := &p.buckets[sum[0]]
	bucket.once.Do(func() {
		if rows, err := p.readRows(from, to); err == nil {
			bucket.rows = rows
		}
	})
	return searchRows(bucket.rows, sum)
}

// searchRows starts where the sum's second and third bytes say it should lie.
// Sums are spread evenly, so that is a few rows from the answer.
func searchRows(rows []byte, sum Sum) (packRow, bool) {
	n, want := len(rows)/rowSize, binary.BigEndian.Uint64(sum[:])
	prefix := func(i int) uint64 { return binary.BigEndian.Uint64(rows[i*rowSize:]) }
	i := int(binary.BigEndian.Uint16(sum[1:])) * n >> 16
	for i > 0 && prefix(i-1) >= want {
		i--
	}
	for ; i < n && prefix(i) <= want; i++ {
		if row := rows[i*rowSize:]; prefix(i) == want && Sum(row) == sum {
			return decodeRow(row), true
		}
	}
	return packRow{}, false
}

// read fails with ErrCorrupt unless the bytes match the row's sum.
func (p *pack) read(row packRow) ([]byte, error) {
	if row.size > MaxPacked || row.offset < 0 || row.offset > p.rowsAt-int64(row.size) {
		return nil, ErrCorrupt
	}
	data := make([]byte, row.size)
	if _, err := p.file.ReadAt(data, row.offset); err != nil {
		return nil, err
	}
	if SumOf(data) != row.sum {
		return nil, ErrCorrupt
	}
	return data, nil
}

// packWriter builds one pack. It creates no file until it is given a blob.
type packWriter struct {
	store *Store
	mu    sync.Mutex
	file  *os.File
	out   *bufio.Writer
	rows  map[Sum]packRow
	size  int64
}

func (w *packWriter) add(sum Sum, data []byte) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, ok := w.rows[sum]; ok {
		return nil
	}
	if w.file == nil {
		if w.file, err = w.store.CreateTemp(); err != nil {
			return w.store.failed(err)
		}
		w.out, w.rows = bufio.NewWriterSize(w.file, 256<<10), map[Sum]packRow{}
	}
	w.rows[sum] = packRow{sum, w.size, uint32(len(data))}
	w.size += int64(len(data))
	_, err = w.out.Write(data)
	return w.store.failed(err)
}

// finish makes the pack durable under a new name.
func (w *packWriter) finish() error {
	if w.file == nil {
		return nil
	}
	if _, err := w.out.Write(w.index()); err != nil {
		return w.store.failed(err)
	}
	if err := w.out.Flush(); err != nil {
		return w.store.failed(err)
	}
	file, dir := w.file, filepath.Join(w.store.dir, packDir)
	// Somebody short of space may have removed the folder.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return w.store.failed(err)
	}
	w.file = nil
	if err := publish(file, filepath.Join(dir, rand.Text())); err != nil {
		return w.store.failed(err)
	}
	return w.store.failed(disk.SyncFolder(dir))
}

func (w *packWriter) index() []byte {
	rows := make([]packRow, 0, len(w.rows))
	for _, row := range w.rows {
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b packRow) int { return bytes.Compare(a.sum[:], b.sum[:]) })
	b := make([]byte, 0, len(rows)*rowSize+trailerSize)
	var counts [256]uint32
	for _, row := range rows {
		b = binary.BigEndian.AppendUint64(append(b, row.sum[:]...), uint64(row.offset))
		b = binary.BigEndian.AppendUint32(b, row.size)
		counts[row.sum[0]]++
	}
	end := uint32(0)
	for _, count := range counts {
		end += count
		b = binary.BigEndian.AppendUint32(b, end)
	}
	return append(binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b[len(b)-fanoutSize:])), packMagic...)
}

// abort drops the pack unless it was finished.
func (w *packWriter) abort() {
	if w.file != nil {
		discard(w.file)
	}
}
