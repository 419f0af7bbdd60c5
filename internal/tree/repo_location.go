package tree

// Repository returns the git folder that all worktrees of root's repository
// share, and the way from the top of its worktree to root. It starts no process.
func Repository(root string) (common, prefix string, ok bool) {
	r := findRepo(root)
	if r == nil {
		return "", "", false
	}
	return r.common, r.prefix, true
}
