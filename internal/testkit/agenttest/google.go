package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
)

// google is the Gemini API, as Gemini CLI uses it.
type google struct{}

// scriptedSession is the header that Env has a CLI send, if that
// by itself puts no session id in a request.
const scriptedSession = "X-Scripted-Session"

// geminiSide answers the model router, the loop detector and the next-speaker check at once.
const geminiSide = `{"complexity_score": 90, "complexity_reasoning": "scripted", "model_choice": "pro", "reasoning": "scripted",
"unproductive_state_confidence": 0, "unproductive_state_analysis": "scripted", "next_speaker": "user"}`

type googlePart struct {
	Text             string
	InlineData       *struct{ Data []byte }
	FunctionResponse *struct {
		Response struct{ Output, Error string }
		Parts    []googlePart
	}
}

func (google) read(r *http.Request, body []byte) (incoming, error) {
	var wire struct {
		Tools    []struct{ FunctionDeclarations []struct{ Name string } }
		Contents []struct {
			Role  string
			Parts []googlePart
		}
		GenerationConfig struct {
			ThinkingConfig struct{ ThinkingLevel string }
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return incoming{}, err
	}
	model, method, _ := strings.Cut(path.Base(r.URL.Path), ":")
	in := incoming{session: r.Header.Get(scriptedSession), stream: method == "streamGenerateContent"}
	in.Model, in.Reasoning = model, wire.GenerationConfig.ThinkingConfig.ThinkingLevel
	for _, group := range wire.Tools {
		for _, t := range group.FunctionDeclarations {
			in.Tools = append(in.Tools, t.Name)
		}
	}
	for _, content := range wire.Contents {
		if content.Role != "model" {
			in.absorbParts(content.Parts)
		}
	}
	if !in.stream {
		in.side = geminiSide
	}
	return in, nil
}

func (r *Request) absorbParts(parts []googlePart) {
	for _, part := range parts {
		switch result := part.FunctionResponse; {
		case part.InlineData != nil:
			r.Images = append(r.Images, part.InlineData.Data)
		case result != nil:
			r.ToolResults = append(r.ToolResults, result.Response.Output+result.Response.Error)
			r.absorbParts(result.Parts)
		default:
			r.Prompt += part.Text + "\n"
		}
	}
}

func (google) reply(w http.ResponseWriter, in incoming, step Step, b bill) {
	switch step.kind {
	case shell:
		step = Tool("run_shell_command", object{"command": step.text})
	case writeFile:
		step = Tool("write_file", object{"file_path": step.name, "content": step.text})
	}
	part := object{"text": step.text}
	if step.kind == tool {
		part = object{"functionCall": object{"name": step.name, "args": step.args}}
	}
	response := object{
		"modelVersion": in.Model,
		"candidates":   []object{{"index": 0, "finishReason": "STOP", "content": object{"role": "model", "parts": []object{part}}}},
		"usageMetadata": object{
			"promptTokenCount": b.input(), "cachedContentTokenCount": b.cached,
			"candidatesTokenCount": b.output, "thoughtsTokenCount": b.thought, "totalTokenCount": b.total(),
		},
	}
	if in.stream {
		sendEvents(w, response)
	} else {
		sendJSON(w, http.StatusOK, response)
	}
}

func (google) errorBody(step Step) object {
	statuses := map[int]string{400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 429: "RESOURCE_EXHAUSTED"}
	body := object{"code": step.status, "status": cmp.Or(statuses[step.status], "INTERNAL"), "message": refusal(step)}
	if step.retryAfter > 0 {
		delay := fmt.Sprintf("%.0fs", step.retryAfter.Seconds())
		body["message"] = refusal(step) + ". Please retry in " + delay + "."
		body["details"] = []object{{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}}
	}
	return object{"error": body}
}
