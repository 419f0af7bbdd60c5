package python

import (
	"cmp"
	"path"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/slash"
)

func projectName(t *ecosystem.Tree, manifest string) string {
	if path.Ext(manifest) != ".toml" {
		return ""
	}
	doc := t.TOML(manifest)
	return cmp.Or(doc.Text("project.name"), doc.Text("tool.poetry.name"))
}

// topModules lists the top-level modules and packages of the project in dir.
func topModules(t *ecosystem.Tree, dir string) (names []string) {
	for _, p := range t.Under(dir) {
		if isPython(p) && !t.TestSide(p) {
			top, _, _ := strings.Cut(strings.TrimPrefix(slash.Below(p, dir), "src/"), "/")
			names = append(names, strings.TrimSuffix(top, ".py"))
		}
	}
	return names
}

func localProjects(t *ecosystem.Tree) map[string][]string {
	paths := map[string][]string{}
	for _, p := range t.Own("pyproject.toml") {
		paths[p] = formats.RelativePathsIn(t.TOML(p).Only("tool.uv.sources", "tool.poetry.dependencies", "tool.poetry.group"))
	}
	for _, p := range t.Own("requirements.txt") {
		paths[p] = formats.RelativePaths(ecosystem.Uncommented.Compiled().FindAllString(t.Text(p), -1))
	}
	return paths
}
