// Package history joins the runs, decisions and promotions of scopes. It only
// reads, starts no process, and takes time in proportion to the record.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/halt"
)

// A Query selects scopes.
type Query struct {
	// Project selects every scope that it has run under, with the runs of other
	// checkouts in those scopes. Scope, if set, selects that one alone.
	Project, Scope string
	// Limit keeps only that many of the latest runs. At 0 it keeps all.
	Limit int
}

// A History is all that was done, decided and promoted. Each list is oldest first.
type History struct {
	Scopes     []string    `json:"scopes"`
	Runs       []Run       `json:"runs"`
	Decisions  []Decision  `json:"decisions"`
	Promotions []Promotion `json:"promotions"`
	// Unstarted are the submitted runs that halted before they began. Read leaves
	// them to its caller, since the queue can start processes.
	Unstarted []Job `json:"unstarted_jobs"`
	// Earlier counts the runs that the limit left out.
	Earlier int `json:"earlier_run_count"`
	// Warnings name what could not be read.
	Warnings []string `json:"warnings"`
}

// A Decision is an owner's, with its scope.
type Decision struct {
	Scope string `json:"scope"`
	journal.Decision
}

// A Job is a run that was submitted to the workers.
type Job struct {
	RunID      string      `json:"run_id"`
	Task       string      `json:"task,omitempty"`
	By         string      `json:"by"`
	At         time.Time   `json:"submitted_at"`
	HaltReason halt.Reason `json:"halt_reason,omitempty"`
	Cause      string      `json:"failure_cause,omitempty"`
	Message    string      `json:"message,omitempty"`
}

type reader struct {
	*History
	home *home.Home
	// discards are the runs whose files gc was told to give up.
	discards map[string]journal.Discard
}

// Read gathers a history. Damage is named in it, and is no error.
func Read(ctx context.Context, h *home.Home, q Query) (*History, error) {
	r := &reader{History: &History{}, home: h, discards: map[string]journal.Discard{}}
	streams, err := r.selectRuns(ctx, q)
	if err != nil {
		return nil, err
	}
	if q.Limit > 0 && len(streams) > q.Limit {
		r.Earlier, streams = len(streams)-q.Limit, streams[len(streams)-q.Limit:]
	}
	for _, scope := range r.Scopes {
		r.readScope(ctx, journal.Scope{Events: h.Events, Name: scope})
	}
	for i, stream := range streams {
		run, err := r.readRun(ctx, stream, len(streams)-i <= recentRuns)
		if err != nil {
			return nil, err
		}
		r.Runs = append(r.Runs, run)
	}
	if len(r.Scopes) > 1 {
		slices.SortStableFunc(r.Decisions, func(a, b Decision) int { return a.At.Compare(b.At) })
		slices.SortStableFunc(r.Promotions, func(a, b Promotion) int { return a.At.Compare(b.At) })
	}
	r.join()
	return r.History, ctx.Err()
}

func (r *reader) warn(what string, err error) {
	if err != nil && !slices.Contains(r.Warnings, what+": "+err.Error()) {
		r.Warnings = append(r.Warnings, what+": "+err.Error())
	}
}

func (r *reader) runs(ctx context.Context, filter eventlog.Filter) ([]eventlog.Stream, error) {
	filter.Kind = "run"
	streams, err := r.home.Events.Streams(ctx, filter)
	if _, damaged := errors.AsType[*eventlog.DamageError](err); damaged {
		r.warn("a run is left out", err)
		err = nil
	}
	slices.Reverse(streams)
	return streams, err
}

func (r *reader) selectRuns(ctx context.Context, q Query) (selected []eventlog.Stream, err error) {
	scopes := []string{q.Scope}
	if q.Scope == "" {
		own, err := r.runs(ctx, eventlog.Filter{Project: r.home.ProjectName(q.Project)})
		if err != nil {
			return nil, err
		}
		scopes = nil
		for _, s := range own {
			scopes = append(scopes, s.Scope)
		}
		slices.Sort(scopes)
	}
	for _, scope := range slices.Compact(scopes) {
		streams, err := r.runs(ctx, eventlog.Filter{Scope: scope})
		if err != nil {
			return nil, err
		} else if len(streams) > 0 {
			r.Scopes, selected = append(r.Scopes, scope), append(selected, streams...)
		} else if q.Scope != "" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("no run has the scope %q; leave out --scope to see this project's scopes", scope))
		}
	}
	if len(r.Scopes) > 1 {
		slices.SortStableFunc(selected, func(a, b eventlog.Stream) int { return a.Created.Compare(b.Created) })
	}
	return selected, nil
}

func (r *reader) readScope(ctx context.Context, scope journal.Scope) {
	decisions, errDecisions := scope.Decisions(ctx)
	promotions, errPromotions := scope.Promotions(ctx)
	discards, errDiscards := scope.Discards(ctx)
	r.warn("decisions and promotions of the scope "+scope.Name+" may be missing", cmp.Or(errDiscards, errDecisions, errPromotions))
	for _, d := range decisions {
		r.Decisions = append(r.Decisions, Decision{scope.Name, d})
	}
	r.Promotions = append(r.Promotions, Compare(r.home, scope.Name, promotions)...)
	for _, d := range discards {
		r.discards[d.RunID] = d
	}
}

// join marks each run as accepted or promoted, and says whether its score can be
// compared with the scope's latest.
func (r *reader) join() {
	byID := make(map[string]*Run, len(r.Runs))
	latest := map[string]*Run{}
	for i := range slices.Backward(r.Runs) {
		run := &r.Runs[i]
		if byID[run.RunID] = run; run.Score != nil {
			latest[run.Scope] = cmp.Or(latest[run.Scope], run)
			run.compareWith(latest[run.Scope])
		}
	}
	for _, d := range r.Decisions {
		if run := byID[d.RunID]; run != nil {
			run.Accepted = true
		}
	}
	for _, p := range r.Promotions {
		if run := byID[p.RunID]; run != nil && p.State == journal.Applied {
			run.Promoted, run.PromotedID = true, p.Candidate
		}
	}
}

func runID(stream eventlog.Stream) string {
	return strings.TrimPrefix(stream.Name, journal.RunStream(""))
}
