// Package receipt signs and verifies the record of a run.
//
// A receipt is a run's events and every stored file that they name. Events
// name files by digest, so whatever vouches for the events vouches for the
// files, provided that verification reads each one. Two things vouch: an
// attestation, which is an HMAC kept in the store, and a bundle, which is a
// signed copy that can be checked with no store at all.
//
// Neither says that the work is good: only that this is what was recorded.
package receipt

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
)

// A Receipt is a run whose chain and stored files were found whole.
type Receipt struct {
	Run *journal.Run
	// Files counts the stored files that were read.
	Files int
	// Signers holds the key of each signed verdict.
	Signers []ed25519.PublicKey
	// Attestation is the latest that the key verified, or nil.
	Attestation *journal.Attestation

	events []eventlog.Event
	// others counts the attestations that the key did not verify.
	others int
}

// SignedByAnother reports whether any verdict was signed with a key other than own, which may be nil.
func (r *Receipt) SignedByAnother(own ed25519.PrivateKey) bool {
	return slices.ContainsFunc(r.Signers, func(signer ed25519.PublicKey) bool { return own == nil || !signer.Equal(own.Public()) })
}

// A Failure says which parts of a receipt or a bundle cannot be trusted.
type Failure struct {
	// Subject is "the receipt of run 7", or "the bundle proof.json".
	Subject  string
	Problems []string
	Remedy   string
}

func (f *Failure) Error() string {
	const shown = 10
	text := f.Subject + " does not verify: " + strings.Join(f.Problems[:min(len(f.Problems), shown)], "\n  and ")
	if more := len(f.Problems) - shown; more > 0 {
		text += fmt.Sprintf("\n  and %d more", more)
	}
	return text + "\n" + f.Remedy
}

func (f *Failure) as(cause string) error { return fault.New(halt.ObjectiveUnverified, cause, "%w", f) }

func failed(runID, cause, remedy string, problems ...string) error {
	return (&Failure{Subject: "the receipt of run " + runID, Problems: problems, Remedy: remedy}).as(cause)
}

const restoreRemedy = "Do not rely on it. Restore the state folder from a backup, or run the work again."

// Damaged gives the failure to read a damaged store the exit code of a receipt
// that does not verify. Other errors pass through, as does one that has its reason.
func Damaged(err error) error {
	_, explained := errors.AsType[*fault.Error](err)
	_, damaged := errors.AsType[*eventlog.DamageError](err)
	switch {
	case explained:
	case damaged, errors.Is(err, eventlog.ErrCorrupt):
		return (&Failure{Subject: "the record", Problems: []string{err.Error()}, Remedy: "Do not rely on it."}).as("record_damaged")
	case errors.Is(err, blob.ErrMissing), errors.Is(err, blob.ErrCorrupt):
		return fault.New(halt.ObjectiveUnverified, "evidence_damaged", "%w", err)
	}
	return err
}

// Open reads a run's whole receipt, and fails unless all of it is intact. An
// attestation made with key, if there is one, must match the events that it covers.
func Open(ctx context.Context, h *home.Home, runID string, key []byte) (*Receipt, error) {
	survey, err := h.Events.Salvage(ctx, journal.RunStream(runID))
	if err != nil {
		return nil, Damaged(err)
	} else if len(survey.Damage) > 0 {
		return nil, failed(runID, "record_damaged", restoreRemedy, survey.Messages()...)
	}
	r := &Receipt{events: survey.Events}
	attestations, err := journal.Attestations(ctx, h.Events, runID)
	switch {
	case err != nil:
		return nil, Damaged(err)
	case len(r.events) == 0 && len(attestations) == 0:
		return nil, journal.NoSuchRun(runID)
	case len(r.events) == 0:
		return nil, failed(runID, "record_damaged", restoreRemedy, "all its events are gone")
	}
	if err := r.matchAttestation(runID, attestations, key); err != nil {
		return nil, err
	}
	if r.Run = journal.FoldRun(r.events); r.Run.Damage != nil {
		return nil, failed(runID, "record_damaged", restoreRemedy, r.Run.Damage.Error())
	}
	if err := r.matchIndex(ctx, h, runID); err != nil {
		return nil, err
	}
	if r.Signers, err = r.Run.VerifySeals(); err != nil {
		return nil, failed(runID, "seal_broken", restoreRemedy, err.Error())
	}
	return r, r.readFiles(ctx, h)
}

