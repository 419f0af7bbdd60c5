package tree

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"loopproof/internal/sys/disk"
)

// Why something cannot be read from a store.
var (
	ErrMissing = errors.New("not in the store")
	ErrCorrupt = errors.New("damaged in the store")
	ErrNewer   = errors.New("was written by a newer loopproof")
)

const (
	storeFormat = "loopproof blobs 1\n"
	formatFile  = "format"
	journalFile = "recent"
	writeLock   = "lock"
	writersLock = "writers.lock"
	mergeLock   = "merge.lock"
	packDir     = "packs"
	largeDir    = "large"
	damagedDir  = "damaged"
	cacheDir    = "cache"
	tempDir     = "tmp"

	// maxPacked is the size of the largest blob that goes into a pack.
	maxPacked = 1 << 20
	lockWait  = 10 * time.Minute
)

// Store holds blobs, trees and stat caches in one folder. Any number of
// goroutines and processes may use it at once.
type Store struct {
	dir   string
	packs packSet
	// writer is held, shared, from the first save until Close.
	writer *flock.Flock
	source Source
}

// Open opens the store in dir, creating it if need be. It reads no pack.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, unwritable(dir, err)
	}
	dir, err := realRoot(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, packs: packSet{dir: dir}, writer: flock.New(filepath.Join(dir, writersLock))}
	format, err := readText(filepath.Join(dir, formatFile))
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot open the store: %w", err)
	case format == "":
		if err := s.create(); err != nil {
			return nil, s.failed(err)
		}
	case format == storeFormat:
	case !regexp.MustCompile(`^loopproof blobs \d+\n$`).MatchString(format):
		return nil, fmt.Errorf("the file %s is %w: it names no format; restore it from a backup", filepath.Join(dir, formatFile), ErrCorrupt)
	default:
		return nil, fmt.Errorf("the store in %s %w (%.40q), and was left untouched; upgrade loopproof", dir, ErrNewer, strings.TrimSpace(format))
	}
	return s, nil
}

func (s *Store) create() error {
	for _, dir := range []string{packDir, largeDir, damagedDir, cacheDir, tempDir} {
		if err := os.MkdirAll(filepath.Join(s.dir, dir), 0o700); err != nil {
			return err
		}
	}
	// Another process may have made the store meanwhile, and be sweeping its temporary files.
	if err := s.locked(context.Background(), false, func() error { return s.replaceFile(formatFile, storeFormat) }); err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(s.dir))
}

// Close releases the store's open files.
func (s *Store) Close() error { return errors.Join(s.packs.close(), s.writer.Close()) }

// ErrUnwritable tells a failure to write the store from a failure to read a project.
var ErrUnwritable = errors.New("cannot write to the store")

func unwritable(dir string, err error) error {
	return fmt.Errorf("%w in %s: %w. Check that it is writable and that its disk has room", ErrUnwritable, dir, err)
}

func (s *Store) failed(err error) error {
	if err == nil || errors.Is(err, ErrUnwritable) {
		return err
	}
	return unwritable(s.dir, err)
}

func (s *Store) missing(sum Sum) error {
	if s.packs.wasDamaged(sum) {
		return s.corrupt(sum)
	}
	if s.source != nil {
		return fmt.Errorf("blob %.12s is %w, here or where it is shared; if it is one of a run's unchanged files, fetch the commit that the run started from", sum, ErrMissing)
	}
	return fmt.Errorf("blob %.12s is %w at %s; `loopproof report` says whether gc discarded it", sum, ErrMissing, s.dir)
}

func (s *Store) corrupt(sum Sum) error {
	return fmt.Errorf("blob %.12s is %w at %s; check that disk. The next snapshot of the same content will repair it", sum, ErrCorrupt, s.dir)
}

func (s *Store) createTemp() (*os.File, error) {
	dir := filepath.Join(s.dir, tempDir)
	f, err := os.CreateTemp(dir, "")
	if gone(err) && os.Mkdir(dir, 0o700) == nil {
		return os.CreateTemp(dir, "")
	}
	return f, err
}

// publish syncs and closes a temporary file, and only then names it. The name
// is durable once its folder is synced.
func publish(f *os.File, path string) error {
	err := errors.Join(f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		discard(f)
	}
	return err
}

