package loopexec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"loopproof/internal/core/loop"
	"loopproof/internal/verify/phase"
)

type scoreReply struct {
	header
	Candidate string   `json:"candidate_id"`
	Technical *bool    `json:"technical"`
	Reviewed  *bool    `json:"reviewed"`
	Value     *float64 `json:"value"`
	Veto      bool     `json:"veto"`
	// Vetoes is a critic's word for it, and an easy slip.
	Vetoes []any `json:"vetoes"`
}

// ReadScore reads a score hook's reply, which must name its request in full.
func ReadScore(data []byte, r Request, rule *loop.Scoring) (loop.Scored, error) {
	var reply scoreReply
	if err := reply.read(data, r); err != nil {
		return loop.Scored{}, err
	}
	if reply.Technical == nil || reply.Reviewed == nil {
		return loop.Scored{}, errors.New(`it must say both "technical" and "reviewed"`)
	}
	return reply.scored(rule)
}

// ReadPlainScore reads what the settings' score command prints: a bare number,
// or a hook's reply, in which whatever is left out is taken to be in order.
func ReadPlainScore(data []byte, r Request, rule *loop.Scoring) (loop.Scored, error) {
	reply := scoreReply{header: header{1, r.RunID, new(r.Iteration)}, Candidate: r.Candidate}
	if data = bytes.TrimSpace(data); bytes.HasPrefix(data, []byte("{")) {
		if err := reply.read(data, r); err != nil {
			return loop.Scored{}, err
		}
		return reply.scored(rule)
	}
	value, err := strconv.ParseFloat(string(data), 64)
	if err != nil {
		return loop.Scored{}, fmt.Errorf("it printed %.80q, and not just a number", data)
	}
	reply.Value = &value
	return reply.scored(rule)
}

func (s *scoreReply) read(data []byte, r Request) error {
	if err := cmp.Or(phase.Decode(data, s), s.answers(r)); err != nil {
		return err
	}
	if s.Candidate != r.Candidate {
		return fmt.Errorf("it is stale: it is about the candidate %.80q, and not %s", s.Candidate, r.Candidate)
	}
	return nil
}

func (s *scoreReply) scored(rule *loop.Scoring) (e loop.Scored, err error) {
	technical := s.Technical == nil || *s.Technical
	reviewed := *cmp.Or(s.Reviewed, &technical)
	switch {
	case !technical && (reviewed || s.Value != nil):
		return e, errors.New("it gives a review of work that failed technically")
	case !technical:
		return loop.Scored{Why: "the work failed technically"}, nil
	case !reviewed || s.Value == nil:
		return e, errors.New("it has no reviewed value for work that is technically sound")
	case !rule.Admits(*s.Value):
		return e, fmt.Errorf("%v is not within the range of scores", *s.Value)
	case s.Veto || len(s.Vetoes) > 0:
		e.Vetoes = []string{"the score command said so"}
	}
	e.Value = s.Value
	return e, nil
}
