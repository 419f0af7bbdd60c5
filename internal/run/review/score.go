package review

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"loopproof/internal/core/loop"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/phase"
)

// A Subject is what a command was asked about. Its reply must name the same.
type Subject struct {
	RunID     string
	Iteration int
	Candidate string
}

// A Header ties a reply to its request.
type Header struct {
	SchemaVersion int    `json:"schema_version"`
	RunID         string `json:"run_id"`
	Iteration     *int   `json:"iteration"`
}

// Check refuses a reply of another version, run or iteration.
func (h Header) Check(r Subject) error {
	switch {
	case h.SchemaVersion != 1:
		return fmt.Errorf("its schema_version is %d, not 1", h.SchemaVersion)
	case h.RunID != r.RunID || h.Iteration == nil || *h.Iteration != r.Iteration:
		return fmt.Errorf("it is stale: it should name run_id %q and iteration %d", r.RunID, r.Iteration)
	}
	return nil
}

type scoreReply struct {
	Header
	Candidate string   `json:"candidate_id"`
	Technical *bool    `json:"technical"`
	Reviewed  *bool    `json:"reviewed"`
	Value     *float64 `json:"value"`
	Veto      bool     `json:"veto"`
	// Vetoes is accepted too, since a critic's reply spells it that way.
	Vetoes []any `json:"vetoes"`
}

// ReadFullScore reads a score that is a JSON object with every field given.
func ReadFullScore(data []byte, r Subject, rule *loop.Scoring) (loop.Scored, error) {
	var reply scoreReply
	if err := reply.read(data, r); err != nil {
		return loop.Scored{}, err
	}
	if reply.Technical == nil || reply.Reviewed == nil {
		return loop.Scored{}, errors.New(`it must say both "technical" and "reviewed"`)
	}
	return reply.scored(rule)
}

// ReadScore reads what the settings' score command prints: a bare number, or a
// JSON object in which only the value is required.
func ReadScore(data []byte, r Subject, rule *loop.Scoring) (loop.Scored, error) {
	reply := scoreReply{Header: Header{1, r.RunID, new(r.Iteration)}, Candidate: r.Candidate}
	if data = bytes.TrimSpace(data); bytes.HasPrefix(data, []byte("{")) {
		if err := reply.read(data, r); err != nil {
			return loop.Scored{}, err
		}
		return reply.scored(rule)
	}
	value, err := strconv.ParseFloat(string(data), 64)
	if err != nil {
		return loop.Scored{}, fmt.Errorf("it printed %.80q, and not just a number", redact.Text(string(data)))
	}
	reply.Value = &value
	return reply.scored(rule)
}

func (s *scoreReply) read(data []byte, r Subject) error {
	if err := cmp.Or(phase.Decode(data, s), s.Check(r)); err != nil {
		return err
	}
	if s.Candidate != r.Candidate {
		return fmt.Errorf("it is stale: it is about the candidate %.80q, and not %s", redact.Text(s.Candidate), r.Candidate)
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
