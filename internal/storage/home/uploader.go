package home

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/tree"
)

// An Uploader sends blobs to a shared store, each of them once. It is for one
// goroutine at a time.
type Uploader struct {
	from    *tree.Store
	to      *eventlog.Store
	pending []blob.Sum
	// added holds the blobs that are pending or sent, and inGit those that a published
	// commit has.
	added, inGit map[blob.Sum]bool
	trees        map[tree.ID]bool
	withheld     tree.Versions
}

// NewUploader returns an Uploader of the blobs in from, to h's store.
func (h *Home) NewUploader(from *Home) *Uploader {
	return &Uploader{from: from.Blobs, to: h.Events, added: map[blob.Sum]bool{}, inGit: map[blob.Sum]bool{}, trees: map[tree.ID]bool{}, withheld: tree.Versions{}}
}

// SkipPublished makes AddTree leave out the files of a commit that is on a remote,
// since other clones can get them from git. For any other commit it does nothing.
func (u *Uploader) SkipPublished(ctx context.Context, project, commit string) {
	if !git.Published(ctx, project, commit) {
		return
	}
	// What git cannot give here is sent.
	sums, _ := u.from.Committed(ctx, project, commit)
	for _, sum := range sums {
		u.inGit[sum] = true
	}
}

// Withhold makes AddTree and AddChange leave out files that git would not send, except
// as the old side of a change to one.
func (u *Uploader) Withhold(files tree.Unsent) { maps.Copy(u.withheld, files.All()) }

// AddUnsentList adds a stored tree.Unsent, and withholds the files that it lists.
func (u *Uploader) AddUnsentList(name string) error {
	sum, err := blob.ParseSum(name)
	if err != nil {
		return err
	}
	var files tree.Unsent
	text, err := u.from.Get(sum)
	if err == nil {
		err = json.Unmarshal(text, &files)
	}
	u.Add(sum)
	u.Withhold(files)
	return err
}

// Add queues blobs for Send.
func (u *Uploader) Add(sums ...blob.Sum) {
	for _, sum := range sums {
		if !u.added[sum] {
			u.added[sum], u.pending = true, append(u.pending, sum)
		}
	}
}

// AddChange adds two trees' manifests, and both sides of each file that differs:
// all that it takes to show the change or to apply it, without git.
func (u *Uploader) AddChange(from, to *tree.Tree) error {
	for _, t := range []*tree.Tree{from, to} {
		if err := u.addManifest(t); err != nil {
			return err
		}
	}
	for _, c := range slices.DeleteFunc(tree.Diff(from, to), u.withheld.Covers) {
		for _, side := range []*tree.Entry{c.Old, c.New} {
			if side != nil {
				u.Add(side.Sum)
			}
		}
	}
	return nil
}

func (u *Uploader) addManifest(t *tree.Tree) error {
	manifest, err := u.from.Manifest(t.ID())
	u.Add(manifest...)
	return err
}

// AddTree adds a tree that was made from base, without the unchanged files that
// SkipPublished or Withhold named. With a nil base, it adds the whole tree.
func (u *Uploader) AddTree(base *tree.Tree, id tree.ID) error {
	if u.trees[id] {
		return nil
	}
	t, err := u.from.Load(id)
	if err != nil {
		return err
	}
	for _, e := range t.Entries() {
		if base == nil || !u.inGit[e.Sum] && !u.withheld[e] {
			u.Add(e.Sum)
		}
	}
	u.trees[id] = true
	if base == nil {
		return u.addManifest(t)
	}
	return u.AddChange(base, t)
}

// Send uploads all that was added. It skips a blob that is missing here; `attest`
// reports that later, as it does for a local run.
func (u *Uploader) Send(ctx context.Context) error {
	err := u.to.PutBlobs(ctx, names(u.pending), func(name string) (io.ReadCloser, error) {
		sum, err := blob.ParseSum(name)
		if err != nil || !u.from.Has(sum) {
			return nil, err
		}
		return u.from.Reader(sum)
	})
	if err != nil {
		return fmt.Errorf("cannot share the files: %w", err)
	}
	u.pending = nil
	return nil
}
