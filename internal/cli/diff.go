package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

type diffReply struct {
	envelope
	Candidate proof.TreeID  `json:"candidate_id"`
	Files     []view.Change `json:"files"`
	Patch     string        `json:"diff"`
}

func (a *app) diffCommand() command {
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "Print a run's change as a patch",
		Long: "Print the change from the run's base to one of its candidates. It only reads the record. In a pipe the patch is " +
			"exact, and `git apply` takes it; a binary file is only named.",
		Example: "  loopproof diff\n  loopproof diff --candidate 2 > attempt-2.patch",
		Args:    cobra.NoArgs,
	}
	ref := candidateFlag(cmd)
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		run, err := a.readRun(ctx, journal.OpenRun)
		if err != nil {
			return nil, err
		}
		candidate, err := run.Candidate(*ref)
		if err != nil {
			return nil, err
		}
		if err := (journal.Scope{Events: a.home.Events, Name: run.Plan.Scope}).CheckNotDiscarded(ctx, run.Plan.RunID); err != nil {
			return nil, err
		}
		changes, err := a.home.Changes(run.Plan.Base, candidate)
		if err != nil {
			return nil, err
		}
		out := &diffReply{Candidate: candidate, Files: view.ChangesOf(changes)}
		if out.Patch, err = a.patch(changes); err != nil {
			return nil, err
		}
		out.RunID, out.raw = run.Plan.RunID, out.Patch
		if isTerminal(os.Stdout) {
			out.raw, out.text = "", func(p *text.Page) { p.Patch(out.Patch) }
		}
		switch {
		case len(changes) > 0:
		case *ref == "":
			fmt.Fprintln(os.Stderr, "The run has retained no change. `loopproof report` lists its attempts, and --candidate N shows one.")
		default:
			fmt.Fprintln(os.Stderr, "That candidate does not differ from the base.")
		}
		return out, nil
	}}
}

func (a *app) patch(changes []tree.Change) (string, error) {
	var patch strings.Builder
	err := a.home.Blobs.Patch(&patch, changes)
	return patch.String(), err
}
