package tree

import (
	"os"
	"path/filepath"
	"strings"
)

// repo says where a git repository keeps things. Finding one starts no process.
type repo struct {
	top    string // the top of the work tree
	gitDir string
	common string // differs from gitDir in a linked worktree
	prefix string // the way from top to the folder it was found from; "" or ends in a slash
}

// openRepo returns the repository whose work tree starts at top, or nil.
func openRepo(top string) *repo {
	r := &repo{top: top, gitDir: filepath.Join(top, ".git")}
	if link, ok := readPointer(top, ".git", "gitdir: "); ok {
		r.gitDir = link
	}
	if _, err := os.Lstat(filepath.Join(r.gitDir, "HEAD")); err != nil {
		return nil
	}
	r.common = r.gitDir
	if common, ok := readPointer(r.gitDir, "commondir", ""); ok {
		r.common = common
	}
	return r
}

// readPointer reads one of git's small files that name another folder.
func readPointer(dir, name, label string) (string, bool) {
	text, err := readText(filepath.Join(dir, name))
	target, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), label)
	if err != nil || !ok || target == "" {
		return "", false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return filepath.Clean(target), true
}

// readText returns "" where there is no regular file, and never blocks on a FIFO.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	if gone(err) || err == nil && !info.Mode().IsRegular() {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return readString(path, info.Size())
}

// findRepo returns the repository that holds root, or nil.
func findRepo(root string) *repo {
	prefix := ""
	for dir := root; ; dir = filepath.Dir(dir) {
		if r := openRepo(dir); r != nil {
			r.prefix = prefix
			return r
		}
		if filepath.Dir(dir) == dir {
			return nil
		}
		prefix = filepath.Base(dir) + "/" + prefix
	}
}

// Repository returns the git folder that all worktrees of root's repository
// share, and the way from the top of its worktree to root. It starts no process.
func Repository(root string) (common, prefix string, ok bool) {
	r := findRepo(root)
	if r == nil {
		return "", "", false
	}
	return r.common, r.prefix, true
}

// isWorktree reports whether the folder is another checkout: a linked worktree
// of root's own repository or, in an ignored area, of any.
func isWorktree(root string, p *place) bool {
	inner := openRepo(onDisk(root, p.path))
	if inner == nil || inner.common == inner.gitDir {
		return false
	}
	if p.class != counted {
		return true
	}
	outer := findRepo(root)
	if outer == nil {
		return false
	}
	a, errA := os.Stat(inner.common)
	b, errB := os.Stat(outer.common)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
