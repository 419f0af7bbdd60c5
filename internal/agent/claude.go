package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
)

type claude struct{}

func (claude) Name() string       { return "claude" }
func (claude) ReportsMoney() bool { return true }

func (claude) InstallHint() string {
	return "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, then log in with `claude auth login`."
}

var claudeClouds = []struct{ variable, name string }{
	{"CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock"},
	{"CLAUDE_CODE_USE_MANTLE", "Amazon Bedrock"},
	{"CLAUDE_CODE_USE_ANTHROPIC_AWS", "AWS"},
	{"CLAUDE_CODE_USE_VERTEX", "Google Cloud"},
	{"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "Google Cloud"},
	{"CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry"},
}

var claudeKeys = []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"}

func (claude) Billing(env []string) string {
	for _, cloud := range claudeClouds {
		if switchedOn(env, cloud.variable) {
			return fmt.Sprintf("%s is set, so your %s account will be billed.", cloud.variable, cloud.name)
		}
	}
	if key := firstSet(env, claudeKeys...); key != "" {
		return key + " is set, so that API key will be billed, not a Claude subscription."
	}
	if getenv(env, "CLAUDE_CODE_OAUTH_TOKEN") != "" {
		return "CLAUDE_CODE_OAUTH_TOKEN is set, so that token's Claude subscription will be used."
	}
	return "No API key is in the environment, so Claude Code's own login will be used."
}

func (claude) Command(l Launch) (Command, error) {
	if err := l.check(); err != nil {
		return Command{}, err
	}
	images, err := l.readImages()
	if err != nil {
		return Command{}, err
	}
	argv := append([]string{"claude", "-p", "--output-format", "stream-json", "--verbose"}, claudePermissions(l)...)
	if l.Model != "" {
		argv = append(argv, "--model", l.Model)
	}
	if l.MaxMoney > 0 {
		argv = append(argv, "--max-budget-usd", fmt.Sprintf("%d.%06d", l.MaxMoney/1e6, l.MaxMoney%1e6))
	}
	cmd := Command{Argv: argv, Env: claudeEnv(l), Preface: l.imagePreface(), Interrupt: true}
	if len(images) > 0 {
		// An "@file" in the prompt would do for small images, but a large one is dropped without a word.
		cmd.Argv = append(cmd.Argv, "--input-format", "stream-json")
		cmd.envelop = func(text string) string { return claudeUserMessage(text, images) }
	}
	return cmd, nil
}

func claudeUserMessage(text string, images [][]byte) string {
	type object = map[string]any
	var content []object
	for _, data := range images {
		content = append(content, object{"type": "image", "source": object{"type": "base64", "media_type": "image/png", "data": data}})
	}
	content = append(content, object{"type": "text", "text": text})
	line, _ := json.Marshal(object{"type": "user", "message": object{"role": "user", "content": content}}) // strings and bytes always encode
	return string(line) + "\n"
}

func claudeHome(env []string) string {
	return cmp.Or(getenv(env, "CLAUDE_CONFIG_DIR"), underHome(env, ".claude"))
}

func claudePermissions(l Launch) []string {
	if l.ReadOnly {
		// The project's settings, with their hooks, are the work under review.
		return []string{"--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config", "--setting-sources", "user"}
	}
	// The tools taken away would move the work out of Dir, or past the session's end.
	argv := []string{
		"--permission-mode", "acceptEdits", "--allowedTools", "Bash",
		"--disallowedTools", "EnterWorktree,CronCreate,ScheduleWakeup,Monitor",
	}
	for _, dir := range l.Writable {
		argv = append(argv, "--add-dir", dir)
	}
	return argv
}

func claudeEnv(l Launch) []string {
	// A background task keeps the session alive after its last word. Without
	// them a slow command is killed at its timeout, so that is raised.
	env := with(detached(l.Env), "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
	if getenv(env, "BASH_DEFAULT_TIMEOUT_MS") == "" {
		env = with(env, "BASH_DEFAULT_TIMEOUT_MS", "600000")
	}
	return env
}
