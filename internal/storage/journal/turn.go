package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/git"
	"loopproof/internal/sys/fault"
)

const (
	turnKind = "turn"

	openedType  = "opened"
	beganType   = "call_began"
	calledType  = "call_ended"
	stoppedType = "stopped"
)

// An Opening is all that is fixed when a turn begins.
type Opening struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Host    string    `json:"host"`
	Session string    `json:"session"`
	Project string    `json:"project"`
	// PromptID is the host's name for the turn, if it has one.
	PromptID string `json:"prompt_id,omitempty"`
	Request  string `json:"request"`
	// Lead is set for the part of a turn that is done in another worktree. It
	// is the id of the turn that the prompt opened.
	Lead string       `json:"lead,omitempty"`
	Base proof.TreeID `json:"base"`
	// Late marks a turn whose start we missed, so that its base is HEAD.
	// Baseless marks such a turn where there is no commit.
	Late     bool `json:"late,omitempty"`
	Baseless bool `json:"baseless,omitempty"`
	// Unfair says why such a base is not as git would check it out.
	Unfair string `json:"unfair,omitempty"`
	// Rules is the blob of the frozen ignore rules.
	Rules   string       `json:"rules"`
	Holdout proof.TreeID `json:"holdout,omitempty"`
	Mark    git.Mark     `json:"head,omitempty"`
	// Unapproved is what earlier turns left for the owner.
	Unapproved []Unapproved `json:"unapproved,omitempty"`
	Carried    Carried      `json:"carried,omitzero"`
	// Watched means that the host has told of a call earlier in the conversation, so its
	// silence can be believed. Background means that a command from then still runs.
	Watched    bool `json:"watched,omitempty"`
	Background bool `json:"background,omitempty"`
}

// Carried is the conversation's earlier work that is still unproven.
type Carried struct {
	// Paths are its files, and Base is the turn's base with those as they were before it.
	Paths []string     `json:"paths,omitempty"`
	Base  proof.TreeID `json:"base,omitempty"`
	// Tests were written ahead of the code. They stay in the base, so that they judge that
	// code. Red names what they left failing.
	Tests []string `json:"tests,omitempty"`
	Red   []string `json:"red,omitempty"`
	// Question is set if the work lacks nothing but the answer to it.
	Question Question `json:"question,omitzero"`
	// Commits are the agent's that hold such work, or that lie in another branch or worktree.
	Commits []string `json:"commits,omitempty"`
}

// Empty reports whether the files hold no carried work.
func (c Carried) Empty() bool { return len(c.Paths)+len(c.Tests) == 0 }

// A Beginning is the start of a call that may write. It has the files that an edit tool
// names or, for any other tool, the tree.
type Beginning struct {
	Tree  proof.TreeID `json:"tree"`
	Names []string     `json:"names,omitempty"`
	// Commits lists the recent ones, before a command that may add to them.
	Commits []string `json:"commits,omitempty"`
}

// A Call is a use of a tool that has ended.
type Call struct {
	ReadOnly bool `json:"read_only,omitempty"`
	// Unwatched marks a command whose start we missed. Left is the tree after the call,
	// unless that was an edit tool's.
	Unwatched bool         `json:"unwatched,omitempty"`
	Left      proof.TreeID `json:"left,omitempty"`
	// Lingers marks a command that may have left something running.
	Lingers bool `json:"lingers,omitempty"`
	// Committed lists the commits that it made, in any branch or worktree.
	Committed []string `json:"committed,omitempty"`
	// Wrote lists the files that an edit tool named, or that changed while a command ran.
	Wrote    []string        `json:"wrote,omitempty"`
	Evidence *proof.Evidence `json:"evidence,omitempty"`
}

// A Turn is the record of one prompt and the work on it. Its check results
// are the checkout's, so that the next turn finds them.
type Turn struct {
	Opening
	events *eventlog.Store
	// opened is the tick of its first event, and updated the time of its last.
	opened  eventlog.Tick
	updated time.Time
}

