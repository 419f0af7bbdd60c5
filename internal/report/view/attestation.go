package view

import (
	"crypto/ed25519"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/receipt"
	"loopproof/internal/sys/halt"
)

// Attested says what signing a receipt, or verifying it, has shown. own is this
// user's signing key, or nil.
func Attested(r *receipt.Receipt, verified bool, own ed25519.PrivateKey) []Message {
	id, at := r.Run.Plan.RunID, r.Attestation
	covers := proof.Plural(len(at.Events), "event") + ", " + proof.Plural(r.Files, "stored file") + " and " + proof.Plural(len(r.Signers), "signed verdict")
	all := []Message{say("Attested the receipt of run %s (%s).", id, covers)}
	if verified {
		all[0] = say("Verified: the receipt of run %s is as %s attested it on %s (%s).", id, at.By, When(at.At), covers)
	}
	if r.SignedByAnother(own) {
		all = append(all, say("Its verdicts were signed with another key than this user's."))
	}
	switch halted := r.Run.Halt; {
	case halted == nil:
		all = append(all, say("The run has not halted. If it goes on, attest it again."))
	case halted.Reason != halt.Success:
		all = append(all, say("That vouches for the record, not the work: the run did not converge (%s).", halted.Reason))
	}
	if !verified {
		all = append(all, Offer("To check it later", "loopproof attest --verify --run-id "+id))
	}
	return all
}
