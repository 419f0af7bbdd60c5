package gc

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
)

// Why something of a run is kept.
const (
	whyInUse      = "a decision or a promotion rests on its candidates and evidence"
	whyLive       = "it is still going"
	whyUnfinished = "it can be resumed"
	whyDamaged    = "its record is damaged"
	whyEdited     = "its workspace has been worked in since it ended"
	whyUnreadable = "its workspace cannot be compared with what is stored"
	whyUnrecorded = "this store has no record of it"
)

func (c *collector) sweepRuns(ctx context.Context, streams []eventlog.Stream) error {
	recorded := map[string]bool{}
	for _, s := range slices.Backward(streams) {
		if id, isRun := strings.CutPrefix(s.Name, journal.RunStream("")); isRun {
			recorded[id] = true
			if err := c.sweepRun(ctx, id, s); err != nil {
				return err
			}
		} else if s.Kind == "turn" {
			recorded[journal.TurnOf(s)] = true
		}
	}
	if c.RunID != "" && !recorded[c.RunID] {
		return journal.NoSuchRun(c.RunID)
	}
	if c.RunID != "" || c.Project != "" {
		return nil
	}
	return c.sweepUnrecorded(ctx, recorded)
}

// A runState is a run, and whether its scope has it in use or discarded.
type runState struct {
	*journal.Run
	stream           eventlog.Stream
	scope            journal.Scope
	inUse, discarded bool
}

func (f runState) finished() bool { return f.Damage == nil && f.Halt != nil && !f.Halt.Resumable() }

func (c *collector) loadRun(ctx context.Context, id string, s eventlog.Stream) (f runState, err error) {
	f = runState{stream: s, scope: journal.Scope{Events: c.home.Events, Name: s.Scope}}
	if _, known := c.inUse[s.Scope]; !known {
		if c.inUse[s.Scope], err = f.scope.RunsInUse(ctx); err != nil {
			return f, errDamagedRecord(err)
		}
	}
	f.inUse = slices.Contains(c.inUse[s.Scope], id)
	err = f.scope.CheckNotDiscarded(ctx, id)
	if _, f.discarded = errors.AsType[*journal.DiscardedError](err); err != nil && !f.discarded {
		return f, errDamagedRecord(err)
	}
	if f.Run, err = journal.ReadRun(ctx, c.home, id); err == nil && f.Plan.Item != nil && !f.inUse && !c.promoted {
		f.inUse, err = c.inPlanInUse(ctx, s.Scope, id)
	}
	return f, err
}

// inPlanInUse reports whether an item's run is part of a plan that was accepted or promoted. Only it has the item's evidence.
func (c *collector) inPlanInUse(ctx context.Context, scope, id string) (bool, error) {
	if c.itemsInUse[scope] == nil {
		c.itemsInUse[scope] = map[string]bool{}
		for _, used := range c.inUse[scope] {
			plan, err := journal.ReadRun(ctx, c.home, used)
			if err != nil && fault.Of(err).Cause == "run_not_found" {
				continue
			} else if err != nil {
				return false, err
			}
			for _, item := range plan.BuiltOn() {
				c.itemsInUse[scope][item.RunID] = true
			}
		}
	}
	return c.itemsInUse[scope][id], nil
}

func (c *collector) sweepRun(ctx context.Context, id string, s eventlog.Stream) error {
	f, err := c.loadRun(ctx, id, s)
	if err != nil {
		return err
	}
	c.discarded[s.Name] = f.discarded
	if c.RunID != "" && c.RunID != id || c.Project != "" && c.home.ProjectName(c.Project) != s.Project {
		return nil
	}
	dir, safe := c.home.RunDir(id), c.home.SafeDir(id)
	_, anothers := c.home.Namesake(id)
	present := (exists(dir) || exists(safe)) && !anothers
	if present {
		lock, err := home.Lock(ctx, filepath.Join(dir, "lock"), 0)
		if errors.Is(err, home.ErrBusy) {
			c.Kept = append(c.Kept, Kept{id, whyLive})
			return nil
		} else if err != nil {
			return err
		}
		defer lock.Close()
	}
	unwanted := f.discarded || c.Discard && (c.RunID != "" || f.finished() && !s.Updated.After(c.Now.Add(-c.OlderThan)))
	switch {
	case f.inUse && unwanted && c.RunID != "":
		c.Kept = append(c.Kept, Kept{id, whyInUse})
	case f.inUse || f.discarded:
	case unwanted:
		if err := c.discard(ctx, f); err != nil {
			return err
		}
	case f.finished():
		c.Undecided = append(c.Undecided, id)
	}
	if !present {
		return nil
	}
	if !unwanted {
		if reason := c.reasonToKeep(ctx, f); reason != "" {
			c.Kept = append(c.Kept, Kept{id, reason})
			return ctx.Err()
		}
	}
	c.Workspaces = append(c.Workspaces, id)
	if safe != dir && exists(safe) {
		if err := c.remove(safe); err != nil {
			return err
		}
	}
	return c.remove(dir)
}

