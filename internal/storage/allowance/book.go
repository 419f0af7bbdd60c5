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

// A book is an account within one transaction.
type book struct {
	account Account
	tx      *eventlog.Tx
	marks   []string

	// holder is the scope that the calls count against, and terms are its
	// latest, if it has any. Both are set by findHolder.
	holder string
	terms  *Terms
	// limits are those that govern, as set by agree. They may not be pinned yet.
	limits *budget.Allowance
}

func (b *book) stream() eventlog.Stream { return scopeStream(b.holder) }

// hold opens a scope's own record.
func (b *book) hold(scope string) error {
	terms, err := readTerms(b.tx, scope)
	b.holder, b.terms = scope, nil
	if len(terms) > 0 {
		b.terms = &terms[len(terms)-1]
	}
	return err
}

// findHolder opens the account's own scope if that has terms. Failing that, it
// opens the scope whose allowance covers the same files, if there is one.
func (b *book) findHolder() error {
	a := b.account
	if err := b.hold(a.Scope); err != nil || b.terms != nil {
		return err
	}
	scopes, _, err := b.marked()
	if err != nil {
		return err
	}
	var holders []string
	for _, scope := range scopes {
		if err := b.hold(scope); err != nil {
			return err
		}
		if pinned := b.terms.allowance(); pinned != nil && (a.Allowance == nil || budget.Overlap(pinned.Paths, a.Allowance.Paths)) {
			holders = append(holders, scope)
		}
	}
	switch len(holders) {
	case 0:
		return b.hold(a.Scope)
	case 1:
		return b.hold(holders[0])
	}
	return anomaly("scope_ambiguous", "the scope %q has no allowance of its own, and covers the files of several that do: %s\n"+
		"Use one of those names. If this is other work, the owner runs %s.", a.Scope, strings.Join(holders, ", "), a.amendCommand(" --separate"))
}

// marked returns the scopes that have been used at the account's place, and the
// marks that do not lead to the holder yet.
func (b *book) marked() (scopes, missing []string, err error) {
	for _, mark := range b.marks {
		found, err := eventlog.DecodeAll[markBody](b.tx.Find(markStream.Name, mark))
		if err != nil {
			return nil, nil, err
		}
		if !slices.Contains(found, markBody{b.holder}) {
			missing = append(missing, mark)
		}
		for _, m := range found {
			scopes = append(scopes, m.Scope)
		}
	}
	slices.Sort(scopes)
	return slices.Compact(scopes), missing, nil
}

// statesPaths is false where the account has no say in its holder's paths: a
// policy file has none, and another scope's are its own.
func (b *book) statesPaths() bool { return b.account.policy == nil && b.holder == b.account.Scope }

// agree settles the limits, from those that are pinned, those that a LoopExec
// store has pinned, and those that the account states. All that exist must be
// the same, unless an amendment overrules the older ones.
func (b *book) agree(filed *budget.Policy) error {
	a, pinned := b.account, b.terms.allowance()
	if filed != nil && !b.terms.amended() {
		if pinned != nil && !pinned.SameLimits(filed.Allowance) {
			return anomaly("policy_changed", "the scope %q is pinned to %s, but %s says %s\nThe owner settles it with %s.",
				b.holder, pinned, filed.File, filed.Allowance, a.amendCommand(""))
		}
		if pinned == nil && (a.Allowance == nil || !a.Allowance.SameLimits(filed.Allowance)) {
			pinned = &filed.Allowance
		}
	}
	b.limits = cmp.Or(pinned, a.Allowance)
	switch {
	case pinned == nil, a.Allowance == nil, a.Frozen && b.terms.amended():
	case !pinned.SameLimits(*a.Allowance), b.statesPaths() && !slices.Equal(pinned.Paths, a.Allowance.Paths):
		return anomaly("policy_changed", "the scope %q is pinned to %s, but %s now says %s\n%sPut that back, or have the owner record the change with %s.",
			b.holder, pinned, a.source(), a.Allowance, a.sharing(b.holder), a.amendCommand(""))
	}
	return nil
}

// pin records the limits that govern, if they are new, and where they are used.
func (b *book) pin() error {
	switch {
	case b.limits == nil:
		return nil
	case b.terms.allowance() == nil:
		return b.setTerms(Terms{Allowance: b.limits})
	}
	return b.mark()
}

