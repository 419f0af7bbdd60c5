package home

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"loopproof/internal/fault"
	"loopproof/internal/store"
	"loopproof/internal/tree"
)

// OpenShared opens the state whose events are on PostgreSQL. This machine's part
// of it lies in dir, apart from the local state: workspaces, and copies of the
// blobs that it has used. Read-only, it fails with store.ErrNotFound where
// nothing has been written yet.
func OpenShared(ctx context.Context, dir, address string, readOnly bool) (*Home, error) {
	open := store.OpenPostgres
	if readOnly {
		open = store.OpenPostgresReadOnly
	}
	events, err := open(ctx, address)
	if err != nil {
		return nil, Unusable(err)
	}
	h := &Home{Dir: dir, Events: events, shared: filepath.Join("shared", ProjectKey(events.Name()))}
	if h.Blobs, err = tree.Open(filepath.Join(dir, h.shared, "blobs")); err != nil {
		return nil, errors.Join(err, events.Close())
	}
	h.Blobs.DrawOn(func(sums []tree.Sum, keep func(tree.Sum, io.Reader) error) error {
		return h.Events.GetBlobs(context.WithoutCancel(ctx), names(sums), func(name string, content io.Reader) error {
			sum, err := tree.ParseSum(name)
			if err != nil {
				return err
			}
			return keep(sum, content)
		})
	})
	return h, nil
}

// Unusable gives its cause to a shared store's refusal. Other errors pass through.
func Unusable(err error) error {
	for known, cause := range map[error]string{
		store.ErrUnreachable: "store_unreachable", store.ErrDenied: "store_denied", store.ErrAddress: "bad_store",
		store.ErrNewerSchema: "store_newer", store.ErrFenced: "run_taken_over",
	} {
		if _, told := errors.AsType[*fault.Error](err); !told && errors.Is(err, known) {
			return fault.Invalid(cause, "%w", err)
		}
	}
	return err
}

// Shared reports whether other machines see this state.
func (h *Home) Shared() bool { return h.shared != "" }

// ProjectName is what a project's runs and allowance are filed under: its path
// or, where the state is shared, what all clones of its repository have in common.
func (h *Home) ProjectName(project string) string {
	if h.Shared() {
		return tree.Origin(project)
	}
	return project
}

// outage is how long work that is under way waits for a shared store to return.
const outage = 10 * time.Minute

// BePatient makes a shared state wait for its server, and tell waiting so. Call
// it before other goroutines use h.
func (h *Home) BePatient(waiting func(error)) {
	if h.Shared() {
		h.Events = h.Events.Patient(outage, waiting)
	}
}

// ForWorker returns a shared state with run folders that no other live process
// uses, for as long as the lock stays open. A worker that hangs then keeps no
// run from another on the same machine, and one that restarts finds its own.
func (h *Home) ForWorker(ctx context.Context) (*Home, *os.File, error) {
	for n := 1; ; n++ {
		own := *h
		own.worker = "worker-" + strconv.Itoa(n)
		if lock, err := Lock(ctx, filepath.Join(h.Dir, h.shared, own.worker, "lock"), 0); !errors.Is(err, ErrBusy) {
			return &own, lock, err
		}
	}
}

func names(sums []tree.Sum) []string {
	names := make([]string, len(sums))
	for i, sum := range sums {
		names[i] = sum.String()
	}
	return names
}

// A Parcel sends blobs to a shared store, each of them once. It is for one
// goroutine at a time.
type Parcel struct {
	from    *tree.Store
	to      *store.Store
	pending []tree.Sum
	// packed are pending or sent. Elsewhere are those that git supplies.
	packed, elsewhere map[tree.Sum]bool
	trees             map[tree.ID]bool
}

// NewParcel begins a parcel of the blobs in from, for h's store.
func (h *Home) NewParcel(from *Home) *Parcel {
	return &Parcel{from: from.Blobs, to: h.Events, packed: map[tree.Sum]bool{}, elsewhere: map[tree.Sum]bool{}, trees: map[tree.ID]bool{}}
}

// Spare leaves a commit's files out of trees, if other clones can get that commit.
func (p *Parcel) Spare(ctx context.Context, project, commit string) {
	if !tree.Published(ctx, project, commit) {
		return
	}
	// What git cannot give here is sent.
	sums, _ := p.from.Committed(ctx, project, commit)
	for _, sum := range sums {
		p.elsewhere[sum] = true
	}
}

// Add adds blobs.
func (p *Parcel) Add(sums ...tree.Sum) {
	for _, sum := range sums {
		if !p.packed[sum] {
			p.packed[sum], p.pending = true, append(p.pending, sum)
		}
	}
}

// AddChange adds two trees' manifests, and both sides of each file that differs:
// all that it takes to show the change or to apply it, without git.
func (p *Parcel) AddChange(from, to *tree.Tree) error {
	for _, t := range []*tree.Tree{from, to} {
		if t == fromNothing {
			continue
		}
		manifest, err := p.from.Manifest(t.ID())
		if err != nil {
			return err
		}
		p.Add(manifest...)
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

// fromNothing is the base of a tree that has none. It need not be stored.
var fromNothing = new(tree.Tree)

// AddTree adds a tree that was made from base, which may be nil, less the
// unchanged files that were spared.
func (p *Parcel) AddTree(base *tree.Tree, id tree.ID) error {
	if p.trees[id] {
		return nil
	}
	t, err := p.from.Load(id)
	if err != nil {
		return err
	}
	for _, sum := range t.Sums() {
		if !p.elsewhere[sum] {
			p.Add(sum)
		}
	}
	p.trees[id] = true
	return p.AddChange(cmp.Or(base, fromNothing), t)
}

// Send makes all that was added durable. A blob that is lost here is passed
// over, as it is in a local record, where `attest` names it.
func (p *Parcel) Send(ctx context.Context) error {
	err := p.to.PutBlobs(ctx, names(p.pending), func(name string) (io.ReadCloser, error) {
		sum, err := tree.ParseSum(name)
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
