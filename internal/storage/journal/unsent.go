package journal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

// unsentList names the blob in which an event lists files that git would not send, or is "".
func unsentList(event loop.Event) string {
	switch e := event.(type) {
	case loop.Started:
		return e.Plan.Unsent
	case loop.ItemEnded:
		return e.Unsent
	case loop.OwnerEdited:
		return e.Unsent
	}
	return ""
}

// Unsent lists the owner's files that git would not have sent when the run met them.
// In those versions they are not committed, uploaded or exported. For a record
// that has no such list, git is asked now, if the project is on this machine.
func (r *Run) Unsent(ctx context.Context, h *home.Home) (all tree.Unsent, err error) {
	if r.Plan.Unsent != "" || !disk.Exists(r.Plan.Project) {
		return r.listedUnsent(h)
	}
	base, err := h.Tree(r.Plan.Base)
	if err != nil {
		return all, err
	}
	return tree.FindUnsent(ctx, r.Plan.Project, base.Entries())
}

func (r *Run) listedUnsent(h *home.Home) (all tree.Unsent, err error) {
	for _, entry := range r.Entries {
		if name := unsentList(entry.Event); name != "" {
			var listed tree.Unsent
			if err := h.GetJSON(name, &listed); err != nil {
				return all, err
			}
			all.Add(listed)
		}
	}
	return all, nil
}

// Withheld lists the unsent files that this machine lacks, because they stayed on
// another. Call Fetch first, for those that its own checkout has.
func (r *Run) Withheld(ctx context.Context, h *home.Home) (tree.Versions, error) {
	if !h.Shared() {
		return nil, nil
	}
	unsent, err := r.Unsent(ctx, h)
	if err != nil {
		return nil, err
	}
	var sums []blob.Sum
	files, lacked := unsent.All(), map[blob.Sum]bool{}
	for e := range files {
		sums = append(sums, e.Sum)
	}
	sums, err = h.Blobs.Lacking(sums)
	for _, sum := range sums {
		lacked[sum] = true
	}
	maps.DeleteFunc(files, func(e tree.Entry, _ bool) bool { return !lacked[e.Sum] })
	return files, err
}

// NeedWithheld refuses work that takes every file of the run, if some stayed on another machine.
func (r *Run) NeedWithheld(ctx context.Context, h *home.Home, project string) error {
	withheld, err := r.Withheld(ctx, h)
	if err != nil || len(withheld) == 0 {
		return err
	}
	paths := withheld.Paths()
	if len(paths) > 10 {
		paths = append(paths[:10], fmt.Sprintf("%d more", len(paths)-10))
	}
	return fault.Invalid("files_withheld", "run %s had files that git would not send, and they stayed on its machine: %s\n"+
		"Copy them into %s as they were then, or go on from its work without them: loopproof run --from %[1]s", r.Plan.RunID, strings.Join(paths, ", "), project)
}

// takeFromCheckout stores those of the withheld files that project may have too.
func takeFromCheckout(h *home.Home, project string, withheld tree.Versions) (err error) {
	for e := range withheld {
		name := disk.Under(project, e.Path)
		if target, notLink := os.Readlink(name); notLink == nil {
			_, err = h.Blobs.Put([]byte(filepath.ToSlash(target)))
		} else if info, absent := os.Lstat(name); absent == nil && info.Mode().IsRegular() && info.Size() == e.Size {
			_, _, err = h.Blobs.PutFile(name)
		}
		if err != nil && !errors.Is(err, os.ErrPermission) {
			return err
		}
	}
	return nil
}

// Changes leads from the base to a candidate. It leaves out what cannot be shown or
// applied here, because it only concerns a withheld file.
func (r *Run) Changes(ctx context.Context, h *home.Home, candidate proof.TreeID) ([]tree.Change, error) {
	changes, err := h.Changes(r.Plan.Base, candidate)
	if err != nil {
		return nil, err
	}
	withheld, err := r.Withheld(ctx, h)
	return slices.DeleteFunc(changes, withheld.Covers), err
}
