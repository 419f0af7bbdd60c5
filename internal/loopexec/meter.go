package loopexec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/run/review"
	"loopproof/internal/verify/phase"
)

// A meterReply is what the reserve and usage hooks print.
type meterReply[T any] struct {
	review.Header
	Phase    string `json:"phase"`
	Enforced bool   `json:"enforced"`
	Calls    []T    `json:"calls"`
}

func (m *meterReply[T]) read(data []byte, r Request) error {
	if err := cmp.Or(phase.Decode(data, m), m.Check(r.subject())); err != nil {
		return err
	}
	switch {
	case m.Phase != r.Phase:
		return fmt.Errorf("its phase is %q, not %q", m.Phase, r.Phase)
	case m.Calls == nil:
		return errors.New("it has no list of calls")
	}
	return nil
}

func (r Request) callPrefix() string { return fmt.Sprintf("%s/%06d/exec/", r.RunID, r.Iteration) }

// checkCall refuses a call that is not this attempt's, or is listed twice.
func (r Request) checkCall(id, callPhase string, seen map[string]bool) error {
	switch {
	case !strings.HasPrefix(id, r.callPrefix()):
		return fmt.Errorf("the call id %q does not start with %s", id, r.callPrefix())
	case seen[id]:
		return fmt.Errorf("the call %s is listed twice", id)
	}
	seen[id] = true
	if callPhase == "" {
		return fmt.Errorf("the call %s has no phase", id)
	}
	return nil
}

// ReadBounds reads the reserve hook's reply, and totals it.
func ReadBounds(data []byte, r Request, mode loop.Mode) (bounds []loop.Bound, total budget.Total, err error) {
	var reply meterReply[loop.Bound]
	if err := reply.read(data, r); err != nil {
		return nil, total, err
	}
	if mode == loop.Strict && !reply.Enforced {
		return nil, total, errors.New(`strict metering needs "enforced": true`)
	}
	seen := map[string]bool{}
	for _, b := range reply.Calls {
		if err := r.checkCall(b.ID, b.Phase, seen); err != nil {
			return nil, total, err
		}
		if b.Money < 0 || b.Tokens < 0 {
			return nil, total, fmt.Errorf("the call %s has a negative bound", b.ID)
		}
		total = total.Add(budget.Usage{Money: &b.Money, Tokens: &b.Tokens})
	}
	return reply.Calls, total, nil
}

type usedCall struct {
	ID     string          `json:"id"`
	Phase  string          `json:"phase"`
	Status string          `json:"status"`
	Money  json.RawMessage `json:"microusd"`
	Tokens json.RawMessage `json:"tokens"`
}

// ReadUsage reads the usage hook's reply. Whatever is wrong with it, every
// amount that it gives for this attempt is kept. It is whole if it accounts for
// all the work, even where that cost more than was reserved.
func ReadUsage(data []byte, r Request, mode loop.Mode, bounds []loop.Bound) (calls []budget.Spend, whole bool, err error) {
	var reply meterReply[usedCall]
	fault, seen := reply.read(data, r), map[string]bool{}
	var overrun error
	for _, c := range reply.Calls {
		ofThisAttempt := strings.HasPrefix(c.ID, r.callPrefix())
		usage, err := c.usage(mode)
		fault = cmp.Or(fault, r.checkCall(c.ID, c.Phase, seen), err)
		if ofThisAttempt && (c.Status != "skipped" || err != nil) {
			calls = keepLarger(calls, budget.Spend{ID: c.ID, Phase: c.Phase, Usage: usage})
		}
		if bounds != nil {
			overrun = cmp.Or(overrun, c.checkBound(bounds, usage, mode))
		}
	}
	for _, b := range bounds {
		if !seen[b.ID] {
			fault = cmp.Or(fault, fmt.Errorf("the call %s was reserved, and is missing; list it, if only as skipped", b.ID))
		}
	}
	return calls, fault == nil, cmp.Or(fault, overrun)
}

// keepLarger adds a call. If it is listed twice, the higher cost counts.
func keepLarger(calls []budget.Spend, call budget.Spend) []budget.Spend {
	i := slices.IndexFunc(calls, func(old budget.Spend) bool { return old.ID == call.ID })
	if i < 0 {
		return append(calls, call)
	}
	if orZero(call.Usage.Money) > orZero(calls[i].Usage.Money) {
		calls[i] = call
	}
	return calls
}

func orZero[T ~int64](amount *T) T {
	if amount == nil {
		return 0
	}
	return *amount
}

func (c usedCall) usage(mode loop.Mode) (u budget.Usage, err error) {
	var errMoney, errTokens error
	u.Money, errMoney = phase.Amount[budget.Money]("microusd", c.Money)
	u.Tokens, errTokens = phase.Amount[int64]("tokens", c.Tokens)
	switch err = cmp.Or(errMoney, errTokens); {
	case err != nil:
	case !slices.Contains([]string{"actual", "unknown", "skipped"}, c.Status):
		err = fmt.Errorf("its status is %q, and not actual, unknown or skipped", c.Status)
	case c.Status == "actual" && u.Money == nil:
		err = errors.New("it is actual, and has no microusd")
	case c.Status == "unknown" && mode != loop.Unmetered:
		err = fmt.Errorf("its cost is unknown, which %s metering does not allow", mode)
	case c.Status == "unknown" && u.Money != nil, c.Status == "skipped" && (orZero(u.Money) > 0 || orZero(u.Tokens) > 0):
		err = fmt.Errorf("it is %s, and yet has a cost", c.Status)
	}
	if err != nil {
		err = fmt.Errorf("the call %s: %w", c.ID, err)
	}
	return u, err
}

// checkBound holds a call to its reservation. Outside strict metering, a bound of
// 0 is one that was left out.
func (c usedCall) checkBound(bounds []loop.Bound, u budget.Usage, mode loop.Mode) error {
	i := slices.IndexFunc(bounds, func(b loop.Bound) bool { return b.ID == c.ID && b.Phase == c.Phase })
	if i < 0 {
		return fmt.Errorf("the call %s was not reserved for the phase %q", c.ID, c.Phase)
	}
	switch b := bounds[i]; {
	case orZero(u.Money) > b.Money && (b.Money > 0 || mode == loop.Strict):
		return fmt.Errorf("the call %s cost %s, and %s was reserved", c.ID, *u.Money, b.Money)
	case orZero(u.Tokens) > b.Tokens && b.Tokens > 0:
		return fmt.Errorf("the call %s used %d tokens, and %d were reserved", c.ID, *u.Tokens, b.Tokens)
	}
	return nil
}
