// Package gc frees the disk space that loopproof no longer needs.
//
// It removes no event, so no reservation, decision or promotion is forgotten.
// Unless told to discard, it removes only what is stored elsewhere or can be
// made again, and the snapshots of turns that are long past.
//
// It may run beside anything, and be killed at any point. A discard is recorded
// before its files go. A folder is moved to the trash, under its lock, before
// it is taken apart. The blob store keeps what a live process has yet to record.
package gc

import (
	"context"
	"errors"
	"path/filepath"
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
	// Discard gives up work that exists nowhere else: that of the run named,
	// or else of every finished run that has been idle for OlderThan.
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
	Undecided   []string `json:"undecided"`
	FolderBytes int64    `json:"folder_bytes"`
	BlobBytes   int64    `json:"blob_bytes"`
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
}

// Collect makes one pass. The result tells what was done even with an error.
func Collect(ctx context.Context, h *home.Home, o Options) (Result, error) {
	// A team's runs are discarded only by name.
	byName := h.Shared() && o.RunID == ""
	o.Discard = o.Discard && !byName
	c := &collector{Options: o, home: h, discarded: map[string]bool{}, inUse: map[string][]string{}}
	lock, err := home.Lock(ctx, filepath.Join(h.Dir, "locks", "gc"), 0)
	if errors.Is(err, home.ErrBusy) {
		return c.Result, fault.Invalid("gc_busy", "another gc is at work in %s\nWait for it to end.", h.Dir)
	} else if err != nil {
		return c.Result, err
	}
	defer lock.Close()
	// Looking for what is needed here must not bring a shared store's files.
	h.Blobs.SetSource(nil)
	if err = c.collect(ctx); byName {
		c.Undecided = nil
	}
	return c.Result, err
}

// Add adds the result of a pass over another state.
func (r Result) Add(o Result) Result {
	return Result{
		Workspaces: append(r.Workspaces, o.Workspaces...), Discarded: append(r.Discarded, o.Discarded...), Kept: append(r.Kept, o.Kept...),
		Undecided: append(r.Undecided, o.Undecided...), FolderBytes: r.FolderBytes + o.FolderBytes, BlobBytes: r.BlobBytes + o.BlobBytes,
	}
}

func (c *collector) collect(ctx context.Context) error {
	settled, err := c.home.Blobs.Settled()
	if err != nil {
		return err
	}
	streams, err := c.home.Events.Streams(ctx, eventlog.Filter{})
	if err != nil {
		return errDamagedRecord(err)
	}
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
	if err := c.sweepScratch(ctx); err != nil {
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
	c.BlobBytes, err = c.home.Blobs.Collect(ctx, needed.trees, needed.blobs, settled, c.DryRun)
	return err
}

func errDamagedRecord(err error) error {
	return fault.New(halt.ObjectiveUnverified, "record_damaged", "no stored file was removed, since what is still needed cannot be told: %w\n"+
		"If that is a run that you no longer need: loopproof gc --discard --run-id ID", err)
}

func (c *collector) expired(t time.Time) bool { return t.Before(c.Now.Add(-History)) }