func turnStream(id string) string { return turnKind + "/" + id }

// TurnOf gives the id of the turn that a stream records.
func TurnOf(s eventlog.Stream) string { return strings.TrimPrefix(s.Name, turnStream("")) }

// conversationScope files a turn under its conversation. No objective's scope
// can have such a name.
func conversationScope(session string) string { return "conversation/" + session }

func (t *Turn) stream() eventlog.Stream {
	return eventlog.Stream{Name: turnStream(t.ID), Kind: turnKind, Project: t.Project, Scope: conversationScope(t.Session)}
}

// OpenTurn records the start of a turn.
func OpenTurn(ctx context.Context, events *eventlog.Store, o Opening) (*Turn, error) {
	t := &Turn{Opening: o, events: events, updated: o.At}
	return t, events.Update(ctx, func(tx *eventlog.Tx) error {
		if err := tx.Put(t.stream(), openedType, openedType, o); err != nil {
			return err
		}
		stream, err := tx.Stream(t.stream().Name)
		t.opened = stream.Tick
		return err
	})
}

func (t *Turn) put(ctx context.Context, typ, key string, body any) error {
	return t.events.Put(ctx, t.stream(), typ, key, body)
}

// ReadTurn finds a turn by its id.
func ReadTurn(ctx context.Context, events *eventlog.Store, id string) (*Turn, error) {
	stream, err := events.Stream(ctx, turnStream(id))
	if errors.Is(err, eventlog.ErrNotFound) {
		return nil, fault.Invalid("turn_not_found", "there is no turn %q", id)
	} else if err != nil {
		return nil, err
	}
	return readOpening(ctx, events, stream)
}

func readOpening(ctx context.Context, events *eventlog.Store, stream eventlog.Stream) (*Turn, error) {
	first, err := events.Last(ctx, stream.Name, openedType)
	if err != nil {
		return nil, err
	}
	o, err := eventlog.Decode[Opening](first)
	return &Turn{Opening: o, events: events, opened: first.Tick, updated: stream.Updated}, err
}

// maxRecentTurns is how many of the newest turns of a worktree, or of a
// conversation, are looked at. An older one that is still under way is not found.
const maxRecentTurns = 32

// WorktreeTurns lists a worktree's recent turns that have an event at or after a
// tick, the most recently active first.
func WorktreeTurns(ctx context.Context, events *eventlog.Store, project string, since eventlog.Tick) ([]*Turn, error) {
	streams, err := recentTurns(ctx, events, project)
	if err != nil {
		return nil, err
	}
	var turns []*Turn
	for _, stream := range streams {
		if stream.Tick < since {
			break
		}
		t, err := readOpening(ctx, events, stream)
		if err != nil {
			return nil, err
		}
		turns = append(turns, t)
	}
	return turns, nil
}

// LatestTurn finds the worktree's most recently active turn, or nil.
func LatestTurn(ctx context.Context, events *eventlog.Store, project string) (*Turn, error) {
	streams, err := recentTurns(ctx, events, project)
	if err != nil || len(streams) == 0 {
		return nil, err
	}
	return readOpening(ctx, events, streams[0])
}

func recentTurns(ctx context.Context, events *eventlog.Store, project string) ([]eventlog.Stream, error) {
	streams, err := events.Streams(ctx, eventlog.Filter{Kind: turnKind, Project: project, Limit: maxRecentTurns})
	slices.SortStableFunc(streams, func(a, b eventlog.Stream) int { return cmp.Compare(b.Tick, a.Tick) })
	return streams, err
}

// ConversationTurns lists the conversation's recent turns, the newest first.
func ConversationTurns(ctx context.Context, events *eventlog.Store, session string) (turns []*Turn, err error) {
	streams, err := events.Streams(ctx, eventlog.Filter{Kind: turnKind, Scope: conversationScope(session), Limit: maxRecentTurns})
	for _, stream := range streams {
		t, err := readOpening(ctx, events, stream)
		if err != nil {
			return nil, err
		}
		turns = append(turns, t)
	}
	return turns, err
}

