package check

import (
	"context"
	"slices"

	"loopproof/internal/proof"
	"loopproof/internal/runner"
	"loopproof/internal/tree"
)

// Checkout puts exactly the candidate in the scratch copy, and returns its root.
func (x *Examiner) Checkout(ctx context.Context, base, candidate *tree.Tree) (string, error) {
	f, err := x.frame(Work{Door: proof.Run, Base: base, Candidate: candidate})
	if err != nil {
		return "", err
	}
	return x.place(ctx, f, candidate)
}

// CheckoutOriginal is Checkout for a command that measures the candidate. It
// finds the base's check files there, so that an edited benchmark measures
// nothing. If it is a task of make's or npm's, it finds the base's task too.
func (x *Examiner) CheckoutOriginal(ctx context.Context, base, candidate *tree.Tree, command string) (string, error) {
	measuring := *x
	if len(runner.Scripts(command, x.Home.Blobs.Files(base))) == 0 {
		measuring.Policy.Checks = append(slices.Clip(x.Policy.Checks), proof.Check{Name: "score", Command: command, Kind: proof.KindTest, Origin: proof.FromSettings})
	}
	f, err := measuring.frame(Work{Door: proof.Run, Base: base, Candidate: candidate})
	if err != nil {
		return "", err
	}
	return x.place(ctx, f, f.trees[f.Trees.Original])
}

// DigestFile is a file's SHA-256, or a few words on why it has none.
func DigestFile(path string) string { return digestFile(path) }
