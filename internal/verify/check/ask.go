package check

import (
	"context"
	"errors"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/proc"
	"loopproof/internal/verify/phase"
)

// Ask runs a shell command for a phase in a clean copy of t, and records no evidence.
// It returns what the command printed, and the files that it left, which are stored.
func (x *Examiner) Ask(ctx context.Context, t *tree.Tree, name, command string) (a phase.Answer, files []proof.File, err error) {
	err = x.exclusively(ctx, func() (err error) {
		root, err := x.Checkout(ctx, t, t)
		if err != nil {
			return err
		}
		stage, err := x.stage(root, name, proof.Need{Tree: home.IDOf(t)})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stage.End()) }()
		if a, err = stage.Ask(ctx, proc.Spec{Argv: proc.Shell(command), Dir: root, Timeout: x.Timeout, Grace: x.Grace, Hold: x.locks}); err != nil {
			return err
		}
		files, err = stage.Keep(x.Home.Blobs)
		return err
	})
	return a, files, err
}
