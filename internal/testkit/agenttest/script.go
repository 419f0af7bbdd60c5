// Package agenttest runs the real agent CLIs against a scripted model, where
// they can reach no network and no login. Only tests import it:
//
//	if !agenttest.Isolate(t) {
//		return
//	}
//	model := agenttest.Start(t,
//		agenttest.Conversation{agenttest.Say("done")},
//		agenttest.Conversation{agenttest.WriteFile("a.txt", "fixed\n"), agenttest.Say("done")},
//	)
//	cmd.Env = model.Env(t, "claude")
package agenttest

import (
	"slices"
	"strings"
	"time"
)

// A Conversation scripts one session of a CLI: each request takes the next
// step, a subagent's too. Past its end, the model says "done".
type Conversation []Step

// A Step is one reply of the model, whichever CLI asks.
type Step struct {
	kind       stepKind
	text, name string
	args       map[string]any
	status     int
	retryAfter time.Duration
	lasting    bool
	decide     func(Request) Step
}

type stepKind int

const (
	say stepKind = iota
	shell
	writeFile
	tool
	httpError
	hang
)

// Say answers with text, which ends the turn.
func Say(text string) Step { return Step{kind: say, text: text} }

// Shell runs a command with the CLI's shell tool, and waits for its end.
func Shell(command string) Step { return Step{kind: shell, text: command} }

// WriteFile creates or replaces a file with the CLI's edit tool. The path may
// be relative to the working directory. Codex always ends the text with a newline.
func WriteFile(path, text string) Step { return Step{kind: writeFile, name: path, text: text} }

// Tool calls one CLI's tool by its own name. For Codex, a namespace goes
// before a dot, and "exec" runs the JavaScript in args["input"].
func Tool(name string, args map[string]any) Step { return Step{kind: tool, name: name, args: args} }

// HTTPError refuses this request and every later one of the conversation.
func HTTPError(status int) Step { return Step{kind: httpError, status: status, lasting: true} }

// HTTPErrorOnce refuses one request; a retry takes the next step.
func HTTPErrorOnce(status int) Step { return Step{kind: httpError, status: status} }

// RateLimited is HTTPError(429), with the time to wait.
func RateLimited(wait time.Duration) Step {
	step := HTTPError(429)
	step.retryAfter = wait
	return step
}

// Hang never answers.
func Hang() Step { return Step{kind: hang, lasting: true} }

// Func chooses the step when its request arrives. It runs on the server's
// goroutine, so it must not call t.Fatal.
func Func(decide func(Request) Step) Step { return Step{decide: decide} }

// A Request is what the model saw at one step: its whole conversation so far.
type Request struct {
	// Conversation counts from 0.
	Conversation int
	Model        string
	// Reasoning is the effort asked for, if any.
	Reasoning string
	// Prompt is all the text addressed to the model but for the system prompt
	// and tool results: the user's, the CLI's reminders, and what hooks added.
	Prompt      string
	ToolResults []string
	Images      [][]byte
	// Tools names the tools on offer.
	Tools []string
	// Body is the request as it was sent.
	Body []byte
}

// Text joins the prompt and the tool results.
func (r Request) Text() string {
	return strings.Join(slices.Concat([]string{r.Prompt}, r.ToolResults), "\n")
}

// LastResult is the latest tool result, or "".
func (r Request) LastResult() string {
	if len(r.ToolResults) == 0 {
		return ""
	}
	return r.ToolResults[len(r.ToolResults)-1]
}
