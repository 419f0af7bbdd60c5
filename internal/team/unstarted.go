package team

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

// Unstarted returns the jobs that halted before their runs started, oldest first.
// They are the project's or, where both they and the caller name a scope, that scope's.
func Unstarted(ctx context.Context, h *home.Home, project, scope string) ([]Job, error) {
	if !h.Shared() {
		return nil, nil
	}
	var jobs []Job
	project = h.ProjectName(project)
	err := h.Events.View(ctx, func(tx *eventlog.Tx) error {
		ids, err := withoutRuns(tx)
		jobs = nil
		for _, id := range ids {
			j, err := readJob(tx, id)
			if err != nil {
				return err
			}
			wanted := j.Options.Scope == scope
			if j.Options.Scope == "" || scope == "" {
				wanted = git.OriginAt(j.Repo, j.Subdir) == project
			}
			if wanted && j.State == Halted {
				jobs = append(jobs, j)
			}
		}
		return err
	})
	return jobs, err
}

// withoutRuns lists the ids of the jobs that have no run, oldest first.
func withoutRuns(tx *eventlog.Tx) (ids []string, err error) {
	jobs, errJobs := tx.Streams(eventlog.Filter{Kind: jobKind})
	runs, errRuns := tx.Streams(eventlog.Filter{Kind: "run"})
	started := map[string]bool{}
	for _, s := range runs {
		started[s.Name] = true
	}
	for _, s := range slices.Backward(jobs) {
		if id := strings.TrimPrefix(s.Name, jobStream("").Name); !started[journal.RunStream(id)] {
			ids = append(ids, id)
		}
	}
	return ids, cmp.Or(errJobs, errRuns)
}