func (c *collector) discard(ctx context.Context, f runState) error {
	if !c.DryRun {
		err := f.scope.Discard(ctx, journal.Discard{RunID: f.Plan.RunID, By: c.By, At: c.Now})
		if errors.Is(err, journal.ErrRunInUse) {
			return nil
		} else if err != nil {
			return err
		}
	}
	c.discarded[f.stream.Name], c.Discarded = true, append(c.Discarded, f.Plan.RunID)
	return nil
}

// reasonToKeep says why a run's folder must stay, or "" if it need not.
func (c *collector) reasonToKeep(ctx context.Context, f runState) string {
	root := f.Plan.Workspace
	switch {
	case f.Damage != nil:
		return whyDamaged
	case !f.finished() && (!c.promoted || f.WasCutOff()):
		return whyUnfinished
	case exists(c.home.ReplacedDir(f.Plan.RunID)):
		return "it has your versions of ignored files that its builder changed, in " + c.home.ReplacedDir(f.Plan.RunID)
	case f.Plan.InPlace() || !exists(filepath.Join(c.home.RunDir(f.Plan.RunID), "workspace")):
		return ""
	}
	if file := f.onlyCopy(); file != "" {
		return "its workspace has the only copy of " + file + ", which an ignore rule left out"
	}
	if place := workAside(root); place != "" {
		return "its workspace may have the only copy of the work in " + place
	}
	rules, err := c.home.Rules(f.Plan.Rules)
	if err != nil {
		return whyUnreadable
	}
	held, err := c.verifyStored(ctx, root, rules)
	switch {
	case err != nil:
		return whyUnreadable
	case !slices.Contains(f.Trees(), home.IDOf(held)), f.touchedOutside(filepath.Join(root, ".git", "refs")), f.touchedOutside(filepath.Join(root, ".git", "logs")):
		return whyEdited
	}
	return ""
}

// touchedOutside reports whether anything in dir is dated after the run or, as
// under a clock that was set back, before it.
func (f runState) touchedOutside(dir string) (touched bool) {
	// Some file systems round times down, by as much as this.
	began := f.Began.Add(-2 * time.Second)
	walk(dir, func(info fs.FileInfo) {
		touched = touched || info.ModTime().After(f.stream.Updated) || info.ModTime().Before(began)
	})
	return touched
}

// verifyStored returns a workspace's tree, having made sure that the store has a
// sound copy of each file.
func (c *collector) verifyStored(ctx context.Context, root string, rules *tree.Rules) (*tree.Tree, error) {
	blobs := c.home.Blobs
	if c.DryRun {
		return blobs.Scan(ctx, root, rules)
	}
	// Rehash also mends any stored copy for which the workspace is the last good
	// one. That takes room, so on a full disk the copies are only read.
	if held, err := blobs.Rehash(ctx, root, rules); err == nil {
		return held, nil
	}
	held, err := blobs.Scan(ctx, root, rules)
	if err == nil {
		held, err = blobs.Load(held.ID())
	}
	if err != nil {
		return nil, err
	}
	for _, sum := range held.Sums() {
		if err := cmp.Or(ctx.Err(), c.home.CopyBlob(io.Discard, sum)); err != nil {
			return nil, err
		}
	}
	return held, nil
}

// sweepUnrecorded removes what killed dry runs and replays left, under names that no run can
// have. Any other folder may be somebody's work.
func (c *collector) sweepUnrecorded(ctx context.Context, recorded map[string]bool) error {
	dirs, err := foldersIn(c.home.RunFolders())
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		switch id := filepath.Base(dir); {
		case recorded[id]:
		case !strings.ContainsAny(id[:1], ".-"):
			c.Kept = append(c.Kept, Kept{id, whyUnrecorded})
		default:
			if err := unlessInUse(ctx, dir, func() error { return c.remove(dir) }); err != nil {
				return err
			}
		}
	}
	return nil
}
