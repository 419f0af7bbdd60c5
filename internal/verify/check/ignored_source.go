package check

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
)

// A Worksite is the folder in which the work was done, where its ignored files lie.
type Worksite struct {
	Root string
	// Since is when the work began. It is zero if that is not known.
	Since time.Time
	// Temporary marks a run's workspace, from which only the candidate is delivered.
	Temporary bool
}

// FindIgnoredSource adds to w the source that an ignore rule keeps out of its candidate.
// A file counts if the change begins to use it, or if the work wrote it among other source.
func (x *Examiner) FindIgnoredSource(ctx context.Context, w *Work, site Worksite) error {
	w.Ignored = nil
	changed := tree.Diff(w.Base, w.Candidate)
	if len(changed) == 0 && !site.Temporary {
		return nil
	}
	hidden, err := x.Home.Blobs.Hidden(ctx, site.Root, x.Ignore)
	if err != nil {
		return err
	}
	newly, err := x.newlyHidden(ctx, site.Root, changed)
	if err != nil || len(hidden)+len(newly) == 0 {
		return err
	}
	hidden = append(hidden, newly...)
	slices.SortFunc(hidden, func(a, b tree.HiddenFile) int { return strings.Compare(a.Path, b.Path) })
	s := newSearch(x.Home.Blobs.Files(w.Base), x.Home.Blobs.Files(w.Candidate), site.Root, hidden)
	for _, c := range changed {
		if !slices.ContainsFunc(newly, func(h tree.HiddenFile) bool { return h.Path == c.Path }) {
			s.users = append(s.users, c.Path)
		}
	}
	w.Ignored = s.find(site)
	if site.Temporary || len(w.Ignored) == 0 {
		return nil
	}
	// A turn's rules are frozen at its start, and the agent may have mended them since.
	present, err := tree.Freeze(site.Root, x.Ignore.Options())
	if err != nil {
		return Unreadable(err)
	}
	w.Ignored = match.Filter(w.Ignored, func(f proof.IgnoredFile) bool { return present.Ignored(f.Path) })
	return nil
}

// newlyHidden lists the added files that the change's own ignore rules hide. The frozen
// rules keep them in the candidate, but git would not commit them.
func (x *Examiner) newlyHidden(ctx context.Context, root string, changed []tree.Change) ([]tree.HiddenFile, error) {
	added, rulesChanged := match.Set{}, false
	for _, c := range changed {
		added[c.Path] = c.Old == nil
		rulesChanged = rulesChanged || path.Base(c.Path) == ".gitignore"
	}
	if !rulesChanged {
		return nil, nil
	}
	present, err := tree.Freeze(root, x.Ignore.Options())
	if err != nil {
		return nil, Unreadable(err)
	}
	hidden, err := x.Home.Blobs.Hidden(ctx, root, present)
	var found []tree.HiddenFile
	for _, h := range hidden {
		if added[h.Path] {
			// With no time, it counts only if the change uses it: the new rule may well be meant for it.
			found = append(found, tree.HiddenFile{Path: h.Path, Area: h.Area})
		}
	}
	return found, err
}

// A search looks for source among ignored files.
type search struct {
	hidden []tree.HiddenFile
	// before and after are the base and the candidate, each with the hidden files.
	before, after, candidate *ecosystem.Tree
	inBase                   func(p string) bool
	// users are the changed files.
	users []string
}

func newSearch(base, candidate ecosystem.Files, root string, hidden []tree.HiddenFile) *search {
	paths := make([]string, len(hidden))
	for i, h := range hidden {
		paths[i] = h.Path
	}
	known := &all.Ecosystems
	return &search{
		hidden: hidden, candidate: known.Open(candidate), inBase: known.Open(base).Has,
		before: known.Open(withHidden{base, root, paths}), after: known.Open(withHidden{candidate, root, paths}),
	}
}

func (s *search) find(site Worksite) (found []proof.IgnoredFile) {
	// The kernel dates files by a clock that lags a little.
	const lag = 20 * time.Millisecond
	for _, h := range s.hidden {
		written := !site.Since.IsZero() && h.Modified.After(site.Since.Add(-lag)) && all.Ecosystems.IsCode(h.Path)
		used := slices.ContainsFunc(s.users, func(user string) bool { return s.after.Uses(user, h.Path) })
		if !written && !used || s.candidate.Generated(h.Path, h.Area, s.after.Text(h.Path)) || s.before.UsedAtAll(h.Path, s.inBase) {
			continue
		}
		f := proof.IgnoredFile{Path: h.Path, Source: used || s.candidate.AmidSource(h.Path, h.Area)}
		if f.Source || site.Temporary {
			found = append(found, f)
		}
	}
	return found
}

// withHidden is a stored tree, with some files of a folder laid over it.
type withHidden struct {
	ecosystem.Files
	root   string
	hidden []string
}

func (f withHidden) Paths() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Files.Paths(), f.hidden))))
}

func (f withHidden) ReadFile(p string) ([]byte, error) {
	const largestSource = 4 << 20
	if _, is := slices.BinarySearch(f.hidden, p); !is {
		return f.Files.ReadFile(p)
	}
	name := disk.Under(f.root, p)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > largestSource {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(name)
}
