package promote

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// A Restoration asks for what a run took out of the project.
type Restoration struct {
	Run     *journal.Run
	Project string
	// Attempt picks what was put back after that attempt, and Uncommitted the owner's
	// work that the run's change undid. With neither, both kinds are meant.
	Attempt     int
	Uncommitted bool
	// Paths, if there are any, narrows it to those files and folders.
	Paths  []string
	DryRun bool
}

// Restore writes those files again, each in its latest version, and returns what it
// changed. It overwrites only what one of the run's stored trees has, and no edit.
func Restore(ctx context.Context, h *home.Home, r Restoration) ([]tree.Change, error) {
	s, err := lockTarget(ctx, h, r.Project, r.Run.Plan)
	if err != nil {
		return nil, err
	}
	defer s.lock.Close()
	wanted, were, err := s.takenOut(ctx, r)
	if err != nil {
		return nil, err
	}
	if len(wanted) == 0 {
		return nil, fault.Invalid("nothing_to_restore", "run %s took nothing like that out of your project\n"+
			"`loopproof report --run-id %[1]s` names what it put back. To take back a promotion, use `loopproof promote --undo`.", r.Run.Plan.RunID)
	}
	left, err := s.leftBy(r.Run)
	if err != nil {
		return nil, err
	}
	return s.write(ctx, wanted, were, left, r.DryRun)
}

// covers reports whether a path is among those that were asked for.
func (r Restoration) covers(path string) bool {
	return len(r.Paths) == 0 || slices.ContainsFunc(r.Paths, func(p string) bool { return p == "." || strings.HasPrefix(path+"/", p+"/") })
}

// write makes the wanted changes. It replaces a file only if that is what a change starts
// from, or one of the versions in left.
func (s *target) write(ctx context.Context, wanted []tree.Change, were tree.Permissions, left tree.Versions, dryRun bool) ([]tree.Change, error) {
	now, err := s.home.Blobs.Rehash(ctx, s.project, s.rules)
	if err != nil {
		return nil, check.Unreadable(err)
	}
	changes := tree.Diff(now, now.Changed(wanted))
	if err := refuseEdits(changes, wanted, left); err != nil {
		return nil, err
	}
	if dryRun {
		err = s.home.Blobs.CanApply(ctx, s.project, changes)
	} else {
		err = s.home.Blobs.PutBack(context.WithoutCancel(ctx), s.project, changes, were)
	}
	if errors.Is(err, tree.ErrEdited) || errors.Is(err, tree.ErrInTheWay) {
		err = fault.ForOwner("conflict", "%w", err)
	}
	return changes, err
}

// takenOut finds the changes that would bring back what was asked for, one for each
// path, and the permissions that those files had.
func (s *target) takenOut(ctx context.Context, r Restoration) ([]tree.Change, tree.Permissions, error) {
	putBacks, errPutBacks := r.Run.PutBacks(s.home)
	were, errWere := r.Run.Permissions(s.home)
	promotions, errPromotions := s.scope.Promotions(ctx)
	if err := errors.Join(errPutBacks, errWere, errPromotions); err != nil {
		return nil, nil, err
	}
	var all []tree.Change
	for _, p := range putBacks {
		if r.Attempt == p.Attempt || r.Attempt == 0 && !r.Uncommitted {
			all = append(all, p.Return...)
		}
	}
	candidate := r.Run.Outcome()
	for _, p := range promotions {
		if p.RunID == r.Run.Plan.RunID && p.Branch == "" && p.State != journal.Undone {
			candidate = p.Candidate
			were.Narrow(p.Permissions)
		}
	}
	if r.Attempt == 0 {
		undone, err := r.Run.Undone(s.home, candidate)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, undone...)
	}
	latest := map[string]tree.Change{}
	for _, c := range all {
		if r.covers(c.Path) {
			latest[c.Path] = c
		}
	}
	return slices.Collect(maps.Values(latest)), were, nil
}

// leftBy lists the versions of files that a run wrote.
func (s *target) leftBy(run *journal.Run) (tree.Versions, error) {
	owners, errOwners := run.OwnersFiles(s.home)
	outcome, errOutcome := s.home.Tree(run.Outcome())
	if err := errors.Join(errOwners, errOutcome); err != nil {
		return nil, err
	}
	left := tree.Versions{}
	for _, c := range tree.Diff(owners, outcome) {
		if c.New != nil {
			left[*c.New] = true
		}
	}
	return left, nil
}

// refuseEdits refuses changes that would replace a file which the agent did not leave so.
func refuseEdits(changes, wanted []tree.Change, left tree.Versions) error {
	for _, c := range wanted {
		if c.Old != nil {
			left[*c.Old] = true
		}
	}
	edited := slices.DeleteFunc(slices.Clone(changes), func(c tree.Change) bool { return c.Old == nil || left.Has(c.Old) })
	if len(edited) == 0 {
		return nil
	}
	return fault.ForOwner("conflict", "these files have been edited since, so nothing was changed: %s\n"+
		"Move them aside and restore again, or name only the other files.", strings.Join(tree.PathsOf(edited), ", "))
}
