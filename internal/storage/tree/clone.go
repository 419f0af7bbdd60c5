package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
)

// CloneGit gives dst, created if absent, a repository of its own with the
// project's HEAD, branches, tags, index, author and filters, and does the same for each
// submodule. It has no remotes or hooks, borrows the project's objects through
// alternates, and comes with no work-tree files. A repository already in dst is
// only pointed at the project's objects, which may have moved.
//
// A project that is a subfolder of a repository gets a history of one commit,
// which holds that subfolder as it is in HEAD. With no repository or no git,
// CloneGit does nothing.
func CloneGit(ctx context.Context, project, dst string) (err error) {
	if project, err = disk.RealDir(project); err != nil {
		return err
	}
	source := git.Find(project)
	if source == nil || !git.Installed() {
		return nil
	}
	if dst, err = makeRoot(dst); err != nil {
		return err
	}
	if disk.Holds(dst, project) {
		return fmt.Errorf("cannot copy the history of %s into %s, which holds it", project, dst)
	}
	if err := cloneRepo(ctx, source, dst); err != nil {
		return fmt.Errorf("cannot copy the git history of %s: %w", project, err)
	}
	return nil
}

func cloneRepo(ctx context.Context, source *git.Repo, dst string) error {
	index, err := source.Index()
	if err != nil || source.Prefix != "" && len(index) == 0 {
		return err // a repository that tracks nothing here is not this project's
	}
	gitDir := filepath.Join(dst, ".git")
	if st, err := lstat(gitDir); err != nil || st.kind() != kindFolder {
		if err := newClone(ctx, source, gitDir); err != nil {
			return err
		}
	} else if err := source.RelinkClone(dst); err != nil {
		return err
	}
	dirs := newFolders(dst)
	for _, e := range index {
		if e.Submodule && checkPath(e.Path) == nil {
			if err := cloneSubmodule(ctx, source, dirs, e.Path); err != nil {
				return errors.Join(err, dirs.relock())
			}
		}
	}
	return dirs.relock()
}

func cloneSubmodule(ctx context.Context, source *git.Repo, dirs *folders, path string) error {
	if found, k, err := dirs.reach(path); err != nil || found != "" && k != kindFolder {
		return err
	}
	if _, k, err := newFolders(source.Top).reach(source.Prefix + path); err != nil || k != kindFolder {
		return err
	}
	if err := dirs.make(path); err != nil {
		return err
	}
	if sub := git.Open(disk.Under(source.Top, source.Prefix+path)); sub != nil {
		return cloneRepo(ctx, sub, disk.Under(dirs.root, path))
	}
	return nil
}

// newClone makes a git folder appear whole, in place of any file or link.
func newClone(ctx context.Context, source *git.Repo, gitDir string) error {
	excludes, err := outerIgnores(source)
	if err != nil {
		return err
	}
	temp := tempBeside(gitDir)
	if err := source.Clone(ctx, temp, excludes); err != nil {
		return err
	}
	return errors.Join(disk.Remove(gitDir), os.Rename(temp, gitDir))
}

// outerIgnores returns the patterns from above a subfolder that mean the same at any depth.
func outerIgnores(source *git.Repo) (kept string, err error) {
	if source.Prefix == "" {
		return "", nil
	}
	text, err := disk.ReadText(source.ExcludeFile())
	dir := ""
	for name := range strings.SplitSeq(strings.TrimSuffix(source.Prefix, "/"), "/") {
		more, readErr := readIgnore(source.Top, dir)
		text, dir, err = text+"\n"+more, dir+name+"/", errors.Join(err, readErr)
	}
	for line := range strings.SplitSeq(text, "\n") {
		if p, ok := parsePattern(line, false); ok && (!p.anchored || p.segments[0].deep()) {
			kept += line + "\n"
		}
	}
	return kept, err
}
