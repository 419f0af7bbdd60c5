package tree

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
)

// A Source has blobs that a store may lack. It calls keep with the content of
// each of sums that it has.
type Source func(sums []Sum, keep func(Sum, io.Reader) error) error

// DrawOn makes the store fetch what it lacks, when that is first read or saved.
// A nil source ends that. Call it before the store is used.
func (s *Store) DrawOn(source Source) { s.source = source }

// Lacking returns those of sums that are not in the store.
func (s *Store) Lacking(sums []Sum) ([]Sum, error) {
	if err := s.packs.refresh(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(sums), func(sum Sum) bool {
		if s.packs.has(sum) {
			return true
		}
		_, err := lstat(s.largePath(sum))
		return err == nil
	}), nil
}

// Fetch stores those of sums that only the source has, having tested each
// against its sum. A manifest comes with its pages, but not with its files.
func (s *Store) Fetch(sums ...Sum) error {
	if s.source == nil {
		return nil
	}
	sums, err := s.Lacking(sums)
	if err != nil || len(sums) == 0 {
		return err
	}
	slices.SortFunc(sums, func(a, b Sum) int { return bytes.Compare(a[:], b[:]) })
	sums = slices.Compact(sums)
	var manifests []Sum
	ctx := context.Background()
	if err := s.write(ctx, func(b *batch) error {
		return s.source(sums, func(want Sum, content io.Reader) error {
			r := bufio.NewReader(content)
			if head, _ := r.Peek(len(ManifestHeader)); string(head) == ManifestHeader {
				manifests = append(manifests, want)
			}
			sum, _, err := b.digest(ctx, r)
			if b.saved = append(b.saved, saved{sum: sum}); err == nil && sum != want {
				return fmt.Errorf("blob %.12s is %w that is shared: its content does not match its hash. Restore that store from a backup", want, ErrCorrupt)
			}
			return err
		})
	}); err != nil {
		return err
	}
	var pages []Sum
	for _, sum := range manifests {
		// A file may begin as a manifest does, and be none.
		more, _ := s.pages(ID(sum))
		pages = append(pages, more...)
	}
	return s.Fetch(pages...)
}

// Manifest lists the blobs that describe a stored tree.
func (s *Store) Manifest(id ID) ([]Sum, error) {
	pages, err := s.pages(id)
	return append(pages, Sum(id)), err
}

// Sums lists the blobs of t's files.
func (t *Tree) Sums() []Sum {
	sums := make([]Sum, len(t.entries))
	for i, e := range t.entries {
		sums[i] = e.Sum
	}
	return sums
}

// Published reports whether root's repository has seen a commit on a remote,
// from which other clones can get it too.
func Published(ctx context.Context, root, commit string) bool {
	if commit, _ = Resolve(ctx, root, commit); commit == "" {
		return false
	}
	own, err := git(ctx, root, "rev-list", "--max-count=1", commit, "--not", "--remotes")
	return err == nil && own == ""
}

// Committed stores a commit's files under root, exactly as git has them and
// without those of submodules, and lists their blobs. It fails as Resolve does.
func (s *Store) Committed(ctx context.Context, root, commit string) (sums []Sum, err error) {
	if commit, err = Resolve(ctx, root, commit); err != nil {
		return nil, err
	}
	c := &checkout{repo: findRepo(root), commit: commit}
	if err := c.list(ctx); err != nil {
		return nil, err
	}
	t, err := c.files(ctx, s, &Tree{}, newObjectIndex(commit))
	if err != nil {
		return nil, err
	}
	return t.Sums(), nil
}
