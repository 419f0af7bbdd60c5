package agent

import "loopproof/internal/core/proof"

var cursorHost = Host{
	Name: "cursor", Title: "Cursor", Untested: true, File: ".cursor/hooks.json",
	Prompts: "Cursor runs hooks only in a workspace that you trust. It shows no closing message, so read the verdict with `loopproof status`.",
	events: []hookEvent{
		{"sessionStart", SessionStart}, {"beforeSubmitPrompt", Prompt}, {"preToolUse", BeforeTool},
		{"postToolUse", AfterTool}, {"postToolUseFailure", AfterTool}, {"stop", Stop},
	},
	tools:  toolNames{shell: "Shell", edit: "Write Edit Delete", read: "Read", inert: "Grep Glob WebSearch WebFetch"},
	finish: finishCursor,
	answer: answerCursor,
	// Cursor's own limit on follow-ups is below ours, and would end a turn without a word.
	layout:   layout{flat: true, timeout: "timeout", perSecond: 1, onStop: object{"loop_limit": nil}},
	programs: []string{"cursor-agent"}, folder: ".cursor",
}

func finishCursor(p *payload, c *Call) {
	switch {
	case !c.shell:
		c.returned(p.Output, p.ErrorMessage)
	case p.Event == "postToolUseFailure" && p.FailureType == "error":
		c.Output = p.ErrorMessage
		c.exited(1)
	case p.Event == "postToolUseFailure":
		c.Output, c.Outcome, c.Reason = p.ErrorMessage, proof.Errored, "it did not run to its end"
	default:
		var result struct {
			ExitCode       any
			Stdout, Stderr string
		}
		c.Output, _ = p.Output.(string)
		decode([]byte(c.Output), &result)
		if code, ok := result.ExitCode.(float64); ok {
			c.Output = result.Stdout + result.Stderr
			c.exited(int(code))
		}
	}
}

func answerCursor(e Event, a Answer) string {
	reply := object{}
	if e.Moment == Prompt {
		reply["continue"], a.Context = true, ""
	}
	for key, text := range map[string]string{"followup_message": a.Block, "additional_context": a.Context, "user_message": a.Message} {
		if text != "" {
			reply[key] = text
		}
	}
	return jsonLine(reply)
}
