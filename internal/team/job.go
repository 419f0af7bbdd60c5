// Package team has runs carried out on other machines.
//
// A job is a run that was asked for: its stream says what was asked, and how
// that ended. River only hands out the ids. It may hand one out twice, or to a
// worker that then dies; the lease on the run decides who works on it, and
// working on a job that has ended does nothing.
package team

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
)

// An Order is what a worker needs to start a run.
type Order struct {
	Source
	Options engine.Options `json:"options"`
	// Holdout is the stored folder of held-out tests.
	Holdout proof.TreeID `json:"holdout,omitempty"`
	By      string       `json:"by"`
}

// State is how far a job has got.
type State string

// The states of a job.
const (
	Queued  State = "queued"
	Running State = "running"
	Halted  State = "halted"
)

// A Job is its events, folded.
type Job struct {
	RunID string `json:"run_id"`
	State State  `json:"state"`
	Order
	Submitted time.Time `json:"submitted"`
	// Worker is the one that has it now.
	Worker      string `json:"worker,omitempty"`
	CancelledBy string `json:"cancelled_by,omitempty"`
	// Halt is the run's, or says why no run could be carried out.
	Halt *loop.Halted `json:"halt,omitempty"`

	// missing marks the order's secrets that this machine does not have.
	missing []string
}

type cancellation struct {
	By string `json:"by"`
}

const (
	jobKind = "job"

	submittedType = "job_submitted"
	cancelledType = "job_cancelled"
	haltedType    = "job_halted"
)

func jobStream(id string) eventlog.Stream {
	return eventlog.Stream{Name: jobKind + "/" + id, Kind: jobKind}
}

// recordHalt records a job's halt, in its run too if that was left without one.
func recordHalt(tx *eventlog.Tx, id string, halted *loop.Halted) error {
	if err := journal.CutOff(tx, id, *halted); err != nil {
		return err
	}
	return tx.Put(jobStream(id), haltedType, "", halted)
}

func readJob(tx *eventlog.Tx, id string) (Job, error) {
	j := Job{RunID: id, State: Queued}
	events, err := tx.Read(jobStream(id).Name, 0)
	if errors.Is(err, eventlog.ErrNotFound) {
		return j, fault.Invalid("job_not_found", "there is no job %q\n`loopproof jobs` lists them.", id)
	} else if err != nil {
		return j, err
	}
	for _, e := range events {
		if err := j.fold(e); err != nil {
			return j, fmt.Errorf("the job %s %w (%w); upgrade loopproof", id, eventlog.ErrNewerSchema, err)
		}
	}
	if j.Halt != nil {
		j.State = Halted
		return j, nil
	}
	lease, err := tx.Lease(home.RunLease(id))
	if lease.Token != "" {
		j.State, j.Worker = Running, lease.Holder
	}
	return j, err
}

// fold refuses what it does not know, since an option that an older worker
// passed over could be a limit.
func (j *Job) fold(e eventlog.Event) error {
	plain, missing := e.Plain()
	body := json.NewDecoder(bytes.NewReader(plain))
	body.DisallowUnknownFields()
	switch {
	case e.Version > eventlog.BodyVersion:
	case e.Type == submittedType:
		j.Submitted, j.missing = e.Time, missing
		return body.Decode(&j.Order)
	case e.Type == cancelledType:
		var c cancellation
		err := body.Decode(&c)
		j.CancelledBy = c.By
		return err
	case e.Type == haltedType:
		return json.Unmarshal(plain, &j.Halt)
	}
	return fmt.Errorf("the event %q, version %d", e.Type, e.Version)
}

// Read returns the jobs with these ids.
func Read(ctx context.Context, events *eventlog.Store, ids ...string) ([]Job, error) {
	jobs := make([]Job, len(ids))
	return jobs, events.View(ctx, func(tx *eventlog.Tx) (err error) {
		for i, id := range ids {
			if jobs[i], err = readJob(tx, id); err != nil {
				break
			}
		}
		return err
	})
}

// Unused refuses the id of a job, whose run may not have started yet.
// Only a shared store has jobs.
func Unused(ctx context.Context, h *home.Home, id string) error {
	if id == "" || !h.Shared() {
		return nil
	}
	_, err := h.Events.Stream(ctx, jobStream(id).Name)
	if errors.Is(err, eventlog.ErrNotFound) {
		return nil
	}
	return cmp.Or(err, errInUse(id))
}

func errInUse(id string) error {
	return fault.Invalid("run_id_in_use", "the run id %q is in use, so nothing was started\nChoose another.", id)
}

// List returns every job that has not halted, and the latest of those that
// have, oldest first.
func List(ctx context.Context, events *eventlog.Store, halted int) (jobs []Job, err error) {
	err = events.View(ctx, func(tx *eventlog.Tx) error {
		streams, err := tx.Streams(eventlog.Filter{Kind: jobKind})
		jobs = []Job{}
		room := halted
		for _, s := range streams {
			j, err := readJob(tx, strings.TrimPrefix(s.Name, jobStream("").Name))
			if err != nil {
				return err
			}
			if j.State == Halted {
				if room--; room < 0 {
					continue
				}
			}
			jobs = append(jobs, j)
		}
		return err
	})
	slices.Reverse(jobs)
	return jobs, err
}

// pollInterval is how soon a halt or a cancellation is noticed.
const pollInterval = 500 * time.Millisecond

// Wait returns the jobs once all have halted. It tells halted of each in turn.
func Wait(ctx context.Context, events *eventlog.Store, ids []string, halted func(Job)) ([]Job, error) {
	jobs, err := Read(ctx, events, ids...)
	for i := 0; err == nil && i < len(jobs); {
		err = events.View(ctx, func(tx *eventlog.Tx) (err error) {
			jobs[i], err = readJob(tx, ids[i])
			return err
		})
		if jobs[i].State == Halted {
			halted(jobs[i])
			i++
		} else if err == nil && !sleep(ctx, pollInterval) {
			err = ctx.Err()
		}
	}
	return jobs, err
}

// FirstFailure returns the halt of the first of some halted jobs that did not
// converge, or nil.
func FirstFailure(jobs []Job) *loop.Halted {
	for _, j := range jobs {
		if j.Halt.Reason != halt.Success {
			return j.Halt
		}
	}
	return nil
}

// Cancel halts the jobs that no worker has. A worker that has one stops its run
// as Ctrl-C would, with the work kept. A job that has halted stays as it is.
func Cancel(ctx context.Context, events *eventlog.Store, by string, ids ...string) ([]Job, error) {
	err := events.Update(ctx, func(tx *eventlog.Tx) error {
		for _, id := range ids {
			j, err := readJob(tx, id)
			if err == nil && j.State != Halted && j.CancelledBy == "" {
				err = tx.Put(jobStream(id), cancelledType, "", cancellation{by})
			}
			if err == nil && j.State == Queued {
				err = recordHalt(tx, id, cancelled(by))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return Read(ctx, events, ids...)
}

func cancelled(by string) *loop.Halted {
	return &loop.Halted{Reason: halt.ExecutionFailure, Cause: "cancelled", Message: "it was cancelled by " + by}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
