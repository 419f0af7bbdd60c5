// Package promote applies a run's candidate to the project, and takes it back.
//
// Both directions follow one order: store the project as it is, record the
// intent, replace files one by one, record the result. Replacing a file is
// atomic and can be repeated, so whatever is cut short can be finished or
// undone, and no file is overwritten unless its content is in the store.
package promote

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// A Request asks for a candidate to be applied.
type Request struct {
	Run       *journal.Run
	Candidate proof.TreeID
	Project   string
	By        string
	// Branch names a new branch to commit it to, in place of the project's files.
	Branch string
	// SkipChecks applies the candidate over later edits without checking the
	// two together.
	SkipChecks bool
	// Confirm sees what would be done, and returns an error to stop.
	Confirm  func(Result) error
	Starting func(proof.Need)
}

// A Result is what was done to the project.
type Result struct {
	// Promotion is nil if there was nothing to do.
	Promotion *journal.Promotion
	Changes   []tree.Change
	// Uncommitted is the owner's own work that goes to a branch beneath Changes.
	Uncommitted []tree.Change
	// LeftOut are the files that the checks saw and the branch lacks, because git would not send them.
	LeftOut []string
	// Undoes are the files in which the change loses the owner's uncommitted work.
	Undoes []string
	// Merged are the files that hold both the change and later edits. Reinstall lists the folders
	// whose dependencies the change alters.
	Merged, Reinstall []string
}

// Apply writes a converged or accepted candidate into the project.
func Apply(ctx context.Context, h *home.Home, r Request) (Result, error) {
	s, err := lockTarget(ctx, h, r.Project, r.Run.Plan)
	if err != nil {
		return Result{}, err
	}
	defer s.lock.Close()
	if err := s.authorised(ctx, r); err != nil {
		return Result{}, err
	}
	// Applying needs only the changed files. A later step that needs others reports their absence.
	_ = r.Run.Fetch(ctx, h, r.Project)
	earlier, err := s.latest(ctx, r)
	if err != nil {
		return Result{}, err
	}
	if r.Branch != "" {
		return s.toBranch(ctx, r, earlier)
	}
	return s.toFiles(ctx, r, earlier)
}

func (s *target) authorised(ctx context.Context, r Request) error {
	if r.Run.Converged(r.Candidate) {
		return nil
	}
	decisions, err := s.scope.Decisions(ctx)
	if err != nil || slices.ContainsFunc(decisions, func(d journal.Decision) bool {
		return d.RunID == r.Run.Plan.RunID && d.Candidate == r.Candidate
	}) {
		return err
	}
	return fault.ForOwner("not_converged", "the candidate %[1]s of run %[2]s has neither converged nor been accepted, so nothing was changed\n"+
		"To take it as it is: loopproof accept --run-id %[2]s --candidate %[1]s --reason TEXT", r.Candidate.Short(), r.Run.Plan.RunID)
}

func (r Request) promotion() *journal.Promotion {
	return &journal.Promotion{RunID: r.Run.Plan.RunID, Candidate: r.Candidate, Project: r.Project, Branch: r.Branch, By: r.By}
}

func (s *target) toFiles(ctx context.Context, r Request, earlier journal.Promotion) (Result, error) {
	plan := r.Run.Plan
	from, to, err := s.ends(ctx, r)
	if err != nil {
		return Result{}, err
	}
	if earlier.Unfinished() {
		from, to = earlier.Backup, earlier.Result
	} else if from, err = s.withPromoted(ctx, r, from); err != nil {
		return Result{}, err
	}
	m, err := s.merge(ctx, from, to, fmt.Sprintf("Set those edits aside and promote again, or let git merge the two: loopproof promote --run-id %s --branch NAME", plan.RunID))
	if err != nil {
		return Result{}, err
	}
	p := r.promotion()
	switch {
	case earlier.Unfinished():
		// Its backup is the one from before any file was changed.
		p = &earlier
	case len(m.pending()) > 0:
		p.Backup, p.Result = home.IDOf(m.now), home.IDOf(m.result)
		p.Permissions = tree.ReadPermissions(s.project, tree.PathsOf(m.pending()))
		if plan.Workspace == s.project && earlier.State != journal.Applied {
			if p.Backup, err = s.withoutRun(m); err != nil {
				return Result{}, err
			}
		}
	case plan.Workspace == s.project && earlier.State != journal.Applied && from != to:
		// The run wrote the change itself. Recording that lets it be undone.
		p.Backup, p.Result = from, to
	default:
		return Result{}, nil
	}
	undone, err := r.Run.Undone(s.home, r.Candidate)
	if err != nil {
		return Result{}, err
	}
	out := Result{Promotion: p, Changes: m.pending(), Merged: m.byLines}
	_, installs := all.Ecosystems.Installs(s.home.Blobs.Files(m.now), s.home.Blobs.Files(m.result), s.project)
	for _, step := range installs {
		out.Reinstall = append(out.Reinstall, cmp.Or(step.Into, step.Dir, "."))
	}
	out.Undoes = slices.DeleteFunc(tree.PathsOf(undone), func(path string) bool {
		return !slices.ContainsFunc(out.Changes, func(c tree.Change) bool { return c.Path == path })
	})
	if len(out.Changes) > 0 {
		if err := s.confirm(ctx, r, out, m); err != nil {
			return Result{}, err
		}
	}
	return out, s.carryOut(ctx, p, journal.Applying, journal.Applied, func(ctx context.Context) error {
		return s.home.Blobs.ApplyGuarded(ctx, s.project, m.change)
	})
}

