package tree

import (
	"context"
	"fmt"
	"io"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/git"
)

// gitModes gives git's name for each mode.
var gitModes = [...]git.Mode{File: git.File, Exec: git.Exec, Link: git.Link}

func modeFromGit(mode git.Mode) Mode {
	switch mode {
	case git.Exec:
		return Exec
	case git.Link:
		return Link
	}
	return File
}

// Commit is git.Repo.Commit in root's repository, for changes whose contents are
// in the store.
func (s *Store) Commit(ctx context.Context, root, parent string, changes []Change, message string) (string, error) {
	repo := git.Find(root)
	if repo == nil {
		return "", fmt.Errorf("%s is %w", root, git.ErrNoRepository)
	}
	files := make([]git.FileChange, len(changes))
	for i, c := range changes {
		files[i].Path = c.Path
		if c.New != nil {
			files[i].Mode = gitModes[c.New.Mode]
			files[i].Open = func() (io.ReadCloser, error) { return s.Reader(c.New.Sum) }
		}
	}
	return repo.Commit(ctx, parent, files, message)
}

// Committed stores a commit's files under root, exactly as git has them and
// without those of submodules, and lists their blobs. It fails as git.Resolve does.
func (s *Store) Committed(ctx context.Context, root, commit string) (sums []blob.Sum, err error) {
	if commit, err = git.Resolve(ctx, root, commit); err != nil {
		return nil, err
	}
	c := &repoAtCommit{Repo: git.Find(root), commit: commit}
	if err := c.list(ctx); err != nil {
		return nil, err
	}
	t, err := c.files(ctx, s, &Tree{}, newObjectIndex(commit))
	if err != nil {
		return nil, err
	}
	return t.Sums(), nil
}