func (b *book) setTerms(t Terms) error {
	// Terms that are carried from another store keep their date.
	t.At, b.terms, b.limits = cmp.Or(t.At, time.Now().UTC()), &t, t.Allowance
	if err := b.tx.Put(b.stream(), termsType, termsType, t); err != nil {
		return err
	}
	if _, err := b.tx.Add(b.stream().Name, termsCounter, 1); err != nil {
		return err
	}
	return b.mark()
}

func (b *book) mark() error {
	_, missing, err := b.marked()
	for _, mark := range missing {
		err = cmp.Or(err, b.tx.Put(markStream, markType, mark, markBody{b.holder}))
	}
	return err
}

// standing also counts calls that are not recorded yet.
func (b *book) standing(more ...budget.Call) (budget.Standing, error) {
	used, err := counter(b.tx, b.stream().Name, callsCounter)
	if err != nil {
		return budget.Standing{}, err
	}
	tally := budget.Tally{Used: used, ByPhase: map[string]int{}}
	if b.limits != nil {
		for phase := range b.limits.PhaseLimits {
			if tally.ByPhase[phase], err = counter(b.tx, b.stream().Name, phaseCounter(phase)); err != nil {
				return budget.Standing{}, err
			}
		}
	}
	return budget.NewStanding(b.holder, b.limits, tally.With(more...)), nil
}

// find returns the recorded call with an id, or nil.
func (b *book) find(id string) (*budget.Call, error) {
	calls, err := eventlog.DecodeAll[budget.Call](b.tx.Find(b.stream().Name, callKey(id)))
	if len(calls) == 0 {
		return nil, err
	}
	return &calls[0], nil
}

// unrecorded returns the entries that are news, and refuses any that
// contradicts another or the record.
func (b *book) unrecorded(entries []Entry) ([]budget.Call, error) {
	var calls []budget.Call
	first := make(map[string]string, len(entries))
	for _, e := range entries {
		if where, repeated := first[e.ID]; repeated {
			return nil, anomaly("call_repeated", "%s: the call %q is also at %s\nKeep one of the two or, if it was launched twice, give each an id of its own.", e.Where, e.ID, where)
		}
		first[e.ID] = e.Where
		switch known, err := b.find(e.ID); {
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
func (b *book) spend(calls ...budget.Call) (err error) {
	if len(calls) == 0 {
		return nil
	}
	events := make([]eventlog.Event, len(calls))
	for i, call := range calls {
		if events[i], err = eventlog.Encode(callType, callKey(call.ID), call); err != nil {
			return err
		}
	}
	if err := b.tx.Ensure(b.stream()); err != nil {
		return err
	}
	if _, err := b.tx.Append(b.stream().Name, eventlog.Any, events...); err != nil {
		return err
	}
	for phase, n := range (budget.Tally{}).With(calls...).ByPhase {
		if _, err := b.tx.Add(b.stream().Name, phaseCounter(phase), int64(n)); err != nil {
			return err
		}
	}
	_, err = b.tx.Add(b.stream().Name, callsCounter, int64(len(calls)))
	return err
}

// reserve files the call in the adapter's store before it records it here: a
// crash between the two leaves it spent, since the next survey finds it.
func (b *book) reserve(call budget.Call) (s budget.Standing, refusal, err error) {
	for {
		filed, err := b.catchUp()
		if err != nil {
			return s, nil, err
		}
		known, err := b.find(call.ID)
		if err != nil {
			return s, nil, err
		}
		if s, err = b.standing(); err != nil {
			return s, nil, err
		}
		if known != nil {
			return s, anomaly("call_repeated", "the call %q %w, so it may have been launched already\nGive each launch an id of its own.", call.ID, ErrRepeated), nil
		}
		if refusal := b.account.refusal(s, call.Phase); refusal != nil {
			return s, refusal, nil
		}
		// Somebody with another state folder may have taken the next number.
		if err := b.file(call, filed); !errors.Is(err, fs.ErrExist) {
			if err != nil {
				return s, nil, err
			}
			s, err = b.grant(call)
			return s, nil, err
		}
	}
}

func (b *book) grant(call budget.Call) (budget.Standing, error) {
	if err := b.spend(call); err != nil {
		return budget.Standing{}, err
	}
	if call.Run != "" {
		if err := b.tx.Put(runStream(call.Run), callType, "", call); err != nil {
			return budget.Standing{}, err
		}
	}
	return b.standing()
}
