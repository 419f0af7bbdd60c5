package roles

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// onlyIn lists, in order, the source files of s that the other side lacks.
func (s side) onlyIn(other side) []string {
	return match.Filter(slices.Sorted(maps.Keys(s.source)), func(p string) bool { return !other.tree.Has(p) })
}

// findMoves pairs each source file that is gone with the new file that has the most
// of its names, if that is at least half. Folders follow the files that left them.
func (r *refactoring) findMoves() (files, folders map[string]string) {
	const mostPairs = 250_000
	files, folders = map[string]string{}, map[string]string{}
	removed, added := r.base.onlyIn(r.candidate), r.candidate.onlyIn(r.base)
	if len(removed)*len(added) > mostPairs {
		return files, folders
	}
	names := map[string]match.Set{}
	for _, q := range added {
		names[q] = namesIn(r.candidate.source[q])
	}
	for _, p := range removed {
		had, best := namesIn(r.base.source[p]), 0.5
		for _, q := range added {
			if likeness := r.likeness(had, names[q]); likeness > best || likeness == best && path.Base(q) == path.Base(p) {
				files[p], best = q, likeness
			}
		}
		left := slices.ContainsFunc(r.candidate.tree.In(slash.Dir(p)), func(q string) bool { return known.Of(q) == r.ecosystem && !known.NamedLikeTest(q) })
		if q, moved := files[p]; moved && !left {
			folders[slash.Dir(p)] = slash.Dir(q)
		}
	}
	// A file with no names of its own, such as a package's index, goes with its folder.
	for _, p := range removed {
		if dir, moved := folders[slash.Dir(p)]; moved && slices.Contains(added, slash.Join(dir, path.Base(p))) {
			files[p] = slash.Join(dir, path.Base(p))
		}
	}
	return files, folders
}

// likeness is the share of names that two files have in common, from 0 to 1.
func (r *refactoring) likeness(before, after match.Set) float64 {
	shared := 0
	for name := range before {
		if after[cmp.Or(r.renames[name], name)] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(max(len(before)+len(after), 1))
}

// home is the candidate's file that holds what the base's file p offered under a name.
func (r *refactoring) home(p, name string) string {
	now, called := cmp.Or(r.moves.Files[p], p), cmp.Or(r.renames[name], name)
	if !r.base.declared[p][name] || namesIn(r.candidate.source[now])[called] && r.offers(now, called) {
		return now
	}
	homes := match.Filter(slices.Collect(maps.Keys(r.candidate.declared)), func(q string) bool {
		return r.candidate.declared[q][called] && !r.base.declared[q][called]
	})
	if len(homes) == 1 {
		return homes[0]
	}
	return now
}

// offers reports whether a source file declares a name, or the candidate's check
// files still import that file and not the name's new home.
func (r *refactoring) offers(p, name string) bool {
	t := r.candidate.tree
	for check := range r.candidate.checks {
		if slices.ContainsFunc(t.Imports(check), func(q string) bool { return q != p && r.candidate.declared[q][name] }) {
			return r.candidate.declared[p][name]
		}
	}
	return true
}

// newPlace is where a check file of the base's now lies, if it went with its folder.
func (r *refactoring) newPlace(p string) (string, bool) {
	for dir := range slash.Upwards(slash.Dir(p)) {
		if to, moved := r.moves.Folders[dir]; moved && (dir == slash.Dir(p) || !known.IsCode(p)) {
			q := slash.Join(to, slash.Below(p, dir))
			return q, !r.candidate.tree.Has(p) && r.candidate.tree.Has(q) && !r.base.tree.Has(q)
		}
	}
	return "", false
}
