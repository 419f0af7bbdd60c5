// Package journal reads and writes the typed events of runs, scopes and
// checkouts. It holds no state of its own: everything is folded from the store.
package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
)

const runKind = "run"

// RunStream names the stream of a run.
func RunStream(id string) string { return runKind + "/" + id }

// A Run is a run's record, and the state that it folds to.
type Run struct {
	loop.State
	Entries []Entry
	// Damage says why the record could not be read to its end.
	Damage error

	events *eventlog.Store
	// missing marks the plan's secrets that this machine does not have.
	missing []string
}

// An Entry is an event with its place in the record.
type Entry struct {
	Seq   int64
	Time  time.Time
	Event loop.Event
	// Sum is the SHA-256 of its body, as that is stored.
	Sum string
	// Original is set if a bundle has the event with something taken out.
	Original *Original
}

// CreateRun records the start of a run. An id is never reused.
func CreateRun(ctx context.Context, h *home.Home, plan loop.Plan) (*Run, error) {
	r := &Run{events: h.Events}
	err := r.append(ctx, loop.Started{Plan: plan}, func(tx *eventlog.Tx) error {
		return tx.Create(eventlog.Stream{Name: RunStream(plan.RunID), Kind: runKind, Project: h.ProjectName(plan.Project), Scope: plan.Scope})
	})
	if errors.Is(err, eventlog.ErrExists) {
		return nil, errIDTaken(plan.RunID)
	}
	return r, err
}

// DryRun starts a run that is recorded nowhere.
func DryRun(ctx context.Context, plan loop.Plan) (*Run, error) {
	r := &Run{}
	return r, r.Append(ctx, loop.Started{Plan: plan})
}

// CheckRunIDFree fails if an earlier run has the id.
func CheckRunIDFree(ctx context.Context, events *eventlog.Store, id string) error {
	_, err := events.Stream(ctx, RunStream(id))
	switch {
	case err == nil:
		return errIDTaken(id)
	case errors.Is(err, eventlog.ErrNotFound):
		return nil
	}
	return err
}

func errIDTaken(id string) error {
	return fault.Invalid("run_id_in_use", "the run id %q is in use\nChoose another, or go on with that run: loopproof run --resume --run-id %s", id, id)
}

// Append makes an event durable, and only then folds it in. It is not
// cancellable: what has happened must be recorded even as we are stopping.
func (r *Run) Append(ctx context.Context, e loop.Event) error {
	return r.append(ctx, e, func(*eventlog.Tx) error { return nil })
}

