package all_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/testkit/agenttest/conformance"
)

func TestEachAgentIsOneFolderThatRunsTheSuite(t *testing.T) {
	entries, err := os.ReadDir("..")
	if err != nil {
		t.Fatal(err)
	}
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "all" && entry.Name() != "testdata" {
			folders = append(folders, entry.Name())
		}
	}
	if listed := slices.Sorted(slices.Values(agents.Known().Names())); !slices.Equal(folders, listed) {
		t.Errorf("the folders are %v, and the registry lists %v", folders, listed)
	}
	for _, name := range folders {
		if test := filepath.Join("..", name, name+"_test.go"); !strings.Contains(conformance.ReadFile(test), "conformance.Run(") {
			t.Errorf("%s does not call conformance.Run", test)
		}
	}
}

func TestTheConversationOfAnAgentWithinAnother(t *testing.T) {
	for env, want := range map[string]string{
		"": "",
		"CLAUDE_CODE_SESSION_ID=outer CODEX_THREAD_ID=inner":     "inner",
		"GEMINI_SESSION_ID=outer CLAUDE_CODE_SESSION_ID=inner":   "inner",
		"CODEX_THREAD_ID=subagent CODEX_SESSION_ID=conversation": "conversation",
	} {
		if got := agents.Session(strings.Fields(env)); got != want {
			t.Errorf("%s: %q, want %q", env, got, want)
		}
	}
}

func TestWhatIsInstructions(t *testing.T) {
	for file, want := range map[string]bool{
		"AGENTS.md": true, "web/CLAUDE.local.md": true, ".gemini/settings.json": true,
		"README.md": false, "MY-AGENTS.md": false, "AGENTS.md/a": false, ".codex": false, "web/.codex/config.toml": false,
	} {
		if agents.IsInstructions(file) != want {
			t.Errorf("%s: want %t", file, want)
		}
	}
}
