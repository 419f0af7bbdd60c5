package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// anthropic is the Messages API, as Claude Code and Copilot CLI use it.
type anthropic struct{}

func (anthropic) read(r *http.Request, body []byte) (incoming, error) {
	var wire struct {
		Model    string
		Stream   bool
		Tools    []struct{ Name string }
		Output   struct{ Effort string } `json:"output_config"`
		Messages []struct {
			Role    string
			Content blocks
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return incoming{}, err
	}
	in := incoming{session: cmp.Or(r.Header.Get("X-Claude-Code-Session-Id"), r.Header.Get(scriptedSession)), stream: wire.Stream}
	in.Model, in.Reasoning = wire.Model, wire.Output.Effort
	for _, t := range wire.Tools {
		in.Tools = append(in.Tools, t.Name)
	}
	for _, m := range wire.Messages {
		if m.Role != "assistant" {
			in.Prompt += in.absorb(m.Content)
		}
	}
	if len(in.Tools) == 0 {
		in.side = "ok"
	}
	return in, nil
}

func (anthropic) reply(w http.ResponseWriter, in incoming, step Step, b bill) {
	if slices.Contains(in.Tools, "read_bash") {
		step = inCopilotTools(step, in.Body)
	}
	switch step.kind {
	case shell:
		step = Tool("Bash", object{"command": step.text})
	case writeFile:
		step = Tool("Write", object{"file_path": step.name, "content": step.text})
	}
	whole, empty := object{"type": "text", "text": step.text}, object{"type": "text", "text": ""}
	delta, stop := object{"type": "text_delta", "text": step.text}, "end_turn"
	if step.kind == tool {
		id := fmt.Sprintf("toolu_%d", b.serial)
		whole = object{"type": "tool_use", "id": id, "name": step.name, "input": step.args}
		empty = object{"type": "tool_use", "id": id, "name": step.name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(step.args)}, "tool_use"
	}
	usage := object{"input_tokens": b.fresh, "cache_read_input_tokens": b.cached, "cache_creation_input_tokens": b.cacheWrite, "output_tokens": 1}
	message := object{"type": "message", "id": fmt.Sprintf("msg_%d", b.serial), "role": "assistant", "model": in.Model, "content": []object{}, "usage": usage}
	if !in.stream {
		message["content"], message["stop_reason"], usage["output_tokens"] = []object{whole}, stop, b.output+b.thought
		sendJSON(w, http.StatusOK, message)
		return
	}
	sendEvents(w,
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": empty},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": b.output + b.thought}},
		object{"type": "message_stop"},
	)
}

func (anthropic) errorBody(step Step) object {
	kinds := map[int]string{400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
	return object{"type": "error", "error": object{"type": cmp.Or(kinds[step.status], "api_error"), "message": refusal(step)}}
}
