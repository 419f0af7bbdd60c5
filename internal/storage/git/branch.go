package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Branch is a name in the repository that holds Root.
type Branch struct{ Root, Name string }

func (b Branch) ref() string { return "refs/heads/" + b.Name }

// Tip returns the branch's commit, or "" if there is no such branch. It fails
// for a name that git does not allow.
func (b Branch) Tip(ctx context.Context) (string, error) {
	_, err := run(ctx, b.Root, "check-ref-format", b.ref())
	if saidNo(err) || strings.HasPrefix(b.Name, "-") || b.Name == "HEAD" {
		return "", fmt.Errorf("git does not allow %q as the name of a branch", b.Name)
	} else if err != nil {
		return "", err
	}
	return peel(ctx, b.Root, b.ref())
}

// Create makes the branch, unless it is already at that commit. It never moves one.
func (b Branch) Create(ctx context.Context, commit string) error {
	if tip, err := b.Tip(ctx); err != nil || tip == commit {
		return err
	}
	_, err := run(ctx, b.Root, "update-ref", "-m", "loopproof promote", b.ref(), commit, "")
	return err
}

// CanDelete says why the branch, if it exists, is no longer just a name for commit.
func (b Branch) CanDelete(ctx context.Context, commit string) error {
	tip, err := b.Tip(ctx)
	if err != nil || tip == "" {
		return err
	} else if tip != commit {
		return errors.New("it has moved since")
	}
	worktrees, err := run(ctx, b.Root, "worktree", "list", "--porcelain")
	if slices.Contains(strings.Split(worktrees, "\n"), "branch "+b.ref()) {
		return errors.New("it is checked out")
	}
	return err
}

// Delete removes the branch, if it exists, provided that it is at that commit.
func (b Branch) Delete(ctx context.Context, commit string) error {
	if tip, err := b.Tip(ctx); err != nil || tip == "" {
		return err
	}
	_, err := run(ctx, b.Root, "update-ref", "-d", b.ref(), commit)
	return err
}
