package tree

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"loopproof/internal/sys/disk"
)

// A HiddenFile is one that only an ignore file keeps out of the tree.
type HiddenFile struct {
	Path string
	// Area is what the rule matches: the file itself, or a folder above it.
	Area     string
	Modified time.Time
}

// maxHidden bounds the entries of one ignored folder. A larger one is some tool's.
const maxHidden = 2000

// Hidden lists the ignored files under root that a person may have written, in the
// order of their paths. It leaves out installed packages, caches, other repositories,
// hidden folders, and whatever it cannot read.
func (s *Store) Hidden(ctx context.Context, root string, r *Rules) ([]HiddenFile, error) {
	l, err := s.nameLister(ctx, root)
	if err != nil {
		return nil, err
	}
	w := &hiddenWalk{lister: l, rules: r}
	w.visit(ctx, folderState{}, "")
	// Each level of folders that count is read in parallel.
	found, level := w.found, w.counted
	for len(level) > 0 {
		walks := make([]hiddenWalk, len(level))
		if err := parallel(ctx, len(level), func(i int) error {
			walks[i] = hiddenWalk{lister: l, rules: r}
			walks[i].visit(ctx, level[i], "")
			return nil
		}); err != nil {
			return nil, err
		}
		level = nil
		for _, w := range walks {
			found, level = append(found, w.found...), append(level, w.counted...)
		}
	}
	slices.SortFunc(found, func(a, b HiddenFile) int { return strings.Compare(a.Path, b.Path) })
	return found, ctx.Err()
}

type hiddenWalk struct {
	*lister
	rules *Rules
	found []HiddenFile
	// counted are the subfolders that count, which it leaves to other walks.
	counted []folderState
	// room is how many more entries the present area may have.
	room int
}

func (w *hiddenWalk) visit(ctx context.Context, in folderState, area string) {
	scratch := childBuffers.Get().(*[256]child)
	defer childBuffers.Put(scratch)
	listed, _ := w.list(in.path, scratch[:]) // An unreadable folder holds nothing.
	children := listed.children
	w.rules.recognise(w.root, &in, children)
	w.rules.arrive(&in)
	if area != "" {
		w.room -= len(children)
	}
	foreign := area != "" && (w.room < 0 || holdsAny(children, ".git") || holdsAny(children, "CACHEDIR.TAG"))
	if foreign || in.class > ignored || in.dependency || ctx.Err() != nil {
		return
	}
	for _, c := range children {
		p := in.path + c.name
		switch {
		case strings.HasPrefix(c.name, "."):
		case c.kind == kindFolder:
			w.enter(ctx, w.rules.enter(&in, c.name), area)
		case w.rules.fileClass(&in, p) == ignored && w.rules.names().class(&in, c.name, false) == counted:
			if info, err := os.Lstat(disk.Under(w.root, p)); err == nil && info.Mode().IsRegular() {
				w.found = append(w.found, HiddenFile{p, cmp.Or(area, p), info.ModTime()})
			}
		}
	}
}

func (w *hiddenWalk) enter(ctx context.Context, sub folderState, area string) {
	switch {
	case sub.class > ignored || sub.dependency:
	case area != "":
		w.visit(ctx, sub, area)
	case sub.class == counted:
		w.counted = append(w.counted, sub)
	default:
		before := len(w.found)
		w.room = maxHidden
		if w.visit(ctx, sub, strings.TrimSuffix(sub.path, "/")); w.room < 0 {
			w.found = slices.Delete(w.found, before, len(w.found))
		}
	}
}
