package codex

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"loopproof/internal/agent"
)

// trustConfig is what the user's config.toml says of projects and hooks.
type trustConfig struct {
	Features struct{ Hooks *bool }
	Projects map[string]struct {
		Level string `toml:"trust_level"`
	}
	Hooks struct {
		State map[string]struct {
			Hash    string `toml:"trusted_hash"`
			Enabled *bool
		}
	}
}

func obstacles(in agent.Installation) (found []agent.Obstacle) {
	var trust trustConfig
	config := filepath.Join(state.Dir(in.Env), "config.toml")
	if data, err := os.ReadFile(config); err == nil && toml.Unmarshal(data, &trust) != nil {
		return []agent.Obstacle{{Code: "unreadable", Problem: config + " is not valid", Remedy: "Start `codex`, which says what is wrong with it."}}
	}
	if on := trust.Features.Hooks; on != nil && !*on {
		found = append(found, agent.Obstacle{Code: "disabled", Problem: config + " turns the feature hooks off", Remedy: "Remove that setting."})
	}
	trusted := false
	for dir, project := range trust.Projects {
		trusted = trusted || project.Level == "trusted" && in.Within(dir)
	}
	if !trusted {
		found = append(found, agent.Obstacle{Code: "untrusted", Problem: "you have not yet trusted this folder", Remedy: "Start `codex` here, and answer its question."})
	}
	var unreviewed []string
	for _, hook := range in.Hooks {
		event := snakeCase(hook.Event)
		approval := trust.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", in.File, event, hook.Group, hook.Index)]
		if approval.Hash != approvalHash(event, hook) || approval.Enabled != nil && !*approval.Enabled {
			unreviewed = append(unreviewed, hook.Event)
		}
	}
	if len(unreviewed) > 0 {
		found = append(found, agent.Obstacle{
			Code: "untrusted", Problem: "Codex skips the hooks that you have not approved as they are now: " + strings.Join(unreviewed, ", "),
			Remedy: "Start `codex` here, and review them with /hooks.",
		})
	}
	return found
}

// approvalHash is the digest by which Codex remembers a hook that was approved.
func approvalHash(event string, hook agent.InstalledHook) string {
	identity := agent.JSONLine(agent.Object{"event_name": event, "hooks": []agent.Object{{"async": false, "command": hook.Command, "timeout": hook.Timeout, "type": "command"}}})
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.TrimSpace(identity))))
}

func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}
