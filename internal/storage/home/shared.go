package home

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
)

// OpenShared opens the state whose events are on PostgreSQL. This machine's part
// of it lies in dir, apart from the local state: workspaces, and copies of the
// blobs that it has used. Read-only, it fails with eventlog.ErrNotFound where
// nothing has been written yet.
func OpenShared(ctx context.Context, dir, address string, readOnly bool) (*Home, error) {
	open := eventlog.OpenPostgres
	if readOnly {
		open = eventlog.OpenPostgresReadOnly
	}
	events, err := open(ctx, address)
	if err != nil {
		return nil, StoreFault(err)
	}
	events.UseVault(vaultIn(dir))
	h := &Home{Dir: dir, Copies: settleCopies(ctx, dir), Events: events, shared: filepath.Join("shared", ProjectKey(events.Name()))}
	if h.Blobs, err = tree.Open(filepath.Join(dir, h.shared, "blobs")); err != nil {
		return nil, errors.Join(err, events.Close())
	}
	h.Blobs.SetSource(func(sums []blob.Sum, keep func(blob.Sum, io.Reader) error) error {
		return h.Events.GetBlobs(context.WithoutCancel(ctx), names(sums), func(name string, content io.Reader) error {
			sum, err := blob.ParseSum(name)
			if err != nil {
				return err
			}
			return keep(sum, content)
		})
	})
	return h, nil
}

// StoreFault gives a store's error the stable cause that scripts see, such as
// "store_unreachable". Other errors are returned as they are.
func StoreFault(err error) error {
	for known, cause := range map[error]string{
		eventlog.ErrUnreachable: "store_unreachable", eventlog.ErrDenied: "store_denied", eventlog.ErrAddress: "bad_store",
		eventlog.ErrNewerSchema: "store_newer", blob.ErrNewer: "store_newer", eventlog.ErrFenced: "run_taken_over",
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
		return git.Origin(project)
	}
	return project
}

// maxOutage is how long work that is under way waits for a shared store to return.
const maxOutage = 10 * time.Minute

// RetryOutages makes a shared state wait for a server that cannot be reached, for up
// to maxOutage. It calls waiting when an outage begins. Call it before other
// goroutines use h.
func (h *Home) RetryOutages(waiting func(error)) {
	if h.Shared() {
		h.Events = h.Events.WithRetry(maxOutage, waiting)
	}
}

// ForWorker returns a shared state whose run folders no other live process uses, for
// as long as the returned lock stays open. So a worker that hangs does not stop
// another on the same machine from taking over its run, and a worker that restarts
// gets its old folders back.
func (h *Home) ForWorker(ctx context.Context) (*Home, *os.File, error) {
	for n := 1; ; n++ {
		own := *h
		own.worker = "worker-" + strconv.Itoa(n)
		if lock, err := Lock(ctx, filepath.Join(h.Dir, h.shared, own.worker, "lock"), 0); !errors.Is(err, ErrBusy) {
			return &own, lock, err
		}
	}
}

func names(sums []blob.Sum) []string {
	names := make([]string, len(sums))
	for i, sum := range sums {
		names[i] = sum.String()
	}
	return names
}

// HasLocalRecord is false on a machine that has only ever used a shared store.
func (h *Home) HasLocalRecord() bool {
	_, err := os.Stat(filepath.Join(h.Dir, eventsFileName))
	return err == nil
}

// Locally runs do on the local state, where turns and checkouts are recorded.
func (h *Home) Locally(ctx context.Context, do func(local *Home) error) error {
	if !h.Shared() {
		return do(h)
	}
	local, err := Open(ctx, h.Dir)
	if err != nil {
		return err
	}
	return errors.Join(do(local), local.Close())
}
