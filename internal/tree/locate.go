package tree

import (
	"cmp"
	"path/filepath"
	"slices"
)

// Locate gives the file that holds each blob, or "" for one that is missing or
// known to be damaged. Small blobs share a file. It reads no content that is here.
func (s *Store) Locate(sums []Sum) ([]string, error) {
	if err := cmp.Or(s.Fetch(sums...), s.packs.refresh()); err != nil {
		return nil, err
	}
	files := make([]string, len(sums))
	for i, sum := range sums {
		if pack := s.packs.holder(sum); pack != "" {
			files[i] = filepath.Join(s.dir, packDir, pack)
		} else if _, err := lstat(s.largePath(sum)); err == nil {
			files[i] = s.largePath(sum)
		}
	}
	return files, nil
}

// holder names the first pack with a copy that is not known to be damaged.
func (ps *packSet) holder(sum Sum) string {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	for _, p := range ps.list {
		if _, ok := p.find(sum); ok && !ps.isDamaged(sum, p) {
			return p.name
		}
	}
	return ""
}

// Options returns the options that the rules were frozen with.
func (r *Rules) Options() Options {
	return Options{Include: slices.Clone(r.include), Exclude: slices.Clone(r.exclude)}
}
