// Package allowance keeps the count of a scope's model calls, across runs,
// processes and crashes.
//
// A reservation is durable before it is granted, and nothing takes one back.
// The first one pins the limits; only an amendment changes them. A scope with
// no allowance of its own draws on the one that covers the same files, so a new
// name refills nothing.
package allowance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
)

// ErrRepeated means that a call's id was reserved before. Whatever became of
// that call, it must not be launched again.
var ErrRepeated = errors.New("was reserved before")

// An Account is a scope, with the limits that one caller has for it.
type Account struct {
	Home           *home.Home
	Project, Scope string
	// Allowance is nil if the settings give none. One that is pinned still holds.
	Allowance *budget.Allowance
	// Frozen says that Allowance was read when a run started. If the owner has
	// amended the limits since, the amendment applies, and the difference is no error.
	Frozen bool

	// policy is set where an adapter's file takes the place of the settings.
	policy *budget.Policy
}

// DefaultScope is the scope of a project that names none.
func DefaultScope(h *home.Home, project string) string {
	project = h.ProjectName(project)
	name := strings.Trim(regexp.MustCompile(`[^A-Za-z0-9_]+`).ReplaceAllString(filepath.Base(project), "-"), "-")
	return cmp.Or(name[:min(len(name), 40)], "project") + "-" + home.ProjectKey(project)[:8]
}

// ForPolicy returns the account that an adapter's policy names. A policy file in
// the run's workspace stands for the project's; outside a run, workspace is "".
func (a Account) ForPolicy(p budget.Policy, workspace string) (Account, error) {
	if !p.Valid() {
		return Account{}, fault.New(halt.InvariantFailed, "bad_policy", "the policy %s has a scope, a phase or a limit that cannot be used\n"+
			"A scope starts with a letter or a digit, and has at most 100 of them and . _ -", p.File)
	}
	if name, inside := disk.Within(workspace, p.File); inside {
		p.File = filepath.Join(a.Project, name)
	}
	return Account{Home: a.Home, Scope: p.Scope, Allowance: &p.Allowance, policy: &p}, nil
}

// Reserve spends one call, durably, or refuses it. Launch only if it returns
// no error. A refusal for lack of calls comes with the standing.
func (a Account) Reserve(ctx context.Context, call budget.Call) (standing budget.Standing, err error) {
	if err := validate(call); err != nil {
		return standing, err
	}
	var refusal error
	err = a.transact(ctx, a.Home.Events.Update, func(x *accountTx) error {
		// A refusal commits too, so that what the adapter's store held and the
		// limits that refused the call are not forgotten.
		standing, refusal, err = x.reserve(call)
		return err
	})
	if err != nil {
		return budget.Standing{}, err
	}
	return standing, refusal
}

func validate(call budget.Call) error {
	switch {
	case !budget.ValidPhase(call.Phase):
		return fault.Invalid("bad_phase", "a phase cannot be called %q\nGive --phase a name in lower-case letters, digits, _ and -, such as builder.", call.Phase)
	case !budget.ValidCallID(call.ID):
		return fault.Invalid("bad_call_id", "a call cannot have the id %q\nGive --call-id up to 256 letters, digits and / . _ -, starting with a letter or a digit.", call.ID)
	}
	return nil
}

// Standing says what is left, and writes nothing. It fails as Reserve would on
// changed limits or a damaged record, but not on an exhausted allowance.
func (a Account) Standing(ctx context.Context) (standing budget.Standing, err error) {
	err = a.transact(ctx, a.Home.Events.View, func(x *accountTx) error {
		stored, err := x.inspect()
		if err == nil {
			standing, err = x.standing(stored.calls...)
		}
		return err
	})
	return standing, err
}

// Calls lists what a run reserved, oldest first, whichever scopes it drew on.
func (a Account) Calls(ctx context.Context, runID string) ([]budget.Call, error) {
	calls, err := eventlog.DecodeAll[budget.Call](a.Home.Events.Read(ctx, runStream(runID).Name, 0))
	return calls, Damaged(err)
}

func (a Account) transact(ctx context.Context, within func(context.Context, func(*eventlog.Tx) error) error, fn func(*accountTx) error) error {
	locations := a.locations()
	return Damaged(within(ctx, func(tx *eventlog.Tx) error {
		return fn(&accountTx{account: a, tx: tx, locations: locations})
	}))
}

// Damaged makes a damaged store a cost anomaly, since what was spent is then
// unknown. Other errors pass through.
func Damaged(err error) error {
	if _, damaged := errors.AsType[*eventlog.DamageError](err); damaged || errors.Is(err, eventlog.ErrCorrupt) {
		return anomaly("store_damaged", "the calls that were spent cannot be counted: %w", err)
	}
	return err
}

func anomaly(cause, format string, args ...any) error {
	return fault.New(halt.CostAnomaly, cause, format, args...)
}

// Covers fails unless each of several phases could make one call. It reserves
// nothing: it lets a run stop before a call that is no use without the others.
func (a Account) Covers(ctx context.Context, phases ...string) error {
	s, err := a.Standing(ctx)
	if err != nil {
		return err
	}
	for _, phase := range phases {
		if err := a.refusal(s, phase); err != nil {
			return err
		}
	}
	if s.Remaining != nil && *s.Remaining < len(phases) {
		return a.exhausted(s, fmt.Errorf("the scope %q has used %d of %d, and the next attempt needs %d calls: %s",
			s.Scope, s.Used, *s.MaxCalls, len(phases), strings.Join(phases, " and ")))
	}
	return nil
}

// refusal is budget.Admit with its halt reason and the way forward.
func (a Account) refusal(s budget.Standing, phase string) error {
	switch err := budget.Admit(s, phase); {
	case errors.Is(err, budget.ErrUnlisted):
		return fault.Invalid("bad_phase", "%w\nTo allow it, the owner lists it in %s.", err, a.howToAmend())
	case err != nil:
		return a.exhausted(s, err)
	}
	return nil
}

func (a Account) exhausted(s budget.Standing, why error) error {
	return fault.New(halt.BudgetExceeded, "allowance_exhausted", "%w\n%sTo go on, the owner raises the limit in %s.", why, a.sharingNote(s.Scope), a.howToAmend())
}
