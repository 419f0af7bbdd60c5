package promote

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/redact"
)

func cannotBranch(name string, err error) error {
	return fault.Invalid("cannot_branch", "cannot make the branch %s, so nothing was changed: %w\nMend that, or promote without --branch.", name, err)
}

// toBranch commits the candidate where the run started. The branch holds what was
// judged, but for files that git would not send. Later edits need no check: git merges them.
func (s *target) toBranch(ctx context.Context, r Request, earlier journal.Promotion) (Result, error) {
	plan, branch := r.Run.Plan, git.Branch{Root: s.project, Name: r.Branch}
	if plan.Commit == "" {
		return Result{}, fault.Invalid("cannot_branch", "the project had no git commit when run %s started, so a branch has nowhere to begin\nPromote without --branch.", plan.RunID)
	}
	tip, err := branch.Tip(ctx)
	if err != nil {
		return Result{}, cannotBranch(r.Branch, err)
	}
	out := Result{Promotion: r.promotion()}
	if out.Changes, err = s.home.Changes(plan.Base, r.Candidate); err != nil || len(out.Changes) == 0 {
		return Result{}, err
	}
	sieve, err := s.newSieve(ctx, r)
	if err != nil {
		return Result{}, cannotBranch(r.Branch, err)
	}
	if err := sieve.fill(ctx, &out); err != nil {
		return Result{}, cannotBranch(r.Branch, err)
	}
	p := out.Promotion
	switch {
	case tip != "" && tip != earlier.Commit:
		return Result{}, fault.Invalid("branch_exists", "the branch %s already exists, so nothing was changed\nChoose another name.", r.Branch)
	case earlier.Unfinished():
		*p = earlier
	case tip != "" && earlier.State == journal.Applied:
		*p = earlier
		return out, nil
	default:
		if err := r.Confirm(out); err != nil {
			return Result{}, err
		}
		if p.Commit, err = s.commit(ctx, r, out, sieve); err != nil {
			return Result{}, cannotBranch(r.Branch, err)
		}
	}
	p.Result = r.Candidate
	return out, s.carryOut(ctx, p, journal.Applying, journal.Applied, func(ctx context.Context) error {
		return branch.Create(ctx, p.Commit)
	})
}

// commit gives what was uncommitted when the run started a commit of its own,
// so that the last one is the run's change alone. A plan has one for each item.
func (s *target) commit(ctx context.Context, r Request, what Result, sieve *sieve) (commit string, err error) {
	commit = r.Run.Plan.Commit
	if len(what.Uncommitted) > 0 {
		subject := "Work that was uncommitted when run " + r.Run.Plan.RunID + " started\n"
		if commit, err = s.home.Blobs.Commit(ctx, s.project, commit, what.Uncommitted, subject); err != nil {
			return "", err
		}
	}
	if r.Run.Items == nil || r.Candidate != r.Run.Built() {
		verdict := r.Run.VerdictOn(r.Candidate).Status
		return s.home.Blobs.Commit(ctx, s.project, commit, what.Changes, message(r.Run.Plan.Task, r.Run.Commits(), r.Run.Plan.RunID, r.Candidate, verdict, r.Run.Converged(r.Candidate)))
	}
	before := r.Run.Plan.Base
	for _, item := range r.Run.BuiltOn() {
		ended := item.Ended
		changes, err := s.home.Changes(before, ended.Tree)
		if err != nil {
			return "", err
		}
		if changes, err = sieve.sift(ctx, changes); err != nil {
			return "", err
		}
		if before = ended.Tree; len(changes) == 0 {
			continue
		}
		text := message(item.Task.Text, ended.Commits, item.RunID, ended.Halt.Candidate, ended.Verdict.Status, item.Status() != loop.ForOwner)
		if commit, err = s.home.Blobs.Commit(ctx, s.project, commit, changes, text); err != nil {
			return "", err
		}
	}
	return commit, nil
}

// message has the task, what the builder wrote in its own commits, and the verdict.
func message(task string, own []loop.Commit, runID string, candidate proof.TreeID, status proof.Status, converged bool) string {
	const subjectLength = 72
	task = cmp.Or(task, "Make the checks pass")
	text, _, _ := strings.Cut(redact.Text(task), "\n")
	if runes := []rune(text); len(runes) > subjectLength {
		text = string(runes[:subjectLength-3]) + "..."
	}
	if text != task {
		text += "\n\n" + task
	}
	if len(own) > 0 {
		text += "\n\nThe builder's own commit messages:"
	}
	for _, c := range own {
		// Indented, no line of theirs can pass for a trailer.
		text += "\n\n    " + strings.ReplaceAll(c.Message, "\n", "\n    ")
	}
	verdict := string(status)
	if !converged {
		verdict += ", accepted by the owner"
	}
	return fmt.Sprintf("%s\n\nLoopproof-Run: %s\nLoopproof-Candidate: %s\nLoopproof-Verdict: %s\n", redact.Text(text), runID, candidate, verdict)
}

// dropBranch undoes toBranch, unless somebody has used the branch since.
func (s *target) dropBranch(ctx context.Context, p *journal.Promotion) (Result, error) {
	branch := git.Branch{Root: s.project, Name: p.Branch}
	if err := branch.CanDelete(ctx, p.Commit); err != nil {
		return Result{}, fault.ForOwner("conflict", "the branch %s was left alone: %w\nIf you no longer want it, delete it with git, then undo again.", p.Branch, err)
	}
	return Result{Promotion: p}, s.carryOut(ctx, p, journal.Undoing, journal.Undone, func(ctx context.Context) error {
		return branch.Delete(ctx, p.Commit)
	})
}
