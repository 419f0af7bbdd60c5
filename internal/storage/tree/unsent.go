package tree

import (
	"context"
	"slices"
	"strings"

	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
)

// Unsent are versions of files that git would not send from this machine as they are.
type Unsent struct {
	// Hidden files are untracked, or marked skip-worktree or assume-unchanged.
	Hidden []Entry `json:"hidden,omitempty"`
	// Filtered files are sent only as a clean filter leaves them, which may be encrypted.
	Filtered []Entry `json:"filtered,omitempty"`
	// Marked are the paths of the hidden files that git tracks. Any version of one may hold hidden lines.
	Marked []string `json:"marked,omitempty"`
}

// FindUnsent picks those of some files under root that git would not send. With no
// repository it picks none.
func FindUnsent(ctx context.Context, root string, files []Entry) (u Unsent, err error) {
	if root, err = disk.RealDir(root); err != nil {
		return u, err
	}
	repo := git.Find(root)
	if repo == nil {
		return u, nil
	}
	tracked := map[string]tracking{}
	if err := listTracked(ctx, repo, "", tracked); err != nil {
		return u, err
	}
	for _, e := range files {
		switch tracked[e.Path] {
		case notTracked:
			u.Hidden = append(u.Hidden, e)
		case trackedMarked:
			u.Hidden, u.Marked = append(u.Hidden, e), append(u.Marked, e.Path)
		case trackedFiltered:
			u.Filtered = append(u.Filtered, e)
		}
	}
	return u, nil
}

// A tracking says how git sees a file.
type tracking int

const (
	notTracked tracking = iota
	trackedAsItIs
	trackedMarked   // skip-worktree or assume-unchanged
	trackedFiltered // by a filter other than LFS's
)

// listTracked adds the files of the repository at dir, and of its submodules.
func listTracked(ctx context.Context, repo *git.Repo, dir string, tracked map[string]tracking) error {
	index, err := repo.Index()
	if err != nil {
		return err
	}
	var paths []string
	for _, e := range index {
		switch {
		case e.Submodule:
			if sub := git.Open(disk.Under(repo.Top, repo.Prefix+e.Path)); sub != nil && checkPath(e.Path) == nil {
				if err := listTracked(ctx, sub, dir+e.Path+"/", tracked); err != nil {
					return err
				}
			}
		case e.Skipped || e.Assumed:
			tracked[dir+e.Path] = trackedMarked
		default:
			tracked[dir+e.Path], paths = trackedAsItIs, append(paths, repo.Prefix+e.Path)
		}
	}
	filtered, err := repo.Filtered(ctx, paths)
	for _, path := range filtered {
		tracked[dir+strings.TrimPrefix(path, repo.Prefix)] = trackedFiltered
	}
	return err
}

// Add adds other's files to u.
func (u *Unsent) Add(other Unsent) {
	u.Hidden, u.Filtered = append(u.Hidden, other.Hidden...), append(u.Filtered, other.Filtered...)
	u.Marked = append(u.Marked, other.Marked...)
}

// All is the set of both kinds.
func (u Unsent) All() Versions { return VersionsOf(slices.Concat(u.Hidden, u.Filtered)) }

// Versions is a set of files, each with one content.
type Versions map[Entry]bool

// VersionsOf makes a set of entries. A file is in it with and without the executable
// bit, since its content is the same.
func VersionsOf(entries []Entry) Versions {
	v := Versions{}
	for _, e := range entries {
		if v[e] = true; e.Mode != Link {
			v[Entry{e.Path, File, e.Size, e.Sum}], v[Entry{e.Path, Exec, e.Size, e.Sum}] = true, true
		}
	}
	return v
}

// Has reports whether e is in the set. A nil entry is not.
func (v Versions) Has(e *Entry) bool { return e != nil && v[*e] }

// Covers reports whether a change leads to a file of the set, or only removes one.
// Showing such a change would show that file, and no work on it.
func (v Versions) Covers(c Change) bool { return v.Has(c.New) || c.New == nil && v.Has(c.Old) }

// Paths lists the set's paths, sorted.
func (v Versions) Paths() []string {
	paths := map[string]bool{}
	for e := range v {
		paths[e.Path] = true
	}
	return sortedKeys(paths)
}

// Without returns t without the files of the set.
func (t *Tree) Without(v Versions) *Tree {
	var remove []string
	for e := range v {
		if there, _ := t.Lookup(e.Path); there == e {
			remove = append(remove, e.Path)
		}
	}
	return t.With(nil, remove)
}
