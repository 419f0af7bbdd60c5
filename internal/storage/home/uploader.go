package home

import (
	"context"
	"fmt"
	"io"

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
	// added are pending or sent. Elsewhere are those that git supplies.
	added, inGit map[blob.Sum]bool
	trees        map[tree.ID]bool
}

// NewUploader begins an uploader of the blobs in from, for h's store.
func (h *Home) NewUploader(from *Home) *Uploader {
	return &Uploader{from: from.Blobs, to: h.Events, added: map[blob.Sum]bool{}, inGit: map[blob.Sum]bool{}, trees: map[tree.ID]bool{}}
}

// SkipPublished leaves a commit's files out of trees, if other clones can get that commit.
func (p *Uploader) SkipPublished(ctx context.Context, project, commit string) {
	if !git.Published(ctx, project, commit) {
		return
	}
	// What git cannot give here is sent.
	sums, _ := p.from.Committed(ctx, project, commit)
	for _, sum := range sums {
		p.inGit[sum] = true
	}
}

// Add adds blobs.
func (p *Uploader) Add(sums ...blob.Sum) {
	for _, sum := range sums {
		if !p.added[sum] {
			p.added[sum], p.pending = true, append(p.pending, sum)
		}
	}
}

// AddChange adds two trees' manifests, and both sides of each file that differs:
// all that it takes to show the change or to apply it, without git.
func (p *Uploader) AddChange(from, to *tree.Tree) error {
	for _, t := range []*tree.Tree{from, to} {
		if err := p.addManifest(t); err != nil {
			return err
		}
	}
	for _, c := range tree.Diff(from, to) {
		for _, side := range []*tree.Entry{c.Old, c.New} {
			if side != nil {
				p.Add(side.Sum)
			}
		}
	}
	return nil
}

func (p *Uploader) addManifest(t *tree.Tree) error {
	manifest, err := p.from.Manifest(t.ID())
	p.Add(manifest...)
	return err
}

// AddTree adds a tree that was made from base, less the unchanged files that
// were spared. With a nil base, it adds the whole tree.
func (p *Uploader) AddTree(base *tree.Tree, id tree.ID) error {
	if p.trees[id] {
		return nil
	}
	t, err := p.from.Load(id)
	if err != nil {
		return err
	}
	for _, sum := range t.Sums() {
		if base == nil || !p.inGit[sum] {
			p.Add(sum)
		}
	}
	p.trees[id] = true
	if base == nil {
		return p.addManifest(t)
	}
	return p.AddChange(base, t)
}

// Send makes all that was added durable. A blob that is lost here is passed
// over, as it is in a local record, where `attest` names it.
func (p *Uploader) Send(ctx context.Context) error {
	err := p.to.PutBlobs(ctx, names(p.pending), func(name string) (io.ReadCloser, error) {
		sum, err := blob.ParseSum(name)
		if err != nil || !p.from.Has(sum) {
			return nil, err
		}
		return p.from.Reader(sum)
	})
	if err != nil {
		return fmt.Errorf("cannot share the files: %w", err)
	}
	p.pending = nil
	return nil
}
