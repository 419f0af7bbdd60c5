package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// openAI is the Responses API, as Codex uses it.
type openAI struct{}

type openAITool struct {
	Type, Name string
	Tools      []openAITool // of a namespace
}

func toolNames(tools []openAITool) (names []string) {
	for _, t := range tools {
		if len(t.Tools) == 0 {
			names = append(names, cmp.Or(t.Name, t.Type))
		}
		names = append(names, toolNames(t.Tools)...)
	}
	return names
}

func (openAI) read(r *http.Request, body []byte) (incoming, error) {
	var wire struct {
		Model     string
		Reasoning struct{ Effort string }
		Tools     []openAITool
		Input     []struct {
			Type, Role      string
			Content, Output blocks
			Tools           []openAITool
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return incoming{}, err
	}
	in := incoming{session: r.Header.Get("Session-Id")}
	in.Model, in.Reasoning, in.Tools = wire.Model, wire.Reasoning.Effort, toolNames(wire.Tools)
	for _, item := range wire.Input {
		in.Tools = append(in.Tools, toolNames(item.Tools)...)
		if strings.HasSuffix(item.Type, "_call_output") {
			in.ToolResults = append(in.ToolResults, in.absorb(item.Output))
		} else if item.Role != "assistant" {
			in.Prompt += in.absorb(item.Content)
		}
	}
	return in, nil
}

// runToEnd polls, because Codex hands back a command that is still running.
const runToEnd = `// @exec: {"yield_time_ms": 600000}
let run = await tools.exec_command({cmd: %s, yield_time_ms: 30000});
let output = run.output;
while (run.exit_code == null && run.session_id != null) {
  run = await tools.write_stdin({session_id: run.session_id, chars: "", yield_time_ms: 30000});
  output += run.output;
}
text(output + "\nexit code " + run.exit_code);`

// codexCall turns a neutral step into a tool call. Most models reach the tools
// only through JavaScript, which they send to one tool, exec.
func codexCall(step Step, codeMode bool) Step {
	switch {
	case step.kind == shell && codeMode:
		return Tool("exec", object{"input": fmt.Sprintf(runToEnd, encode(step.text))})
	case step.kind == shell:
		return Tool("exec_command", object{"cmd": step.text, "yield_time_ms": 30000})
	case step.kind == writeFile:
		added := strings.ReplaceAll(strings.TrimSuffix(step.text, "\n"), "\n", "\n+")
		patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\n", step.name, added)
		if codeMode {
			return Tool("exec", object{"input": fmt.Sprintf("text(await tools.apply_patch(%s));", encode(patch))})
		}
		return Tool("apply_patch", object{"input": patch})
	}
	return step
}

func (openAI) reply(w http.ResponseWriter, in incoming, step Step, b bill) {
	step = codexCall(step, slices.Contains(in.Tools, "exec"))
	item := object{"call_id": fmt.Sprintf("call_%d", b.serial), "name": step.name}
	if namespace, name, ok := strings.Cut(step.name, "."); ok {
		item["namespace"], item["name"] = namespace, name
	}
	switch {
	case step.kind == say:
		item = object{"type": "message", "id": fmt.Sprintf("msg_%d", b.serial), "role": "assistant", "content": []object{{"type": "output_text", "text": step.text}}}
	case step.name == "exec" || step.name == "apply_patch":
		item["type"], item["input"] = "custom_tool_call", step.args["input"]
	default:
		item["type"], item["arguments"] = "function_call", encode(step.args)
	}
	id := fmt.Sprintf("resp_%d", b.serial)
	sendEvents(w,
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": id, "usage": object{
			"input_tokens": b.input(), "input_tokens_details": object{"cached_tokens": b.cached, "cache_write_tokens": b.cacheWrite},
			"output_tokens": b.output + b.thought, "output_tokens_details": object{"reasoning_tokens": b.thought},
			"total_tokens": b.total(),
		}}},
	)
}

func (openAI) errorBody(step Step) object {
	if step.retryAfter > 0 {
		return object{"error": object{"type": "usage_limit_reached", "message": refusal(step), "resets_at": time.Now().Add(step.retryAfter).Unix()}}
	}
	return object{"error": object{"type": "api_error", "message": refusal(step)}}
}
