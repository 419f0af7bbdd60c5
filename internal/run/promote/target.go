package promote

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// A target is a project, locked, with the rules of the run that concerns it.
type target struct {
	home    *home.Home
	project string
	rules   *tree.Rules
	scope   journal.Scope
	lock    *os.File
	// planFile is the path of the plan that the run ticks, or "".
	planFile string
}

func lockTarget(ctx context.Context, h *home.Home, project string, plan loop.Plan) (*target, error) {
	scope := journal.Scope{Events: h.Events, Name: plan.Scope}
	if err := scope.CheckNotDiscarded(ctx, plan.RunID); err != nil {
		return nil, err
	}
	s, err := lockProject(ctx, h, project, plan.Rules)
	if s != nil {
		s.scope, s.planFile = scope, plan.TickedFile()
	}
	return s, err
}

// lockProject returns a target that belongs to no scope.
func lockProject(ctx context.Context, h *home.Home, project, frozenRules string) (*target, error) {
	if _, err := os.Stat(project); err != nil {
		return nil, fault.Invalid("no_project", "cannot find the run's project: %w\nIf it has moved, name it with --workdir and the run with --run-id.", err)
	}
	rules, err := h.Rules(frozenRules)
	if err != nil {
		return nil, err
	}
	lock, err := h.LockProject(ctx, project, time.Second)
	if errors.Is(err, home.ErrBusy) {
		return nil, fault.Invalid("project_busy", "another loopproof is writing to %s\nWait for it to end.", project)
	}
	return &target{home: h, project: project, rules: rules, lock: lock}, err
}

// latest returns the last promotion of the request's candidate to the same
// place. Its State is empty if there is none.
func (s *target) latest(ctx context.Context, r Request) (journal.Promotion, error) {
	promotions, err := s.scope.Promotions(ctx)
	for _, p := range slices.Backward(promotions) {
		if p.Project == s.project && p.RunID == r.Run.Plan.RunID && p.Candidate == r.Candidate && p.Branch == r.Branch {
			return p, err
		}
	}
	return journal.Promotion{}, err
}

// A merge is a change laid over the project as it is now.
type merge struct {
	// change is the whole of it, with whatever the project already has.
	change      []tree.Change
	now, result *tree.Tree
	// byLines lists the files in which two edits were merged.
	byLines []string
}

// pending lists the files that are still to be changed.
func (m merge) pending() []tree.Change { return tree.Diff(m.now, m.result) }

// merge stores the project, and refuses a change that cannot be merged with an edit.
// The stat cache is not trusted with that.
func (s *target) merge(ctx context.Context, from, to proof.TreeID, advice string) (m merge, err error) {
	if m.change, err = s.home.Changes(from, to); err != nil {
		return m, err
	}
	if err := s.needSubmodules(m.change); err != nil {
		return m, err
	}
	if m.now, err = s.home.Blobs.Rehash(ctx, s.project, s.rules); err != nil {
		return m, check.Unreadable(err)
	}
	if m.byLines, err = s.home.MergeLines(ctx, m.now, m.change, s.planFile); err != nil {
		return m, err
	}
	var conflicts []string
	if m.result, conflicts = home.Merge(m.now, m.change); len(conflicts) > 0 {
		return m, fault.ForOwner("conflict", "these files have been edited since, in the same places, so nothing was changed: %s\n%s", strings.Join(conflicts, ", "), advice)
	}
	// A tree does not show the files that the rules leave out.
	err = s.home.Blobs.CanApply(ctx, s.project, m.change)
	if errors.Is(err, tree.ErrEdited) || errors.Is(err, tree.ErrInTheWay) {
		return m, fault.ForOwner("conflict", "%w", err)
	} else if err != nil {
		return m, err
	}
	return m, s.home.Blobs.Save(m.result)
}

// carryOut records the intent, acts, and records the result. Once it has
// begun, Ctrl-C lets it finish.
func (s *target) carryOut(ctx context.Context, p *journal.Promotion, during, after journal.PromotionState, act func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := p.Share(ctx, s.home, s.home); err != nil {
		return err
	}
	p.State, p.At = during, time.Now()
	if err := s.scope.Record(ctx, p); err != nil {
		return err
	}
	err := act(context.WithoutCancel(ctx))
	if err == nil {
		p.State = after
		err = s.scope.Record(ctx, p)
	}
	if err != nil {
		return fault.Invalid("promotion_incomplete", "%w\nNothing is lost. Mend that and repeat this command, or go back with `loopproof promote --undo`.", err)
	}
	return nil
}

// needSubmodules refuses changes in a submodule that is not checked out here. Its
// absence would pass for an edit, and git checks nothing out over files.
func (s *target) needSubmodules(changes []tree.Change) error {
	empty, err := git.EmptySubmodules(s.project)
	for _, folder := range empty {
		if slices.ContainsFunc(changes, func(c tree.Change) bool { return c.New != nil && strings.HasPrefix(c.Path, folder+"/") }) {
			return fault.ForOwner("submodule_missing", "the run has files in the submodule %s, which is not checked out here, so nothing was changed\n"+
				"Run `git submodule update --init --recursive`, and promote again.", folder)
		}
	}
	return err
}
