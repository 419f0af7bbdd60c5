package cli

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"loopproof/internal/fault"
	"loopproof/internal/keys"
	"loopproof/internal/loop"
	"loopproof/internal/proof"
	"loopproof/internal/receipt"
	"loopproof/internal/report"
)

// bundleFlags are attest's flags for verifying a bundle.
type bundleFlags struct {
	file, publicKey, tree, extract string
	allowAccepted                  bool
}

func (b *bundleFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&b.file, "bundle", "", "with --verify, the bundle's `file`")
	f.StringVar(&b.publicKey, "public-key", "", "with --bundle, the `file` of the key that must have signed it")
	f.StringVar(&b.tree, "tree", "", "with --bundle, also require that this `folder` holds exactly its candidate, and that the candidate converged")
	f.BoolVar(&b.allowAccepted, "allow-accepted", false, "with --tree, let an owner's acceptance stand in for convergence")
	f.StringVar(&b.extract, "extract", "", "with --bundle, write its events, change and evidence into this new `folder`")
}

func (b bundleFlags) validate(verify bool) error {
	switch {
	case b == bundleFlags{}:
	case b.file == "" || !verify:
		return usagef("to verify a bundle, give --verify --bundle FILE --public-key FILE")
	case b.publicKey == "":
		return usagef("--bundle needs --public-key FILE; the sender gets that from `loopproof key`")
	case b.allowAccepted && b.tree == "":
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

func (a *app) verifyBundle(ctx context.Context, b bundleFlags) (reply, error) {
	out := &bundleReply{verification: unverified()}
	bundle, err := b.read(ctx)
	if err != nil {
		return out, out.refuse(err)
	}
	if out.Bundle, out.RunID = &bundle.Summary, bundle.RunID; a.runID != "" && a.runID != bundle.RunID {
		return out, fault.New(loop.ObjectiveUnverified, "other_run", "the bundle %s is of run %s, not %s\nLeave out --run-id, or ask for the right bundle.", b.file, bundle.RunID, a.runID)
	}
	if b.tree != "" {
		err := bundle.Matches(ctx, realPath(b.tree), realPath(b.file), realPath(b.publicKey), realPath(cmp.Or(b.extract, b.file)))
		if out.TreeMatches = new(err == nil); cmp.Or(err, bundle.Vouches(b.allowAccepted)) != nil {
			return out, out.refuse(cmp.Or(err, bundle.Vouches(b.allowAccepted)))
		}
	}
	out.Verified, out.text = true, func(p *report.Page) { b.tell(p, bundle) }
	return out, nil
}

// realPath resolves as much of a path as it can. One that leads nowhere fails
// where it is used.
func realPath(path string) string {
	abs, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(abs)
	return cmp.Or(resolved, abs, path)
}

func (b bundleFlags) read(ctx context.Context) (*receipt.Bundle, error) {
	key, err := readPublicKey(b.publicKey)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(b.file)
	if err != nil {
		return nil, fault.Invalid("bundle_not_found", "cannot read the bundle: %w\nName the file that `loopproof export` wrote.", err)
	}
	defer f.Close()
	return receipt.ReadBundle(ctx, b.file, f, key, b.extract)
}

func readPublicKey(name string) (ed25519.PublicKey, error) {
	const remedy, longest = "\nThe sender gets the right file with: loopproof key > sender.pub", 64 << 10
	f, err := os.Open(name)
	var text []byte
	if err == nil {
		defer f.Close()
		text, err = io.ReadAll(io.LimitReader(f, longest))
	}
	if err != nil {
		return nil, fault.Invalid("bad_public_key", "cannot read the public key: %w"+remedy, err)
	}
	key, err := keys.ParsePublic(text)
	if err != nil {
		return nil, fault.Invalid("bad_public_key", "%s %w"+remedy, name, err)
	}
	return key, nil
}

func (b bundleFlags) tell(p *report.Page, bundle *receipt.Bundle) {
	p.Line("Verified: %s is whole, and was signed with that key (%s, %s).\n", b.file, proof.Plural(len(bundle.Events), "event"), proof.Plural(len(bundle.Files), "file"))
	p.Exported(bundle.Run, bundle.Candidate, bundle.Decisions)
	if b.tree == "" {
		p.Line("\nNo files were compared with it. To ask whether a checkout is this candidate, add --tree FOLDER.")
	} else {
		p.Line("\nThe files in %s are exactly this candidate.", realPath(b.tree))
	}
	if b.extract != "" {
		p.Line("Its events, change and evidence are in %s.", b.extract)
	}
}
