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
			`Write them there first, as in "allowance": {"max_calls": 8}. To lift the limits, add --unlimited.`, a.source())
	case a.Allowance != nil && m.Unlimited:
		return standing, fault.Invalid("has_allowance", "%s still gives an allowance, which the next call would pin again\nRemove it there first.", a.source())
	}
	err = a.transact(ctx, a.Home.Events.Update, func(b *book) error {
		if err := b.amend(m); err != nil {
			return err
		}
		if _, err := b.catchUp(); err != nil {
			return err
		}
		standing, err = b.standing()
		return err
	})
	return standing, err
}

func (b *book) amend(m Amendment) (err error) {
	if m.Separate {
		err = b.hold(b.account.Scope)
	} else {
		err = b.findHolder()
	}
	if err != nil {
		return err
	}
	limits := b.account.Allowance
	if old := b.terms.allowance(); old != nil && limits != nil && !b.statesPaths() {
		limits = &budget.Allowance{MaxCalls: limits.MaxCalls, PhaseLimits: limits.PhaseLimits, Paths: old.Paths}
	}
	return b.setTerms(Terms{Allowance: limits, By: m.By, Reason: m.Reason})
}

// History lists the limits that the scope has had, oldest first.
func (a Account) History(ctx context.Context) (terms []Terms, err error) {
	err = a.transact(ctx, a.Home.Events.View, func(b *book) error {
		if err := b.findHolder(); err != nil {
			return err
		}
		terms, err = readTerms(b.tx, b.holder)
		return err
	})
	return terms, err
}
