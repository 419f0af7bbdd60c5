package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/fault"
	"loopproof/internal/home"
	"loopproof/internal/journal"
	"loopproof/internal/promote"
	"loopproof/internal/proof"
	"loopproof/internal/report"
	"loopproof/internal/tree"
)

type promoteReply struct {
	envelope
	Promotion *journal.Promotion `json:"promotion"`
	Files     []changedFile      `json:"files"`
}

func (a *app) promoteCommand() command {
	var undo, yes, skipChecks bool
	cmd := &cobra.Command{
		Use:   "promote",
		Short: "Apply a converged or accepted candidate to the project, with a backup",
		Long: "Apply a run's candidate to the project. It shows the change and asks first.\n" +
			"If you have edited other files since, the checks run on both changes together. If you have\n" +
			"edited the same files, nothing is changed. Git's index, refs and stash are never touched.",
		Example: "  loopproof promote\n  loopproof promote --undo",
		Args:    cobra.NoArgs,
	}
	ref := candidateFlag(cmd)
	cmd.Flags().BoolVar(&undo, "undo", false, "take back the latest promotion")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask; needed where there is no terminal")
	cmd.Flags().BoolVar(&skipChecks, "skip-checks", false, "do not check the candidate together with your later edits")
	cmd.MarkFlagsMutuallyExclusive("undo", "candidate")
	cmd.MarkFlagsMutuallyExclusive("undo", "skip-checks")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if err := ownerOnly("promotion"); err != nil {
			return nil, err
		}
		run, project, err := a.openRun(ctx)
		if err != nil {
			return nil, err
		}
		if undo {
			result, err := promote.Undo(ctx, a.home, project, a.runID)
			return promoted(result, err)
		}
		candidate, err := run.Candidate(*ref)
		if err != nil {
			return nil, err
		}
		watch := newProgress()
		defer watch.close()
		return promoted(promote.Apply(ctx, a.home, promote.Request{
			Run: run, Candidate: candidate, Project: project, By: owner(), SkipChecks: skipChecks, Starting: watch.starting,
			Confirm: func(changes []tree.Change) error {
				watch.clear()
				if yes {
					return nil
				}
				return a.confirm(ctx, project, changes)
			},
		}))
	}}
}

// openRun opens the run that an owner is deciding on, and finds the project to
// act on: the run's own, unless --workdir names another checkout.
func (a *app) openRun(ctx context.Context) (*journal.Run, string, error) {
	project, err := a.open(ctx)
	if err != nil {
		return nil, "", err
	}
	id, err := a.chosenRun(ctx, project)
	if err != nil {
		return nil, "", err
	}
	run, err := journal.OpenRun(ctx, a.home.Events, id)
	if err != nil {
		return nil, "", err
	}
	if _, ours := home.Within(a.home.Dir, project); ours || a.workdir == "" {
		project = run.Plan.Project
	}
	return run, project, nil
}

func (a *app) confirm(ctx context.Context, project string, changes []tree.Change) error {
	if !isTerminal(os.Stdin) {
		return fault.ForOwner("not_confirmed", "there is no terminal to ask on, so nothing was changed\nLook at `loopproof diff`, then promote with --yes.")
	}
	patch, err := a.patch(changes)
	if err != nil {
		return err
	}
	page := pageFor(os.Stderr)
	page.Patch(patch)
	fmt.Fprintf(os.Stderr, "%s\nChange %s in %s? [y/N] ", page, proof.Plural(len(changes), "file"), report.Clean(project))
	answers := make(chan string, 1)
	go func() {
		// No answer is a no.
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	}
	return fault.ForOwner("not_confirmed", "nothing was changed")
}

func promoted(result promote.Result, err error) (reply, error) {
	if err != nil {
		return nil, err
	}
	p := result.Promotion
	out := &promoteReply{Promotion: p, Files: changedFiles(result.Changes)}
	if p == nil {
		out.text = func(page *report.Page) { page.Line("The project already has this change.") }
		return out, nil
	}
	out.RunID = p.RunID
	out.text = func(page *report.Page) {
		if p.State == journal.Undone {
			page.Line("Took candidate %s back out of %s", p.Candidate.Short(), p.Project)
			page.Changes(result.Changes)
			return
		}
		page.Line("Promoted candidate %s to %s", p.Candidate.Short(), p.Project)
		page.Changes(result.Changes)
		page.Line("The backup is %s. To go back: loopproof promote --undo --run-id %s", p.Backup.Short(), p.RunID)
	}
	return out, nil
}
