package promote

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
)

// Undo takes back the project's latest promotion that still stands, or the
// latest of one run. It never overwrites an edit made since.
func Undo(ctx context.Context, h *home.Home, project, runID string) (Result, error) {
	p, err := latestPromotion(ctx, h, project, runID)
	if err != nil {
		return Result{}, err
	}
	run, err := journal.OpenRun(ctx, h, p.RunID)
	if err != nil {
		return Result{}, err
	}
	s, err := lockTarget(ctx, h, project, run.Plan)
	if err != nil {
		return Result{}, err
	}
	defer s.lock.Close()
	if p.Branch != "" {
		return s.dropBranch(ctx, p)
	}
	m, err := s.merge(ctx, p.Result, p.Backup, "Set those edits aside and undo again, or reverse the change by hand from `loopproof diff --run-id "+p.RunID+"`.")
	if err != nil {
		return Result{}, err
	}
	were := p.Permissions
	if were == nil && run.Plan.Workspace == project {
		if were, err = run.Permissions(h); err != nil {
			return Result{}, err
		}
	}
	return Result{Promotion: p, Changes: m.pending()}, s.carryOut(ctx, p, journal.Undoing, journal.Undone, func(ctx context.Context) error {
		return h.Blobs.PutBack(ctx, project, m.change, were)
	})
}

func latestPromotion(ctx context.Context, h *home.Home, project, runID string) (*journal.Promotion, error) {
	scopes, err := h.Events.Streams(ctx, eventlog.Filter{Kind: "scope"})
	if err != nil {
		return nil, err
	}
	var latest *journal.Promotion
	for _, scope := range scopes {
		promotions, err := journal.Scope{Events: h.Events, Name: scope.Scope}.Promotions(ctx)
		if err != nil {
			return nil, err
		}
		for _, p := range slices.Backward(promotions) {
			if p.RunID == runID && moved(h, p.Project) {
				p.Project = project
			}
			if p.Project == project && p.State != journal.Undone && (runID == "" || p.RunID == runID) {
				if latest == nil || p.Tick > latest.Tick {
					latest = &p
				}
				break
			}
		}
	}
	if latest == nil {
		return nil, fault.Invalid("nothing_to_undo", "there is no promotion to undo in %s\nRun this in the project that was promoted to, or name it with --workdir, and with --run-id too if it has moved. To take back a run that worked in place, promote it first.", project)
	}
	return latest, nil
}

// moved cannot be told on a shared store, where the path may be another machine's.
func moved(h *home.Home, project string) bool {
	_, err := os.Stat(project)
	return !h.Shared() && errors.Is(err, fs.ErrNotExist)
}
