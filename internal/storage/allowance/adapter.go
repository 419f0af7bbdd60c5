package allowance

import (
	"cmp"

	"loopproof/internal/core/budget"
)

// filings are what an adapter's store holds.
type filings struct {
	// calls are those that we have no record of, out of count.
	calls  []budget.Call
	count  int
	pinned bool
}

// adapterStore returns the folder in which the account's calls are also filed.
func (a Account) adapterStore() (folder, bool) {
	if a.policy == nil || a.policy.StoreDir == "" {
		return "", false
	}
	return folderOf(a.policy.StoreDir, a.Scope), true
}

// filedCounter is how many of a folder's calls have been read.
func filedCounter(f folder) string { return "filed/" + string(f) }

// survey finds the holder, settles the limits, and reads what is new in the
// adapter's store. It writes nothing.
func (b *book) survey() (filings, error) {
	if err := b.findHolder(); err != nil {
		return filings{}, err
	}
	f, ok := b.account.adapterStore()
	if !ok {
		return filings{}, b.agree(nil)
	}
	if err := checkStoreDir(b.account.policy.StoreDir); err != nil {
		return filings{}, err
	}
	read, err := b.alreadyRead(f)
	if err != nil {
		return filings{}, err
	}
	policy, entries, err := f.read(read)
	if err != nil {
		return filings{}, err
	}
	if err := b.agree(policy); err != nil {
		return filings{}, err
	}
	calls, err := b.unrecorded(entries)
	return filings{calls, read + len(entries), policy != nil}, err
}

// catchUp records what a survey finds.
func (b *book) catchUp() (filings, error) {
	filed, err := b.survey()
	if err != nil {
		return filings{}, err
	}
	return filed, cmp.Or(b.pin(), b.spend(filed.calls...), b.noteFiled(filed.count))
}

// alreadyRead is 0 if the folder no longer has a call of ours where we left off,
// as when it was deleted and made again.
func (b *book) alreadyRead(f folder) (int, error) {
	n, err := counter(b.tx, b.stream().Name, filedCounter(f))
	if err != nil || n == 0 {
		return 0, err
	}
	if last, unreadable := f.call(n); unreadable == nil {
		if known, err := b.find(last.ID); known != nil || err != nil {
			return n, err
		}
	}
	return 0, nil
}

func (b *book) noteFiled(count int) error {
	f, ok := b.account.adapterStore()
	if !ok {
		return nil
	}
	n, err := counter(b.tx, b.stream().Name, filedCounter(f))
	if err == nil && n != count {
		_, err = b.tx.Add(b.stream().Name, filedCounter(f), int64(count-n))
	}
	return err
}

// file adds a call to the adapter's store, if there is one. It fails with
// fs.ErrExist if that has changed since the survey.
func (b *book) file(call budget.Call, filed filings) error {
	f, ok := b.account.adapterStore()
	if !ok {
		return nil
	}
	if !filed.pinned {
		if err := f.create(*b.account.policy); err != nil {
			return err
		}
	}
	if err := f.add(filed.count+1, *b.account.policy, call); err != nil {
		return err
	}
	return b.noteFiled(filed.count + 1)
}
