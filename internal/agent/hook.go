package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Host is a program that owns a turn's loop, and tells us of it through hooks.
type Host struct {
	// Name is the word on the command line, and Title the product's name.
	Name, Title string
	// Untested marks a host that we know only from its documentation.
	Untested bool
	// File is where its hooks are installed: a slash path under the project.
	File string
	// Prompts says which questions of trust the person should expect.
	Prompts string

	// events are the host's names for the moments that we listen to.
	events []hookEvent
	// finish fills in a call from the payload that reports its end.
	finish func(p *payload, c *Call)
	// answer words a reply. Nil is the shape that most hosts share.
	answer func(Event, Answer) string
	tools  toolNames
	layout layout
	// programs and folder are the signs that somebody uses this host.
	programs []string
	folder   string
	// obstacles lists what, in the host's own settings, stops installed hooks.
	obstacles func(site) []Obstacle
}

type hookEvent struct {
	name   string
	moment Moment
}

// Hosts lists the hosts that we can gate.
func Hosts() []*Host { return []*Host{&claudeHost, &codexHost, &geminiHost, &cursorHost, &copilotHost} }

// HostNames lists their names.
func HostNames() (all []string) {
	for _, h := range Hosts() {
		all = append(all, h.Name)
	}
	return all
}

// LookupHost finds a host by its exact name.
func LookupHost(name string) (*Host, bool) {
	i := slices.Index(HostNames(), name)
	if i < 0 {
		return nil, false
	}
	return Hosts()[i], true
}

// Session names the conversation whose agent started this command, where the
// host says.
func Session(env []string) string {
	return getenv(env, firstSet(env, "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID", "GEMINI_SESSION_ID"))
}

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

// An Event is what a host tells one hook.
type Event struct {
	Moment  Moment
	Host    string
	Session string
	// Dir is where the agent is now. Launched is where the host was started, if
	// it says.
	Dir, Launched string
	// PromptID is the same for all that the host counts as one turn, or empty.
	PromptID string
	Prompt   string
	// Notice marks a prompt that the host wrote itself.
	Notice bool
	Call   Call

	// name is the host's own word for the event.
	name string
}

// An Answer is what a hook tells its host.
type Answer struct {
	// Block sends the agent back to work, with this as its prompt.
	Block string
	// Context is for the agent, and Message for the person.
	Context, Message string
}

// A payload holds the fields of every dialect. They overlap far more than they
// differ.
type payload struct {
	Event        string   `json:"hook_event_name"`
	Session      string   `json:"session_id"`
	Conversation string   `json:"conversation_id"`
	Subagent     string   `json:"agent_id"`
	Dir          string   `json:"cwd"`
	Roots        []string `json:"workspace_roots"`
	Transcript   string   `json:"transcript_path"`
	PromptID     string   `json:"prompt_id"`
	TurnID       string   `json:"turn_id"`
	Prompt       string   `json:"prompt"`
	Status       string   `json:"status"`

	Tool   string    `json:"tool_name"`
	CallID string    `json:"tool_use_id"`
	Input  toolInput `json:"tool_input"`
	// Each host has its own name for the result, and for a failure.
	Response     any    `json:"tool_response"`
	Output       any    `json:"tool_output"`
	Result       any    `json:"tool_result"`
	Error        string `json:"error"`
	ErrorMessage string `json:"error_message"`
	FailureType  string `json:"failure_type"`
	Interrupted  bool   `json:"is_interrupt"`
	Millis       int64  `json:"duration_ms"`
}

type toolInput struct {
	Command  string `json:"command"`
	FilePath string `json:"file_path"`
	Notebook string `json:"notebook_path"`
	Path     string `json:"path"`
	URL      string `json:"url"`

	RunInBackground bool `json:"run_in_background"`
	IsBackground    bool `json:"is_background"`
}

// Read understands one event. Secrets that it can recognise, those in env
// among them, are taken out of every text, and every text is bounded.
func (h *Host) Read(data []byte, env []string) (Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		// A field of a type that we did not expect stays empty.
		if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); !mismatch {
			return Event{}, fmt.Errorf("the event from %s is not JSON: %w", h.Title, err)
		}
	}
	if p.Event == "" {
		return Event{}, fmt.Errorf("the event from %s has no hook_event_name", h.Title)
	}
	e := Event{
		name: p.Event, Host: h.Name, Session: cut(cmp.Or(p.Conversation, p.Session), 200), Dir: p.Dir, Launched: getenv(env, "CLAUDE_PROJECT_DIR"),
		PromptID: cut(cmp.Or(p.PromptID, p.TurnID), 200),
	}
	if i := slices.IndexFunc(h.events, func(known hookEvent) bool { return known.name == p.Event }); i >= 0 {
		e.Moment = h.events[i].moment
	}
	// A subagent's tools work for the turn, but its prompt and its stop are not the turn's.
	if p.Subagent != "" && e.Moment != BeforeTool && e.Moment != AfterTool {
		e.Moment = Other
	}
	if e.Dir == "" && len(p.Roots) > 0 {
		e.Dir = p.Roots[0]
	}
	switch e.Moment {
	case Other:
		return e, nil
	case Prompt:
		e.Prompt = head(typed(p.Prompt), maxRequest, env)
		e.Notice = strings.HasPrefix(e.Prompt, "<task-notification>")
	case BeforeTool, AfterTool:
		e.Call = h.call(&p, e.Moment, env)
	case Stop:
		if p.Status == "aborted" || p.Status == "error" {
			e.Moment = Abort
		}
	}
	if e.Session == "" {
		return e, fmt.Errorf("the event from %s names no conversation", h.Title)
	}
	return e, nil
}

// typed leaves out what hooks added to a prompt, which Gemini CLI hands back.
func typed(prompt string) string {
	for strings.HasPrefix(prompt, "<hook_context>") {
		_, rest, closed := strings.Cut(prompt, "</hook_context>")
		if !closed {
			break
		}
		prompt = strings.TrimSpace(rest)
	}
	return strings.TrimSpace(prompt)
}

// Reply words an answer for the hook's stdout.
func (h *Host) Reply(e Event, a Answer) string {
	if h.answer != nil {
		return h.answer(e, a)
	}
	reply := object{}
	if a.Block != "" {
		reply["decision"], reply["reason"] = "block", a.Block
	}
	if a.Message != "" {
		reply["systemMessage"] = a.Message
	}
	if a.Context != "" {
		reply["hookSpecificOutput"] = object{"hookEventName": e.name, "additionalContext": a.Context}
	}
	return jsonLine(reply)
}

type object = map[string]any

func jsonLine(value any) string {
	var line strings.Builder
	out := json.NewEncoder(&line)
	out.SetEscapeHTML(false)
	_ = out.Encode(value) // Our values are strings, numbers and containers of them, which always encode.
	return line.String()
}
