package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"loopproof/internal/home"
	"loopproof/internal/keys"
	"loopproof/internal/proof"
	"loopproof/internal/receipt"
	"loopproof/internal/report"
)

// A publicKey is the part of a reply that gives this user's.
type publicKey struct {
	PEM  string `json:"public_key"`
	File string `json:"public_key_file"`
}

func publicKeyOf(ring keys.Ring) (publicKey, error) {
	text, file, err := ring.Public()
	return publicKey{string(text), file}, err
}

type exportReply struct {
	envelope
	File     string           `json:"file,omitempty"`
	Bundle   *receipt.Summary `json:"bundle,omitempty"`
	Withheld int              `json:"withheld_files"`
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
		out := &exportReply{}
		r, candidate, err := a.wholeRun(ctx, &out.envelope, *ref)
		if err != nil {
			return out, err
		}
		x, err := r.Export(ctx, a.home, candidate, private)
		if err != nil {
			return out, err
		}
		ring := keys.Ring{Home: a.home.Dir}
		key, err := ring.Signing()
		if err != nil {
			return out, err
		}
		if out.publicKey, err = publicKeyOf(ring); err != nil {
			return out, err
		}
		if out.File, err = writeFile(args[0], func(w io.Writer) error { return x.Write(ctx, w, key) }); err != nil {
			return out, err
		}
		out.Bundle, out.Withheld, out.text = &x.Predicate.Summary, x.Withheld, func(p *report.Page) { tellExport(p, x, args[0], out.publicKey.File) }
		return out, nil
	}}
}

func tellExport(p *report.Page, x *receipt.Export, file, keyFile string) {
	s, standing := x.Predicate, "converged"
	if !s.Converged {
		standing = "did not converge"
	}
	p.Line("Wrote %s: candidate %s of run %s, which %s (%s, %s).", file, s.Candidate.Short(), s.RunID, standing, proof.Plural(len(s.Events), "event"), proof.Plural(len(s.Files), "file"))
	if !s.Private {
		p.Line("Prompts, logs and references were left out (%s); --include-private adds them.", proof.Plural(x.Withheld, "file"))
	}
	p.Line("To verify it anywhere: loopproof attest --verify --bundle %s --public-key %s", file, keyFile)
}

type keyReply struct {
	envelope
	publicKey
}

func (a *app) keyCommand() command {
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Print the public key that verifies your bundles",
		Long: "Print this user's Ed25519 public key as PEM, and make the pair if there is none yet. Send it once, by a way that " +
			"the receiver trusts: a key that comes along with a bundle proves nothing.",
		Example:     "  loopproof key > sender.pub",
		Annotations: refuses("run-id", "workdir"),
		Args:        cobra.NoArgs,
	}
	return command{Command: cmd, run: func(context.Context, []string) (reply, error) {
		dir, err := home.Locate()
		if err != nil {
			return nil, err
		}
		key, err := publicKeyOf(keys.Ring{Home: dir})
		if err != nil {
			return nil, err
		}
		return &keyReply{envelope{raw: key.PEM}, key}, nil
	}}
}
