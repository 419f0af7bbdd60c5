package blob

import (
	"context"
	"errors"
	"fmt"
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
	tempDir     = "tmp"

	lockWait = 10 * time.Minute
)

// MaxPacked is the size of the largest blob that goes into a pack.
const MaxPacked = 1 << 20

// Store holds blobs in one folder. Any number of
// goroutines and processes may use it at once.
type Store struct {
	dir   string
	packs packSet
	// writer is held, shared, from the first save until Close or AllRecorded.
	writer *flock.Flock
	source Source
}

// Open opens the store in dir, creating it if need be. It reads no pack.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, unwritable(dir, err)
	}
	dir, err := disk.RealDir(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, packs: packSet{dir: dir}, writer: flock.New(filepath.Join(dir, writersLock))}
	format, err := disk.ReadText(filepath.Join(dir, formatFile))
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
	for _, dir := range []string{packDir, largeDir, damagedDir, tempDir} {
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

// Dir returns the store's folder, absolute and free of links.
func (s *Store) Dir() string { return s.dir }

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

// CreateTemp makes a file on the store's disk, for the caller to rename or remove.
// Collect removes any that is left, even one that is still being written.
func (s *Store) CreateTemp() (*os.File, error) {
	dir := filepath.Join(s.dir, tempDir)
	f, err := os.CreateTemp(dir, "")
	if disk.Gone(err) && os.Mkdir(dir, 0o700) == nil {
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
	f, err := s.CreateTemp()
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
