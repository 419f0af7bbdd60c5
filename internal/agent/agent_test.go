package agent_test

import (
	"image"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/agent"
)

func TestInside(t *testing.T) {
	for env, want := range map[string]string{
		"CLAUDECODE=1": "claude", "CODEX_THREAD_ID=a": "codex", "GEMINI_CLI=1": "gemini", "CURSOR_AGENT=1": "cursor", "COPILOT_CLI=1": "copilot",
		"GEMINI_SESSION_ID=a CLAUDE_PROJECT_DIR=/p": "gemini",
		"CLAUDECODE=1 CLAUDECODE=":                  "",
		// A person's own terminal, in an editor.
		"CLAUDE_CODE_SSE_PORT=1 CURSOR_TRACE_ID=a CODEX_HOME=/c GEMINI_CLI_IDE_SERVER_PORT=1 GEMINI_API_KEY=k": "",
	} {
		if host, ok := agent.Inside(strings.Fields(env)); host != want || ok != (want != "") {
			t.Errorf("%s: %q, %v", env, host, ok)
		}
	}
}

func TestBilling(t *testing.T) {
	for _, c := range []struct{ name, env, settings, want string }{
		{"claude", "", "", "own login"},
		{"claude", "ANTHROPIC_API_KEY=", "", "own login"},
		{"claude", "ANTHROPIC_API_KEY=hush", "", "ANTHROPIC_API_KEY is set"},
		{"claude", "ANTHROPIC_API_KEY=hush CLAUDE_CODE_USE_BEDROCK=0", "", "ANTHROPIC_API_KEY is set"},
		{"claude", "ANTHROPIC_API_KEY=hush CLAUDE_CODE_USE_BEDROCK=1", "", "Amazon Bedrock"},
		{"claude", "CLAUDE_CODE_OAUTH_TOKEN=hush", "", "subscription will be used"},
		{"codex", "", "not toml", "own login"},
		{"codex", "OPENAI_API_KEY=hush", "", "own login"},
		{"codex", "CODEX_API_KEY=hush", "", "CODEX_API_KEY is set"},
		{"codex", "AZURE_KEY=hush", "model_provider = 'azure'\nmodel_providers.azure.env_key = 'AZURE_KEY'", "AZURE_KEY is set"},
		{"codex", "CODEX_API_KEY=hush", "model_provider = 'amazon-bedrock'", "amazon-bedrock"},
		{"gemini", "", "{", "own login"},
		{"gemini", "GEMINI_API_KEY=hush", "", "GEMINI_API_KEY is set"},
		{"gemini", "GEMINI_API_KEY=hush", `{/* mine */ "security": {"auth": {"selectedType": "oauth-personal"}}}`, "will not be billed"},
		{"gemini", "GOOGLE_GENAI_USE_VERTEXAI=true", "", "Google Cloud"},
	} {
		home := t.TempDir()
		write(t, filepath.Join(home, userSettings[c.name]), c.settings)
		got := lookup(t, c.name).Billing(append(strings.Fields(c.env), "HOME="+home))
		if !strings.Contains(got, c.want) || strings.Contains(got, "hush") {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestCommandKeepsLoginsAndDropsSessions(t *testing.T) {
	kept := []string{"CLAUDE_CODE_OAUTH_TOKEN=hush", "CODEX_API_KEY=hush", "GEMINI_API_KEY=hush", "LOOPPROOF_ATTEST_KEY=hush", "LOOPPROOF_STORE=hush"}
	env := append([]string{"CLAUDECODE=1", "CODEX_SANDBOX=seatbelt", "GEMINI_CLI=1", "CURSOR_AGENT=1"}, kept...)
	for _, name := range agent.Names() {
		l := agent.Launch{Dir: t.TempDir(), Temp: t.TempDir(), Env: slices.Clone(env), Model: "m1"}
		cmd, err := lookup(t, name).Command(l)
		must(t, err)
		if _, inside := agent.Inside(cmd.Env); inside || !slices.Equal(cmd.Env[:len(kept)], kept) || !slices.Equal(l.Env, env) {
			t.Errorf("%s: %q from %q", name, cmd.Env, l.Env)
		}
		if argv := strings.Join(cmd.Argv, " "); strings.Contains(argv, "hush") || !strings.Contains(argv, "--model m1") || cmd.Argv[0] != name {
			t.Errorf("%s: %s", name, argv)
		}
		if got := cmd.Stdin("prompt"); got != "prompt" {
			t.Errorf("%s: stdin %q", name, got)
		}
	}
}

func TestCommandRefusesWhatWouldBeMisread(t *testing.T) {
	dir := t.TempDir()
	torn, whole := filepath.Join(dir, "torn.png"), noise(t, image.Pt(8, 8))
	write(t, torn, whole[:len(whole)/2])
	for cause, l := range map[string]agent.Launch{
		"--yolo":   {Model: "--yolo"},
		"negative": {MaxMoney: -1},
		"absolute": {Writable: []string{"out"}},
		"gone.png": {Images: []string{filepath.Join(dir, "gone.png")}},
		"torn.png": {Images: []string{torn}},
	} {
		l.Dir, l.Temp = dir, t.TempDir()
		for _, name := range agent.Names() {
			if _, err := lookup(t, name).Command(l); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s, %s: %v", name, cause, err)
			}
		}
	}
}
