package allowance

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/storage/eventlog"
)

// An accountTx is an account within one transaction.
type accountTx struct {
	account   Account
	tx        *eventlog.Tx
	locations []string

	// charged is the scope that the calls count against, and recorded holds its
	// latest limits, if it has any. Both are set by resolveScope.
	charged  string
	recorded *Limits
	// limits are those that govern, as set by resolveLimits. They may not be pinned yet.
	limits *budget.Allowance
}

func (x *accountTx) stream() eventlog.Stream { return scopeStream(x.charged) }

// openScope opens a scope's own record.
func (x *accountTx) openScope(scope string) error {
	terms, err := readLimits(x.tx, scope)
	x.charged, x.recorded = scope, nil
	if len(terms) > 0 {
		x.recorded = &terms[len(terms)-1]
	}
	return err
}

// resolveScope opens the account's own scope if that has limits. Failing that, it
// opens the scope whose allowance covers the same files, if there is one.
func (x *accountTx) resolveScope() error {
	a := x.account
	if err := x.openScope(a.Scope); err != nil || x.recorded != nil {
		return err
	}
	scopes, _, err := x.scopesAtLocations()
	if err != nil {
		return err
	}
	var candidates []string
	for _, scope := range scopes {
		if err := x.openScope(scope); err != nil {
			return err
		}
		if pinned := x.recorded.allowance(); pinned != nil && (a.Allowance == nil || budget.Overlap(pinned.Paths, a.Allowance.Paths)) {
			candidates = append(candidates, scope)
		}
	}
	switch len(candidates) {
	case 0:
		return x.openScope(a.Scope)
	case 1:
		return x.openScope(candidates[0])
	}
	return anomaly("scope_ambiguous", "the scope %q has no allowance of its own, and covers the files of several that do: %s\n"+
		"Use one of those names. If this is other work, the owner runs %s.", a.Scope, strings.Join(candidates, ", "), a.amendCommand(" --separate"))
}

// scopesAtLocations returns the scopes that have been used at the account's
// locations, and the locations at which the charged scope has not been.
func (x *accountTx) scopesAtLocations() (scopes, missing []string, err error) {
	for _, location := range x.locations {
		found, err := eventlog.DecodeAll[locationBody](x.tx.Find(locationStream.Name, location))
		if err != nil {
			return nil, nil, err
		}
		if !slices.Contains(found, locationBody{x.charged}) {
			missing = append(missing, location)
		}
		for _, m := range found {
			scopes = append(scopes, m.Scope)
		}
	}
	slices.Sort(scopes)
	return slices.Compact(scopes), missing, nil
}

// ownsPaths reports whether the account may set the charged scope's paths. It
// may not if it is a policy file, which has none, or if it draws on another scope.
func (x *accountTx) ownsPaths() bool { return x.account.policy == nil && x.charged == x.account.Scope }

// resolveLimits works out the limits, from those that are pinned, those that a LoopExec
// store has pinned, and those that the account states. All that exist must be
// the same, unless an amendment overrules the older ones.
func (x *accountTx) resolveLimits(stored *budget.Policy) error {
	a, pinned := x.account, x.recorded.allowance()
	if stored != nil && !x.recorded.amended() {
		if pinned != nil && !pinned.SameLimits(stored.Allowance) {
			return anomaly("policy_changed", "the scope %q is pinned to %s, but %s says %s\nThe owner settles it with %s.",
				x.charged, pinned, stored.File, stored.Allowance, a.amendCommand(""))
		}
		if pinned == nil && (a.Allowance == nil || !a.Allowance.SameLimits(stored.Allowance)) {
			pinned = &stored.Allowance
		}
	}
	x.limits = cmp.Or(pinned, a.Allowance)
	switch {
	case pinned == nil, a.Allowance == nil, a.Frozen && x.recorded.amended():
	case !pinned.SameLimits(*a.Allowance), x.ownsPaths() && !slices.Equal(pinned.Paths, a.Allowance.Paths):
		return anomaly("policy_changed", "the scope %q is pinned to %s, but %s now says %s\n%sPut that back, or have the owner record the change with %s.",
			x.charged, pinned, a.limitsFile(), a.Allowance, a.sharingNote(x.charged), a.amendCommand(""))
	}
	return nil
}

// pin records the limits that govern, if they are new, and where they are used.
func (x *accountTx) pin() error {
	switch {
	case x.limits == nil:
		return nil
	case x.recorded.allowance() == nil:
		return x.setLimits(Limits{Allowance: x.limits})
	}
	return x.addLocations()
}

