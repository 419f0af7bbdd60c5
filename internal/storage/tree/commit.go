package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Commit writes a commit to root's repository that makes the changes on top of
// parent, and returns its id. No ref names it yet. The user's clean filters
// apply, as in `git add`; no hook runs, and the index and files are left alone.
func (s *Store) Commit(ctx context.Context, root, parent string, changes []Change, message string) (string, error) {
	r := findRepo(root)
	if r == nil {
		return "", fmt.Errorf("%s is %w", root, ErrNoRepository)
	}
	if err := r.outsideSubmodules(ctx, parent, changes); err != nil {
		return "", err
	}
	index, err := newPrivateIndex(ctx, r.top, parent)
	if err != nil {
		return "", err
	}
	defer index.remove()
	lines := make([]string, len(changes))
	if err := parallel(ctx, len(changes), func(i int) (err error) {
		mode, id := "0", strings.Repeat("0", len(parent))
		if e := changes[i].New; e != nil {
			mode = gitModes[e.Mode]
			id, err = s.export(ctx, index, r.prefix+changes[i].Path, *e)
		}
		lines[i] = fmt.Sprintf("%s %s\t%s%s\x00", mode, id, r.prefix, changes[i].Path)
		return err
	}); err != nil {
		return "", err
	}
	// Removals sort first, and so make way where a file and a folder change places.
	slices.Sort(lines)
	if _, err := index.git(ctx, strings.Join(lines, ""), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	top, err := index.git(ctx, "", "write-tree")
	if err != nil {
		return "", err
	}
	cmd := gitCommand(ctx, r.top, "commit-tree", "-p", parent, top)
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "GIT_AUTHOR_") || strings.HasPrefix(variable, "GIT_COMMITTER_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return output(ctx, cmd, "commit-tree", message)
}

func (r *repo) outsideSubmodules(ctx context.Context, commit string, changes []Change) error {
	objects, err := listCommit(ctx, r.top, commit, r.prefix)
	for _, o := range objects {
		if o.submodule && slices.ContainsFunc(changes, func(c Change) bool { return strings.HasPrefix(r.prefix+c.Path, o.path+"/") }) {
			return fmt.Errorf("files in the submodule %s differ from its recorded commit, and a commit here cannot hold them", o.path)
		}
	}
	return err
}

// export writes a blob as git would store it at path, and returns git's id for it.
func (s *Store) export(ctx context.Context, index *privateIndex, path string, e Entry) (string, error) {
	content, err := s.Reader(e.Sum)
	if err != nil {
		return "", err
	}
	defer content.Close()
	filters := "--path=" + path
	if e.Mode == Link {
		filters = "--no-filters"
	}
	cmd := index.command(ctx, "hash-object", "-w", "--stdin", filters)
	cmd.Stdin = content
	return output(ctx, cmd, "hash-object", "")
}

// A Branch is a name in the repository that holds Root.
type Branch struct{ Root, Name string }

func (b Branch) ref() string { return "refs/heads/" + b.Name }

// Tip returns the branch's commit, or "" if there is no such branch. It fails
// for a name that git does not allow.
func (b Branch) Tip(ctx context.Context) (string, error) {
	_, err := git(ctx, b.Root, "check-ref-format", b.ref())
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
	_, err := git(ctx, b.Root, "update-ref", "-m", "loopproof promote", b.ref(), commit, "")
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
	worktrees, err := git(ctx, b.Root, "worktree", "list", "--porcelain")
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
	_, err := git(ctx, b.Root, "update-ref", "-d", b.ref(), commit)
	return err
}
