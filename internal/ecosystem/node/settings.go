package node

import (
	"path"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

var (
	loadingSetting = match.Regexp(`\b(?:setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown|testEnvironment|environment|reporters?|runner|` +
		`testRunner|testSequencer|sequencer|snapshotSerializers|snapshotResolver|resolver|transform|preset|testResultsProcessor|` +
		`supportFile|require|preload|extends)["']?\s*[:=]\s*(\[[^\]]*\]|\{[^}]*\}|\w[\w.]*\(.*|[^,\n]*(?:\n\s+- .*)*)`)
	settingPath = match.Regexp(`[\w@./-]+`)
)

// loadedBySettings records the files that a tool's configuration has it load,
// such as setup files, reporters and the configuration that it extends.
func loadedBySettings(tr *ecosystem.Trace, c shell.Call) {
	var files []string
	for dir := range slash.Upwards(c.Dir) {
		files = append(files, match.Filter(tr.Tree.In(dir), func(p string) bool {
			return tr.Tree.NamedLikeConfig(p) || isViteConfig(p) || path.Base(p) == "package.json"
		})...)
	}
	for _, named := range c.Args.Values("-c", "--config") {
		files = append(files, slash.Join(c.Dir, named))
	}
	for len(files) > 0 {
		config := files[0]
		if files = files[1:]; !tr.Once("settings", config) {
			continue
		}
		for _, p := range filesLoadedBy(tr.Tree, config) {
			if tr.Roles[p] = proof.RoleConfig; path.Ext(p) == ".json" {
				files = append(files, p)
			}
		}
	}
}

func filesLoadedBy(t *ecosystem.Tree, config string) []string {
	text := t.Text(config)
	if path.Base(config) == "package.json" {
		// Elsewhere in it, "require" names what the package exports.
		text = t.JSON(config).Only(packageCheckKeys...).String()
	}
	var found []string
	for _, m := range loadingSetting.Compiled().FindAllStringSubmatch(text, -1) {
		for _, word := range settingPath.Compiled().FindAllString(strings.ReplaceAll(m[1], "<rootDir>", "."), -1) {
			if p := findJSFile(t, slash.Join(slash.Dir(config), word)); p != "" && strings.ContainsAny(word, "./") && strings.Trim(word, "./") != "" && !t.IsManifest(p) {
				found = append(found, p)
			}
		}
	}
	return found
}

func isViteConfig(p string) bool { return slash.Stem(p) == "vite.config" }
