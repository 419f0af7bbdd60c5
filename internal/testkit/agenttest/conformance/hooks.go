package conformance

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/agent"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/redact"
)

// HookSamples show how a host words its events, and how it must be answered.
type HookSamples struct {
	// Events are payloads as the host sends them, with what they mean.
	Events []Event
	// Results are the ways in which the host reports the end of a shell command.
	Results []Result
	// Blocked is the whole reply at a stop, to the answer that blocks it with
	// "go on" and tells the person "unproven".
	Blocked string
}

// An Event is a payload with its meaning. Want.Host is left out.
type Event struct {
	Payload string
	Want    agent.Event
}

// A Result is the event that ends the command "make". Fields are the JSON
// members that give its result.
type Result struct {
	Event, Fields string
	Want          proof.Outcome
}

func (m Member) testHooks(t *testing.T) {
	t.Run("moments", m.testMoments)
	t.Run("events", m.testEvents)
	t.Run("bad events", m.testBadEvents)
	t.Run("tools", m.testTools)
	t.Run("results", m.testResults)
	t.Run("secrets", m.testHookSecrets)
	t.Run("replies", m.testReplies)
}

// eventName is the host's first name for a moment.
func (m Member) eventName(t *testing.T, moment agent.Moment) string {
	t.Helper()
	events := m.Descriptor.Hooks.Events
	i := slices.IndexFunc(events, func(e agent.HookEvent) bool { return e.Moment == moment })
	if i < 0 {
		t.Fatalf("no event stands for the moment %d", moment)
	}
	return events[i].Name
}

// read sends an event of the conversation "s", with more JSON members.
func (m Member) read(t *testing.T, name, fields string) agent.Event {
	t.Helper()
	e, err := m.Descriptor.ReadEvent(fmt.Appendf(nil, `{"session_id": "s", "hook_event_name": %q, %s}`, name, fields))
	must(t, err)
	return e
}

// shellCall is the JSON members of a call to the host's shell.
func (m Member) shellCall(command string) string {
	return fmt.Sprintf(`"tool_name": %q, "tool_input": {"command": %q}`, m.Descriptor.Hooks.Tools.Shell.List()[0], command)
}

func (m Member) testMoments(t *testing.T) {
	for _, moment := range []agent.Moment{agent.SessionStart, agent.Prompt, agent.BeforeTool, agent.AfterTool, agent.Stop} {
		name := m.eventName(t, moment)
		// A field of an unexpected type spoils nothing else.
		e := m.read(t, name, `"duration_ms": "long", "cwd": "/p"`)
		if e.Moment != moment || e.Host != m.Descriptor.Name || e.Session != "s" || e.Dir != "/p" {
			t.Errorf("%s was read as %+v", name, e)
		}
		ofSubagent := agent.Other
		if moment == agent.BeforeTool || moment == agent.AfterTool {
			ofSubagent = moment
		}
		if e := m.read(t, name, `"agent_id": "a1"`); e.Moment != ofSubagent {
			t.Errorf("a subagent's %s was read as %+v", name, e)
		}
	}
	if e := m.read(t, "SomethingNew", `"cwd": "/p"`); e.Moment != agent.Other {
		t.Errorf("an unknown event was read as %+v", e)
	}
}

func (m Member) testEvents(t *testing.T) {
	needSamples(t, "Events", m.Hooks.Events)
	// Through JSON, which leaves out an Event's private fields.
	public := func(e agent.Event) string {
		data, err := json.Marshal(e)
		must(t, err)
		return string(data)
	}
	for _, c := range m.Hooks.Events {
		got, err := m.Descriptor.ReadEvent([]byte(c.Payload))
		if c.Want.Host = m.Descriptor.Name; err != nil || public(got) != public(c.Want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", c.Payload, err, got, c.Want)
		}
	}
}

