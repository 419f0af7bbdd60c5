package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/run/promote"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
)

type promoteReply struct {
	envelope
	Promotion  *journal.Promotion `json:"promotion"`
	Files      []view.Change      `json:"files"`
	FreedBytes int64              `json:"freed_bytes,omitempty"`
	LeftOut    []string           `json:"left_out,omitempty"`
	Undoes     []string           `json:"undoes_uncommitted,omitempty"`
	Merged     []string           `json:"merged,omitempty"`
	Reinstall  []string           `json:"reinstall,omitempty"`
}

func (a *app) promoteCommand() command {
	var undo, yes bool
	var r promote.Request
	cmd := &cobra.Command{
		Use:   "promote",
		Short: "As the owner, apply a run's candidate to the project",
		Long: "Apply a converged or accepted candidate, and keep a backup for --undo. It shows the change and asks first. If " +
			"you have edited files since, their lines are merged, and the checks run on both changes together. Git's index and stash are never " +
			"touched.\n\n" +
			"Exits 11, and changes nothing, if the candidate has neither converged nor been accepted, if you have edited the " +
			"same lines, or from inside an agent. Exits 13 if the two changes fail together.",
		Example: "  loopproof promote\n  loopproof promote --undo\n  loopproof promote --branch fix-rounding",
		Args:    cobra.NoArgs,
	}
	ref := candidateFlag(cmd)
	cmd.Flags().BoolVar(&undo, "undo", false, "take back the latest promotion")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask; needed where there is no terminal")
	cmd.Flags().BoolVar(&r.SkipChecks, "skip-checks", false, "do not check the candidate together with your later edits")
	cmd.Flags().StringVar(&r.Branch, "branch", "", "commit the candidate to a new branch of this `name`, and leave your files alone")
	cmd.MarkFlagsMutuallyExclusive("undo", "candidate")
	cmd.MarkFlagsMutuallyExclusive("undo", "skip-checks", "branch")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (_ reply, err error) {
		if err := gate.OwnerOnly("promotion"); err != nil {
			return nil, err
		}
		if undo {
			result, err := a.undo(ctx)
			if err != nil {
				return nil, err
			}
			return promotionReply(result), nil
		}
		if r.Run, r.Project, err = a.openRunAndProject(ctx); err != nil {
			return nil, err
		}
		if r.Candidate, err = r.Run.Candidate(*ref); err != nil {
			return nil, err
		}
		watch := newProgress()
		defer watch.close()
		r.By, r.Starting, r.Confirm = owner(), watch.starting, func(intent promote.Result) error {
			if watch.clear(); yes {
				return nil
			}
			return a.confirm(ctx, intent)
		}
		result, err := a.promote(ctx, r, !yes && isTerminal(os.Stdin))
		if err != nil {
			return nil, err
		}
		out := promotionReply(result)
		if r.Branch == "" {
			var told string
			if out.FreedBytes, told = a.freePromoted(ctx, r.Run); told != "" {
				out.text = func(page *text.Page) { page.Messages(promotionView(result).Messages()); page.Line("%s", told) }
			}
		}
		return out, nil
	}}
}

// promote applies a candidate. If that waits for the owner's answers, and mayAsk is set, it asks for them first.
func (a *app) promote(ctx context.Context, r promote.Request, mayAsk bool) (promote.Result, error) {
	result, err := promote.Apply(ctx, a.home, r)
	if causeOf(err) != "not_converged" || !mayAsk || r.Run.Halt == nil || r.Run.Halt.Reason != halt.HumanRequired {
		return result, err
	}
	questions := view.Questions(r.Run.VerdictOn(r.Candidate))
	if len(questions) == 0 {
		return result, err
	}
	if err := a.walkThrough(ctx, r, questions); err != nil {
		return result, err
	}
	return promote.Apply(ctx, a.home, r)
}

// walkThrough puts each of a candidate's questions to the owner, and accepts it if they agree to all.
func (a *app) walkThrough(ctx context.Context, r promote.Request, questions []view.Gap) error {
	for i, question := range questions {
		page := pageFor(stderr)
		page.Line("\nQuestion %d of %d", i+1, len(questions))
		page.Question(question)
		fmt.Fprintf(stderr, "%sGo on even so? [y/N] ", page)
		if answer, err := readAnswer(ctx); err != nil || answer != "y" && answer != "yes" {
			return cmp.Or(err, fault.ForOwner("not_confirmed", "nothing was changed\nLook at the work with `loopproof diff`, or answer with `loopproof tell TEXT`."))
		}
	}
	_, err := gate.Accept(ctx, a.home, gate.Acceptance{
		Project: r.Project, By: r.By, Reason: "agreed to each question when promoting", RunID: r.Run.Plan.RunID, Candidate: string(r.Candidate),
	})
	return err
}

// undo needs a run only where that is what names the project.
func (a *app) undo(ctx context.Context) (promote.Result, error) {
	project, err := a.open(ctx)
	if err != nil {
		return promote.Result{}, err
	}
	if a.home.Holds(project) || a.runID != "" {
		if _, project, err = a.openRunAndProject(ctx); err != nil {
			return promote.Result{}, err
		}
	}
	return promote.Undo(ctx, a.home, project, a.runID)
}

// openRunAndProject is openRun, with the checkout to act on.
func (a *app) openRunAndProject(ctx context.Context) (*journal.Run, string, error) {
	run, err := a.openRun(ctx)
	if err != nil {
		return nil, "", err
	}
	project, err := run.ProjectFor(ctx, a.home, a.workdir)
	return run, project, err
}

func (a *app) confirm(ctx context.Context, intent promote.Result) error {
	if !isTerminal(os.Stdin) {
		return fault.ForOwner("not_confirmed", "there is no terminal to ask on, so nothing was changed\nLook at `loopproof diff`, then promote with --yes.")
	}
	patch, err := a.patch(slices.Concat(intent.Uncommitted, intent.Changes))
	if err != nil {
		return err
	}
	page := pageFor(stderr)
	page.Patch(patch)
	warnings, question := promotionView(intent).Question()
	page.Messages(warnings)
	fmt.Fprintf(stderr, "%s\n%s [y/N] ", page, view.Clean(question))
	if answer, err := readAnswer(ctx); err != nil || answer == "y" || answer == "yes" {
		return err
	}
	return fault.ForOwner("not_confirmed", "nothing was changed")
}

func promotionReply(result promote.Result) *promoteReply {
	p := result.Promotion
	out := &promoteReply{Promotion: p, Files: view.ChangesOf(result.Changes), LeftOut: result.LeftOut, Undoes: result.Undoes, Merged: result.Merged, Reinstall: result.Reinstall}
	out.text = func(page *text.Page) { page.Messages(promotionView(result).Messages()) }
	if p != nil {
		out.RunID = p.RunID
	}
	return out
}

func promotionView(r promote.Result) view.Promoted {
	return view.Promoted{Promotion: r.Promotion, Changes: r.Changes, Uncommitted: r.Uncommitted, LeftOut: r.LeftOut, Undoes: r.Undoes, Merged: r.Merged, Reinstall: r.Reinstall}
}
