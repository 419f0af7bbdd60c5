package journal

import (
	"context"
	"time"

	"loopproof/internal/storage/eventlog"
)

// An EventMark identifies an event by its content alone, so that one which was moved
// can be told from one which was edited.
type EventMark struct {
	Type   string `json:"type"`
	SHA256 string `json:"sha256"`
}

// An Attestation vouches for a run's events, and through the digests in them
// for every file that they name.
type Attestation struct {
	RunID  string      `json:"run_id"`
	By     string      `json:"by"`
	At     time.Time   `json:"at"`
	Events []EventMark `json:"events"`
	// HMAC is over every other field, in hexadecimal.
	HMAC string `json:"hmac_sha256"`
}

const attestationType = "attestation"

// attestationStream lies apart from the run's own, which signing leaves as it is.
func attestationStream(runID string) eventlog.Stream {
	return eventlog.Stream{Name: attestationType + "/" + runID, Kind: attestationType}
}

// Attest keeps an attestation.
func Attest(ctx context.Context, events *eventlog.Store, a Attestation) error {
	return events.Put(ctx, attestationStream(a.RunID), attestationType, "", a)
}

// Attestations lists a run's attestations, oldest first. It verifies no HMAC.
func Attestations(ctx context.Context, events *eventlog.Store, runID string) ([]Attestation, error) {
	return eventlog.DecodeAll[Attestation](events.Read(ctx, attestationStream(runID).Name, 0))
}
