package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/jsonout"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

type diffReply struct {
	envelope
	Candidate proof.TreeID  `json:"candidate_id"`
	Files     []view.Change `json:"files"`
	Patch     jsonout.Exact `json:"diff"`
}

func (a *app) diffCommand() command {
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "Print a run's change as a patch",
		Long: "Print the change from the run's base to one of its candidates. It only reads the record. In a pipe, `git apply` " +
			"takes the patch; a binary file is only named. If the change adds the value of a secret variable, that is replaced, and stderr says so.",
		Example: "  loopproof diff\n  loopproof diff --candidate 2 > attempt-2.patch",
		Args:    cobra.NoArgs,
	}
	ref := candidateFlag(cmd)
	exact := cmd.Flags().Bool("exact", false, "leave the secrets in a patch that goes to a pipe or into JSON")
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
		changes, err := run.Changes(ctx, a.home, candidate)
		if err != nil {
			return nil, err
		}
		out := &diffReply{Candidate: candidate, Files: view.ChangesOf(changes)}
		out.RunID = run.Plan.RunID
		if err := a.fillPatch(out, changes, *exact); err != nil {
			return nil, err
		}
		switch {
		case len(changes) > 0:
		case *ref == "":
			fmt.Fprintln(stderr, "The run has retained no change. `loopproof report` lists its attempts, and --candidate N shows one.")
		default:
			fmt.Fprintln(stderr, "That candidate does not differ from the base.")
		}
		return out, nil
	}}
}

// fillPatch words the changes for a terminal, or as a patch that applies.
func (a *app) fillPatch(out *diffReply, changes []tree.Change, exact bool) (err error) {
	if stdout.isTerminal() && !a.json {
		patch, err := a.patch(changes)
		out.text = func(p *text.Page) { p.Patch(patch) }
		return err
	}
	var patch strings.Builder
	var altered []string
	if exact {
		err = a.home.Blobs.Patch(&patch, changes)
	} else {
		altered, err = a.home.Blobs.PublicPatch(&patch, changes)
	}
	if len(altered) > 0 {
		fmt.Fprintf(stderr, "The change adds a secret to %s. The patch has a mark in its place; to have the secret, add --exact.\n", view.Few(altered))
	}
	out.exact, out.Patch = patch.String(), jsonout.Exact(patch.String())
	return err
}

func (a *app) patch(changes []tree.Change) (string, error) {
	var patch strings.Builder
	err := a.home.Blobs.Patch(&patch, changes)
	return patch.String(), err
}
