package loop

import (
	"slices"
	"time"

	"loopproof/internal/sys/halt"
)

// Told keeps the owner's advice, or their answer to a question.
type Told struct {
	Text string `json:"text"`
	// Asked is the question, for an answer.
	Asked string `json:"asked,omitempty"`
	// Item is the item of a plan that it is meant for, or 0 for any.
	Item int `json:"item,omitempty"`
	// Relayed marks what was told to the plan that this run is an item of.
	Relayed bool `json:"relayed,omitempty"`
}

func (e Told) apply(s *State, _ time.Time) error {
	if s.Advice = append(s.Advice, e); !e.Relayed {
		s.Heard++
	}
	return nil
}

// Earlier is what an unfinished run hands on to one that continues it.
type Earlier struct {
	Advice []Told `json:"advice,omitempty"`
	// Attempts says of each, in a few lines, what it did and why that was refused.
	Attempts []Recap `json:"attempts,omitempty"`
	// Approved maps the check files that the owner accepted to their SHA-256, or to "" if removed.
	Approved map[string]string `json:"approved,omitempty"`
}

// A Recap is what a later builder is told of an attempt.
type Recap struct {
	N        int      `json:"iteration"`
	Files    []string `json:"files,omitempty"`
	Said     string   `json:"summary,omitempty"`
	Score    string   `json:"score,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// answerable reports whether the run has halted where a word from the owner leads to another attempt.
func (s *State) answerable() bool {
	if s.Halt == nil || s.Last() == nil || s.lastAttempt(s.Last()) != nil || s.Plan.Traits().Driver != "" {
		return false
	}
	return s.Halt.Reason == halt.HumanRequired || s.Halt.Reason == halt.NoProgress || s.Halt.Reason == halt.Oscillation
}

// CanResume reports whether --resume takes the run further, with or without a new answer.
func (s *State) CanResume(answered bool) bool {
	switch {
	case s.Halt == nil || s.Halt.Resumable():
		return true
	case s.Items != nil:
		return slices.ContainsFunc(s.Items, func(item ItemState) bool {
			return item.Status() == SetAside && (answered || item.Ended.Halt.Resumable())
		})
	}
	return answered && s.answerable()
}

func (s *State) takeAnswers(answers []Told) {
	if s.Heard += len(answers); s.Items != nil {
		s.reopenItems(answers)
		return
	}
	for _, answer := range answers {
		if s.answerable() {
			answer.Asked, s.Last().Answered = s.Halt.Summary(), true
		}
		s.Advice = append(s.Advice, answer)
	}
}