func (r *Run) append(ctx context.Context, e loop.Event, first func(*eventlog.Tx) error) error {
	stored, err := encode(e)
	if err != nil {
		return err
	}
	// Folding what was written, and not e itself, keeps a live run and a
	// resumed one in the same state.
	stored.Seq = int64(len(r.Entries)) + 1
	if r.events == nil {
		return r.fold(stored)
	}
	id := r.Plan.RunID
	if started, ok := e.(loop.Started); ok {
		id = started.Plan.RunID
	}
	var written []eventlog.Event
	err = r.events.Update(context.WithoutCancel(ctx), func(tx *eventlog.Tx) (err error) {
		if err := first(tx); err != nil {
			return err
		}
		written, err = tx.Append(RunStream(id), stored.Seq-1, stored)
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot record the run, so it stops here: %w", err)
	}
	return r.fold(written[0])
}

func encode(e loop.Event) (eventlog.Event, error) {
	body, err := json.Marshal(e)
	return eventlog.Event{Type: loop.TypeOf(e), Version: loop.EventVersion, Time: time.Now(), Body: body}, err
}

func (r *Run) fold(stored eventlog.Event) error {
	body, missing := stored.Plain()
	e, err := loop.Decode(stored.Type, stored.Version, body)
	if err != nil {
		return err
	}
	if err := r.Apply(e, stored.Time); err != nil {
		return err
	}
	if _, isPlan := e.(loop.Started); isPlan {
		r.missing = missing
	}
	r.Entries = append(r.Entries, Entry{Seq: stored.Seq, Time: stored.Time, Event: e, Sum: digest(stored.Body)})
	return nil
}

// CheckRunnable fails if the run's commands hold a secret that this machine does not have.
func (r *Run) CheckRunnable() error { return MissingSecrets("run "+r.Plan.RunID, r.missing) }

// MissingSecrets is the error for commands that cannot run without the secrets that
// some marks stand for. It is nil if there are no marks.
func MissingSecrets(whose string, marks []string) error {
	if len(marks) == 0 {
		return nil
	}
	return fault.Invalid("secret_unavailable", "the commands of %s hold secrets that were kept off the record, and this machine does not have them: %s\n"+
		"Set any variable that is named there. For [redacted], start again with a command that reads the secret from a variable.", whose, strings.Join(marks, ", "))
}

// ReadRun folds as much of a run's record as can be trusted. Whoever acts on
// a run uses OpenRun instead.
func ReadRun(ctx context.Context, h *home.Home, id string) (*Run, error) {
	stored, err := h.Events.Read(ctx, RunStream(id), 0)
	var damage *eventlog.DamageError
	switch {
	case errors.Is(err, eventlog.ErrNotFound):
		return nil, NoSuchRun(id)
	case err != nil && !errors.As(err, &damage):
		return nil, err
	}
	r := FoldRun(stored)
	r.events, r.Damage = h.Events, cmp.Or(r.Damage, err)
	if r.Plan.RunID == "" {
		r.Plan.RunID = id
	}
	if !r.Plan.InPlace() {
		r.Plan.Workspace = h.Relocate(id, r.Plan.Workspace)
	}
	return r, nil
}

// FoldRun folds events up to the first that cannot be. The run that it returns
// is recorded nowhere.
func FoldRun(events []eventlog.Event) *Run {
	r := &Run{}
	for _, e := range events {
		if err := r.fold(e); err != nil {
			r.Damage = fmt.Errorf("event %d: %w", e.Seq, err)
			break
		}
	}
	return r
}

// OpenRun is ReadRun for a record that must be whole.
func OpenRun(ctx context.Context, h *home.Home, id string) (*Run, error) {
	r, err := ReadRun(ctx, h, id)
	if err == nil && r.Damage != nil {
		return nil, fault.New(halt.ObjectiveUnverified, "record_damaged", "the record of run %s cannot be trusted: %w\n"+
			"`loopproof report --run-id %s` shows what is readable.", id, r.Damage, id)
	}
	return r, err
}

// NoSuchRun is the error for an id that names no run, or for no id where
// there is no run at all.
func NoSuchRun(id string) error {
	if id == "" {
		return fault.Invalid("run_not_found", "this project has no run yet\nStart one with `loopproof run`, or name one with --run-id. A project that has moved needs that for its earlier runs.")
	}
	return fault.Invalid("run_not_found", "there is no run %q\nLeave out --run-id for this project's latest run, or check LOOPPROOF_HOME.", id)
}

// LatestRun finds the id of the project's newest run. If project is a run's
// workspace, it gives that run.
func LatestRun(ctx context.Context, h *home.Home, project string) (string, error) {
	if id, inside := h.RunAt(project); inside {
		return id, nil
	}
	streams, err := h.Events.Streams(ctx, eventlog.Filter{Kind: runKind, Project: h.ProjectName(project), Limit: 1})
	if err != nil {
		return "", err
	}
	if len(streams) == 0 {
		return "", NoSuchRun("")
	}
	id, _, err := PlanOf(ctx, h, strings.TrimPrefix(streams[0].Name, RunStream("")))
	return id, err
}

// PlanOf gives the plan that a run is an item of, and the item's number. Any other run
// is given as it is, with 0.
func PlanOf(ctx context.Context, h *home.Home, id string) (plan string, item int, err error) {
	first, err := h.Events.Last(ctx, RunStream(id), loop.TypeOf(loop.Started{}))
	if err != nil {
		return id, 0, ctx.Err() // Whoever reads the run says what is wrong with it.
	}
	if of := FoldRun([]eventlog.Event{first}).Plan.Item; of != nil {
		return of.Plan, of.N, nil
	}
	return id, 0, nil
}

// RunIsLatest reports whether a run, and not the checkout itself, is what was
// last judged in a project, in any of the states.
func RunIsLatest(ctx context.Context, project string, states ...*home.Home) (bool, error) {
	var latest eventlog.Stream
	for _, h := range states {
		streams, err := h.Events.Streams(ctx, eventlog.Filter{Project: h.ProjectName(project)})
		if _, inside := h.RunAt(project); inside || err != nil {
			return inside, err
		}
		if len(streams) == 0 {
			continue
		}
		// Ticks of two stores cannot be compared, so times are.
		if last := slices.MaxFunc(streams, func(a, b eventlog.Stream) int { return cmp.Compare(a.Tick, b.Tick) }); last.Updated.After(latest.Updated) {
			latest = last
		}
	}
	return latest.Kind == runKind, nil
}

// CutOff ends the record of a run that nobody is carrying out any more. The run
// can still be resumed. One that has halted, is damaged or never started is left
// as it is.
func CutOff(tx *eventlog.Tx, id string, halted loop.Halted) error {
	stored, err := tx.Read(RunStream(id), 0)
	if _, damaged := errors.AsType[*eventlog.DamageError](err); damaged || errors.Is(err, eventlog.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	halted.Candidate, halted.OwnerCanFix = "", true
	e, err := encode(halted)
	if r := FoldRun(stored); err == nil && r.Halt == nil && r.Damage == nil {
		_, err = tx.Append(RunStream(id), int64(len(stored)), e)
	}
	return err
}

// WasCutOff reports whether the run's workspace may hold work that is not stored.
func (r *Run) WasCutOff() bool { return r.Halt == nil || r.Halt.Candidate == "" }
