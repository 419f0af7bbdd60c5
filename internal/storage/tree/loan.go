package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// A Loan lets one working copy use the installed dependencies of a folder of ignored files
// by hard links, where the file system has no clones. That saves a whole copy of them.
//
// A command that removes or replaces such a file leaves the folder's own as it was. One
// that writes into it changes both. So every SyncIgnored from the folder first finds those
// files, by a ledger of their stamps and sums, and takes them from Origin again.
type Loan struct {
	// From lends to copies that lie under To, and was itself copied from Origin. All are free of links.
	From, To, Origin string
}

// ledgerName is the ledger's file in Loan.From. No tree or copy takes a file of such a name.
const ledgerName = disk.TempPrefix + "lent" + disk.TempSuffix

type loan struct {
	Loan
	// busy is held for the length of a sync, and mu for a use of lent.
	busy, mu sync.Mutex
	lent     map[string]lentFile
	changed  bool
}

type lentFile struct {
	stamp stamp
	sum   blob.Sum
}

// Lend makes SyncIgnored follow a loan, until end is called. A process that syncs from a
// folder that has ever lent must call it first.
func (s *Store) Lend(l Loan) (end func()) {
	s.loans.Store(l.From, &loan{Loan: l})
	return func() { s.loans.Delete(l.From) }
}

// runWithLoan is y.run, under the loan of its source if there is one.
func (s *Store) runWithLoan(ctx context.Context, y *syncer) error {
	found, ok := s.loans.Load(y.src)
	// Windows has no ctime, by which to notice a write.
	if !ok || runtime.GOOS == "windows" {
		return y.run(ctx)
	}
	l := found.(*loan)
	l.busy.Lock()
	defer l.busy.Unlock()
	if err := l.read(); err != nil {
		return err
	}
	paths := sortedKeys(l.lent)
	if err := parallel(ctx, len(paths), func(i int) error { return l.mend(ctx, paths[i]) }); err != nil {
		return err
	}
	if disk.Holds(l.To, y.dst) && !canClone(l.From) {
		y.loan = l
	}
	return errors.Join(y.run(ctx), l.write())
}

func (l *loan) read() error {
	text, err := disk.ReadText(filepath.Join(l.From, ledgerName))
	l.lent, l.changed = map[string]lentFile{}, false
	for d := (codec.Decoder{Rest: text}); d.More(); {
		path, known := d.Text(), child{cached: d.Take(cachedSize)}
		if d.Bad {
			return fmt.Errorf("the file %s is damaged. Start a new run", filepath.Join(l.From, ledgerName))
		}
		l.lent[path] = lentFile{known.stamp(), known.sum()}
	}
	return err
}

func (l *loan) write() error {
	if !l.changed {
		return nil
	}
	var ledger []byte
	for path, f := range l.lent {
		ledger = append(f.stamp.append(codec.AppendString(ledger, path)), f.sum[:]...)
	}
	time.Sleep(clockTick) // so that any later write gives a file a new stamp
	return disk.Replace(filepath.Join(l.From, ledgerName), disk.Bytes(ledger))
}

func (l *loan) get(path string) (f lentFile, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f, known = l.lent[path]
	return f, known
}

// note puts a file in the ledger with its present stamp. A zero sum takes it out.
func (l *loan) note(path string, sum blob.Sum) error {
	st, err := lstat(disk.Under(l.From, path))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed = true; sum.IsZero() {
		delete(l.lent, path)
		return nil
	}
	l.lent[path] = lentFile{st, sum}
	return err
}

// mend undoes what a borrower has done to a file.
func (l *loan) mend(ctx context.Context, path string) error {
	was, _ := l.get(path)
	own, original := disk.Under(l.From, path), disk.Under(l.Origin, path)
	if st, err := lstat(own); err == nil && st == was.stamp {
		return nil
	}
	// Removing a link changes the stamp too, and nothing else.
	if sum, err := sumOnDisk(ctx, own, kindFile); err == nil && sum == was.sum {
		return errors.Join(os.Chmod(own, was.stamp.mode.Perm()), os.Chtimes(own, time.Time{}, time.Unix(0, was.stamp.mtime)), l.note(path, sum))
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	ways := newFolders(l.From)
	st, err := lstat(original)
	if disk.Gone(err) || err == nil && st.kind() != kindFile {
		err = errors.Join(ways.unlock(slash.Dir(path)), disk.Remove(own))
	} else if err == nil {
		err = errors.Join(ways.unlock(slash.Dir(path)), replace(own, func(temp string) error { return new(copier).copy(original, temp, st) }))
	}
	if err := errors.Join(err, ways.relock()); err != nil {
		return err
	}
	return l.note(path, blob.Sum{})
}

// link makes dst a name for the lender's file, and reports whether it could.
func (l *loan) link(ctx context.Context, path, dst string, from stamp) (bool, error) {
	own := disk.Under(l.From, path)
	f, known := l.get(path)
	to, err := lstat(dst)
	linked := err == nil && to == from
	if linked && known {
		return true, nil
	}
	if !known {
		if f.sum, err = sumOnDisk(ctx, own, kindFile); err != nil {
			return false, ctx.Err()
		}
	}
	if !linked && replace(dst, func(temp string) error { return os.Link(own, temp) }) != nil {
		return false, nil //nolint:nilerr // Where there are no links, the caller copies the file.
	}
	return true, l.note(path, f.sum)
}
