package all_test

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/sys/match"
)

// ordinaryWords are agents' names that code also uses in their everyday sense.
const ordinaryWords match.Words = "cursor"

// mentions lists the texts that name an agent: its name, variables, folders and
// instruction files.
func mentions(d *agent.Descriptor) []string {
	v := d.Variables
	texts := (v.Markers + " " + v.PerSession + " " + v.APIKeys + " " + d.Instructions.Files).List()
	if d.Hooks != nil {
		texts = append(texts, path.Dir(d.Hooks.File)+"/")
	}
	upper := strings.ToUpper(d.Name)
	capital := upper[:1] + d.Name[1:]
	if ordinaryWords.Has(d.Name) {
		return append(texts, `"`+d.Name, "/"+d.Name+`"`, "."+d.Name+`"`, " "+capital, `"`+capital, upper+"_")
	}
	return append(texts, d.Name, capital, upper)
}

// firstMention finds where code names an agent. The text is "" if it does not.
func firstMention(code string, d *agent.Descriptor) (text string, line int) {
	for _, text := range mentions(d) {
		if before, _, found := strings.Cut(code, text); found {
			return text, 1 + strings.Count(before, "\n")
		}
	}
	return "", 0
}

func TestMentions(t *testing.T) {
	for line, want := range map[string]string{
		`if name == "claude" {`: "claude", `codexHome(env)`: "codex", `// as Gemini CLI does`: "gemini", `"AGENTS.md"`: "codex",
		`os.Getenv("ANTHROPIC_API_KEY")`: "claude", `".github/hooks/x.json"`: "copilot",
		`case "cursor":`: "cursor", `// Cursor needs it`: "cursor", `"CURSOR_TRACE_ID"`: "cursor", `".cursor/rules"`: "cursor",
		`c := cursor{rules: r}`: "", `hideCursor()`: "", `summary { cursor: pointer }`: "", `".github/workflows"`: "",
	} {
		named := slices.DeleteFunc(agents.Known(), func(d *agent.Descriptor) bool {
			text, _ := firstMention(line, d)
			return text == ""
		})
		if got := strings.Join(named.Names(), " "); got != want {
			t.Errorf("%s names %q, want %q", line, got, want)
		}
	}
}

func TestSharedCodeNamesNoAgent(t *testing.T) {
	exempt := []string{"internal/testkit", "internal/agent/all/all.go"}
	for _, d := range agents.Known() {
		exempt = append(exempt, "internal/agent/"+d.Name)
	}
	module := os.DirFS("../../..")
	check := func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		skip := slices.Contains(exempt, file) || entry.Name() == "testdata" || strings.HasSuffix(file, "_test.go")
		if skip && entry.IsDir() {
			return fs.SkipDir
		}
		if skip || entry.IsDir() {
			return nil
		}
		data, err := fs.ReadFile(module, file)
		for _, d := range agents.Known() {
			if text, line := firstMention(string(data), d); text != "" {
				t.Errorf("%s:%d has %q. Move that to the agent's folder, and reach it through its Descriptor.", file, line, text)
			}
		}
		return err
	}
	for _, dir := range []string{"cmd", "internal"} {
		if err := fs.WalkDir(module, dir, check); err != nil {
			t.Fatal(err)
		}
	}
}
