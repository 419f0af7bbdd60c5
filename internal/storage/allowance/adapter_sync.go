package allowance

import (
	"cmp"

	"loopproof/internal/core/budget"
)

// A storeState is what an adapter's store held when it was read.
type storeState struct {
	// count is how many calls it holds, and calls are those not recorded here
	// yet. pinned says that it has a policy.json.
	calls  []budget.Call
	count  int
	pinned bool
}

// store returns the adapter's store, if the account's calls are also written to one.
func (a Account) store() (adapterStore, bool) {
	if a.policy == nil || a.policy.StoreDir == "" {
		return "", false
	}
	return storeOf(a.policy.StoreDir, a.Scope), true
}

// readCounter names the counter of how many of a store's calls have been read.
func readCounter(f adapterStore) string { return "filed/" + string(f) }

// inspect resolves the scope and the limits, and reads what is new in the
// adapter's store. It writes nothing.
func (x *accountTx) inspect() (storeState, error) {
	if err := x.resolveScope(); err != nil {
		return storeState{}, err
	}
	f, ok := x.account.store()
	if !ok {
		return storeState{}, x.resolveLimits(nil)
	}
	if err := checkStoreDir(x.account.policy.StoreDir); err != nil {
		return storeState{}, err
	}
	read, err := x.alreadyRead(f)
	if err != nil {
		return storeState{}, err
	}
	policy, entries, err := f.read(read)
	if err != nil {
		return storeState{}, err
	}
	if err := x.resolveLimits(policy); err != nil {
		return storeState{}, err
	}
	calls, err := x.unrecorded(entries)
	return storeState{calls, read + len(entries), policy != nil}, err
}

// catchUp records what inspect finds.
func (x *accountTx) catchUp() (storeState, error) {
	stored, err := x.inspect()
	if err != nil {
		return storeState{}, err
	}
	return stored, cmp.Or(x.pin(), x.spend(stored.calls...), x.noteRead(stored.count))
}

// alreadyRead is how many of the store's calls need not be read again. It is 0
// if the last of those is gone or unknown, as when the store was made anew.
func (x *accountTx) alreadyRead(f adapterStore) (int, error) {
	n, err := counter(x.tx, x.stream().Name, readCounter(f))
	if err != nil || n == 0 {
		return 0, err
	}
	if last, unreadable := f.call(n); unreadable == nil {
		if known, err := x.find(last.ID); known != nil || err != nil {
			return n, err
		}
	}
	return 0, nil
}

func (x *accountTx) noteRead(count int) error {
	f, ok := x.account.store()
	if !ok {
		return nil
	}
	n, err := counter(x.tx, x.stream().Name, readCounter(f))
	if err == nil && n != count {
		_, err = x.tx.Add(x.stream().Name, readCounter(f), int64(count-n))
	}
	return err
}

// writeToStore adds a call to the adapter's store, if there is one. It fails with
// fs.ErrExist if that has changed since it was inspected.
func (x *accountTx) writeToStore(call budget.Call, stored storeState) error {
	f, ok := x.account.store()
	if !ok {
		return nil
	}
	if !stored.pinned {
		if err := f.create(*x.account.policy); err != nil {
			return err
		}
	}
	if err := f.add(stored.count+1, *x.account.policy, call); err != nil {
		return err
	}
	return x.noteRead(stored.count + 1)
}