// withPromoted moves from past what a promotion of another of the run's candidates has put in the project.
func (s *target) withPromoted(ctx context.Context, r Request, from proof.TreeID) (proof.TreeID, error) {
	promoted, err := r.Run.PromotedTo(ctx, s.home, s.project)
	if err != nil || promoted == "" || promoted == r.Candidate || r.Run.Plan.InPlace() {
		return from, err
	}
	now, err := s.home.Blobs.Snapshot(ctx, s.project, s.rules)
	if err != nil {
		return "", check.Unreadable(err)
	}
	moved, err := r.Run.BaseAfter(ctx, s.home, promoted, now)
	if err != nil {
		return "", err
	}
	return home.IDOf(moved), s.home.Blobs.SaveBeside(moved, moved)
}

// withoutRun is the project as it is now, less what it holds of a change that a run made in place.
func (s *target) withoutRun(m merge) (proof.TreeID, error) {
	var back []tree.Change
	for _, c := range m.change {
		if here, _ := m.now.Lookup(c.Path); here == *cmp.Or(c.New, &tree.Entry{}) {
			back = append(back, tree.Change{Path: c.Path, Old: c.New, New: c.Old})
		}
	}
	before := m.now.Changed(back)
	return home.IDOf(before), s.home.Blobs.SaveBeside(before, m.now)
}

// ends gives the trees between which a promotion leads. In the project where a run worked
// in place, both have the owner's edits, which are thus neither applied nor undone.
func (s *target) ends(ctx context.Context, r Request) (from, to proof.TreeID, err error) {
	var before, after *tree.Tree
	var errs [2]error
	if r.Run.Plan.Workspace == s.project {
		before, errs[0] = r.Run.OwnersFiles(s.home)
		after, errs[1] = r.Run.WithOwnersEdits(s.home, r.Candidate)
	} else {
		var changes []tree.Change
		before, errs[0] = s.home.Tree(r.Run.Plan.Base)
		if changes, errs[1] = r.Run.Changes(ctx, s.home, r.Candidate); errs[0] == nil {
			after = before.Changed(changes)
		}
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return "", "", err
	}
	// Each is made of stored trees' files, so only its manifest can be new.
	return home.IDOf(before), home.IDOf(after), cmp.Or(s.home.Blobs.SaveBeside(before, before), s.home.Blobs.SaveBeside(after, after))
}

// confirm checks the candidate together with any later edits, asks the owner, and
// makes sure that the project did not move meanwhile.
func (s *target) confirm(ctx context.Context, r Request, intent Result, m merge) error {
	p, result := intent.Promotion, home.IDOf(m.result)
	checked := result == r.Candidate || p.Unfinished() && result == p.Result
	if !checked && !r.SkipChecks {
		if err := s.checkTogether(ctx, r, m.now, m.result); err != nil {
			return err
		}
	}
	if err := r.Confirm(intent); err != nil {
		return err
	}
	// Saving both trees again keeps them from gc, however long the owner took.
	again, err := s.home.Blobs.Snapshot(ctx, s.project, s.rules)
	if err != nil {
		return check.Unreadable(err)
	}
	if again.ID() != m.now.ID() {
		return fault.ForOwner("project_changed", "the project changed while the promotion was being prepared, so nothing was written\nPromote again.")
	}
	return s.home.Blobs.Save(m.result)
}