// CurrentTurns lists what a conversation's latest prompt began: the turn that
// it opened, and then that turn's parts in other worktrees.
func CurrentTurns(ctx context.Context, events *eventlog.Store, session string) ([]*Turn, error) {
	streams, err := events.Streams(ctx, eventlog.Filter{Kind: turnKind, Scope: conversationScope(session), Limit: maxRecentTurns})
	if err != nil || len(streams) == 0 {
		return nil, err
	}
	var parts []*Turn
	for _, stream := range streams {
		t, err := readOpening(ctx, events, stream)
		if err != nil || t.Lead == "" {
			return append([]*Turn{t}, parts...), err
		}
		parts = append(parts, t)
	}
	lead, err := ReadTurn(ctx, events, parts[0].Lead)
	return append([]*Turn{lead}, parts...), err
}

// Opened is the tick of the turn's first event.
func (t *Turn) Opened() eventlog.Tick { return t.opened }

// Updated is the time of the turn's last event.
func (t *Turn) Updated() time.Time { return t.updated }

// Begin records the tree on which a call starts. key pairs it with its end.
func (t *Turn) Begin(ctx context.Context, key string, b Beginning) error {
	return t.put(ctx, beganType, "call "+key, b)
}

// Began returns the start of a call that has yet to end. With none, its Tree is "".
func (t *Turn) Began(ctx context.Context, key string) (Beginning, error) {
	events, err := t.events.Find(ctx, t.stream().Name, "call "+key)
	if err != nil || len(events) == 0 || events[len(events)-1].Type != beganType {
		return Beginning{}, err
	}
	return eventlog.Decode[Beginning](events[len(events)-1])
}

// End records a call, and numbers its evidence. If key is unique to the call,
// a second delivery records nothing, and returns the first.
func (t *Turn) End(ctx context.Context, key string, unique bool, c Call) (Call, error) {
	err := t.events.Update(ctx, func(tx *eventlog.Tx) error {
		earlier, err := tx.Find(t.stream().Name, "call "+key)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(earlier, func(e eventlog.Event) bool { return e.Type == calledType }); unique && i >= 0 {
			c, err = eventlog.Decode[Call](earlier[i])
			return err
		}
		if c.Evidence != nil {
			if c.Evidence.ID, err = (Checkout{Project: t.Project}).nextEvidence(tx); err != nil {
				return err
			}
		}
		return tx.Put(t.stream(), calledType, "call "+key, c)
	})
	return c, err
}

// RecordCommand keeps the evidence of a command that we ran for the agent.
func (t *Turn) RecordCommand(ctx context.Context, e proof.Evidence) (proof.Evidence, error) {
	_, err := t.End(context.WithoutCancel(ctx), "exec", false, Call{ReadOnly: true, Evidence: &e})
	return e, err
}

// Say keeps a statement.
func (t *Turn) Say(ctx context.Context, s proof.Statement) error {
	return t.put(ctx, statementType, "", s)
}

// Said returns the statements and the commands' evidence so far.
func (t *Turn) Said(ctx context.Context) (proof.Claims, []proof.Evidence, error) {
	h, err := t.History(ctx)
	return h.Claims, h.Evidence, err
}

// Stop records an attempt to end the turn.
func (t *Turn) Stop(ctx context.Context, s turn.Stop) error { return t.put(ctx, stoppedType, "", s) }

// LastStop is the latest attempt to end the turn. With none, its Ending is empty.
func (t *Turn) LastStop(ctx context.Context) (turn.Stop, error) {
	e, err := t.events.Last(ctx, t.stream().Name, stoppedType)
	if errors.Is(err, eventlog.ErrNotFound) {
		return turn.Stop{}, nil
	} else if err != nil {
		return turn.Stop{}, err
	}
	return eventlog.Decode[turn.Stop](e)
}
