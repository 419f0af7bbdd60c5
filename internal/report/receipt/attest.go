package receipt

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"time"

	"loopproof/internal/storage/allowance"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

// Attest signs a run's receipt as it stands. It refuses one that is damaged,
// or that contradicts an earlier attestation, so that signing again hides nothing.
func Attest(ctx context.Context, h *home.Home, runID string, key []byte, by string) (*Receipt, error) {
	r, err := Open(ctx, h, runID, key)
	if err != nil || r.attested() {
		return r, err
	}
	a := journal.Attestation{RunID: runID, By: by, At: time.Now().UTC(), Events: marksOf(r.events)}
	a.HMAC = sign(a, key)
	r.Attestation = &a
	return r, journal.Attest(ctx, h.Events, a)
}

// Verify is like Open, but fails unless every event is attested with key, which
// must not be nil. The run's calls, decisions and promotions must be undamaged too.
func Verify(ctx context.Context, h *home.Home, runID string, key []byte) (*Receipt, error) {
	r, err := Open(ctx, h, runID, key)
	switch {
	case err != nil:
		return nil, err
	case r.attested():
		return r, r.verifyRelated(ctx, h)
	case r.Attestation != nil:
		first := len(r.Attestation.Events)
		return nil, failed(runID, "attestation_stale", "If you resumed the run, attest it again. If not, do not rely on it.",
			fmt.Sprintf("event %d (%s) and all that follows came after the attestation", first+1, r.events[first].Type))
	case r.others > 0:
		return nil, failed(runID, "signature_mismatch", "Give the key that it was attested with, in --key or $LOOPPROOF_ATTEST_KEY.",
			"its attestation was made with another key, or has been altered")
	}
	return nil, failed(runID, "not_attested", "To sign it as it now stands: loopproof attest --run-id "+runID, "it has no attestation")
}

// verifyRelated tests the chains that hold the run's calls, and its scope's
// decisions and promotions. They go on growing, so no attestation covers them.
func (r *Receipt) verifyRelated(ctx context.Context, h *home.Home) error {
	plan := r.Run.Plan
	calls, errCalls := allowance.FindDamage(ctx, h.Events, plan.Scope, plan.RunID)
	decisions, errDecisions := journal.Scope{Events: h.Events, Name: plan.Scope}.ListDamage(ctx)
	if problems := slices.Concat(calls, decisions); len(problems) > 0 {
		return failed(plan.RunID, "record_damaged", "The run's own events and files are as attested. Restore the state folder from a backup.", problems...)
	}
	return Damaged(cmp.Or(errCalls, errDecisions))
}

func (r *Receipt) attested() bool {
	return r.Attestation != nil && len(r.Attestation.Events) == len(r.events)
}

// matchAttestation finds the key's latest attestation, and fails unless the run's
// events begin with those that it signed. The run may have gone on since.
func (r *Receipt) matchAttestation(runID string, all []journal.Attestation, key []byte) error {
	for _, a := range all {
		if len(key) > 0 && a.RunID == runID && hmac.Equal([]byte(a.HMAC), []byte(sign(a, key))) {
			r.Attestation = &a
		} else {
			r.others++
		}
	}
	if r.Attestation == nil {
		return nil
	}
	if problem := firstDifference(r.Attestation.Events, marksOf(r.events)); problem != "" {
		return failed(runID, "record_altered", restoreRemedy, problem+" since it was attested")
	}
	return nil
}

func sign(a journal.Attestation, key []byte) string {
	fields := []string{"loopproof attestation 1", a.RunID, a.By, a.At.UTC().Format(time.RFC3339Nano)}
	for _, mark := range a.Events {
		fields = append(fields, mark.Type, mark.SHA256)
	}
	return digest(hmac.New(sha256.New, key), fields...)
}

// digest hashes fields as netstrings ("3:abc,"), so that no two lists read alike.
func digest(h hash.Hash, fields ...string) string {
	for _, field := range fields {
		fmt.Fprintf(h, "%d:%s,", len(field), field)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// marksOf digests each event without its position, so that a moved event can be
// told from an edited one.
func marksOf(events []eventlog.Event) []journal.EventMark {
	marks := make([]journal.EventMark, len(events))
	for i, e := range events {
		marks[i] = journal.EventMark{Type: e.Type, SHA256: digest(sha256.New(),
			e.Stream, e.Type, fmt.Sprint(e.Version), e.Key, e.Time.UTC().Format(time.RFC3339Nano), string(e.Body))}
	}
	return marks
}

// firstDifference describes the first event in which found differs from signed.
// It is "" if found begins with all of signed.
func firstDifference(signed, found []journal.EventMark) string {
	has := func(marks []journal.EventMark, wanted journal.EventMark) bool {
		return slices.ContainsFunc(marks, func(m journal.EventMark) bool { return m.SHA256 == wanted.SHA256 })
	}
	for i, want := range signed {
		event := fmt.Sprintf("event %d (%s)", i+1, want.Type)
		switch {
		case i == len(found):
			return fmt.Sprintf("%s and all that follows, up to event %d, has been cut off", event, len(signed))
		case found[i].SHA256 == want.SHA256:
		case has(found[i:], want) && has(signed[i:], found[i]):
			return event + " has been moved"
		case has(found[i:], want):
			return "an event has been inserted before " + event
		case has(signed[i:], found[i]):
			return event + " has been dropped"
		default:
			return event + " has been edited"
		}
	}
	return ""
}
