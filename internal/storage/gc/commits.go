package gc

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
)

// workAside names a git worktree or a branch in which a workspace has work that no
// candidate does, or is "". It runs no git, which a confined builder could have set a trap for.
func workAside(workspace string) string {
	repo := git.Open(workspace)
	if repo == nil {
		return ""
	}
	for _, dir := range repo.Checkouts() {
		if disk.Exists(dir) && disk.Resolved(dir) != disk.Resolved(workspace) {
			return "the git worktree " + dir
		}
	}
	logs, aside := filepath.Join(repo.Common, "logs"), ""
	head, _ := readReflog(filepath.Join(logs, "HEAD"))
	branches := os.DirFS(filepath.Join(logs, "refs", "heads"))
	// A repository in which no branch has moved has no logs.
	_ = fs.WalkDir(branches, ".", func(name string, _ fs.DirEntry, _ error) error {
		if tip, committed := readReflog(filepath.Join(logs, "refs", "heads", name)); committed && tip != head {
			aside = "the branch " + name
		}
		return nil
	})
	return aside
}

// readReflog gives the commit that a ref last moved to, and whether any was made on it.
func readReflog(file string) (tip string, committed bool) {
	text, _ := disk.ReadText(file) // A folder, or a missing log, records nothing.
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 1 {
			tip, committed = fields[1], committed || strings.Contains(line, "\tcommit")
		}
	}
	return tip, committed
}
