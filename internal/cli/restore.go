package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/run/promote"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
)

type restoreReply struct {
	envelope
	Files  []view.Change `json:"files"`
	DryRun bool          `json:"dry_run"`
}

func (a *app) restoreCommand() command {
	var r promote.Restoration
	var turnID string
	cmd := &cobra.Command{
		Use:   "restore [PATH...]",
		Short: "As the owner, bring back files that a run or a turn took out of the project",
		Long: "Write again what a run in place put back after an attempt, and your uncommitted work where the run's change " +
			"undid it. With --turn-id, it is the uncommitted work that a turn undid. Paths, which start at the project's root, narrow that to some files or folders.\n\n" +
			"Exits 11, and changes nothing, if you have edited one of those files since, or from inside an agent.",
		Example: "  loopproof restore --dry-run\n  loopproof restore --attempt 2 notes.md\n  loopproof restore --uncommitted",
	}
	cmd.Flags().IntVar(&r.Attempt, "attempt", 0, "only what was put back after attempt `N`")
	cmd.Flags().BoolVar(&r.Uncommitted, "uncommitted", false, "only your uncommitted work")
	cmd.Flags().BoolVar(&r.DryRun, "dry-run", false, "list the files, and write none")
	cmd.Flags().StringVar(&turnID, "turn-id", "", "your uncommitted work that the turn with this `id` undid")
	cmd.MarkFlagsMutuallyExclusive("attempt", "uncommitted")
	cmd.MarkFlagsMutuallyExclusive("attempt", "turn-id")
	return command{Command: cmd, run: func(ctx context.Context, args []string) (_ reply, err error) {
		if cmd.Flags().Changed("attempt") && r.Attempt < 1 {
			return nil, usagef("--attempt must be at least 1; leave it out to restore from every attempt")
		}
		if err := gate.OwnerOnly("restoring files"); err != nil {
			return nil, err
		}
		var turn *journal.Turn
		switch {
		case turnID == "":
			r.Run, r.Project, err = a.openRunAndProject(ctx)
		case a.runID != "":
			err = usagef("--turn-id is for a turn, and --run-id for a run: choose one")
		default:
			if turn, err = a.openTurn(ctx, turnID); err == nil {
				r.Project = turn.Project
			}
		}
		if err != nil {
			return nil, err
		}
		for _, path := range args {
			if rel, inside := disk.Within(r.Project, path); inside && filepath.IsAbs(path) {
				path = rel
			}
			r.Paths = append(r.Paths, filepath.ToSlash(filepath.Clean(path)))
		}
		out := &restoreReply{DryRun: r.DryRun}
		var changes []tree.Change
		if turn != nil {
			changes, err = promote.RestoreTurn(ctx, a.home, turn, r)
		} else {
			out.RunID = r.Run.Plan.RunID
			changes, err = promote.Restore(ctx, a.home, r)
		}
		if err != nil {
			return nil, err
		}
		out.Files = view.ChangesOf(changes)
		out.text = func(page *text.Page) { page.Messages([]view.Message{view.Restored(r.Project, out.Files, r.DryRun)}) }
		return out, nil
	}}
}

// openTurn opens this machine's state for writing, and finds a turn in it.
func (a *app) openTurn(ctx context.Context, id string) (*journal.Turn, error) {
	a.goLocal()
	dir, err := home.Locate()
	if err == nil {
		err = a.openHome(ctx, dir, false)
	}
	if err != nil {
		return nil, err
	}
	return journal.ReadTurn(ctx, a.home.Events, id)
}
