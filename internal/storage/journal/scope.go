package journal

import (
	"cmp"
	"context"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
)

// A Scope is the record of one asset or objective. Decisions and promotions
// belong to it, so they never disturb a run's own record.
type Scope struct {
	Events *eventlog.Store
	Name   string
}

// A Decision is an owner's acceptance of a candidate as it is. It does not
// make the run converged.
type Decision struct {
	RunID     string       `json:"run_id"`
	Candidate proof.TreeID `json:"candidate_id"`
	By        string       `json:"by"`
	Reason    string       `json:"reason"`
	At        time.Time    `json:"at"`
	// Score is the candidate's. AcceptedScore is the level that the owner settled
	// for, and DesiredTarget the run's own gate, which stays the aim.
	Score         *float64 `json:"score"`
	AcceptedScore *float64 `json:"accepted_score"`
	DesiredTarget *float64 `json:"desired_target"`
	// Gaps are those that remained.
	Gaps []proof.Gap `json:"gaps"`
}

// Acceptance builds the Decision that accepts a candidate, and records nothing.
// level is the score that the owner settles for, which the candidate must have
// reached. If it is nil, the candidate's own score is used.
func (r *Run) Acceptance(candidate proof.TreeID, by, reason string, level *float64) (Decision, error) {
	id := r.Plan.RunID
	d := Decision{
		RunID: id, Candidate: candidate, By: by, Reason: reason, At: time.Now(), Gaps: r.VerdictOn(candidate).Gaps,
		Score: r.ScoreOf(candidate), AcceptedScore: level, DesiredTarget: r.Target(),
	}
	switch {
	case candidate == r.Plan.Base:
		return d, fault.Invalid("nothing_to_accept", "that candidate of run %s does not differ from the base\nPick an attempt with --candidate; `loopproof report` lists them.", id)
	case level == nil:
		d.AcceptedScore = d.Score
	case d.Score == nil:
		return d, fault.Invalid("candidate_unscored", "the candidate %s of run %s has no score, so it cannot be accepted at one\nLeave out --score, or pick a scored attempt with --candidate.", candidate.Short(), id)
	case !r.Plan.Score.Reaches(*d.Score, *level):
		return d, fault.Invalid("score_not_reached", "the candidate %s of run %s scored %s, which does not reach %s\nGive --score %[3]s, or leave it out.",
			candidate.Short(), id, loop.Number(*d.Score), loop.Number(*level))
	}
	return d, nil
}

// PromotionState is how far a promotion has got. Each step is recorded before
// the project is touched, and again after.
type PromotionState string

// The states of a promotion.
const (
	Applying PromotionState = "applying"
	Applied  PromotionState = "applied"
	Undoing  PromotionState = "undoing"
	Undone   PromotionState = "undone"
)

// A Promotion applies a candidate to a project.
type Promotion struct {
	// N numbers the scope's promotions from 1.
	N         int            `json:"number"`
	State     PromotionState `json:"state"`
	RunID     string         `json:"run_id"`
	Candidate proof.TreeID   `json:"candidate_id"`
	Project   string         `json:"project"`
	// Backup is the project's whole tree before, and Result its tree after.
	Backup proof.TreeID `json:"backup"`
	Result proof.TreeID `json:"result"`
	// Permissions are those that the changed files, and their folders, had before.
	Permissions tree.Permissions `json:"permissions,omitempty"`
	// Branch is set where the candidate went to a new branch, as Commit. The
	// project's files were then left alone, and there is no Backup.
	Branch string    `json:"branch,omitempty"`
	Commit string    `json:"commit,omitempty"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	// Tick places its latest step among those of every scope.
	Tick eventlog.Tick `json:"-"`
}

// Unfinished reports whether the promotion, or its undoing, was cut short.
func (p Promotion) Unfinished() bool { return p.State == Applying || p.State == Undoing }

const (
	decisionType  = "decision"
	promotionType = "promotion"
)

func (s Scope) stream() eventlog.Stream {
	return eventlog.Stream{Name: "scope/" + s.Name, Kind: "scope", Scope: s.Name}
}

// Decide records a decision.
func (s Scope) Decide(ctx context.Context, d Decision) error {
	return s.Events.Update(ctx, func(tx *eventlog.Tx) error {
		if err := s.checkNotDiscarded(tx, d.RunID); err != nil {
			return err
		}
		return tx.Put(s.stream(), decisionType, decisionType, d)
	})
}

// Decisions lists the scope's decisions, oldest first.
func (s Scope) Decisions(ctx context.Context) ([]Decision, error) {
	return eventlog.DecodeAll[Decision](s.Events.Find(ctx, s.stream().Name, decisionType))
}

// Record notes a promotion's state, and numbers a new one.
func (s Scope) Record(ctx context.Context, p *Promotion) error {
	isNew := p.N == 0
	return s.Events.Update(context.WithoutCancel(ctx), func(tx *eventlog.Tx) error {
		if err := cmp.Or(tx.Ensure(s.stream()), s.checkNotDiscarded(tx, p.RunID)); err != nil {
			return err
		}
		if isNew {
			n, err := tx.Add(s.stream().Name, promotionType, 1)
			if err != nil {
				return err
			}
			p.N = int(n)
		}
		return tx.Put(s.stream(), promotionType, promotionType, p)
	})
}

// Promotions lists the scope's promotions in their latest states, oldest first.
func (s Scope) Promotions(ctx context.Context) ([]Promotion, error) {
	events, err := s.Events.Find(ctx, s.stream().Name, promotionType)
	steps, err := eventlog.DecodeAll[Promotion](events, err)
	var promotions []Promotion
	place := map[int]int{}
	for n, step := range steps {
		step.Tick = events[n].Tick
		if i, seen := place[step.N]; seen {
			promotions[i] = step
		} else {
			place[step.N], promotions = len(promotions), append(promotions, step)
		}
	}
	return promotions, err
}
