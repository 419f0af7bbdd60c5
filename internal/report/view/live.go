package view

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

// Live is what a run that has not halted is doing now.
type Live struct {
	// Totals gives the time and the money so far.
	Totals string
	// Progress is the run's or, for a plan, that of the item under way.
	Progress Progress
	// Output is the latest that the builder printed, and the steps since.
	Output []string
}

// ReadLive is nil for a run that has halted.
func ReadLive(ctx context.Context, h *home.Home, run *journal.Run) *Live {
	const lines = 12
	if run.Halt != nil || len(run.Entries) == 0 {
		return nil
	}
	live, all := &Live{Progress: progressOf(&run.State)}, run.State
	if i := slices.IndexFunc(run.Items, func(item loop.ItemState) bool { return item.Underway }); i >= 0 {
		if item, err := journal.OpenRun(ctx, h, run.Items[i].RunID); err == nil {
			live.Progress = progressOf(&item.State)
			live.Progress.Note = itemProgress(&run.State, loop.ItemBegan{N: i + 1})
			all.Spends = slices.Concat(slices.DeleteFunc(slices.Clone(all.Spends), func(s loop.Spend) bool { return strings.HasPrefix(s.ID, item.Plan.RunID+"/") }), item.Spends)
		}
	}
	for i := range live.Progress.Attempts {
		if outcome := &live.Progress.Attempts[i].Outcome; i == len(live.Progress.Attempts)-1 && !live.Progress.Attempts[i].Judged && (outcome.Lead == "" || outcome.Lead == notJudged) {
			*outcome = Phrase{Rest: "under way"}
		}
	}
	live.Totals = duration(time.Since(run.Began).Round(time.Second)) + ", " + costWords(all.Spent().Cost()) + "; " + spendingWords(run.Plan)
	// There is none on another machine.
	if text, _ := os.ReadFile(filepath.Join(h.RunDir(run.Plan.RunID), journal.LiveLogName)); len(text) > 0 {
		output := strings.Split(strings.TrimRight(string(text), "\n"), "\n")
		for _, line := range output[max(0, len(output)-lines):] {
			live.Output = append(live.Output, Shorten(line, 300))
		}
	}
	return live
}
