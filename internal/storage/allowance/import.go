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
	Source Source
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

// OpenSource reads what is to be imported, and returns the account that it goes
// to. That is a, unless a has the default scope and no allowance: a LoopExec
// store then keeps its own scope.
func (a Account) OpenSource(path string) (Source, Account, error) {
	source, err := readSource(path, a.Scope)
	if source.Policy != nil && a.Allowance == nil && a.Scope == DefaultScope(a.Home, a.Project) {
		a = Account{Home: a.Home, Scope: source.Policy.Scope}
	}
	return source, a, err
}

// Import counts every call of the ledger once, even beyond the limits, or
// changes nothing.
func (a Account) Import(ctx context.Context, in Import) (done Imported, standing budget.Standing, err error) {
	done = Imported{From: in.Source.Path, Calls: len(in.Source.Calls), By: in.By, At: time.Now().UTC()}
	if done.Calls != in.Used {
		return Imported{}, standing, anomaly("count_mismatch", "the number of calls in %s is %d, but --expect-used says %d; nothing was imported\n"+
			"Every launch counts, failed ones too. Find the difference, then import again.", done.From, done.Calls, in.Used)
	}
	err = a.transact(ctx, a.Home.Events.Update, func(x *accountTx) error {
		if done.New, err = x.merge(in.Source); err != nil {
			return err
		}
		if standing, err = x.standing(); err != nil {
			return err
		}
		if err := in.checkRemaining(standing); err != nil || done.New == 0 {
			return err
		}
		return x.tx.Put(x.stream(), importType, importType, done)
	})
	if err != nil {
		return Imported{}, budget.Standing{}, err
	}
	return done, standing, nil
}

// merge records what is new in a ledger, and says how many calls that was.
func (x *accountTx) merge(l Source) (int, error) {
	if err := x.resolveScope(); err != nil {
		return 0, err
	}
	// The ledger's own limits come first, so that no larger ones are pinned.
	if err := x.resolveLimits(l.Policy); err != nil {
		return 0, err
	}
	calls, err := x.unrecorded(l.Calls)
	if err != nil {
		return 0, err
	}
	if err := x.checkPhases(l.Calls, calls); err != nil {
		return 0, err
	}
	if err := cmp.Or(x.pin(), x.spend(calls...)); err != nil {
		return 0, err
	}
	_, err = x.catchUp()
	return len(calls), err
}

// checkPhases refuses a new call that no phase's limit would count: it is more
// likely a misspelling than a phase that has gone.
func (x *accountTx) checkPhases(entries []SourceCall, calls []budget.Call) error {
	s, phases := budget.NewStanding(x.charged, x.limits, budget.Tally{}), (budget.Tally{}).With(calls...).ByPhase
	for _, e := range entries {
		if err := budget.Admit(s, e.Phase); phases[e.Phase] > 0 && errors.Is(err, budget.ErrUnlisted) {
			return fault.Invalid("bad_ledger", "%s: %w; nothing was imported\nCorrect it there, or else the owner lists it (0 will do) in %s.", e.Where, err, x.account.howToAmend())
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
