package tree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"loopproof/internal/sys/disk"
)

// Put stores data durably.
func (s *Store) Put(data []byte) (Sum, error) {
	sum, _, err := s.put(bytes.NewReader(data))
	return sum, err
}

// PutFile stores the content of a regular file durably, and returns its sum and size.
func (s *Store) PutFile(path string) (Sum, int64, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Sum{}, 0, err
	}
	h, _, err := openFile(target)
	if errors.Is(err, errReplaced) {
		return Sum{}, 0, fmt.Errorf("cannot store %q: it is not a regular file", path)
	} else if err != nil {
		return Sum{}, 0, err
	}
	defer h.Close()
	return s.put(h)
}

func (s *Store) put(r io.Reader) (sum Sum, size int64, err error) {
	ctx := context.Background()
	if err := s.write(ctx, func(b *batch) (err error) {
		b.distrust = true
		sum, size, err = b.digest(ctx, r)
		b.saved = append(b.saved, saved{sum: sum})
		return err
	}); err != nil {
		return Sum{}, 0, err
	}
	return sum, size, nil
}

// batch is one durable write. Nothing that it finds in the store can be
// collected before it has journalled what it saved.
type batch struct {
	*Store
	pack     packWriter
	large    atomic.Bool // a large blob was written
	distrust bool        // verify a stored copy before counting on it
	saved    []saved
}

func (s *Store) write(ctx context.Context, fill func(*batch) error) error {
	if err := s.writer.RLock(); err != nil {
		return s.failed(err)
	}
	return s.locked(ctx, false, func() error {
		b := &batch{Store: s, pack: packWriter{store: s}}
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

func (b *batch) commit() error {
	if b.large.Load() {
		if err := disk.SyncFolder(filepath.Join(b.dir, largeDir)); err != nil {
			return b.failed(err)
		}
	}
	if err := b.pack.finish(); err != nil {
		return err
	}
	// The journal needs no sync: it covers only the moments before a caller
	// records what it saved, and no caller outlives a power cut.
	journal, err := os.OpenFile(filepath.Join(b.dir, journalFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return b.failed(err)
	}
	for _, item := range b.saved {
		item.at = time.Now()
		_, writeErr := journal.WriteString(item.String())
		err = errors.Join(err, writeErr)
	}
	return b.failed(errors.Join(err, journal.Close()))
}

func (b *batch) stored(ctx context.Context, sum Sum, size int64) bool {
	return b.holds(sum, size) && (!b.distrust || b.verify(ctx, sum) == nil)
}

func (b *batch) putTree(t *Tree) error {
	ctx := context.Background()
	id, pages, err := encodeManifest(t.entries, func(sum Sum, data []byte) error {
		if b.stored(ctx, sum, int64(len(data))) {
			return nil
		}
		_, _, err := b.digest(ctx, bytes.NewReader(data))
		return err
	})
	if err == nil {
		t.once.Do(func() { t.id, t.pages = id, pages })
		b.saved = append(b.saved, saved{sum: Sum(id), tree: true})
	}
	return err
}

// digest hashes r, and stores the very bytes that it hashed. A nil batch only hashes.
func (b *batch) digest(ctx context.Context, r io.Reader) (Sum, int64, error) {
	buffer := buffers.Get().(*[maxPacked + 1]byte)
	defer buffers.Put(buffer)
	n, err := fill(r, buffer[:])
	if err != nil {
		return Sum{}, 0, err
	}
	if n > maxPacked {
		return b.digestLarge(ctx, io.MultiReader(bytes.NewReader(buffer[:]), r))
	}
	sum := SumOf(buffer[:n])
	if b != nil && !b.stored(ctx, sum, int64(n)) {
		err = b.pack.add(sum, buffer[:n])
	}
	return sum, int64(n), err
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

func (b *batch) digestLarge(ctx context.Context, r io.Reader) (Sum, int64, error) {
	hash := sha256.New()
	if b == nil {
		size, err := stream(ctx, hash, r)
		if err != nil {
			return Sum{}, 0, err
		}
		return Sum(hash.Sum(nil)), size, nil
	}
	f, err := b.createTemp()
	if err != nil {
		return Sum{}, 0, b.failed(err)
	}
	size, err := stream(ctx, io.MultiWriter(hash, storeWriter{b.Store, f}), r)
	sum := Sum(hash.Sum(nil))
	switch {
	case err != nil:
		discard(f)
		return Sum{}, 0, err
	case b.stored(ctx, sum, size):
		discard(f)
		return sum, size, nil
	}
	b.large.Store(true)
	return sum, size, b.failed(publish(f, b.largePath(sum)))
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
