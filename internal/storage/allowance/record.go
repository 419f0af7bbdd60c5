package allowance

import (
	"cmp"
	"context"
	"errors"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/storage/eventlog"
)

// A scope's stream holds its limits, its calls keyed by id, and its imports.
// Counters beside it make a reservation cost the same however many came before.
const (
	termsType    = "terms"
	callType     = "call"
	importType   = "import"
	locationType = "mark"

	termsCounter = "terms"
	callsCounter = "calls"
)

func phaseCounter(phase string) string { return "phase/" + phase }
func callKey(id string) string         { return "call/" + id }

func scopeStream(scope string) eventlog.Stream {
	return eventlog.Stream{Name: "allowance/" + scope, Kind: "allowance", Scope: scope}
}

// runStream repeats the calls of one run, so that they are found at once.
func runStream(id string) eventlog.Stream { return eventlog.Stream{Name: "calls/" + id, Kind: "calls"} }

// locationStream says which scopes have been used where. Its keys are locations.
var locationStream = eventlog.Stream{Name: "allowance-marks", Kind: "allowance-marks"}

type locationBody struct {
	Scope string `json:"scope"`
}

// Limits record a scope's allowance, and when it was pinned or amended.
type Limits struct {
	// Allowance is nil where the owner lifted the limits.
	Allowance *budget.Allowance `json:"allowance"`
	At        time.Time         `json:"at"`
	// By and Reason are set in an amendment.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

func (t *Limits) amended() bool { return t != nil && t.Reason != "" }

func (t *Limits) allowance() *budget.Allowance {
	if t == nil {
		return nil
	}
	return t.Allowance
}

// readLimits returns all the limits that a scope has had, oldest first.
func readLimits(tx *eventlog.Tx, scope string) ([]Limits, error) {
	stream := scopeStream(scope).Name
	terms, err := eventlog.DecodeAll[Limits](tx.Find(stream, termsType))
	if err != nil {
		return nil, err
	}
	// A lost event would read as no limit, so the events are checked against their counter.
	n, err := counter(tx, stream, termsCounter)
	if err == nil && n != len(terms) {
		err = &eventlog.DamageError{Stream: stream, Reason: "some of its limits are missing"}
	}
	return terms, err
}

// counter is 0 in a stream that does not exist yet.
func counter(tx *eventlog.Tx, stream, name string) (int, error) {
	n, err := tx.Counter(stream, name)
	if errors.Is(err, eventlog.ErrNotFound) {
		return 0, nil
	}
	return int(n), err
}

// FindDamage names each event that is not as it was recorded, among a run's calls
// and in the allowance that they were taken from. It reads all of both.
func FindDamage(ctx context.Context, events *eventlog.Store, scope, runID string) ([]string, error) {
	calls, errCalls := events.Salvage(ctx, runStream(runID).Name)
	all, errAll := events.Salvage(ctx, scopeStream(scope).Name)
	return append(calls.Messages(), all.Messages()...), cmp.Or(errCalls, errAll)
}
