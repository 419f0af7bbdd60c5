package tree

import "loopproof/internal/sys/disk"

// A Watch tells which of some files have been written to. Unlike a digest, it
// also sees one that was changed and then changed back.
type Watch struct {
	root   string
	stamps map[string]stamp
}

// NewWatch begins to watch those paths under root.
func NewWatch(root string, paths []string) Watch {
	w := Watch{root, make(map[string]stamp, len(paths))}
	for _, path := range paths {
		w.stamps[path] = w.look(path)
	}
	return w
}

// look gives a file that cannot be found the zero stamp.
func (w Watch) look(path string) stamp {
	if st, err := lstat(disk.Under(w.root, path)); err == nil {
		return st
	}
	return stamp{}
}

// Touched lists the paths written to since the watch began, in no order.
func (w Watch) Touched() (paths []string) {
	for path, before := range w.stamps {
		if w.look(path) != before {
			paths = append(paths, path)
		}
	}
	return paths
}
