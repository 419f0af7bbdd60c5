package allowance

import (
	"cmp"
	"context"
	"errors"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/fault"
)

// An Import brings a ledger's calls into an account.
type Import struct {
	Ledger Ledger
	By     string
	// Used is how many calls the owner expects the ledger to hold. Remaining, if
	// it is set, is how many they expect to be left afterwards.
	Used      int
	Remaining *int
}

// Imported is the record of an import.
type Imported struct {
	From string `json:"from"`
	// Calls is how many the ledger holds, and New how many had not been counted.
	Calls int       `json:"calls"`
	New   int       `json:"new"`
	By    string    `json:"by"`
	At    time.Time `json:"at"`
}

// Import counts every call of the ledger once, even beyond the limits, or
// changes nothing.
func (a Account) Import(ctx context.Context, in Import) (done Imported, standing budget.Standing, err error) {
	done = Imported{From: in.Ledger.Path, Calls: len(in.Ledger.Entries), By: in.By, At: time.Now().UTC()}
	if done.Calls != in.Used {
		return Imported{}, standing, anomaly("count_mismatch", "the number of calls in %s is %d, but --expect-used says %d; nothing was imported\n"+
			"Every launch counts, failed ones too. Find the difference, then import again.", done.From, done.Calls, in.Used)
	}
	err = a.transact(ctx, a.Home.Events.Update, func(b *book) error {
		if done.New, err = b.merge(in.Ledger); err != nil {
			return err
		}
		if standing, err = b.standing(); err != nil {
			return err
		}
		if err := in.checkRemaining(standing); err != nil || done.New == 0 {
			return err
		}
		return b.tx.Put(b.stream(), importType, importType, done)
	})
	if err != nil {
		return Imported{}, budget.Standing{}, err
	}
	return done, standing, nil
}

// merge records what is new in a ledger, and says how many calls that was.
func (b *book) merge(l Ledger) (int, error) {
	if err := b.findHolder(); err != nil {
		return 0, err
	}
	// The ledger's own limits come first, so that no larger ones are pinned.
	if err := b.agree(l.Policy); err != nil {
		return 0, err
	}
	calls, err := b.unrecorded(l.Entries)
	if err != nil {
		return 0, err
	}
	if err := b.checkPhases(l.Entries, calls); err != nil {
		return 0, err
	}
	if err := cmp.Or(b.pin(), b.spend(calls...)); err != nil {
		return 0, err
	}
	_, err = b.catchUp()
	return len(calls), err
}

// checkPhases refuses a new call that no phase's limit would count: it is more
// likely a misspelling than a phase that has gone.
func (b *book) checkPhases(entries []Entry, calls []budget.Call) error {
	s, phases := budget.NewStanding(b.holder, b.limits, budget.Tally{}), (budget.Tally{}).With(calls...).ByPhase
	for _, e := range entries {
		if err := budget.Admit(s, e.Phase); phases[e.Phase] > 0 && errors.Is(err, budget.ErrUnlisted) {
			return fault.Invalid("bad_ledger", "%s: %w; nothing was imported\nCorrect it there, or else the owner lists it (0 will do) in %s.", e.Where, err, b.account.thenAmend())
		}
	}
	return nil
}

func (in Import) checkRemaining(s budget.Standing) error {
	switch {
	case in.Remaining == nil:
	case s.Remaining == nil:
		return fault.Invalid("no_allowance", "the scope %q has no allowance, so --expect-remaining cannot be checked; nothing was imported\n"+
			"Give it one in the settings, or with --policy.", s.Scope)
	case *s.Remaining != *in.Remaining:
		return anomaly("count_mismatch", "the scope %q would have used %d of %d calls, leaving %d, but --expect-remaining says %d; nothing was imported\n"+
			"Check max_calls, and what `loopproof budget status` counts already.", s.Scope, s.Used, *s.MaxCalls, *s.Remaining, *in.Remaining)
	}
	return nil
}
