package journal

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/redact"
)

// A Copier copies records from the local state to a shared one, where they
// are filed under the repository of Project.
type Copier struct {
	From, To *home.Home
	Project  string
}

// Run copies a run with its files, attestations and reviews. Its events keep
// their hashes. It fails with eventlog.ErrExists if another run has that id there.
func (c Copier) Run(ctx context.Context, id string) error {
	run, err := OpenRun(ctx, c.From, id)
	if err != nil {
		return err
	}
	if err := c.checkNoSecret(ctx, run); err != nil {
		return err
	}
	uploader := c.To.NewUploader(c.From)
	uploader.SkipPublished(ctx, c.Project, run.Plan.Commit)
	// A discarded run has no files left, but its record is still copied.
	if base, err := c.From.Tree(run.Plan.Base); err == nil && (Scope{c.From.Events, run.Plan.Scope}).CheckNotDiscarded(ctx, id) == nil {
		unsent, err := run.Unsent(ctx, c.From)
		if err != nil {
			return err
		}
		uploader.Withhold(unsent)
		for _, entry := range run.Entries {
			if err := AddEventFiles(uploader, base, entry.Event); err != nil {
				return err
			}
		}
	}
	if err := uploader.Send(ctx); err != nil {
		return err
	}
	if err := c.stream(ctx, eventlog.Stream{
		Name: RunStream(id), Kind: runKind, Project: c.To.ProjectName(c.Project), Scope: run.Plan.Scope, Created: run.Began,
	}); err != nil {
		return err
	}
	// If the run was attested there in the meantime, those attestations are kept instead.
	if err := c.stream(ctx, attestationStream(id)); err != nil && !errors.Is(err, eventlog.ErrExists) {
		return err
	}
	return c.reviews(ctx, id)
}

// ErrHoldsSecret means that a run's record has the value of a secret variable in it, as
// one that an older version wrote may. Its hashes allow no copy without that.
var ErrHoldsSecret = errors.New("its record holds a secret")

func (c Copier) checkNoSecret(ctx context.Context, run *Run) error {
	found := false
	look := func(text string) string {
		found = found || redact.Values(text) != text
		return ""
	}
	events, err := c.From.Events.Read(ctx, RunStream(run.Plan.RunID), 0)
	for _, e := range events {
		look(string(e.Body))
	}
	// The files that the plan names are the project's own.
	named := refFinder{seen: map[BlobRef]bool{}}
	for _, entry := range run.Entries[min(1, len(run.Entries)):] {
		named.event("", entry.Event)
	}
	for _, ref := range named.found {
		if sum, err := blob.ParseSum(ref.SHA256); err == nil && !ref.Tree {
			w := redact.NewWriter(io.Discard, look)
			_, _ = c.From.CopyBlob(w, sum), w.Flush() // A file that cannot be read is not sent either.
		}
	}
	if found {
		return ErrHoldsSecret
	}
	return err
}

// stream appends the events that the copy lacks. If the two streams have diverged,
// it fails with eventlog.ErrExists.
func (c Copier) stream(ctx context.Context, s eventlog.Stream) error {
	events, err := c.From.Events.Read(ctx, s.Name, 0)
	if errors.Is(err, eventlog.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return c.To.Events.Update(ctx, func(tx *eventlog.Tx) error {
		if err := tx.Ensure(s); err != nil {
			return err
		}
		there, err := tx.Read(s.Name, 0)
		common := min(len(there), len(events))
		if err != nil || common > 0 && there[common-1].Hash != events[common-1].Hash {
			return cmp.Or(err, eventlog.ErrExists)
		}
		_, err = tx.Append(s.Name, eventlog.Any, events[common:]...)
		return err
	})
}

// reviews copies the reviews that a run paid for, so that the same candidate is not
// reviewed again on the shared store.
func (c Copier) reviews(ctx context.Context, id string) error {
	events, err := c.From.Events.Read(ctx, reviewStream.Name, 0)
	reviews, err := eventlog.DecodeAll[loop.Review](events, err)
	there := Reviews{c.To.Events}
	for i, review := range reviews {
		if review.RunID != id {
			continue
		}
		known, err := there.Find(ctx, events[i].Key)
		if err == nil && known == nil {
			err = there.Keep(ctx, events[i].Key, review)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Scope copies a scope's decisions, promotions and discards that concern some runs.
func (c Copier) Scope(ctx context.Context, name string, runs []string) error {
	from, to := Scope{c.From.Events, name}, Scope{c.To.Events, name}
	if err := copyDecisions(ctx, from, to, runs); err != nil {
		return err
	}
	if err := c.promotions(ctx, from, to, runs); err != nil {
		return err
	}
	return copyDiscards(ctx, from, to, runs)
}

func copyDecisions(ctx context.Context, from, to Scope, runs []string) error {
	here, errHere := from.Decisions(ctx)
	there, errThere := to.Decisions(ctx)
	err := cmp.Or(errHere, errThere)
	for _, d := range here {
		if err == nil && slices.Contains(runs, d.RunID) && !slices.ContainsFunc(there, func(o Decision) bool { return o.At.Equal(d.At) }) {
			err = to.Decide(ctx, d)
		}
	}
	return err
}

func (c Copier) promotions(ctx context.Context, from, to Scope, runs []string) error {
	here, errHere := from.Promotions(ctx)
	there, errThere := to.Promotions(ctx)
	err := cmp.Or(errHere, errThere)
	for _, p := range here {
		same := func(o Promotion) bool {
			return o.RunID == p.RunID && o.Project == p.Project && o.Backup == p.Backup && o.Result == p.Result && o.Branch == p.Branch
		}
		if err == nil && slices.Contains(runs, p.RunID) && !slices.ContainsFunc(there, same) {
			if p.N, err = 0, p.Share(ctx, c.From, c.To); err == nil {
				err = to.Record(ctx, &p)
			}
		}
	}
	return err
}

func copyDiscards(ctx context.Context, from, to Scope, runs []string) error {
	here, err := from.Discards(ctx)
	for _, d := range here {
		if err == nil && slices.Contains(runs, d.RunID) && to.CheckNotDiscarded(ctx, d.RunID) == nil {
			if err = to.Discard(ctx, d); errors.Is(err, ErrRunInUse) {
				err = nil
			}
		}
	}
	return err
}
