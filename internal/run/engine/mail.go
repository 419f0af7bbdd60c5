package engine

import (
	"context"
	"slices"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
)

const mailInterval = 250 * time.Millisecond

// Tell leaves advice for a run's next prompt or, if it has halted, the answer with which it
// can be resumed. For an item, the run that it returns is the plan.
func Tell(ctx context.Context, h *home.Home, id, text string) (*journal.Run, error) {
	run, item, err := addressee(ctx, h, id)
	switch {
	case err != nil:
		return nil, err
	case len(text) > proof.MaxStatement:
		return nil, fault.Invalid("too_long", "that is longer than %d bytes\nPut it in a file of the project, and name the file.", proof.MaxStatement)
	case !run.CanResume(true):
		return nil, fault.Invalid("not_resumable", "run %s has halted, and no answer can take it further: %s\nStart a new run from its work: loopproof run --from %[1]s TEXT",
			run.Plan.RunID, run.Halt.Summary())
	}
	return run, journal.Mail{Events: h.Events, RunID: run.Plan.RunID}.Tell(ctx, loop.Told{Text: text, Item: item})
}

func addressee(ctx context.Context, h *home.Home, id string) (run *journal.Run, item int, err error) {
	if id, item, err = journal.PlanOf(ctx, h, id); err == nil {
		run, err = journal.OpenRun(ctx, h, id)
	}
	return run, item, err
}

// Stop asks a live run to end, and returns its record once it has. was is how it found the run.
func Stop(ctx context.Context, h *home.Home, id string, now bool) (run *journal.Run, was journal.Life, err error) {
	if run, _, err = addressee(ctx, h, id); err != nil {
		return nil, "", err
	}
	going := func(life journal.Life) bool { return life == journal.Alive || life == journal.Elsewhere }
	if was = run.Life(ctx, h); going(was) {
		err = journal.Mail{Events: h.Events, RunID: run.Plan.RunID}.Stop(ctx, journal.StopRequest{Now: now})
	}
	for err == nil && going(run.Life(ctx, h)) {
		select {
		case <-ctx.Done():
			return run, was, fault.New(halt.ExecutionFailure, string(loop.Interrupted), "run %s has been asked to stop, and has not yet", run.Plan.RunID)
		case <-time.After(mailInterval):
			run, err = journal.OpenRun(ctx, h, run.Plan.RunID)
		}
	}
	if err == nil && was == journal.Alive {
		// Its process tidies up after the halt, and holds the lock until then.
		if lock, err := home.Lock(ctx, (&engine{dir: h.RunDir(run.Plan.RunID)}).lockFile(), time.Minute); err == nil {
			_ = lock.Close() // Nothing was written to it.
		}
	}
	return run, was, err
}

// awaitStop follows the owner's requests to stop, until the function that it returns is called.
func (e *engine) awaitStop(ctx context.Context, now context.CancelFunc) (end func()) {
	e.stopping = make(chan struct{})
	mail, done := journal.Mail{Events: e.home.Events, RunID: e.run.Plan.RunID}, make(chan struct{})
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer close(done)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(mailInterval):
			}
			// A store that cannot be read stops the run at its next event.
			stops, _ := mail.Stops(ctx)
			stops = stops[min(len(stops), e.stopsBefore):]
			if len(stops) > 0 && !e.askedToStop() {
				close(e.stopping)
			}
			if slices.ContainsFunc(stops, func(r journal.StopRequest) bool { return r.Now }) {
				now()
			}
		}
	}()
	return func() { cancel(); <-done }
}

func (e *engine) askedToStop() bool {
	select {
	case <-e.stopping:
		return true
	default:
		return false
	}
}

// recordAdvice records what the owner has said since the last prompt.
func (e *engine) recordAdvice(ctx context.Context) (err error) {
	var told []loop.Told
	if e.parent == nil {
		told, err = journal.Mail{Events: e.home.Events, RunID: e.run.Plan.RunID}.Told(ctx, e.run.Heard)
	} else if err = e.parent.recordAdvice(ctx); err == nil {
		for _, t := range e.parent.adviceFor(e.run.Plan.Item.N) {
			if !slices.Contains(e.run.Advice, t) {
				told = append(told, t)
			}
		}
	}
	for _, t := range told {
		if err == nil {
			err = e.record(ctx, t)
		}
	}
	return err
}

// adviceFor lists what a plan has been told that concerns an item.
func (e *engine) adviceFor(n int) (told []loop.Told) {
	for _, t := range slices.Concat(e.run.Advice, e.run.Items[n-1].Answers) {
		if t.Relayed = true; t.Item == 0 || t.Item == n {
			told = append(told, t)
		}
	}
	return told
}
