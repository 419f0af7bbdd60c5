package review_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/core/loop"
	"loopproof/internal/run/review"
)

var (
	subject = review.Subject{RunID: "r", Iteration: 2, Candidate: "c"}
	rule    = &loop.Scoring{Min: new(0.0), Max: new(10.0)}
)

const scoreReply = `{"schema_version": 1, "run_id": "r", "iteration": 2, "candidate_id": "c", "technical": true, "reviewed": true, "value": 8.5}`

func TestReadScore(t *testing.T) {
	for text, want := range map[string]string{
		"7\r\n": "7", " 1e-3 ": "0.001", scoreReply: "8.5", `{"value": 3}`: "3", `{"value": 3, "veto": true}`: "3 vetoed", `{"technical": false}`: "none",
		`{"value": 3, "vetoes": ["slow"]}`: "3 vetoed", `{"value": 3, "vetoes": []}`: "3",
		"": "fault", "7 ms": "fault", "7\n8": "fault", "7,5": "fault", "NaN": "fault", "11": "fault", "{}": "fault", `{"value": 3, "iteration": 1}`: "fault",
	} {
		got := "none"
		switch scored, err := review.ReadScore([]byte(text), subject, rule); {
		case err != nil:
			got = "fault"
		case scored.Value != nil:
			got = loop.Number(*scored.Value) + strings.Repeat(" vetoed", len(scored.Vetoes))
		}
		if got != want {
			t.Errorf("%q reads as %s, want %s", text, got, want)
		}
	}
}

func TestReadSet(t *testing.T) {
	for text, want := range map[string]string{"": "", "b\r\n\r\n a \nb\n": "a|b", `{"ids": ["b", "a"]}`: "a|b", `{"ids": []}`: "", "{x}\n{y}": "{x}|{y}"} {
		if set, err := review.ReadSet([]byte(text)); err != nil || strings.Join(set, "|") != want {
			t.Errorf("%q reads as %q (%v)", text, set, err)
		}
	}
	for _, text := range []string{`{"ids": ["a"`, `{"ids": null}`} {
		if set, err := review.ReadSet([]byte(text)); err == nil {
			t.Errorf("%q reads as %q", text, set)
		}
	}
}

func FuzzReadScore(f *testing.F) {
	f.Add([]byte(scoreReply))
	f.Add([]byte("7.5\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, read := range []func([]byte, review.Subject, *loop.Scoring) (loop.Scored, error){review.ReadFullScore, review.ReadScore} {
			if scored, err := read(data, subject, rule); scored.Value != nil && (err != nil || math.IsNaN(*scored.Value) || *scored.Value < 0 || *scored.Value > 10) {
				t.Errorf("scored %v (%v)", *scored.Value, err)
			}
		}
	})
}

func FuzzReadSet(f *testing.F) {
	f.Add([]byte("b\na\n"))
	f.Add([]byte(`{"ids": ["a"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		set, _ := review.ReadSet(data)
		if !slices.IsSorted(set) || slices.Contains(set, "") || len(slices.Compact(slices.Clone(set))) != len(set) {
			t.Errorf("%q is no set", set)
		}
	})
}
