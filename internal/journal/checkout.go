package journal

import (
	"context"
	"errors"
	"time"

	"loopproof/internal/home"
	"loopproof/internal/proof"
	"loopproof/internal/store"
)

// A Checkout is the record of what was judged in one folder, outside runs. It
// grows for as long as the project lives, so it is only ever read by key.
type Checkout struct {
	Events  *store.Store
	Project string
}

// An Approval is the owner's consent to changes in check files or the policy.
// It covers those contents only: a further edit needs a further approval.
type Approval struct {
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
	// Files maps each path to the SHA-256 of its approved content, or to ""
	// if its removal is approved.
	Files map[string]string `json:"files"`
}

const (
	evidenceType  = "evidence"
	statementType = "statement"
	approvalType  = "approval"
)

func (c Checkout) stream() store.Stream {
	return store.Stream{Name: "checkout/" + home.ProjectKey(c.Project), Kind: "checkout", Project: c.Project}
}

// Find lists the evidence with a key, oldest first.
func (c Checkout) Find(ctx context.Context, key proof.Key) ([]proof.Evidence, error) {
	return decodeAll[proof.Evidence](c.Events.Find(ctx, c.stream().Name, string(key)))
}

// Record numbers a check's evidence, and keeps it.
func (c Checkout) Record(ctx context.Context, e proof.Evidence) (proof.Evidence, error) {
	return c.record(ctx, e, string(e.Key))
}

// RecordCommand is Record for a command that is no check. It belongs to the
// work on one base.
func (c Checkout) RecordCommand(ctx context.Context, base proof.TreeID, e proof.Evidence) (proof.Evidence, error) {
	return c.record(ctx, e, "commands "+string(base))
}

func (c Checkout) record(ctx context.Context, e proof.Evidence, key string) (proof.Evidence, error) {
	err := c.Events.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		if err := ensure(tx, c.stream()); err != nil {
			return err
		}
		n, err := tx.Add(c.stream().Name, evidenceType, 1)
		if err != nil {
			return err
		}
		e.ID = proof.EvidenceID(int(n))
		return put(tx, c.stream(), evidenceType, key, e)
	})
	return e, err
}

// Commands lists what RecordCommand kept for a base.
func (c Checkout) Commands(ctx context.Context, base proof.TreeID) ([]proof.Evidence, error) {
	return decodeAll[proof.Evidence](c.Events.Find(ctx, c.stream().Name, "commands "+string(base)))
}

// Recent lists the evidence among the last events, to show what has gone stale.
func (c Checkout) Recent(ctx context.Context) ([]proof.Evidence, error) {
	const window = 200
	head, err := c.Events.Stream(ctx, c.stream().Name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	events, err := c.Events.Read(ctx, head.Name, max(0, head.Seq-window))
	var checks []store.Event
	for _, e := range events {
		if e.Type == evidenceType {
			checks = append(checks, e)
		}
	}
	return decodeAll[proof.Evidence](checks, err)
}

// Say keeps a statement about the work on one base.
func (c Checkout) Say(ctx context.Context, base proof.TreeID, s proof.Statement) error {
	return c.Events.Update(ctx, func(tx *store.Tx) error { return put(tx, c.stream(), statementType, "said "+string(base), s) })
}

// Claims folds the statements about the work on one base.
func (c Checkout) Claims(ctx context.Context, base proof.TreeID) (proof.Claims, error) {
	statements, err := decodeAll[proof.Statement](c.Events.Find(ctx, c.stream().Name, "said "+string(base)))
	var claims proof.Claims
	for _, s := range statements {
		claims = claims.With(s)
	}
	return claims, err
}

// Approve records an approval.
func (c Checkout) Approve(ctx context.Context, a Approval) error {
	return c.Events.Update(ctx, func(tx *store.Tx) error { return put(tx, c.stream(), approvalType, approvalType, a) })
}

// Approvals lists the approvals, oldest first.
func (c Checkout) Approvals(ctx context.Context) ([]Approval, error) {
	return decodeAll[Approval](c.Events.Find(ctx, c.stream().Name, approvalType))
}
