package allowance

import (
	"fmt"
	"path/filepath"

	"loopproof/internal/storage/git"
)

// locations identify the account's project, or else its policy file, so that a
// renamed scope is still recognised. A project never matches a policy file: a
// run and its adapter have separate allowances.
func (a Account) locations() []string {
	switch {
	case a.policy != nil:
		return a.locationsOf(filepath.Dir(a.policy.File), "policy", filepath.Base(a.policy.File))
	case a.Project != "":
		return a.locationsOf(a.Project, "project", "")
	}
	return nil
}

// locationsOf identifies a folder by its path; by its folderID, which survives a
// move; and by its place in its repository, which other worktrees share. A
// shared store spans machines, so there only the repository's remote is used.
func (a Account) locationsOf(dir, kind, name string) []string {
	if a.Home.Shared() {
		return []string{fmt.Sprintf("%s %q in %q", kind, name, a.Home.ProjectName(dir))}
	}
	var locations []string
	add := func(dir, below string) {
		locations = append(locations, fmt.Sprintf("%s %q in %q", kind, below+name, dir))
		if id, ok := folderID(dir); ok {
			locations = append(locations, fmt.Sprintf("%s %q in %s", kind, below+name, id))
		}
	}
	add(dir, "")
	if repo := git.Find(dir); repo != nil {
		add(repo.Common, repo.Prefix)
	}
	return locations
}
