package journal

import (
	"context"
	"errors"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
)

// A Checkout is the record of what was judged in one folder, outside runs. It
// grows for as long as the project lives, so it is only ever read by key.
type Checkout struct {
	Events  *eventlog.Store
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
	// Consents are the other things that were agreed to. Lapsed takes earlier
	// ones back, and stands alone.
	Consents []proof.Consent `json:"consents,omitempty"`
	Lapsed   []proof.Consent `json:"lapsed,omitempty"`
}

// Unapproved is an agent's change to a check file or to the policy, which only
// the owner can approve.
type Unapproved struct {
	Path string `json:"path"`
	// Content is the SHA-256 of the file as the agent left it, and Was that of
	// the owner's last version. Each is "" for no file.
	Content string `json:"content"`
	Was     string `json:"was"`
}

// Waiting is all that waits for the owner in a checkout.
type Waiting struct {
	Files []Unapproved `json:"files"`
	// Head is the commit as an agent last left it. Later ones are the owner's.
	Head string `json:"head,omitempty"`
}

const (
	waitingType   = "waiting"
	evidenceType  = "evidence"
	statementType = "statement"
	approvalType  = "approval"
)

func (c Checkout) stream() eventlog.Stream {
	return eventlog.Stream{Name: "checkout/" + home.ProjectKey(c.Project), Kind: "checkout", Project: c.Project}
}

// Find lists the evidence with a key, oldest first.
func (c Checkout) Find(ctx context.Context, key proof.Key) ([]proof.Evidence, error) {
	return eventlog.DecodeAll[proof.Evidence](c.Events.Find(ctx, c.stream().Name, string(key)))
}

// Record numbers a check's evidence, and keeps it.
func (c Checkout) Record(ctx context.Context, e proof.Evidence) (proof.Evidence, error) {
	return c.record(ctx, e, string(e.Key))
}

func (c Checkout) record(ctx context.Context, e proof.Evidence, key string) (proof.Evidence, error) {
	err := c.Events.Update(context.WithoutCancel(ctx), func(tx *eventlog.Tx) (err error) {
		if e.ID, err = c.nextEvidence(tx); err != nil {
			return err
		}
		return tx.Put(c.stream(), evidenceType, key, e)
	})
	return e, err
}

// nextEvidence returns an evidence id that is unique in the whole checkout, across
// turns.
func (c Checkout) nextEvidence(tx *eventlog.Tx) (string, error) {
	if err := tx.Ensure(c.stream()); err != nil {
		return "", err
	}
	n, err := tx.Add(c.stream().Name, evidenceType, 1)
	return proof.EvidenceID(int(n)), err
}

// Recent lists the evidence among the last events, to show what has gone stale.
func (c Checkout) Recent(ctx context.Context) ([]proof.Evidence, error) {
	const window = 200
	head, err := c.Events.Stream(ctx, c.stream().Name)
	if errors.Is(err, eventlog.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	events, err := c.Events.Read(ctx, head.Name, max(0, head.Seq-window))
	var checks []eventlog.Event
	for _, e := range events {
		if e.Type == evidenceType {
			checks = append(checks, e)
		}
	}
	return eventlog.DecodeAll[proof.Evidence](checks, err)
}

// A BaseRecord is the work on one base, outside any turn. Its statements and
// commands lapse with that base.
type BaseRecord struct {
	Checkout
	Base proof.TreeID
}

// RecordCommand is Record for a command that is no check.
func (e BaseRecord) RecordCommand(ctx context.Context, command proof.Evidence) (proof.Evidence, error) {
	return e.record(ctx, command, "commands "+string(e.Base))
}

// Say keeps a statement.
func (e BaseRecord) Say(ctx context.Context, s proof.Statement) error {
	return e.Events.Put(ctx, e.stream(), statementType, "said "+string(e.Base), s)
}

// Said returns the statements and the commands' evidence so far.
func (e BaseRecord) Said(ctx context.Context) (claims proof.Claims, commands []proof.Evidence, err error) {
	statements, errSaid := eventlog.DecodeAll[proof.Statement](e.Events.Find(ctx, e.stream().Name, "said "+string(e.Base)))
	for _, s := range statements {
		claims = claims.With(s)
	}
	commands, err = eventlog.DecodeAll[proof.Evidence](e.Events.Find(ctx, e.stream().Name, "commands "+string(e.Base)))
	return claims, commands, errors.Join(errSaid, err)
}

// Approve records an approval.
func (c Checkout) Approve(ctx context.Context, a Approval) error {
	return c.Events.Put(ctx, c.stream(), approvalType, approvalType, a)
}

// Approvals lists the approvals, oldest first.
func (c Checkout) Approvals(ctx context.Context) ([]Approval, error) {
	return eventlog.DecodeAll[Approval](c.Events.Find(ctx, c.stream().Name, approvalType))
}

// Waiting returns what was last left for the owner.
func (c Checkout) Waiting(ctx context.Context) (Waiting, error) {
	e, err := c.Events.Last(ctx, c.stream().Name, waitingType)
	if errors.Is(err, eventlog.ErrNotFound) {
		return Waiting{}, nil
	} else if err != nil {
		return Waiting{}, err
	}
	return eventlog.Decode[Waiting](e)
}

// SetWaiting replaces what waits for the owner.
func (c Checkout) SetWaiting(ctx context.Context, w Waiting) error {
	return c.Events.Put(ctx, c.stream(), waitingType, "", w)
}
