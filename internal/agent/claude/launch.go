package claude

import (
	"fmt"
	"strings"

	"loopproof/internal/agent"
	"loopproof/internal/sys/match"
)

var clouds = []struct{ variable, name string }{
	{"CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock"},
	{"CLAUDE_CODE_USE_MANTLE", "Amazon Bedrock"},
	{"CLAUDE_CODE_USE_ANTHROPIC_AWS", "AWS"},
	{"CLAUDE_CODE_USE_VERTEX", "Google Cloud"},
	{"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "Google Cloud"},
	{"CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry"},
}

// keyVariables outrank the CLI's own login, best first.
var keyVariables = []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"}

func billing(env agent.Env) string {
	for _, cloud := range clouds {
		if match.Words("1 true yes on").Has(strings.ToLower(env.Get(cloud.variable))) {
			return fmt.Sprintf("%s is set, so your %s account will be billed.", cloud.variable, cloud.name)
		}
	}
	if key := env.FirstSet(keyVariables...); key != "" {
		return key + " is set, so that API key will be billed, not a Claude subscription."
	}
	if env.Get("CLAUDE_CODE_OAUTH_TOKEN") != "" {
		return "CLAUDE_CODE_OAUTH_TOKEN is set, so that token's Claude subscription will be used."
	}
	return "No API key is in the environment, so Claude Code's own login will be used."
}

func command(l agent.Launch, env agent.Env) (agent.Command, error) {
	images, err := l.ReadImages()
	if err != nil {
		return agent.Command{}, err
	}
	argv := append([]string{name, "-p", "--output-format", "stream-json", "--verbose"}, permissions(l)...)
	if l.Model != "" {
		argv = append(argv, "--model", l.Model)
	}
	if l.MaxMoney > 0 {
		argv = append(argv, "--max-budget-usd", fmt.Sprintf("%d.%06d", l.MaxMoney/1e6, l.MaxMoney%1e6))
	}
	cmd := agent.Command{Argv: argv, Env: inForeground(env), Preface: l.ImagePreface(), Interrupt: true}
	if len(images) > 0 {
		// An "@file" in the prompt would do for small images, but a large one is silently dropped.
		cmd.Argv = append(cmd.Argv, "--input-format", "stream-json")
		cmd.Wrap = func(text string) string { return userMessage(text, images) }
	}
	cmd.Argv = append(cmd.Argv, l.Args...)
	return cmd, nil
}

func userMessage(text string, images [][]byte) string {
	var content []agent.Object
	for _, data := range images {
		content = append(content, agent.Object{"type": "image", "source": agent.Object{"type": "base64", "media_type": "image/png", "data": data}})
	}
	content = append(content, agent.Object{"type": "text", "text": text})
	return agent.JSONLine(agent.Object{"type": "user", "message": agent.Object{"role": "user", "content": content}})
}

// noWorktrees refuses the worktree that a subagent's own definition asks for, which no rule about tools can see.
const noWorktrees = `{"hooks": {"WorktreeCreate": [{"hooks": [{"type": "command", ` +
	`"command": "echo Work in a worktree would be lost. Do it in the current folder. >&2; exit 2"}]}]}}`

func permissions(l agent.Launch) []string {
	if l.ReadOnly {
		// The project's settings and hooks are not loaded: they are part of the work under review.
		return []string{"--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config", "--setting-sources", "user"}
	}
	// The tools taken away would move the work out of Dir, or past the session's end.
	argv := []string{
		"--permission-mode", "acceptEdits", "--allowedTools", "Bash",
		"--disallowedTools", "EnterWorktree,Agent(isolation:worktree),CronCreate,ScheduleWakeup,Monitor", "--settings", noWorktrees,
	}
	for _, dir := range l.Writable {
		argv = append(argv, "--add-dir", dir)
	}
	return argv
}

// inForeground turns background tasks off, since one keeps the session alive
// after its last message. A slow command is then killed at its timeout, so that
// is raised.
func inForeground(env agent.Env) agent.Env {
	env = env.With("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
	if env.Get("BASH_DEFAULT_TIMEOUT_MS") == "" {
		env = env.With("BASH_DEFAULT_TIMEOUT_MS", "600000")
	}
	return env
}