func (m Member) testBadEvents(t *testing.T) {
	for payload, cause := range map[string]string{
		`{"hook_event_na`: "not JSON", `[]`: "no hook_event_name", `null`: "no hook_event_name", `{"session_id": "s"}`: "no hook_event_name",
		fmt.Sprintf(`{"hook_event_name": %q}`, m.eventName(t, agent.Stop)): "names no conversation",
	} {
		_, err := m.Descriptor.ReadEvent([]byte(payload))
		if message := fmt.Sprint(err); !strings.Contains(message, cause) || !strings.Contains(message, m.Descriptor.Title) {
			t.Errorf("%s: %v, want %q", payload, err, cause)
		}
	}
}

func (m Member) testTools(t *testing.T) {
	tools := m.Descriptor.Hooks.Tools
	want := func(tool string, want agent.Call) {
		t.Helper()
		fields := fmt.Sprintf(`"tool_name": %q, "tool_input": {"command": "make", "file_path": "a.log"}`, tool)
		if want.Line == "" {
			want.Line = tool + " a.log"
		}
		if got := m.read(t, m.eventName(t, agent.BeforeTool), fields).Call; !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %+v, want %+v", tool, got, want)
		}
	}
	needSamples(t, "Tools.Edit", tools.Edit.List())
	for _, tool := range tools.Shell.List() {
		want(tool, agent.Call{Line: "make", Shell: true, IsEvidence: true})
	}
	for _, tool := range tools.Edit.List() {
		want(tool, agent.Call{Edits: []string{"a.log"}})
	}
	for _, tool := range tools.Read.List() {
		want(tool, agent.Call{ReadOnly: true, IsEvidence: true})
	}
	for _, tool := range tools.Passive.List() {
		want(tool, agent.Call{ReadOnly: true})
	}
	want("SomethingNew", agent.Call{})
}

func (m Member) testResults(t *testing.T) {
	needSamples(t, "Results", m.Hooks.Results)
	noResult := Result{Event: m.eventName(t, agent.AfterTool), Fields: `"cwd": "/p"`, Want: proof.Unknown}
	for _, c := range append([]Result{noResult}, m.Hooks.Results...) {
		if call := m.read(t, c.Event, m.shellCall("make")+", "+c.Fields).Call; !call.IsEvidence || call.Outcome != c.Want {
			t.Errorf("%+v: %+v", c, call)
		}
		if call := m.read(t, c.Event, m.shellCall("make || true")+", "+c.Fields).Call; call.Outcome != proof.Unknown {
			t.Errorf("%+v, of a command that hides its status: %+v", c, call)
		}
	}
}

func (m Member) testHookSecrets(t *testing.T) {
	const env, typed, want = "MY_API_KEY=made-up-key", "try made-up-key", "try $MY_API_KEY"
	redact.LearnVariables([]string{env})
	prompt := m.read(t, m.eventName(t, agent.Prompt), fmt.Sprintf(`"prompt": %q`, typed)).Prompt
	line := m.read(t, m.eventName(t, agent.AfterTool), m.shellCall(typed)).Call.Line
	if prompt != want || line != want {
		t.Errorf("the prompt is kept as %q, and the command as %q", prompt, line)
	}
}

func (m Member) testReplies(t *testing.T) {
	reply := func(moment agent.Moment, a agent.Answer) string {
		text := m.Descriptor.Hooks.Reply(m.read(t, m.eventName(t, moment), `"cwd": "/p"`), a)
		for line := range strings.Lines(text) {
			if !json.Valid([]byte(line)) || !strings.HasSuffix(line, "\n") {
				t.Errorf("%q is not a line of JSON", line)
			}
		}
		return text
	}
	if got := reply(agent.Stop, agent.Answer{Block: "go on", Message: "unproven"}); got != m.Hooks.Blocked+"\n" {
		t.Errorf("a blocked stop is answered with %s", got)
	}
	if got := reply(agent.Stop, agent.Answer{}); got != "{}\n" {
		t.Errorf("an allowed stop is answered with %s", got)
	}
	for _, moment := range []agent.Moment{agent.SessionStart, agent.AfterTool} {
		if got := reply(moment, agent.Answer{Context: "cite \"ev_1\"\nnow"}); !strings.Contains(got, `"cite \"ev_1\"\nnow"`) {
			t.Errorf("context at the moment %d is sent as %s", moment, got)
		}
	}
}
