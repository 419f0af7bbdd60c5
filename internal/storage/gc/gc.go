// Package gc frees the disk space that loopproof no longer needs.
//
// It removes no event, so no reservation, decision or promotion is forgotten.
// Unless told to discard, it removes only what is stored elsewhere or can be
// made again, and the snapshots of past turns, once old or over their bound.
//
// It may run beside anything, and be killed at any point. A discard is recorded
// before its files go. A folder is moved to the trash, under its lock, before
// it is taken apart. The blob store keeps what a live process has yet to record.
package gc

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
)

// History is how long the snapshots and results of past turns are kept, and
// the default for Options.OlderThan.
const History = 30 * 24 * time.Hour

// Options say what to collect.
type Options struct {
	// Project and RunID, if set, leave other runs and their workspaces alone.
	Project, RunID string
	// Discard gives up work that exists nowhere else: that of the run or turn named,
	// or else of every finished one that has been idle for OlderThan.
	Discard   bool
	OlderThan time.Duration
	DryRun    bool
	By        string
	Now       time.Time
}

// A Result is what was done or, in a dry run, what would be.
type Result struct {
	// Workspaces names the runs whose workspaces were removed.
	Workspaces []string `json:"workspaces"`
	// Discarded names the runs whose candidates and evidence were given up.
	Discarded []string `json:"discarded"`
	Kept      []Kept   `json:"kept"`
	// Undecided names the finished runs that were neither accepted nor promoted,
	// and whose files stay until they are discarded.
	Undecided []string `json:"undecided"`
	// Turns counts the turns whose snapshots were given up.
	Turns int `json:"turns"`
	// RecentKept means that another loopproof was at work, so the last day's stored files stayed.
	RecentKept  bool  `json:"recent_kept"`
	FolderBytes int64 `json:"folder_bytes"`
	BlobBytes   int64 `json:"blob_bytes"`
}

// Kept is a run of which something was left, and why.
type Kept struct {
	RunID  string `json:"run_id"`
	Reason string `json:"reason"`
}

type collector struct {
	Options
	Result
	home *home.Home
	// discarded holds the streams of discarded runs, whose blobs are not needed.
	discarded map[string]bool
	// inUse lists, by scope, the runs that a decision or a promotion refers to.
	inUse map[string][]string
	// itemsInUse holds, by scope, the runs of those plans' items.
	itemsInUse map[string]map[string]bool
	// promoted means that the project holds the work of the run named, so it need not be finished.
	promoted bool
}

func newCollector(h *home.Home, o Options) *collector {
	return &collector{Options: o, home: h, discarded: map[string]bool{}, inUse: map[string][]string{}, itemsInUse: map[string]map[string]bool{}}
}

// alone runs do while no other collector is at work, waiting that long for its turn.
func (c *collector) alone(ctx context.Context, wait time.Duration, do func() error) error {
	lock, err := home.Lock(ctx, filepath.Join(c.home.Dir, "locks", "gc"), wait)
	if errors.Is(err, home.ErrBusy) {
		return fault.Invalid("gc_busy", "another gc is at work in %s\nWait for it to end.", c.home.Dir)
	} else if err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

// Collect makes one pass. The result tells what was done even with an error.
func Collect(ctx context.Context, h *home.Home, o Options) (Result, error) {
	// A team's runs are discarded only by name.
	byName := h.Shared() && o.RunID == ""
	o.Discard = o.Discard && !byName
	c := newCollector(h, o)
	// Looking for what is needed here must not bring a shared store's files.
	h.Blobs.SetSource(nil)
	err := c.alone(ctx, 0, func() error { return c.collect(ctx, c.sweepFolders) })
	if byName {
		c.Undecided = nil
	}
	return c.Result, err
}

// FreePromoted removes the folder of a run whose work is now in the project, unless it
// holds something that is stored nowhere else.
func FreePromoted(ctx context.Context, h *home.Home, runID string) (Result, error) {
	c := newCollector(h, Options{RunID: runID})
	c.promoted = true
	s, err := h.Events.Stream(ctx, journal.RunStream(runID))
	if err == nil {
		err = c.alone(ctx, 5*time.Second, func() error { return c.sweepRun(ctx, runID, s) })
	}
	return c.Result, err
}

// RunBytes is the room that a run's workspace and other copies take.
func RunBytes(h *home.Home, runID string) (bytes int64) {
	for _, dir := range slices.Compact([]string{h.RunDir(runID), h.SafeDir(runID)}) {
		bytes += size(dir)
	}
	return bytes
}

// Add adds the result of a pass over another state.
func (r Result) Add(o Result) Result {
	return Result{
		Workspaces: append(r.Workspaces, o.Workspaces...), Discarded: append(r.Discarded, o.Discarded...), Kept: append(r.Kept, o.Kept...),
		Undecided: append(r.Undecided, o.Undecided...), FolderBytes: r.FolderBytes + o.FolderBytes, BlobBytes: r.BlobBytes + o.BlobBytes,
		Turns: r.Turns + o.Turns, RecentKept: r.RecentKept || o.RecentKept,
	}
}

// sweepFolders frees the runs' folders and the scratch copies.
func (c *collector) sweepFolders(ctx context.Context, streams []eventlog.Stream) error {
	for _, root := range c.home.Roots() {
		trash := c.home.TrashFor(root)
		c.FolderBytes += size(trash)
		if err := c.emptyTrash(trash); err != nil {
			return err
		}
	}
	if err := c.sweepRuns(ctx, streams); err != nil {
		return err
	}
	return c.sweepScratch(ctx)
}

// collect removes the stored files that nothing needs. It calls first before that, which
// must fill in c.discarded.
func (c *collector) collect(ctx context.Context, first func(context.Context, []eventlog.Stream) error) error {
	settled, err := c.home.Blobs.Settled()
	if err != nil {
		return err
	}
	c.RecentKept = time.Since(settled) > time.Hour
	streams, err := c.home.Events.Streams(ctx, eventlog.Filter{})
	if err != nil {
		return errDamagedRecord(err)
	}
	if err := first(ctx, streams); err != nil {
		return err
	}
	if err := c.home.CheckNoEventsLost(ctx); err != nil {
		return err
	}
	if !c.DryRun {
		pass := journal.Collection{By: c.By, At: c.Now, Workspaces: c.Workspaces, ExpiredBefore: c.Now.Add(-History)}
		if err := journal.RecordCollection(ctx, c.home.Events, pass); err != nil {
			return err
		}
	}
	needed, err := c.needed(ctx, streams)
	if err != nil {
		return errDamagedRecord(err)
	}
	c.BlobBytes, err = c.home.Blobs.Collect(ctx, needed.Keep, settled, c.DryRun)
	return err
}

func errDamagedRecord(err error) error {
	return fault.New(halt.ObjectiveUnverified, "record_damaged", "no stored file was removed, since what is still needed cannot be told: %w\n"+
		"If that is a run that you no longer need: loopproof gc --discard --run-id ID", err)
}

func (c *collector) expired(t time.Time) bool { return t.Before(c.Now.Add(-History)) }
