package acp

import (
	"encoding/json"
	"io"

	"loopproof/internal/agent"
)

const protocolVersion = 1

// The codes of JSON-RPC errors that have a meaning here.
const (
	codeAuthRequired   = -32000
	codeMethodNotFound = -32601
)

// A step is one of our requests, which are made one at a time. Its value is the request's id.
type step int

const (
	initialize step = iota + 1
	openSession
	chooseModel
	sendPrompt
	ended
)

// A message is any line from the agent: a request, a notification, or the answer to a step.
type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Update   update
		ToolCall toolCall
		Options  []option
	}
	Result *result
	Error  *rpcError
}

type option struct{ OptionID, Kind string }

type rpcError struct {
	Code    int
	Message string
	Data    json.RawMessage
}

type result struct {
	ProtocolVersion   int
	AgentCapabilities struct{ PromptCapabilities struct{ Image bool } }

	SessionID     string
	Models        struct{ CurrentModelID string }
	ConfigOptions []struct{ ID, Category, CurrentValue string }

	StopReason string
	Usage      *struct{ TotalTokens, InputTokens, OutputTokens, ThoughtTokens *agent.Count }
}

type update struct {
	toolCall
	SessionUpdate string
	Content       struct{ Text string }
	Cost          *struct {
		Amount   *agent.Price
		Currency string
	}
}

type toolCall struct {
	ToolCallID, Title, Kind, Status string
	Locations                       []struct{ Path string }
}

// An outbox is the agent's stdin. Sending never waits for the agent to read.
type outbox struct {
	lines  chan string
	closed bool
	unread string
}

// mostUnread bounds the messages that wait for an agent which does not read them.
const mostUnread = 1024

// send reports whether there was room. After close, it drops the message.
func (o *outbox) send(fields agent.Object) bool {
	if o.closed {
		return true
	}
	fields["jsonrpc"] = "2.0"
	select {
	case o.lines <- agent.JSONLine(fields):
		return true
	default:
		return false
	}
}

func (o *outbox) close() {
	if !o.closed {
		o.closed = true
		close(o.lines)
	}
}

// Read may be called while another goroutine sends or closes.
func (o *outbox) Read(p []byte) (int, error) {
	if o.unread == "" {
		if o.unread = <-o.lines; o.unread == "" {
			return 0, io.EOF
		}
	}
	n := copy(p, o.unread)
	o.unread = o.unread[n:]
	return n, nil
}