func (x *accountTx) setLimits(t Limits) error {
	// Limits that are copied from another store keep their date.
	t.At, x.recorded, x.limits = cmp.Or(t.At, time.Now().UTC()), &t, t.Allowance
	if err := x.tx.Put(x.stream(), termsType, termsType, t); err != nil {
		return err
	}
	if _, err := x.tx.Add(x.stream().Name, termsCounter, 1); err != nil {
		return err
	}
	return x.addLocations()
}

func (x *accountTx) addLocations() error {
	_, missing, err := x.scopesAtLocations()
	for _, location := range missing {
		err = cmp.Or(err, x.tx.Put(locationStream, locationType, location, locationBody{x.charged}))
	}
	return err
}

// standing also counts calls that are not recorded yet.
func (x *accountTx) standing(more ...budget.Call) (budget.Standing, error) {
	used, err := counter(x.tx, x.stream().Name, callsCounter)
	if err != nil {
		return budget.Standing{}, err
	}
	tally := budget.Tally{Used: used, ByPhase: map[string]int{}}
	if x.limits != nil {
		for phase := range x.limits.PhaseLimits {
			if tally.ByPhase[phase], err = counter(x.tx, x.stream().Name, phaseCounter(phase)); err != nil {
				return budget.Standing{}, err
			}
		}
	}
	return budget.NewStanding(x.charged, x.limits, tally.With(more...)), nil
}

// find returns the recorded call with an id, or nil.
func (x *accountTx) find(id string) (*budget.Call, error) {
	calls, err := eventlog.DecodeAll[budget.Call](x.tx.Find(x.stream().Name, callKey(id)))
	if len(calls) == 0 {
		return nil, err
	}
	return &calls[0], nil
}

// unrecorded returns the entries that are not recorded yet, and refuses any that
// contradicts another or the record.
func (x *accountTx) unrecorded(entries []SourceCall) ([]budget.Call, error) {
	var calls []budget.Call
	first := make(map[string]string, len(entries))
	for _, e := range entries {
		if where, repeated := first[e.ID]; repeated {
			return nil, anomaly("call_repeated", "%s: the call %q is also at %s\nKeep one of the two or, if it was launched twice, give each an id of its own.", e.Where, e.ID, where)
		}
		first[e.ID] = e.Where
		switch known, err := x.find(e.ID); {
		case err != nil:
			return nil, err
		case known == nil:
			calls = append(calls, e.Call)
		case known.Phase != e.Phase:
			return nil, anomaly("call_repeated", "%s: the call %q has the phase %q, but is on record as %q\nCorrect the phase or, if it is another call, give it an id of its own.",
				e.Where, e.ID, e.Phase, known.Phase)
		}
	}
	return calls, nil
}

// spend records calls, whatever the limits say.
func (x *accountTx) spend(calls ...budget.Call) (err error) {
	if len(calls) == 0 {
		return nil
	}
	events := make([]eventlog.Event, len(calls))
	for i, call := range calls {
		if events[i], err = eventlog.Encode(callType, callKey(call.ID), call); err != nil {
			return err
		}
	}
	if err := x.tx.Ensure(x.stream()); err != nil {
		return err
	}
	if _, err := x.tx.Append(x.stream().Name, eventlog.Any, events...); err != nil {
		return err
	}
	for phase, n := range (budget.Tally{}).With(calls...).ByPhase {
		if _, err := x.tx.Add(x.stream().Name, phaseCounter(phase), int64(n)); err != nil {
			return err
		}
	}
	_, err = x.tx.Add(x.stream().Name, callsCounter, int64(len(calls)))
	return err
}

// reserve writes the call to the adapter's store before it records it here. A
// crash between the two leaves it spent, since the next inspect finds it there.
func (x *accountTx) reserve(call budget.Call) (s budget.Standing, refusal, err error) {
	for {
		stored, err := x.catchUp()
		if err != nil {
			return s, nil, err
		}
		known, err := x.find(call.ID)
		if err != nil {
			return s, nil, err
		}
		if s, err = x.standing(); err != nil {
			return s, nil, err
		}
		if known != nil {
			return s, anomaly("call_repeated", "the call %q %w, so it may have been launched already\nGive each launch an id of its own.", call.ID, ErrRepeated), nil
		}
		if refusal := x.account.refusal(s, call.Phase); refusal != nil {
			return s, refusal, nil
		}
		// Somebody with another state folder may have taken the next number.
		if err := x.writeToStore(call, stored); !errors.Is(err, fs.ErrExist) {
			if err != nil {
				return s, nil, err
			}
			s, err = x.grant(call)
			return s, nil, err
		}
	}
}

func (x *accountTx) grant(call budget.Call) (budget.Standing, error) {
	if err := x.spend(call); err != nil {
		return budget.Standing{}, err
	}
	if call.Run != "" {
		if err := x.tx.Put(runStream(call.Run), callType, "", call); err != nil {
			return budget.Standing{}, err
		}
	}
	return x.standing()
}
