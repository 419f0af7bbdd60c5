package git

import (
	"context"
	"errors"
	"fmt"

	"loopproof/internal/sys/disk"
)

// Why a question about history has no answer.
var (
	ErrNoGit        = errors.New("git is not installed")
	ErrNoRepository = errors.New("not in a git repository")
	ErrNoCommit     = errors.New("the repository has no commit yet")
	ErrUnknownRef   = errors.New("no such commit")
	ErrNoMergeBase  = errors.New("no common ancestor")
)

// Resolve returns the full id of the commit that ref names. It fails with
// ErrNoRepository, ErrNoGit, ErrNoCommit or ErrUnknownRef.
func Resolve(ctx context.Context, root, ref string) (commit string, err error) {
	if root, err = disk.RealDir(root); err != nil {
		return "", err
	}
	if Find(root) == nil {
		return "", fmt.Errorf("%s is %w, so it has no %q: run `git init` and commit first", root, ErrNoRepository, ref)
	}
	if commit, err = peel(ctx, root, ref); commit != "" || err != nil {
		return commit, err
	}
	if head, err := peel(ctx, root, "HEAD"); err != nil {
		return "", err
	} else if head == "" {
		return "", fmt.Errorf("cannot use %q: %w; commit first", ref, ErrNoCommit)
	}
	return "", fmt.Errorf("%q: %w; check the spelling, or fetch it first if this is a shallow clone", ref, ErrUnknownRef)
}

// peel returns "" when ref names no commit.
func peel(ctx context.Context, dir, ref string) (string, error) {
	if ref == "" || ref[0] == '-' || ref[0] == '^' {
		return "", nil
	}
	commit, err := run(ctx, dir, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if saidNo(err) {
		return "", nil
	}
	return commit, err
}

// MergeBase returns the best common ancestor of two refs. It fails as Resolve
// does, or with ErrNoMergeBase.
func MergeBase(ctx context.Context, root, a, b string) (string, error) {
	first, err := Resolve(ctx, root, a)
	if err != nil {
		return "", err
	}
	second, err := Resolve(ctx, root, b)
	if err != nil {
		return "", err
	}
	base, err := run(ctx, root, "merge-base", first, second)
	if saidNo(err) {
		return "", fmt.Errorf("%q and %q have %w; in a shallow clone, run `git fetch --unshallow` first", a, b, ErrNoMergeBase)
	}
	return base, err
}

// Published reports whether root's repository has seen a commit on a remote,
// from which other clones can get it too.
func Published(ctx context.Context, root, commit string) bool {
	if commit, _ = Resolve(ctx, root, commit); commit == "" {
		return false
	}
	own, err := run(ctx, root, "rev-list", "--max-count=1", commit, "--not", "--remotes")
	return err == nil && own == ""
}

// HasCommit reports whether the repository holds the commit with this id.
func (r *Repo) HasCommit(ctx context.Context, id string) (bool, error) {
	commit, err := peel(ctx, r.Top, id)
	return commit != "", err
}
