package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/run/promote"
	"loopproof/internal/sys/disk"
)

type restoreReply struct {
	envelope
	Files  []view.Change `json:"files"`
	DryRun bool          `json:"dry_run"`
}

func (a *app) restoreCommand() command {
	var r promote.Restoration
	cmd := &cobra.Command{
		Use:   "restore [PATH...]",
		Short: "As the owner, bring back files that a run took out of the project",
		Long: "Write again what a run in place put back after an attempt, and your uncommitted work where the run's change " +
			"undid it. Paths, which start at the project's root, narrow that to some files or folders.\n\n" +
			"Exits 11, and changes nothing, if you have edited one of those files since, or from inside an agent.",
		Example: "  loopproof restore --dry-run\n  loopproof restore --attempt 2 notes.md\n  loopproof restore --uncommitted",
	}
	cmd.Flags().IntVar(&r.Attempt, "attempt", 0, "only what was put back after attempt `N`")
	cmd.Flags().BoolVar(&r.Uncommitted, "uncommitted", false, "only your uncommitted work")
	cmd.Flags().BoolVar(&r.DryRun, "dry-run", false, "list the files, and write none")
	cmd.MarkFlagsMutuallyExclusive("attempt", "uncommitted")
	return command{Command: cmd, run: func(ctx context.Context, args []string) (_ reply, err error) {
		if err := ownerOnly("restoring files"); err != nil {
			return nil, err
		}
		if r.Run, r.Project, err = a.openRunAndProject(ctx); err != nil {
			return nil, err
		}
		for _, path := range args {
			if rel, inside := disk.Within(r.Project, path); inside && filepath.IsAbs(path) {
				path = rel
			}
			r.Paths = append(r.Paths, filepath.ToSlash(filepath.Clean(path)))
		}
		changes, err := promote.Restore(ctx, a.home, r)
		if err != nil {
			return nil, err
		}
		out := &restoreReply{Files: view.ChangesOf(changes), DryRun: r.DryRun}
		out.RunID, out.text = r.Run.Plan.RunID, func(page *text.Page) {
			switch files := proof.Plural(len(changes), "file"); {
			case len(changes) == 0:
				page.Line("The project has those files already.")
			case r.DryRun:
				page.Line("This would restore %s in %s", files, r.Project)
			default:
				page.Line("Restored %s in %s", files, r.Project)
			}
			page.Changes(out.Files)
		}
		return out, nil
	}}
}