// discard drops a temporary file. Collect removes any that this leaves.
func discard(f *os.File) {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

func (s *Store) replaceFile(name, content string) error {
	f, err := s.createTemp()
	if err != nil {
		return err
	}
	if _, err := f.WriteString(content); err != nil {
		discard(f)
		return err
	}
	if err := publish(f, filepath.Join(s.dir, name)); err != nil {
		return err
	}
	return disk.SyncFolder(s.dir)
}

// locked runs do under the store's lock, shared or alone, with a current list of packs.
func (s *Store) locked(ctx context.Context, alone bool, do func() error) error {
	lock := flock.New(filepath.Join(s.dir, writeLock))
	acquire := lock.TryRLockContext
	if alone {
		acquire = lock.TryLockContext
	}
	wait, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	if _, err := acquire(wait, 5*time.Millisecond); ctx.Err() != nil {
		return errors.Join(ctx.Err(), lock.Close())
	} else if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another loopproof has kept the store in %s locked for %v: let it finish or stop it, and try again", s.dir, lockWait)
	} else if err != nil {
		return s.failed(err)
	}
	defer lock.Close()
	if err := s.packs.refresh(); err != nil {
		return err
	}
	return do()
}

func (s *Store) largePath(sum Sum) string { return filepath.Join(s.dir, largeDir, sum.String()) }

// holds is Has for a known size, from the packs as last listed.
func (s *Store) holds(sum Sum, size int64) bool {
	if size <= maxPacked {
		return s.packs.has(sum)
	}
	st, err := lstat(s.largePath(sum))
	return err == nil && st.size == size
}

// Has reports whether the blob is stored and not known to be damaged.
func (s *Store) Has(sum Sum) bool {
	if _, err := lstat(s.largePath(sum)); err == nil {
		return true
	}
	return s.packs.refresh() == nil && s.packs.has(sum)
}

// Locate gives the file that holds each blob, or "" for one that is missing or
// known to be damaged. Small blobs share a file. It reads no content that is here.
func (s *Store) Locate(sums []Sum) ([]string, error) {
	if err := cmp.Or(s.Fetch(sums...), s.packs.refresh()); err != nil {
		return nil, err
	}
	files := make([]string, len(sums))
	for i, sum := range sums {
		if pack := s.packs.holder(sum); pack != "" {
			files[i] = filepath.Join(s.dir, packDir, pack)
		} else if _, err := lstat(s.largePath(sum)); err == nil {
			files[i] = s.largePath(sum)
		}
	}
	return files, nil
}

// Get returns a blob, verified. It fails with ErrMissing or ErrCorrupt.
func (s *Store) Get(sum Sum) ([]byte, error) {
	data, large, err := s.find(sum)
	if large == nil {
		return data, err
	}
	defer large.Close()
	if data, err = io.ReadAll(large); err != nil {
		return nil, err
	}
	return data, nil
}

// Reader streams a blob. If the blob is damaged, the error is ErrCorrupt, at
// the latest in place of io.EOF.
func (s *Store) Reader(sum Sum) (io.ReadCloser, error) {
	data, large, err := s.find(sum)
	if err != nil || large != nil {
		return large, err
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// find returns a packed blob's bytes, or a reader of a large one.
func (s *Store) find(sum Sum) (data []byte, large io.ReadCloser, err error) {
	if data, large, err = s.findHere(sum); s.source == nil || !errors.Is(err, ErrMissing) && !errors.Is(err, ErrCorrupt) {
		return data, large, err
	}
	if err := s.Fetch(sum); err != nil {
		return nil, nil, err
	}
	return s.findHere(sum)
}

func (s *Store) findHere(sum Sum) (data []byte, large io.ReadCloser, err error) {
	if data, ok := s.packs.get(sum); ok {
		return data, nil, nil
	}
	f, err := os.Open(s.largePath(sum))
	if err == nil {
		return nil, &verifier{store: s, file: f, want: sum, hash: sha256.New()}, nil
	} else if !gone(err) {
		return nil, nil, err
	}
	if err := s.packs.refresh(); err != nil {
		return nil, nil, err
	}
	if data, ok := s.packs.get(sum); ok {
		return data, nil, nil
	}
	return nil, nil, s.missing(sum)
}

// verify reads a blob through.
func (s *Store) verify(ctx context.Context, sum Sum) error {
	r, err := s.Reader(sum)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = stream(ctx, io.Discard, r)
	return err
}

// verifier reads a large blob, and sets it aside if it turns out damaged.
type verifier struct {
	store *Store
	file  *os.File
	want  Sum
	hash  hash.Hash
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.file.Read(p)
	v.hash.Write(p[:n])
	if err != io.EOF || Sum(v.hash.Sum(nil)) == v.want {
		return n, err
	}
	// Another process may have repaired it meanwhile, and the store may be read-only.
	read, errRead := v.file.Stat()
	named, errNamed := os.Stat(v.file.Name())
	if errRead == nil && errNamed == nil && os.SameFile(read, named) {
		_ = os.Rename(v.file.Name(), filepath.Join(v.store.dir, damagedDir, v.want.String()))
	}
	return n, v.store.corrupt(v.want)
}

func (v *verifier) Close() error { return v.file.Close() }