// matchIndex tests what the store files the run under, which no event's hash covers.
func (r *Receipt) matchIndex(ctx context.Context, h *home.Home, runID string) error {
	stream, err := h.Events.Stream(ctx, journal.RunStream(runID))
	if plan := r.Run.Plan; err == nil && (plan.RunID != runID || plan.Project != stream.Project && !h.Shared() || plan.Scope != stream.Scope) {
		return failed(runID, "record_damaged", restoreRemedy, fmt.Sprintf("event 1 starts the run %q of the scope %q in %s, which is not how it is filed", plan.RunID, plan.Scope, plan.Project))
	}
	return Damaged(err)
}

// readFiles reads every stored file that the events name, and every file of
// every tree, through to its end.
func (r *Receipt) readFiles(ctx context.Context, h *home.Home) error {
	a := audit{home: h, read: map[blob.Sum]bool{}}
	// What stayed on the run's machine is not damage. Without the list, it is reported as that.
	a.withheld, _ = r.Run.Withheld(ctx, h)
	for _, named := range r.Run.BlobRefs() {
		if named.Tree {
			a.tree(ctx, named)
		} else if sum, err := blob.ParseSum(named.SHA256); err != nil {
			a.note(named.Name, named.SHA256, err)
		} else {
			a.blob(ctx, named.Name, sum)
		}
	}
	if r.Files = len(a.read); ctx.Err() != nil || len(a.problems) == 0 {
		return ctx.Err()
	}
	plan := r.Run.Plan
	if discarded, ok := errors.AsType[*journal.DiscardedError]((journal.Scope{Events: h.Events, Name: plan.Scope}).CheckNotDiscarded(ctx, plan.RunID)); ok {
		return failed(plan.RunID, "run_discarded", "Its events stay: loopproof report --run-id "+plan.RunID, discarded.Error())
	}
	return failed(plan.RunID, "evidence_damaged", restoreRemedy, a.problems...)
}

type audit struct {
	home     *home.Home
	read     map[blob.Sum]bool
	withheld tree.Versions
	problems []string
}

func (a *audit) note(what, sum string, err error) {
	how := "cannot be read: " + err.Error()
	switch {
	case errors.Is(err, blob.ErrMissing):
		how = "is missing"
	case errors.Is(err, blob.ErrCorrupt):
		how = "has been changed"
	}
	a.problems = append(a.problems, fmt.Sprintf("%s (%.12s) %s", what, sum, how))
}

func (a *audit) tree(ctx context.Context, named journal.BlobRef) {
	id, err := tree.ParseID(named.SHA256)
	var t *tree.Tree
	if err == nil {
		t, err = a.home.Blobs.Load(id)
	}
	if err != nil {
		a.note("the tree "+named.Name, named.SHA256, err)
		return
	}
	for _, entry := range t.Entries() {
		if !a.read[entry.Sum] && !a.withheld[entry] {
			a.blob(ctx, fmt.Sprintf("the file %q of the tree %.12s", entry.Path, named.SHA256), entry.Sum)
		}
	}
}

func (a *audit) blob(ctx context.Context, what string, sum blob.Sum) {
	if a.read[sum] || ctx.Err() != nil {
		return
	}
	a.read[sum] = true
	if err := a.home.CopyBlob(io.Discard, sum); err != nil {
		a.note(what, sum.String(), err)
	}
}
