package git

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"loopproof/internal/sys/disk"
)

// A Repo says where a git repository keeps things. Finding one starts no process.
type Repo struct {
	Top    string // the top of the work tree
	Common string // the git folder that all its worktrees share
	Prefix string // the way from Top to the folder it was found from; "" or ends in a slash
	gitDir string // this worktree's own git folder; differs from Common in a linked one
}

// Open returns the repository whose work tree starts at top, or nil.
func Open(top string) *Repo {
	r := &Repo{Top: top, gitDir: filepath.Join(top, ".git")}
	if link, ok := readPointer(top, ".git", "gitdir: "); ok {
		r.gitDir = link
	}
	if _, err := os.Lstat(filepath.Join(r.gitDir, "HEAD")); err != nil {
		return nil
	}
	r.Common = r.gitDir
	if common, ok := readPointer(r.gitDir, "commondir", ""); ok {
		r.Common = common
	}
	return r
}

// readPointer reads one of git's small files that name another folder.
func readPointer(dir, name, label string) (string, bool) {
	text, err := disk.ReadText(filepath.Join(dir, name))
	target, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), label)
	if err != nil || !ok || target == "" {
		return "", false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return filepath.Clean(target), true
}

// Find returns the repository that holds root, or nil.
func Find(root string) *Repo {
	prefix := ""
	for dir := root; ; dir = filepath.Dir(dir) {
		if r := Open(dir); r != nil {
			r.Prefix = prefix
			return r
		}
		if filepath.Dir(dir) == dir {
			return nil
		}
		prefix = filepath.Base(dir) + "/" + prefix
	}
}

// IsLinked reports whether this is a worktree that `git worktree add` made.
func (r *Repo) IsLinked() bool { return r.Common != r.gitDir }

// SameRepository reports whether both are worktrees of one repository.
func (r *Repo) SameRepository(other *Repo) bool {
	a, errA := os.Stat(r.Common)
	b, errB := os.Stat(other.Common)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// MainCheckout gives the place that root has in its repository's main checkout. That is
// root itself, unless it lies in a linked worktree of a repository that is not bare.
func MainCheckout(root string) string {
	if r := Find(root); r != nil && r.IsLinked() && filepath.Base(r.Common) == ".git" {
		return filepath.Join(filepath.Dir(r.Common), r.Prefix)
	}
	return root
}

// Checkouts gives, for each of the repository's worktrees, the place that Prefix has in it.
func (r *Repo) Checkouts() (dirs []string) {
	if filepath.Base(r.Common) == ".git" {
		dirs = append(dirs, filepath.Join(filepath.Dir(r.Common), r.Prefix))
	}
	linked, _ := os.ReadDir(filepath.Join(r.Common, "worktrees")) // Most repositories have none.
	for _, entry := range linked {
		if link, ok := readPointer(filepath.Join(r.Common, "worktrees", entry.Name()), "gitdir", ""); ok {
			dirs = append(dirs, filepath.Join(filepath.Dir(link), r.Prefix))
		}
	}
	return dirs
}

// IndexFile returns the path of the index, which may not exist.
func (r *Repo) IndexFile() string { return filepath.Join(r.gitDir, "index") }

// ExcludeFile returns the path of info/exclude, which may not exist.
func (r *Repo) ExcludeFile() string { return filepath.Join(r.Common, "info", "exclude") }

// SparsePatterns returns the patterns of a sparse checkout, or "" if this is none.
func (r *Repo) SparsePatterns(config Settings) (string, error) {
	text, err := disk.ReadText(filepath.Join(r.gitDir, "info", "sparse-checkout"))
	if err != nil || !config.On("core.sparsecheckout") {
		return "", err
	}
	return text, nil
}

// LacksExecBit reports whether the file system has no real executable bit, as
// when it shows even .git/HEAD as executable. core.fileMode alone is not
// believed, since setting it would hide a real chmod.
func (r *Repo) LacksExecBit(config Settings) bool {
	if runtime.GOOS == "windows" {
		return true
	}
	head, err := os.Lstat(filepath.Join(r.gitDir, "HEAD"))
	if err != nil || !head.Mode().IsRegular() {
		return false
	}
	return head.Mode()&0o100 != 0 && config["core.filemode"] == "false"
}
