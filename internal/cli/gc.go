package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/gc"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/disk"
)

type gcReply struct {
	envelope
	DryRun bool      `json:"dry_run"`
	GC     gc.Result `json:"gc"`
}

func (a *app) gcCommand() command {
	var o gc.Options
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Free workspaces and stored files that nothing needs",
		Long: "Remove finished runs' workspaces, with the ignored files and the builder's commits in them; scratch copies; and " +
			"the snapshots of past turns that are over their bound. Every run's candidates and evidence stay, and so do " +
			"recent turns' snapshots, unless you --discard them. No record is ever removed.\n\n" +
			"It covers all your projects, unless --workdir or --run-id narrows it.",
		Example: "  loopproof gc --dry-run\n  loopproof gc --discard --older-than 168h\n  loopproof gc --discard --older-than 0s --workdir .\n  loopproof gc --discard --run-id nightly-7",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show what would be freed, and remove nothing")
	cmd.Flags().BoolVar(&o.Discard, "discard", false, "also give up work that was neither accepted nor promoted, edits made in workspaces, and turns' snapshots")
	cmd.Flags().DurationVar(&o.OlderThan, "older-than", gc.History, "with --discard, give up only runs and turns that ended at least this long ago")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		switch {
		case o.OlderThan < 0:
			return nil, usagef("--older-than cannot be negative")
		case cmd.Flags().Changed("older-than") && (!o.Discard || a.runID != ""):
			return nil, usagef("--older-than picks the runs for --discard, so it needs that flag, and no --run-id")
		case o.Discard && !o.DryRun:
			if err := gate.OwnerOnly("discarding work"); err != nil {
				return nil, err
			}
		}
		result, err := a.collect(ctx, o)
		out := &gcReply{DryRun: o.DryRun, GC: result}
		if err == nil || result.FolderBytes > 0 {
			out.text = func(p *text.Page) { printCollection(p, o, result) }
		}
		return out, err
	}}
}

func (a *app) collect(ctx context.Context, o gc.Options) (gc.Result, error) {
	o.RunID, o.By, o.Now = a.runID, owner(), time.Now()
	dir, err := home.Locate()
	if err == nil && a.workdir != "" && a.runID == "" {
		o.Project, err = home.FindProject(a.workdir)
	}
	if err != nil {
		return gc.Result{}, err
	}
	if !o.DryRun {
		gc.SpendReserve(dir)
		defer gc.HoldReserve(dir)
	}
	first, err := a.collectIn(ctx, dir, o)
	if err != nil || a.store == "" || o.RunID != "" {
		return first, err
	}
	a.goLocal()
	local, err := a.collectIn(ctx, dir, o)
	return local.Add(first), err
}

func (a *app) collectIn(ctx context.Context, dir string, o gc.Options) (gc.Result, error) {
	if err := a.openHome(ctx, dir, o.DryRun); errors.Is(err, eventlog.ErrNotFound) {
		return gc.Result{}, nil
	} else if err != nil {
		return gc.Result{}, err
	}
	return gc.Collect(ctx, a.home, o)
}

func printCollection(p *text.Page, o gc.Options, r gc.Result) {
	removed, discarded, freed := "Removed", "Discarded", "Freed"
	if o.DryRun {
		removed, discarded, freed = "Would remove", "Would discard", "Would free about"
	}
	along := "the ignored files and the builder's commits"
	if o.Discard {
		along = "any edits, ignored files and commits"
	}
	if runs := r.Workspaces; len(runs) > 0 {
		p.Line("%s the workspaces of %s, with %s in them: %s", removed, proof.Plural(len(runs), "run"), along, strings.Join(runs, ", "))
	}
	if runs := r.Discarded; len(runs) > 0 {
		p.Line("%s the candidates and evidence of %s, never accepted or promoted: %s", discarded, proof.Plural(len(runs), "run"), strings.Join(runs, ", "))
	}
	if r.Turns > 0 {
		p.Line("%s the snapshots of %s.", discarded, proof.Plural(r.Turns, "turn"))
	}
	for _, kept := range r.Kept {
		p.Line("Kept %s: %s", kept.RunID, kept.Reason)
	}
	p.Line("%s %s of working copies and %s of stored files.", freed, byteWords(r.FolderBytes), byteWords(r.BlobBytes))
	if r.RecentKept {
		p.Line("Files stored in the last day stay, since another loopproof is at work. Run gc again when it has ended.")
	}
	if n := len(r.Undecided); n > 0 {
		p.Offer("The candidates of "+proof.Plural(n, "run")+", neither accepted nor promoted, stay. To give up old ones", "loopproof gc --discard")
	}
}

// worthTelling is the size from which a run says what its copies take.
const worthTelling = 10 << 20

func printKept(p *text.Page, run *journal.Run, bytes int64) {
	if bytes < worthTelling {
		return
	}
	how := "loopproof gc"
	if run.Halt != nil && run.Halt.Resumable() {
		how += " --discard"
	}
	p.Line("")
	p.Offer("This run keeps "+byteWords(bytes)+" of working copies. Promoting it frees them, and so does", how+" --run-id "+run.Plan.RunID)
}

// freePromoted frees a promoted run's copies, and says in a line what became of them. The
// promotion stands whatever happens here.
func (a *app) freePromoted(ctx context.Context, run *journal.Run) (freed int64, told string) {
	id := run.Plan.RunID
	later := " To free it later: loopproof gc --run-id " + id
	here, _ := os.Getwd() // A folder that is gone is no run's.
	if within, _ := a.home.RunAt(disk.Resolved(here)); within == id {
		return 0, "The workspace stays, since you are in it." + later
	}
	result, err := gc.FreePromoted(ctx, a.home, id)
	var kept []string
	for _, item := range run.BuiltOn() {
		// An item's workspace went when the item ended, unless there was a reason to keep it.
		if left, _ := gc.FreePromoted(ctx, a.home, item.RunID); len(left.Kept) > 0 {
			kept = append(kept, fmt.Sprintf("Kept %s: %s.", a.home.RunDir(item.RunID), left.Kept[0].Reason))
		}
	}
	switch {
	case err != nil:
		return 0, fmt.Sprintf("The workspace could not be freed: %v.%s", err, later)
	case len(kept) > 0:
		return result.FolderBytes, strings.Join(kept, " ")
	case len(result.Kept) > 0:
		return 0, fmt.Sprintf("Kept %s: %s", run.Plan.Workspace, result.Kept[0].Reason)
	case result.FolderBytes == 0 || run.Plan.InPlace():
		return result.FolderBytes, ""
	}
	return result.FolderBytes, fmt.Sprintf("Freed the run's workspace: %s.", byteWords(result.FolderBytes))
}

func byteWords(n int64) string {
	amount, unit := float64(n), "bytes"
	for _, larger := range []string{"kB", "MB", "GB"} {
		if amount >= 1000 {
			amount, unit = amount/1000, larger
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", amount), ".0") + " " + unit
}
