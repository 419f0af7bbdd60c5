package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/receipt"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/sys/keys"
)

type exportReply struct {
	envelope
	File     string           `json:"file"`
	Bundle   *receipt.Summary `json:"bundle"`
	Withheld int              `json:"withheld_file_count"`
	publicKey
}

func (a *app) exportCommand() command {
	var private bool
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write a signed bundle of a run, which can be verified anywhere",
		Long: "Write a run's events, its change and its evidence as an in-toto statement in a DSSE envelope, signed with this " +
			"user's Ed25519 key. `loopproof key` prints the public key that verifies it.",
		Example: "  loopproof export proof.json\n" +
			"  loopproof key > sender.pub\n" +
			"  loopproof attest --verify --bundle proof.json --public-key sender.pub",
		Args: cobra.ExactArgs(1),
	}
	ref := candidateFlag(cmd)
	cmd.Flags().BoolVar(&private, "include-private", false, "also include prompts, the builder's and the critic's logs, references and held-out results")
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		r, candidate, err := a.wholeRun(ctx, *ref)
		if err != nil {
			return nil, err
		}
		x, err := r.Export(ctx, a.home, candidate, private)
		if err != nil {
			return nil, err
		}
		ring := keys.Ring{Home: a.home.Dir}
		key, err := ring.Signing()
		if err != nil {
			return nil, err
		}
		out := &exportReply{}
		if out.publicKey, err = publicKeyOf(ring); err != nil {
			return nil, err
		}
		if out.File, err = writeFile(args[0], func(w io.Writer) error { return x.Write(ctx, w, key) }); err != nil {
			return nil, err
		}
		out.Bundle, out.Withheld, out.text = &x.Predicate.Summary, x.Withheld, func(p *text.Page) { printExport(p, x, args[0], out.publicKey.File) }
		return out, nil
	}}
}

func printExport(p *text.Page, x *receipt.Export, file, keyFile string) {
	s, standing := x.Predicate, "converged"
	if !s.Converged {
		standing = "did not converge"
	}
	p.Line("Wrote %s: candidate %s of run %s, which %s (%s, %s).", file, s.Candidate.Short(), s.RunID, standing, proof.Plural(len(s.Events), "event"), proof.Plural(len(s.Files), "file"))
	if !s.Private {
		p.Line("Prompts, logs and references were left out (%s); --include-private adds them.", proof.Plural(x.Withheld, "file"))
	}
	if len(x.Unsent) > 0 {
		p.Line("It has only the names and digests of these files, which git would not send. --tree needs them too: %s", view.Few(x.Unsent))
	}
	p.Offer("To verify it anywhere", "loopproof attest --verify --bundle "+file+" --public-key "+keyFile)
}
