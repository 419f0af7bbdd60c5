package loop

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

func TestALuckyScoreForTheSamePicturesDoesNotConverge(t *testing.T) {
	attempt := func(n int, tree proof.TreeID, picture string, score float64) Attempt {
		return Attempt{
			N: n, Tree: tree, Built: &Built{}, Verdict: &proof.Verdict{Status: proof.Proven},
			Captured: &Captured{Views: []View{{File: proof.File{SHA256: picture}}}}, Score: &Scored{Value: &score, Review: &Review{}},
		}
	}
	for picture, want := range map[string]halt.Reason{"same": halt.HumanRequired, "redrawn": halt.Success} {
		s := State{Plan: Plan{Critic: &Critic{Agent: "claude"}, Score: &Scoring{}}, Attempts: []Attempt{attempt(1, "a", "same", 6), attempt(2, "b", picture, 9)}}
		if h := s.halt(""); h == nil || h.Reason != want {
			t.Errorf("%s: %+v, want %s", picture, h, want)
		}
	}
}
