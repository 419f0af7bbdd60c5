package allowance

import (
	"context"
	"errors"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/fault"
)

// An Amendment is an owner's decision that the account's limits now hold.
type Amendment struct {
	By, Reason string
	// Separate gives the scope an allowance of its own, where it would draw on
	// that of another.
	Separate bool
	// Unlimited lifts the limits of an account that states none.
	Unlimited bool
}

// Amend pins the account's limits in place of the old ones. All that was spent
// stays spent, what an adapter's store holds included.
func (a Account) Amend(ctx context.Context, m Amendment) (standing budget.Standing, err error) {
	switch {
	case strings.TrimSpace(m.Reason) == "":
		return standing, errors.New("an amendment needs a reason")
	case a.Allowance == nil && !m.Unlimited:
		return standing, fault.Invalid("no_allowance", "%s gives no allowance, so there are no new limits to record\n"+
			`Write them there first, as in "allowance": {"max_calls": 8}. To lift the limits, add --unlimited.`, a.limitsFile())
	case a.Allowance != nil && m.Unlimited:
		return standing, fault.Invalid("has_allowance", "%s still gives an allowance, which the next call would pin again\nRemove it there first.", a.limitsFile())
	}
	err = a.transact(ctx, a.Home.Events.Update, func(x *accountTx) error {
		if err := x.amend(m); err != nil {
			return err
		}
		if _, err := x.catchUp(); err != nil {
			return err
		}
		standing, err = x.standing()
		return err
	})
	return standing, err
}

func (x *accountTx) amend(m Amendment) (err error) {
	if m.Separate {
		err = x.openScope(x.account.Scope)
	} else {
		err = x.resolveScope()
	}
	if err != nil {
		return err
	}
	limits := x.account.Allowance
	if old := x.recorded.allowance(); old != nil && limits != nil && !x.ownsPaths() {
		limits = &budget.Allowance{MaxCalls: limits.MaxCalls, PhaseLimits: limits.PhaseLimits, Paths: old.Paths}
	}
	return x.setLimits(Limits{Allowance: limits, By: m.By, Reason: m.Reason})
}

// History lists the limits that the scope has had, oldest first.
func (a Account) History(ctx context.Context) (terms []Limits, err error) {
	err = a.transact(ctx, a.Home.Events.View, func(x *accountTx) error {
		if err := x.resolveScope(); err != nil {
			return err
		}
		terms, err = readLimits(x.tx, x.charged)
		return err
	})
	return terms, err
}
