package cli

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"loopproof/internal/keys"
	"loopproof/internal/loop"
	"loopproof/internal/proof"
	"loopproof/internal/receipt"
	"loopproof/internal/report"
)

const attestKeyVar = "LOOPPROOF_ATTEST_KEY"

// A verification is the part of a reply that says whether something holds.
type verification struct {
	envelope
	Verified bool `json:"verified"`
	// Problems names each part that does not.
	Problems []string `json:"problems"`
}

// refuse words a failure to verify, and passes it on.
func (v *verification) refuse(err error) error {
	err = receipt.Damaged(err)
	if failure, ok := errors.AsType[*receipt.Failure](err); ok {
		v.Problems = failure.Problems
	}
	return err
}

func unverified() verification { return verification{Problems: []string{}} }

type attestReply struct {
	verification
	Signature string `json:"signature,omitempty"`
	Events    int    `json:"events"`
	Files     int    `json:"files"`
	Seals     int    `json:"signed_verdicts"`
}

func (a *app) attestCommand() command {
	var verify bool
	var key string
	var b bundleFlags
	cmd := &cobra.Command{
		Use:   "attest",
		Short: "Sign a run's receipt, or verify a receipt or a bundle",
		Long: "Sign a run's events and every file that they name, with an HMAC. With --verify, read all of it again. With " +
			"--bundle, verify a file from `loopproof export` instead, which needs only the sender's public key. A signature " +
			"shows what was recorded, not that the work is good.\n\n" +
			"Exits 13 if anything has changed.",
		Example: "  loopproof attest\n" +
			"  loopproof attest --verify\n" +
			"  loopproof attest --verify --bundle proof.json --public-key sender.pub --tree .",
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&verify, "verify", false, "verify, and sign nothing")
	cmd.Flags().StringVar(&key, "key", "", "the HMAC's `secret` (default: $"+attestKeyVar+", else one made for this user)")
	b.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("key", "bundle")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if err := b.validate(verify); err != nil {
			return nil, err
		}
		if b.file != "" {
			return a.verifyBundle(ctx, b)
		}
		out := &attestReply{verification: unverified()}
		r, err := a.attest(ctx, &out.envelope, key, verify)
		if err != nil {
			return out, out.refuse(err)
		}
		out.Verified, out.Signature, out.Events, out.Files, out.Seals = verify, r.Attestation.HMAC, len(r.Run.Entries), r.Files, len(r.Signers)
		own, _ := keys.Ring{Home: a.home.Dir, ReadOnly: true}.Signing()
		out.text = func(p *report.Page) { tellAttestation(p, r, verify, own) }
		return out, nil
	}}
}

func (a *app) attest(ctx context.Context, e *envelope, typed string, verify bool) (*receipt.Receipt, error) {
	var err error
	if e.RunID, err = a.fetchRun(ctx, !verify); err != nil {
		return nil, err
	}
	key, err := a.attestKey(typed, !verify)
	switch {
	case err != nil:
		return nil, err
	case verify:
		return receipt.Verify(ctx, a.home, e.RunID, key)
	}
	return receipt.Attest(ctx, a.home, e.RunID, key, owner())
}

// attestKey is nil where this user has none, and none is to be made.
func (a *app) attestKey(typed string, create bool) ([]byte, error) {
	if key := cmp.Or(typed, os.Getenv(attestKeyVar)); key != "" {
		return []byte(key), nil
	}
	key, err := keys.Ring{Home: a.home.Dir, ReadOnly: !create}.Attesting()
	if errors.Is(err, fs.ErrNotExist) && !create {
		return nil, nil
	}
	return key, err
}

// wholeRun reads the run that was asked for, and refuses it if any part of its
// receipt is not as it was recorded.
func (a *app) wholeRun(ctx context.Context, e *envelope, ref string) (r *receipt.Receipt, candidate proof.TreeID, err error) {
	if e.RunID, err = a.fetchRun(ctx, false); err != nil {
		return nil, "", err
	}
	key, err := a.attestKey("", false)
	if err != nil {
		return nil, "", err
	}
	if r, err = receipt.Open(ctx, a.home, e.RunID, key); err != nil {
		return nil, "", err
	}
	candidate, err = r.Run.Candidate(ref)
	return r, candidate, err
}

func tellAttestation(p *report.Page, r *receipt.Receipt, verified bool, own ed25519.PrivateKey) {
	id, at := r.Run.Plan.RunID, r.Attestation
	covers := proof.Plural(len(at.Events), "event") + ", " + proof.Plural(r.Files, "stored file") + " and " + proof.Plural(len(r.Signers), "signed verdict")
	if verified {
		p.Line("Verified: the receipt of run %s is as %s attested it on %s (%s).", id, at.By, report.When(at.At), covers)
	} else {
		p.Line("Attested the receipt of run %s (%s).", id, covers)
	}
	if slices.ContainsFunc(r.Signers, func(signer ed25519.PublicKey) bool { return own == nil || !signer.Equal(own.Public()) }) {
		p.Line("Its verdicts were signed with another key than this user's.")
	}
	switch halt := r.Run.Halt; {
	case halt == nil:
		p.Line("The run has not halted. If it goes on, attest it again.")
	case halt.Reason != loop.Success:
		p.Line("That vouches for the record, not the work: the run did not converge (%s).", halt.Reason)
	}
	if !verified {
		p.Line("To check it later: loopproof attest --verify --run-id %s", id)
	}
}
