package allowance

import (
	"fmt"
	"path/filepath"

	"loopproof/internal/storage/git"
)

// marks are the ways to recognise where an account is stated, whatever its
// scope is called: its project, or else its policy file. The two kinds never
// meet, because a run's own scope is not a new name for its adapter's.
func (a Account) marks() []string {
	switch {
	case a.policy != nil:
		return a.marksOf(filepath.Dir(a.policy.File), "policy", filepath.Base(a.policy.File))
	case a.Project != "":
		return a.marksOf(a.Project, "project", "")
	}
	return nil
}

// marksOf knows a folder by its path; by its birth, which a move keeps; and by
// its place in its repository, which other worktrees share. On a shared
// store, where paths mean nothing, that place is known by the repository's remote.
func (a Account) marksOf(dir, kind, name string) []string {
	if a.Home.Shared() {
		return []string{fmt.Sprintf("%s %q in %q", kind, name, a.Home.ProjectName(dir))}
	}
	var marks []string
	add := func(dir, below string) {
		marks = append(marks, fmt.Sprintf("%s %q in %q", kind, below+name, dir))
		if born, ok := birth(dir); ok {
			marks = append(marks, fmt.Sprintf("%s %q in %s", kind, below+name, born))
		}
	}
	add(dir, "")
	if repo := git.Find(dir); repo != nil {
		add(repo.Common, repo.Prefix)
	}
	return marks
}
