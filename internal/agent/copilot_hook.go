package agent

// Under Claude Code's names for events, Copilot CLI sends its names for fields
// and tools as well.
var copilotHost = Host{
	Name: "copilot", Title: "GitHub Copilot CLI", Untested: true, File: ".github/hooks/loopproof.json",
	Prompts:  "Copilot CLI runs a repository's hooks only in a folder that you trust.",
	events:   claudeEvents,
	tools:    claudeTools,
	finish:   finishCopilot,
	answer:   answerCopilot,
	layout:   layout{flat: true, timeout: "timeoutSec", perSecond: 1},
	programs: []string{"copilot"}, folder: ".github/hooks",
}

// finishCopilot passes no command: the documented result has no exit code.
func finishCopilot(p *payload, c *Call) {
	c.returned(p.Result, p.Error)
	if c.shell && p.Error == "" {
		c.Exit = -1
		c.unknown("Copilot CLI does not say how a command exited")
	}
}

// answerCopilot reaches the person through a line of progress.
func answerCopilot(_ Event, a Answer) (lines string) {
	if a.Message != "" {
		lines = jsonLine(object{"type": "progress", "message": a.Message})
	}
	reply := object{}
	if a.Block != "" {
		reply["decision"], reply["reason"] = "block", a.Block
	}
	if a.Context != "" {
		reply["additionalContext"] = a.Context
	}
	return lines + jsonLine(reply)
}
