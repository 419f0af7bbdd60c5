package deno

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// A project is a folder with a deno.json. Its file is "" where there is none.
type project struct {
	tree      *ecosystem.Tree
	file, dir string
	doc       formats.Table
}

func projectIn(t *ecosystem.Tree, file string) project {
	return project{t, file, slash.Dir(file), t.JSON(file)}
}

// projectOf is the one that holds a folder.
func projectOf(t *ecosystem.Tree, dir string) project {
	return projectIn(t, t.Nearest(dir, manifests.List()...))
}

// projects lists the tree's own, outer ones first.
func projects(t *ecosystem.Tree) (all []project) {
	for _, name := range manifests.List() {
		for _, file := range t.Own(name) {
			if p := projectOf(t, slash.Dir(file)); p.file == file {
				all = append(all, p)
			}
		}
	}
	slices.SortFunc(all, func(a, b project) int { return strings.Compare(a.dir, b.dir) })
	return all
}

// lists reports whether the project is a workspace that has a member in dir.
func (p project) lists(dir string) bool {
	return dir != p.dir && slices.ContainsFunc(slices.Concat(p.doc.List("workspace"), p.doc.List("workspace.members")), func(glob string) bool {
		return slash.Matches(slash.Join(p.dir, glob), dir)
	})
}

// root is the workspace that the project belongs to, or itself.
func (p project) root() project {
	for dir := range slash.Upwards(p.dir) {
		if above := projectOf(p.tree, dir); above.lists(p.dir) {
			return above
		}
	}
	return p
}

func (p project) members() []project {
	return match.Filter(projects(p.tree), func(m project) bool { return p.lists(m.dir) })
}

func packageName(t *ecosystem.Tree, manifest string) string { return t.JSON(manifest).Text("name") }

func localPackages(t *ecosystem.Tree) map[string][]string {
	paths := map[string][]string{}
	for _, p := range projects(t) {
		paths[p.file] = formats.RelativePathsIn(p.doc.Only("imports", "links", "patch"))
	}
	return paths
}

// fetches downloads what a project asks of registries. Deno runs no install script unless it is told to.
func fetches(t *ecosystem.Tree) (steps []ecosystem.Install) {
	for _, p := range projects(t) {
		lock := slash.Join(p.dir, "deno.lock")
		inputs := p.doc.Only("imports").String() + t.Text(lock)
		if p.root().dir != p.dir || !match.ContainsAny(inputs, "jsr:", "npm:", "https:") || p.doc["allowScripts"] != nil || t.Has(slash.Join(p.dir, "package.json")) {
			continue
		}
		command := "deno install --no-lock"
		if t.Has(lock) {
			command = "deno install --frozen"
		}
		steps = append(steps, ecosystem.Install{Dir: p.dir, Command: command, Inputs: inputs})
	}
	return steps
}
