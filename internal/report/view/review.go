package view

import (
	"cmp"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

// A Review is what the critic made of a tree.
type Review struct {
	Reviewed           bool // false if the critic never saw these very files
	Model, Uncertainty string
	Summary            string // each category's score, in a line
	Reused             string // says so if an earlier run's review stood in
	Categories         []Category
	Vetoes             []string
	Issues             []Issue // the most important first
}

// A Category is one part of the rubric, with its score. Floor is empty if it has none.
type Category struct {
	ID, Description, Weight, Floor, Score string
	Level                                 Level
	ScorePercent, FloorPercent            float64
}

// An Issue is one thing that the critic wants changed.
type Issue struct{ Text, Place, ID, View, Region string }

// reviewOf is nil for a run without a critic.
func reviewOf(plan loop.Plan, scored *loop.Scored) *Review {
	switch {
	case plan.Critic == nil:
		return nil
	case scored == nil || scored.Review == nil:
		return &Review{}
	}
	given := scored.Review
	r := &Review{Reviewed: true, Model: given.Model, Vetoes: scored.Vetoes, Issues: issuesOf(given.Issues)}
	for _, c := range plan.Critic.Categories {
		score := given.Categories[c.ID]
		shown := Category{c.ID, c.Description, loop.Number(c.Weight), "", shortScore(score, &c.Floor), Neutral, score * 10, c.Floor * 10}
		if c.Floor != 0 {
			shown.Floor = loop.Number(c.Floor)
		}
		if score < c.Floor {
			shown.Level = Bad
		}
		r.Categories, r.Summary = append(r.Categories, shown), JoinPresent(", ", r.Summary, c.ID+" "+loop.Number(score))
	}
	if given.Uncertainty != nil {
		r.Uncertainty = loop.Number(*given.Uncertainty)
		r.Summary = JoinPresent(", ", r.Summary, "give or take "+r.Uncertainty)
	}
	if given.RunID != plan.RunID {
		r.Reused = "These very files were reviewed in run " + given.RunID + ", so the critic was not called again."
	}
	return r
}

func firstReviewed(attempts []loop.Attempt, tree proof.TreeID) *loop.Scored {
	if i := slices.IndexFunc(attempts, func(a loop.Attempt) bool { return a.Tree == tree && a.Review() != nil }); i >= 0 {
		return attempts[i].Score
	}
	return nil
}

func issuesOf(issues []loop.Issue) (list []Issue) {
	for _, i := range issues {
		list = append(list, Issue{cmp.Or(i.Detail, i.ID), JoinPresent(", ", i.ID, i.View, i.Region), i.ID, i.View, i.Region})
	}
	return list
}

// scoreTrail lists the scores from the base's to the last. It is empty if there is none.
func scoreTrail(s *loop.State) string {
	var steps []string
	if base := scoreOf(s.BaseScore); base != nil {
		steps = append(steps, loop.Number(*base)+" at the start")
	}
	for _, a := range s.Attempts {
		switch value := scoreOf(a.Score); {
		case value == nil:
		case a.Score.Incomparable != "":
			steps = append(steps, loop.Number(*value)+" (not comparable)")
		default:
			steps = append(steps, withNote(loop.Number(*value), whyExcluded(a.Score.Vetoes, "")))
		}
	}
	if steps == nil {
		return ""
	}
	return strings.Join(steps, ", ") + "; the target is " + s.Plan.Score.Goal()
}

func scoreOf(scored *loop.Scored) *float64 {
	if scored == nil {
		return nil
	}
	return scored.Value
}
