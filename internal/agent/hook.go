package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// The most that is kept of each text in an event, in bytes.
const (
	maxID      = 200
	maxPrompt  = 4 << 10
	maxCommand = 2 << 10
	maxOutput  = 8 << 10
)

// A Moment is a point in a conversation.
type Moment int

// The moments. Any event that we do not listen to is Other.
const (
	Other Moment = iota
	SessionStart
	Prompt
	BeforeTool
	AfterTool
	Stop
	// Abort is a stop that the person, or a failure of the host, brought about.
	Abort
)

// A HookEvent is a host's name for a moment.
type HookEvent struct {
	Name   string
	Moment Moment
}

// An Event is what a host tells one hook.
type Event struct {
	Moment  Moment
	Host    string
	Session string
	// Delegated marks a subagent's event whose Session is only its parent's. That
	// may be another subagent, and so no conversation.
	Delegated bool
	// Dir is where the agent is now.
	Dir string
	// StartDir is where the host was started, or "". Hosts put it in the
	// environment and not in the event, so it comes from all.StartDir.
	StartDir string
	// PromptID is the same for all that the host counts as one turn, or empty.
	PromptID string
	Prompt   string
	// Notice marks a prompt that the host wrote itself.
	Notice bool
	Call   Call
	// Running is what still runs at a stop, if the host says.
	Running *Running

	// name is the host's own word for the event.
	name string
}

// Running says which kinds of work an agent has left in the background.
type Running struct{ Subagents, Commands bool }

// An Answer is what a hook tells its host.
type Answer struct {
	// Block sends the agent back to work, with this as its prompt.
	Block string
	// Context is for the agent, and Message for the person.
	Context, Message string
}

// A Payload is one event as its host sends it: a struct that embeds Fields, and
// adds the fields that only this host has.
type Payload interface {
	// Common returns the embedded Fields. A host overrides it to fill in those
	// that it sends under another name, or in another form.
	Common() Fields
	// Conclude fills in the outcome of the call whose end the event reports.
	// The outcome is unknown to begin with, and stays so if the event has no result.
	Conclude(*Call)
}

// Fields are the parts of an event that most hosts send under the same names.
type Fields struct {
	Event    string `json:"hook_event_name"`
	Session  string `json:"session_id"`
	Subagent string `json:"agent_id"`
	Dir      string `json:"cwd"`
	PromptID string `json:"prompt_id"`
	Prompt   string `json:"prompt"`

	Tool        string    `json:"tool_name"`
	CallID      string    `json:"tool_use_id"`
	Input       ToolInput `json:"tool_input"`
	Interrupted bool      `json:"is_interrupt"`
	Millis      int64     `json:"duration_ms"`

	// Aborted marks a stop that the agent did not choose, and the others are as in
	// an Event. Only a host's own Common can set them.
	Delegated bool     `json:"-"`
	Notice    bool     `json:"-"`
	Aborted   bool     `json:"-"`
	Running   *Running `json:"-"`
}

// Common implements Payload for a host that sends the fields just as they are.
func (f Fields) Common() Fields { return f }

// ToolInput is what we read of a tool's arguments.
type ToolInput struct {
	Command  string `json:"command"`
	FilePath string `json:"file_path"`
	Notebook string `json:"notebook_path"`
	Path     string `json:"path"`
	URL      string `json:"url"`

	RunInBackground bool `json:"run_in_background"`
	IsBackground    bool `json:"is_background"`
}

// ReadEvent understands one event. Every text is bounded, and loses the
// secrets that are known by then.
func (d *Descriptor) ReadEvent(data []byte) (Event, error) {
	payload := d.Hooks.NewPayload()
	if err := json.Unmarshal(data, payload); err != nil {
		// A field of a type that we did not expect stays empty.
		if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); !mismatch {
			return Event{}, fmt.Errorf("the event from %s is not JSON: %w", d.Title, err)
		}
	}
	f := payload.Common()
	if f.Event == "" {
		return Event{}, fmt.Errorf("the event from %s has no hook_event_name", d.Title)
	}
	e := Event{
		name: f.Event, Moment: d.Hooks.momentOf(f), Host: d.Name,
		Session: cut(f.Session, maxID), Delegated: f.Delegated, Dir: f.Dir, PromptID: cut(f.PromptID, maxID),
	}
	switch e.Moment {
	case Other:
		return e, nil
	case Prompt:
		e.Prompt, e.Notice = redactedHead(strings.TrimSpace(f.Prompt), maxPrompt), f.Notice
	case Stop:
		e.Running = f.Running
	case BeforeTool, AfterTool:
		e.Call = d.Hooks.Tools.callOf(f)
		if e.Moment == AfterTool && e.Call.IsEvidence {
			d.conclude(&e.Call, payload, f)
		}
		e.Call.Line, e.Call.Output = redactedHead(e.Call.Line, maxCommand), redactedTail(e.Call.Output, maxOutput)
	}
	if e.Session == "" {
		return e, fmt.Errorf("the event from %s names no conversation", d.Title)
	}
	return e, nil
}

func (h *Hooks) momentOf(f Fields) Moment {
	moment := Other
	for _, known := range h.Events {
		if known.Name == f.Event {
			moment = known.Moment
		}
	}
	switch {
	case moment == BeforeTool || moment == AfterTool:
		return moment
	case f.Subagent != "":
		// A subagent's tools work for the turn, but its prompt and its stop are not the turn's.
		return Other
	case moment == Stop && f.Aborted:
		return Abort
	}
	return moment
}

// CommonReply words an answer in the form that most hosts share.
func CommonReply(e Event, a Answer) string {
	reply := Object{}
	if a.Block != "" {
		reply["decision"], reply["reason"] = "block", a.Block
	}
	if a.Message != "" {
		reply["systemMessage"] = a.Message
	}
	if a.Context != "" {
		reply["hookSpecificOutput"] = Object{"hookEventName": e.name, "additionalContext": a.Context}
	}
	return JSONLine(reply)
}
