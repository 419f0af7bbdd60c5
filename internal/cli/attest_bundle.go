package cli

import (
	"context"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/receipt"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
)

// bundleFlags are attest's flags for verifying a bundle.
type bundleFlags struct{ receipt.Requirements }

func (b *bundleFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&b.File, "bundle", "", "with --verify, the bundle's `file`")
	f.StringVar(&b.PublicKey, "public-key", "", "with --bundle, the `file` of the key that must have signed it")
	f.StringVar(&b.Tree, "tree", "", "with --bundle, also require that this `folder` holds exactly its candidate, and that the candidate converged")
	f.BoolVar(&b.AllowAccepted, "allow-accepted", false, "with --tree, let an owner's acceptance stand in for convergence")
	f.StringVar(&b.Extract, "extract", "", "with --bundle, write its events, change and evidence into this new `folder`")
}

func (b bundleFlags) validate(verify bool) error {
	switch {
	case b == bundleFlags{}:
	case b.File == "" || !verify:
		return usagef("to verify a bundle, give --verify --bundle FILE --public-key FILE")
	case b.PublicKey == "":
		return usagef("--bundle needs --public-key FILE; the sender gets that from `loopproof key`")
	case b.AllowAccepted && b.Tree == "":
		return usagef("--allow-accepted needs --tree")
	}
	return nil
}

type bundleReply struct {
	verification
	Bundle *receipt.Summary `json:"bundle,omitempty"`
	// TreeMatches is nil unless a tree was compared.
	TreeMatches *bool `json:"tree_matches,omitempty"`
}

func (b bundleFlags) verify(ctx context.Context, runID string) (reply, error) {
	b.RunID = runID
	out := &bundleReply{}
	bundle, err := b.Verify(ctx)
	if bundle != nil {
		out.RunID, out.Bundle, out.TreeMatches = bundle.RunID, &bundle.Summary, bundle.TreeMatches
	}
	if err != nil {
		return out, out.refuse(err)
	}
	out.Verified, out.text = true, func(p *text.Page) { b.print(p, bundle) }
	return out, nil
}

func (b bundleFlags) print(p *text.Page, bundle *receipt.Bundle) {
	p.Line("Verified: %s is whole, and was signed with that key (%s, %s).\n", b.File, proof.Plural(len(bundle.Events), "event"), proof.Plural(len(bundle.Files), "file"))
	p.Bundle(view.BundleOf(bundle.Run, bundle.Candidate, bundle.Decisions))
	if b.Tree == "" {
		p.Line("\nNo files were compared with it. To ask whether a checkout is this candidate, add --tree FOLDER.")
	} else {
		p.Line("\nThe files in %s are exactly this candidate.", bundle.Tree)
	}
	if b.Extract != "" {
		p.Line("Its events, change and evidence are in %s.", b.Extract)
	}
}
