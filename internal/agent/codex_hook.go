package agent

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"loopproof/internal/sys/disk"
)

var codexHost = Host{
	Name: "codex", Title: "Codex", File: ".codex/hooks.json",
	Prompts: "Codex asks whether you trust this folder, and then says \"Hooks need review\". Until you approve them, it skips them without a word.",
	events: []hookEvent{
		{"SessionStart", SessionStart}, {"UserPromptSubmit", Prompt}, {"PreToolUse", BeforeTool}, {"PostToolUse", AfterTool}, {"Stop", Stop},
	},
	tools:    toolNames{shell: "Bash", edit: "apply_patch", read: "view_image", inert: "update_plan web_search"},
	finish:   finishCodex,
	layout:   layout{timeout: "timeout", perSecond: 1},
	programs: []string{"codex"}, folder: ".codex",
	obstacles: codexObstacles,
}

// finishCodex looks in the transcript, because the payload of a command that
// failed is just like that of one that passed.
func finishCodex(p *payload, c *Call) {
	if !c.shell {
		c.returned(p.Response, "")
		return
	}
	c.Output, _ = p.Response.(string)
	if code := codexExit(p.Transcript, p.CallID); code != nil {
		c.exited(*code)
		return
	}
	c.unknown("Codex did not say how it exited; run it with `loopproof exec -- CMD`")
}

// codexExit reads only the end of the transcript, which grows all session long.
func codexExit(transcript, id string) (code *int) {
	const window = 8 << 20
	info, err := os.Stat(transcript)
	if err != nil || !info.Mode().IsRegular() || id == "" {
		return nil
	}
	file, err := os.Open(transcript)
	if err != nil {
		return nil
	}
	defer file.Close()
	end := make([]byte, min(window, info.Size()))
	if _, err := io.ReadFull(io.NewSectionReader(file, info.Size()-int64(len(end)), window), end); err != nil {
		return nil
	}
	for line := range bytes.Lines(end) {
		if !bytes.Contains(line, []byte(id)) {
			continue
		}
		var record struct {
			Payload struct {
				Type string
				Item struct {
					Type, ID string
					Exit     any `json:"exit_code"`
				}
			}
		}
		decode(line, &record)
		item := record.Payload.Item
		if exit, ok := item.Exit.(float64); ok && record.Payload.Type == "item_completed" && item.Type == "CommandExecution" && item.ID == id {
			code = new(int(exit))
		}
	}
	return code
}

// codexTrust is what the user's config.toml says of projects and hooks.
type codexTrust struct {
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

func codexObstacles(s site) (found []Obstacle) {
	var trust codexTrust
	config := filepath.Join(codexHome(s.env), "config.toml")
	if data, err := os.ReadFile(config); err == nil && toml.Unmarshal(data, &trust) != nil {
		return []Obstacle{{Code: "unreadable", Problem: config + " is not valid", Remedy: "Start `codex`, which says what is wrong with it."}}
	}
	if on := trust.Features.Hooks; on != nil && !*on {
		found = append(found, Obstacle{Code: "disabled", Problem: config + " turns the feature hooks off", Remedy: "Remove that setting."})
	}
	trusted := false
	for dir, project := range trust.Projects {
		trusted = trusted || project.Level == "trusted" && disk.Holds(dir, s.project)
	}
	if !trusted {
		found = append(found, Obstacle{Code: "untrusted", Problem: "you have not yet trusted this folder", Remedy: "Start `codex` here, and answer its question."})
	}
	var unreviewed []string
	for _, hook := range s.hooks {
		event := snakeCase(hook.event)
		state := trust.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", s.file, event, hook.group, hook.index)]
		if state.Hash != codexHash(event, hook) || state.Enabled != nil && !*state.Enabled {
			unreviewed = append(unreviewed, hook.event)
		}
	}
	if len(unreviewed) > 0 {
		found = append(found, Obstacle{
			Code: "untrusted", Problem: "Codex skips the hooks that you have not approved as they are now: " + strings.Join(unreviewed, ", "),
			Remedy: "Start `codex` here, and review them with /hooks.",
		})
	}
	return found
}

// codexHash is the digest by which Codex remembers a hook that was approved.
func codexHash(event string, hook installedHook) string {
	identity := jsonLine(object{"event_name": event, "hooks": []object{{"async": false, "command": hook.command, "timeout": hook.timeout, "type": "command"}}})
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
