package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"loopproof/internal/sys/disk"
)

// Put stores data durably.
func (s *Store) Put(data []byte) (Sum, error) {
	sum, _, err := s.PutReader(bytes.NewReader(data))
	return sum, err
}

// PutFile stores the content of a regular file durably, and returns its sum and size.
func (s *Store) PutFile(path string) (Sum, int64, error) {
	notRegular := fmt.Errorf("cannot store %q: it is not a regular file", path)
	// Without O_NONBLOCK, opening a FIFO would wait for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENXIO) {
		return Sum{}, 0, notRegular
	} else if err != nil {
		return Sum{}, 0, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil {
		return Sum{}, 0, err
	} else if !info.Mode().IsRegular() {
		return Sum{}, 0, notRegular
	}
	return s.PutReader(f)
}

// PutReader is Put for all that r gives.
func (s *Store) PutReader(r io.Reader) (sum Sum, size int64, err error) {
	ctx := context.Background()
	if err := s.Write(ctx, func(b *Batch) (err error) {
		b.Recheck = true
		sum, size, err = b.Add(ctx, r)
		b.saved = append(b.saved, saved{sum: sum})
		return err
	}); err != nil {
		return Sum{}, 0, err
	}
	return sum, size, nil
}

// A Batch is one durable write of many blobs. Collect cannot run while one is
// open, so a blob that it finds in the store stays there until it ends. Any
// number of goroutines may add to it.
type Batch struct {
	// Recheck makes Add verify a copy that is stored already, and replace it if it
	// is damaged. Set it before the first Add.
	Recheck bool

	store *Store
	pack  packWriter
	large atomic.Int64 // the bytes of the large blobs written
	saved []saved
}

// Write calls fill with a new batch. If it returns nil, all that fill added is durable.
func (s *Store) Write(ctx context.Context, fill func(*Batch) error) error {
	if err := s.writer.RLock(); err != nil {
		return s.failed(err)
	}
	return s.locked(ctx, false, func() error {
		b := &Batch{store: s, pack: packWriter{store: s}}
		defer b.pack.abort()
		if err := fill(b); err != nil {
			return err
		}
		if err := b.commit(); err != nil {
			return err
		}
		return s.mergePacks(ctx)
	})
}

// KeepRoot notes that the caller is about to record a root: a blob that names
// others. Until the caller has had time to, Collect hands the root to its Marker.
// Two goroutines must not call it at once.
func (b *Batch) KeepRoot(sum Sum) { b.saved = append(b.saved, saved{sum: sum, root: true}) }

// Require fails with ErrMissing or ErrCorrupt unless the store holds the blob.
func (b *Batch) Require(sum Sum, size int64) error {
	if b.store.Holds(sum, size) {
		return nil
	}
	return b.store.missing(sum)
}

func (b *Batch) commit() error {
	b.store.noteGrowth(b.large.Load() + b.pack.size)
	if b.large.Load() > 0 {
		if err := disk.SyncFolder(filepath.Join(b.store.dir, largeDir)); err != nil {
			return b.store.failed(err)
		}
	}
	if err := b.pack.finish(); err != nil {
		return err
	}
	// The journal needs no sync: it covers only the moments before a caller
	// records what it saved, and no caller outlives a power cut.
	journal, err := os.OpenFile(filepath.Join(b.store.dir, journalFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return b.store.failed(err)
	}
	for _, item := range b.saved {
		item.at = time.Now()
		_, writeErr := journal.WriteString(item.String())
		err = errors.Join(err, writeErr)
	}
	return b.store.failed(errors.Join(err, journal.Close()))
}

// stored reports whether the store has a copy that this batch may count on.
func (b *Batch) stored(ctx context.Context, sum Sum, size int64) bool {
	return b.store.Holds(sum, size) && (!b.Recheck || b.store.Verify(ctx, sum) == nil)
}

// smallBuffer holds the largest packed blob, and one byte to show that there is more.
type smallBuffer [MaxPacked + 1]byte

var smallBuffers = sync.Pool{New: func() any { return new(smallBuffer) }}

// Add stores what r gives, and returns the sum and size of those very bytes.
func (b *Batch) Add(ctx context.Context, r io.Reader) (Sum, int64, error) {
	buffer := smallBuffers.Get().(*smallBuffer)
	defer smallBuffers.Put(buffer)
	n, err := fill(r, buffer[:])
	if err != nil {
		return Sum{}, 0, err
	}
	if n > MaxPacked {
		return b.addLarge(ctx, io.MultiReader(bytes.NewReader(buffer[:]), r))
	}
	sum := SumOf(buffer[:n])
	if !b.stored(ctx, sum, int64(n)) {
		err = b.pack.add(sum, buffer[:n])
	}
	return sum, int64(n), err
}

// AddHashed is Add for data whose sum the caller has worked out. It does not
// hash data that is stored already.
func (b *Batch) AddHashed(ctx context.Context, sum Sum, data []byte) error {
	if b.stored(ctx, sum, int64(len(data))) {
		return nil
	}
	_, _, err := b.Add(ctx, bytes.NewReader(data))
	return err
}

// fill reads until buffer is full or r ends. Unlike io.ReadFull, it does not
// confuse a short input with a reader's own io.ErrUnexpectedEOF.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	if err == io.EOF {
		return n, nil
	}
	return n, err
}

func (b *Batch) addLarge(ctx context.Context, r io.Reader) (Sum, int64, error) {
	f, err := b.store.CreateTemp()
	if err != nil {
		return Sum{}, 0, b.store.failed(err)
	}
	sum, size, err := SumReader(ctx, io.TeeReader(r, storeWriter{b.store, f}))
	if err != nil {
		discard(f)
		return Sum{}, 0, err
	}
	return sum, size, b.keepLarge(ctx, f, sum, size)
}

// keepLarge gives a temporary file its name, unless the store has that blob already.
func (b *Batch) keepLarge(ctx context.Context, f *os.File, sum Sum, size int64) error {
	if b.stored(ctx, sum, size) {
		discard(f)
		return nil
	}
	b.large.Add(size)
	return b.store.failed(publish(f, b.store.largePath(sum)))
}

// storeWriter marks its errors as the store's.
type storeWriter struct {
	store *Store
	file  *os.File
}

func (w storeWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, w.store.failed(err)
}
