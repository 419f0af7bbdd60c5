package home

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/jsonc"
	"loopproof/internal/sys/keys"
	"loopproof/internal/sys/redact"
)

// A Reach says how many names LearnSecrets may look at in its search for .env files.
type Reach int

const (
	// Near costs a hook next to nothing. A scan of the project finds the rest.
	Near Reach = 300
	// Far is for a command that shows a record, and may scan nothing.
	Far Reach = 100_000
)

// LearnSecrets tells the redactor of a project's secrets: those in its .env files, and in
// the folders above it in its repository, and those that its settings name or hold.
func LearnSecrets(project string, reach Reach) {
	redact.LearnFolder(project, int(reach), holdsNoSettings)
	if repo := git.Find(project); repo != nil {
		dir := project
		for range strings.Count(repo.Prefix, "/") {
			dir = filepath.Dir(dir)
			redact.LearnFolder(dir, 0, holdsNoSettings)
		}
	}
	// A mistake in another setting must not switch this one off.
	settings := readSettings(filepath.Join(project, proof.PolicyFile))
	redact.LearnNames(textsIn(settings["redact"])...)
	redact.LearnSettings(textsIn(settings))
}

// holdsNoSettings reports a folder of git's, or of a tool's making.
func holdsNoSettings(name string) bool {
	return name == ".git" || slices.ContainsFunc(toolfiles.Known().Byproducts, func(b toolfiles.Byproduct) bool {
		return !b.MayBeSource && b.In == "" && b.Names.Has(name)
	})
}

// readSettings gives nil for a file that cannot be read. Whoever needs the settings says why.
func readSettings(path string) (settings map[string]any) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > jsonc.MaxSize {
		return nil
	}
	data, _ := os.ReadFile(path)
	data, _ = jsonc.PlainText(data)
	data, _ = hujson.Standardize(data)
	_ = json.Unmarshal(data, &settings)
	return settings
}

// textsIn lists the strings in a JSON value, in a fixed order.
func textsIn(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			texts = append(texts, textsIn(value[name])...)
		}
	}
	return texts
}

// vaultIn keeps the secrets that records need under the key of the state in dir.
func vaultIn(dir string) redact.Vault {
	return redact.Vault{Key: func(create bool) ([]byte, error) { return keys.Ring{Home: dir, ReadOnly: !create}.Sealing() }}
}
