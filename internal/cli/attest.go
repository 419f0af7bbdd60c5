package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"loopproof/internal/report/receipt"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/sys/keys"
)

// A verification is the part of a reply that says whether something holds.
type verification struct {
	envelope
	Verified bool `json:"verified"`
	// Problems names each part that does not.
	Problems []string `json:"problems"`
}

// refuse copies the problems of a failed verification into the reply, and returns the error.
func (v *verification) refuse(err error) error {
	err = receipt.Damaged(err)
	if failure, ok := errors.AsType[*receipt.Failure](err); ok {
		v.Problems = failure.Problems
	}
	return err
}

type attestReply struct {
	verification
	Signature string `json:"signature,omitempty"`
	Events    int    `json:"event_count"`
	Files     int    `json:"file_count"`
	Seals     int    `json:"signed_verdict_count"`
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
	cmd.Flags().StringVar(&key, "key", "", "the HMAC's `secret` (default: $"+keys.AttestVar+", else one made for this user)")
	b.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("key", "bundle")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if err := b.validate(verify); err != nil {
			return nil, err
		}
		if b.File != "" {
			return b.verify(ctx, a.runID)
		}
		out := &attestReply{}
		r, err := a.attest(ctx, key, verify)
		if err != nil {
			return out, out.refuse(err)
		}
		out.Verified, out.Signature, out.Events, out.Files, out.Seals = verify, r.Attestation.HMAC, len(r.Run.Entries), r.Files, len(r.Signers)
		own, _ := keys.Ring{Home: a.home.Dir, ReadOnly: true}.Signing()
		out.text = func(p *text.Page) { p.Messages(view.Attested(r, verify, own)) }
		return out, nil
	}}
}

func (a *app) attest(ctx context.Context, typed string, verify bool) (*receipt.Receipt, error) {
	id, err := a.fetchRun(ctx, !verify)
	if err != nil {
		return nil, err
	}
	key, err := keys.Ring{Home: a.home.Dir, ReadOnly: verify}.Attesting(typed)
	switch {
	case err != nil:
		return nil, err
	case verify:
		return receipt.Verify(ctx, a.home, id, key)
	}
	return receipt.Attest(ctx, a.home, id, key, owner())
}
