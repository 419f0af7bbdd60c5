package engine

import (
	"slices"

	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
)

// strayWorktrees lists the git worktrees that a builder has added to its workspace's
// repository. No candidate has their files. In place, a worktree may be the owner's.
func (e *engine) strayWorktrees() []string {
	workspace := disk.Resolved(e.run.Plan.Workspace)
	repo := git.Open(workspace)
	if repo == nil || e.run.Plan.InPlace() {
		return nil
	}
	dirs := slices.DeleteFunc(repo.Checkouts(), func(dir string) bool { return disk.Resolved(dir) == workspace || !disk.Exists(dir) })
	for i, dir := range dirs {
		if rel, inside := disk.Within(workspace, dir); inside {
			dirs[i] = rel
		}
	}
	return dirs
}
