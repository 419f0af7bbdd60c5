package agenttest

import (
	"path/filepath"
	"testing"
)

type claude struct{}

func (claude) connect(_ testing.TB, url, _, _ string) []string {
	return []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
}

func (claude) trust(tb testing.TB, env []string, project string) {
	trusted := object{"projects": object{project: object{"hasTrustDialogAccepted": true}}}
	put(tb, filepath.Join(Getenv(env, "HOME"), ".claude.json"), encode(trusted), 0o600)
}
