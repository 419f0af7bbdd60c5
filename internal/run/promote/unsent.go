package promote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"loopproof/internal/storage/tree"
)

// A sieve keeps out of a branch what git would not send. A filtered file may go, since
// the commit applies its filter.
type sieve struct {
	*target
	committed, base *tree.Tree
	hidden          tree.Versions
	// yours has the hidden versions of each file.
	yours map[string][]tree.Entry
	// left has the paths of which something was kept out.
	left map[string]bool
}

func (s *target) newSieve(ctx context.Context, r Request) (*sieve, error) {
	base, errBase := s.home.Tree(r.Run.Plan.Base)
	committed, errCommit := s.home.Blobs.CommitTree(ctx, s.project, r.Run.Plan.Commit)
	unsent, errUnsent := r.Run.Unsent(ctx, s.home)
	withheld, errWithheld := r.Run.Withheld(ctx, s.home)
	if err := cmp.Or(errBase, errCommit, errUnsent, errWithheld); err != nil {
		return nil, err
	}
	v := &sieve{target: s, committed: committed, base: base, hidden: tree.VersionsOf(unsent.Hidden), yours: map[string][]tree.Entry{}, left: map[string]bool{}}
	maps.Copy(v.hidden, withheld)
	for _, e := range unsent.Hidden {
		v.yours[e.Path] = append(v.yours[e.Path], e)
	}
	return v, nil
}

// fill sifts a result's Changes, and adds what was uncommitted and what is left out.
func (v *sieve) fill(ctx context.Context, what *Result) (err error) {
	if what.Changes, err = v.sift(ctx, what.Changes); err != nil {
		return err
	}
	written := map[string]bool{}
	for _, c := range what.Changes {
		_, tracked := v.committed.Lookup(c.Path)
		written[c.Path] = c.New != nil && !tracked
	}
	// An untracked file that the run wrote to goes whole, so the change needs its earlier version.
	what.Uncommitted = slices.DeleteFunc(tree.Diff(v.committed, v.base), func(c tree.Change) bool {
		// A file that the run's rules left out, as they do held-out tests, was not removed.
		return c.New == nil && v.rules.Ignored(c.Path) || !written[c.Path] && v.keepsOut(c)
	})
	what.LeftOut = slices.Sorted(maps.Keys(v.left))
	return nil
}

func (v *sieve) keepsOut(c tree.Change) bool {
	if v.hidden.Has(c.New) {
		v.left[c.Path] = true
	}
	return v.hidden.Has(c.New)
}

// sift drops the changes that lead to a hidden version. Of a change to a tracked file
// with hidden edits, it keeps only the run's own lines.
func (v *sieve) sift(ctx context.Context, changes []tree.Change) ([]tree.Change, error) {
	changes = slices.DeleteFunc(changes, v.keepsOut)
	for i, c := range changes {
		committed, tracked := v.committed.Lookup(c.Path)
		yours := v.yours[c.Path]
		if !tracked || c.New == nil || c.New.Sum == committed.Sum || !slices.ContainsFunc(yours, func(e tree.Entry) bool { return e.Sum != committed.Sum }) {
			continue
		}
		own, ok, err := v.home.MergeFile(ctx, committed, yours[0], *c.New, c.Path == v.planFile)
		if err != nil {
			return nil, err
		}
		// With several hidden versions, it is not known which one the run edited.
		if !ok || slices.ContainsFunc(yours, func(e tree.Entry) bool { return e.Sum != yours[0].Sum }) {
			return nil, fmt.Errorf("%s has edits of yours that git is told to overlook, and the run's edit cannot be committed without them", c.Path)
		}
		changes[i].Old, changes[i].New = &committed, &own
	}
	return changes, nil
}
