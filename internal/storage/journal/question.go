package journal

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"maps"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/eventlog"
)

const (
	questionType = "question"
	lapseType    = "consents_lapsed"
)

// A Question is exactly what the owner was shown, and asked to approve.
type Question struct {
	// Code is random, so that only someone who was shown it can answer with it.
	Code string `json:"code,omitempty"`
	// Files are as in an Approval.
	Files    map[string]string `json:"files,omitempty"`
	Consents []proof.Consent   `json:"consents,omitempty"`
}

// Empty reports whether there is nothing to approve.
func (q Question) Empty() bool { return len(q.Files) == 0 && len(q.Consents) == 0 }

// Covers reports whether approving the question approves a file as it waits.
func (q Question) Covers(f Unapproved) bool {
	content, listed := q.Files[f.Path]
	return listed && content == f.Content
}

// Ask makes q the checkout's latest question, and returns its code. Asking the
// same thing again keeps the code. An empty question withdraws the latest.
func (c Checkout) Ask(ctx context.Context, q Question) (code string, err error) {
	last, err := c.LatestQuestion(ctx)
	if err != nil || maps.Equal(last.Files, q.Files) && slices.Equal(last.Consents, q.Consents) {
		return last.Code, err
	}
	for taken := !q.Empty(); taken; {
		var random [3]byte
		_, _ = rand.Read(random[:]) // It never fails.
		q.Code = hex.EncodeToString(random[:])
		if _, taken, err = c.Question(ctx, q.Code); err != nil {
			return "", err
		}
	}
	return q.Code, c.Events.Put(ctx, c.stream(), questionType, "question "+q.Code, q)
}

// LatestQuestion is empty if nothing has been asked.
func (c Checkout) LatestQuestion(ctx context.Context) (Question, error) {
	e, err := c.Events.Last(ctx, c.stream().Name, questionType)
	if errors.Is(err, eventlog.ErrNotFound) {
		return Question{}, nil
	} else if err != nil {
		return Question{}, err
	}
	return eventlog.Decode[Question](e)
}

// Question finds the question with a code.
func (c Checkout) Question(ctx context.Context, code string) (q Question, found bool, err error) {
	asked, err := eventlog.DecodeAll[Question](c.Events.Find(ctx, c.stream().Name, "question "+code))
	if err != nil || len(asked) == 0 {
		return q, false, err
	}
	return asked[0], true, nil
}

// Lapse takes consents back.
func (c Checkout) Lapse(ctx context.Context, consents []proof.Consent) error {
	if len(consents) == 0 {
		return nil
	}
	return c.Events.Put(ctx, c.stream(), lapseType, approvalType, Approval{Lapsed: consents})
}

// Consents lists those that the approvals gave, and that have not lapsed since.
func Consents(approvals []Approval) (standing []proof.Consent) {
	for _, a := range approvals {
		standing = slices.DeleteFunc(standing, func(c proof.Consent) bool { return slices.Contains(a.Lapsed, c) || slices.Contains(a.Consents, c) })
		standing = append(standing, a.Consents...)
	}
	return standing
}
