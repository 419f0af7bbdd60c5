package history

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/allowance"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/halt"
)

// A Run sums up one run, and the candidate that it retained.
type Run struct {
	Scope string    `json:"scope"`
	RunID string    `json:"run_id"`
	Began time.Time `json:"started_at"`
	Task  string    `json:"task,omitempty"`
	// IsPlan marks a run whose items are listed as runs too. Its money is the sum of theirs.
	IsPlan bool `json:"is_plan,omitempty"`
	// HaltReason is empty for a run that has not halted, or whose record is damaged.
	HaltReason halt.Reason  `json:"halt_reason"`
	Attempts   int          `json:"iteration"`
	Candidate  proof.TreeID `json:"candidate_id"`
	RubricHash string       `json:"rubric_hash"`
	// Technical says whether the checks passed. It is nil if they never judged.
	Technical *bool        `json:"technical"`
	Score     *float64     `json:"score"`
	Target    *float64     `json:"target"`
	Vetoes    []string     `json:"vetoes"`
	Issues    []loop.Issue `json:"issues"`
	// Comparable says whether the score was given as the scope's latest was. If
	// it was not, NotComparable says how.
	Comparable    bool   `json:"comparable"`
	NotComparable string `json:"not_comparable,omitempty"`
	// ReservedCalls is nil if that part of the record is damaged.
	ReservedCalls *int `json:"reserved_calls"`
	// Money is a lower bound unless MonetaryKnown.
	MonetaryKnown bool         `json:"monetary_known"`
	Money         budget.Money `json:"microusd"`
	// Accepted and Promoted are about any candidate of the run.
	Accepted   bool         `json:"accepted"`
	Promoted   bool         `json:"promoted"`
	PromotedID proof.TreeID `json:"promoted_id,omitempty"`
	// EvidencePaths are the store's files that hold the run's trees and evidence.
	EvidencePaths   []string `json:"evidence_paths"`
	MissingEvidence []string `json:"missing_evidence"`

	// What follows is for the pages.
	Spent    budget.Total `json:"-"`
	Tests    proof.Count  `json:"-"`
	Views    []loop.View  `json:"-"`
	Minimize bool         `json:"-"`
	Damaged  bool         `json:"-"`

	basis      string
	references []string
}

// recentRuns is how many of the latest runs also have their changed files
// looked for. That means loading two trees, which grow with the project.
const recentRuns = 100

func (r *reader) readRun(ctx context.Context, stream eventlog.Stream, recent bool) (Run, error) {
	record, err := journal.ReadRun(ctx, r.home, runID(stream))
	if err != nil {
		return Run{}, err
	}
	run := summarise(record)
	run.Scope, run.Began = stream.Scope, stream.Created
	if calls, err := (allowance.Account{Home: r.home}).Calls(ctx, run.RunID); err == nil {
		run.ReservedCalls = new(len(calls))
	} else {
		r.warn("the calls of run "+run.RunID+" cannot be counted", err)
	}
	var changes []tree.Change
	var unreadable error
	if recent && len(record.Entries) > 0 {
		changes, unreadable = record.Changes(ctx, r.home, run.Candidate)
	}
	if run.EvidencePaths, run.MissingEvidence, err = Evidence(r.home, record, changes); err != nil {
		return Run{}, err
	}
	if unreadable != nil && len(run.MissingEvidence) == 0 {
		run.MissingEvidence = append(run.MissingEvidence, unreadable.Error())
	}
	if d, discarded := r.discards[run.RunID]; discarded && len(run.MissingEvidence) > 0 {
		run.MissingEvidence = []string{(&journal.DiscardedError{Discard: d}).Error()}
	}
	if record.Damage != nil {
		run.MissingEvidence = append(run.MissingEvidence, record.Damage.Error())
	}
	return run, nil
}

func summarise(record *journal.Run) Run {
	plan, outcome := record.Plan, record.Outcome()
	run := Run{
		RunID: plan.RunID, Task: plan.Task, Attempts: len(record.Attempts), Candidate: outcome, Target: record.Target(),
		IsPlan: record.Items != nil, Spent: record.Spent(), Damaged: record.Damage != nil, Minimize: plan.Score != nil && plan.Score.Minimize,
	}
	if run.Damaged {
		run.Spent.UnknownMoney++
	}
	run.MonetaryKnown, run.Money = run.Spent.UnknownMoney == 0, run.Spent.Money
	if record.Halt != nil && !run.Damaged {
		run.HaltReason = record.Halt.Reason
	}
	if plan.Critic != nil {
		run.RubricHash = plan.Critic.Rubric.SHA256
	}
	a := record.AttemptOf(outcome)
	if a == nil && outcome == plan.Base {
		// Nothing was retained, and the last attempt shows why.
		a = record.Last()
	}
	if a != nil && a.Verdict != nil {
		run.Technical, run.Tests = new(record.Technical(a).Outcome == proof.Passed), a.Verdict.Tally.Tests
		if a.Captured != nil && a.Tree == outcome {
			run.Views = a.Captured.Views
		}
	}
	if scored := record.Scoring(outcome); scored != nil {
		run.Score, run.Vetoes, run.basis, run.NotComparable = scored.Value, scored.Vetoes, basisOf(plan, scored), scored.Incomparable
		if scored.Review != nil {
			run.Issues, run.references = scored.Review.Issues, scored.Review.References
		}
	}
	return run
}

// basisOf identifies how a score was measured. Scores with one basis can be compared.
func basisOf(plan loop.Plan, scored *loop.Scored) string {
	if scored.Basis != "" {
		return scored.Basis
	}
	return plan.ScoreBasis()
}

func (run *Run) compareWith(latest *Run) {
	var differs string
	switch {
	case run.NotComparable != "":
		return
	case run.basis == latest.basis:
		run.Comparable = true
		return
	case run.RubricHash != latest.RubricHash:
		differs = "rubric is"
	case !slices.Equal(run.references, latest.references):
		differs = "references are"
	case run.RubricHash != "":
		differs = "critic, engine, cameras or conditions are"
	default:
		differs = "way of scoring is"
	}
	run.NotComparable = fmt.Sprintf("its %s not as in run %s", differs, latest.RunID)
}

// Evidence lists the store's files that hold what a run names and what it
// changed, and says what the store lacks. It reads no content: `attest --verify` does.
func Evidence(h *home.Home, run *journal.Run, changes []tree.Change) (paths, missing []string, err error) {
	named := run.BlobRefs()
	for _, c := range changes {
		if c.New != nil {
			named = append(named, journal.BlobRef{Name: "the candidate's " + c.Path, SHA256: c.New.Sum.String()})
		}
	}
	sums := make([]blob.Sum, len(named))
	for i, n := range named {
		// What is no digest is the zero sum, which is never stored.
		sums[i], _ = blob.ParseSum(n.SHA256)
	}
	files, err := h.Blobs.Locate(sums)
	for i, file := range files {
		switch {
		case file != "":
			paths = append(paths, file)
		case named[i].Tree:
			missing = append(missing, fmt.Sprintf("the tree %.12s, first named in %s", named[i].SHA256, strings.Split(named[i].Name, "/")[0]))
		default:
			missing = append(missing, named[i].Name)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), missing, err
}
