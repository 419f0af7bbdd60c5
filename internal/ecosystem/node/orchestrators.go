package node

import (
	"maps"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// A task is one of a package's scripts, or of its targets in nx.
type task struct {
	pkg  jsPackage
	name string
}

// task gives the command for a task, and reports whether the package has it.
func (pkg jsPackage) task(name string) (proof.Check, bool) {
	m, _ := pkg.manager()
	if pkg.script(name) != "" {
		return ecosystem.BuildCheck(name, pkg.dir, m.name+" run "+shell.Quote(name)), true
	}
	target := pkg.nxTarget(name)
	if target["command"] == nil && target["executor"] == nil {
		return proof.Check{}, false
	}
	return ecosystem.BuildCheck(name, pkg.dir, m.exec+"nx run "+shell.Quote(pkg.nxName()+":"+name)), true
}

func (pkg jsPackage) nxProject() formats.Table {
	return pkg.tree.JSON(slash.Join(pkg.dir, "project.json"))
}

func (pkg jsPackage) nxName() string {
	return slices.Concat(pkg.nxProject().List("name"), pkg.doc.List("nx.name"), []string{pkg.doc.Text("name")})[0]
}

func (pkg jsPackage) nxTarget(name string) formats.Table {
	target := formats.Table{}
	maps.Copy(target, formats.AsTable(pkg.doc.At("nx", "targets", name)))
	maps.Copy(target, formats.AsTable(pkg.nxProject().At("targets", name)))
	return target
}

// orchestrated is what turbo's or nx's settings say of a task. The package's own
// settings win over its workspace's, key by key.
func (pkg jsPackage) orchestrated(name string) formats.Table {
	t, root := pkg.tree, pkg.root()
	inTurbo := func(dir, key string) formats.Table {
		doc := t.JSON(t.First(dir, "turbo.json", "turbo.jsonc"))
		if tasks := doc.Table("tasks"); tasks != nil {
			return formats.AsTable(tasks[key])
		}
		return formats.AsTable(doc.At("pipeline", key))
	}
	layers := []formats.Table{formats.AsTable(t.JSON(slash.Join(root.dir, "nx.json")).At("targetDefaults", name)), pkg.nxTarget(name)}
	switch special := inTurbo(root.dir, pkg.doc.Text("name")+"#"+name); {
	case pkg.dir == root.dir && len(pkg.members()) > 0:
		layers = []formats.Table{pkg.nxTarget(name), inTurbo(root.dir, "//#"+name)}
	case special != nil:
		layers = append(layers, special)
	default:
		layers = append(layers, inTurbo(root.dir, name), inTurbo(pkg.dir, name))
	}
	merged := formats.Table{}
	for _, layer := range layers {
		for key, value := range layer {
			inherited, _ := merged[key].([]any)
			if own, ok := value.([]any); ok && match.Words("$TURBO_EXTENDS$ ...").Any(layer.List(key)) {
				value = slices.Concat(inherited, own)
			}
			merged[key] = value
		}
	}
	return merged
}

// dependsOn lists the tasks that must come just before this one.
func (k task) dependsOn() (tasks []task) {
	entries, _ := k.pkg.orchestrated(k.name)["dependsOn"].([]any)
	for _, entry := range entries {
		packages, name := k.pkg.dependency(entry)
		for _, pkg := range packages {
			tasks = append(tasks, task{pkg, name})
		}
	}
	return tasks
}

// dependency reads one entry of dependsOn: "build", "^build", "web#build",
// "web:build", or nx's object for those.
func (pkg jsPackage) dependency(entry any) (packages []jsPackage, name string) {
	root := pkg.root()
	named := func(selectors ...string) []jsPackage {
		return match.Filter(root.withMembers(), func(other jsPackage) bool {
			return slices.ContainsFunc(selectors, func(s string) bool {
				return slash.Matches(s, other.doc.Text("name")) || s == other.nxName() || s == "//" && other.dir == root.dir
			})
		})
	}
	if object := formats.AsTable(entry); object != nil {
		projects := object.List("projects")
		switch {
		case object["dependencies"] == true || slices.Contains(projects, "dependencies"):
			return pkg.localDependencies(), object.Text("target")
		case len(projects) == 0 || slices.Contains(projects, "self"):
			return []jsPackage{pkg}, object.Text("target")
		}
		return named(projects...), object.Text("target")
	}
	text, _ := entry.(string)
	if name, above := strings.CutPrefix(text, "^"); above {
		return pkg.localDependencies(), name
	}
	if owner, name, ok := strings.Cut(text, "#"); ok {
		return named(owner), name
	}
	if owner, name, ok := strings.Cut(text, ":"); ok && pkg.script(text) == "" && len(named(owner)) > 0 {
		return named(owner), name
	}
	return []jsPackage{pkg}, text
}

// prerequisites lists all that must come before the tasks, in order. A package
// that lacks a task passes it on to its own dependencies, as the orchestrators do.
func prerequisites(tasks []task) (order []task) {
	seen := match.Set{}
	var visit func(k task)
	visit = func(k task) {
		for _, before := range k.dependsOn() {
			if key := before.pkg.dir + ecosystem.KeySeparator + before.name; !seen[key] {
				seen[key] = true
				visit(before)
				order = append(order, before)
			}
		}
	}
	for _, k := range tasks {
		visit(k)
	}
	return order
}

// tasksOf lists the tasks that a check runs. A package in which it runs none, as
// when it starts a runner by name, stands for the task that is named for its kind.
func tasksOf(t *ecosystem.Tree, c proof.Check) (tasks []task) {
	for _, pkg := range packagesOf(t, c) {
		names := slices.Sorted(maps.Keys(t.TraceOf(c).Tasks[pkg.manifest()]))
		if names == nil {
			names = []string{string(c.Kind)}
		}
		for _, name := range names {
			tasks = append(tasks, task{pkg, name})
		}
	}
	return tasks
}

// tasksBefore leaves out the tasks that are checks themselves, and those that never end.
func tasksBefore(t *ecosystem.Tree, c proof.Check) (before []proof.Check) {
	if len(orchestratorCalls(t.TraceOf(c))) > 0 {
		return nil // It sees to them itself.
	}
	for _, k := range prerequisites(tasksOf(t, c)) {
		step, defined := k.pkg.task(k.name)
		_, static := ecosystem.KindOfTaskName(k.name)
		settings := k.pkg.orchestrated(k.name)
		endless := settings["persistent"] == true || settings["continuous"] == true
		if defined && !static && !endless && !slices.Contains(scriptNames(proof.KindTest), k.name) {
			before = append(before, step)
		}
	}
	return before
}

const orchestrators = match.Words("turbo lerna nx")

func orchestratorCalls(tr *ecosystem.Trace) []ecosystem.Step {
	return match.Filter(tr.Steps, func(s ecosystem.Step) bool { return orchestrators.Has(s.Name()) })
}

// followOrchestrator follows a tool that runs one script in many packages, and what they depend on.
func followOrchestrator(tr *ecosystem.Trace, c shell.Call) {
	names := append(c.Args.Operands("--filter -F --scope --concurrency"), c.Args.Values("--target", "--targets")...)
	root, filters := packageOf(tr.Tree, c.Dir).root(), c.Args.Values("--filter", "-F", "--scope")
	var tasks []task
	for _, member := range root.members() {
		selected := len(filters) == 0 || slices.ContainsFunc(filters, func(selector string) bool { return member.selectedBy(selector, root.dir) })
		for _, name := range names {
			if selected && member.script(name) != "" {
				tasks = append(tasks, task{member, name})
			}
		}
	}
	if len(tasks) == 0 {
		tr.Unreadable(c)
	}
	for _, k := range append(prerequisites(tasks), tasks...) {
		if k.pkg.script(k.name) != "" {
			k.pkg.run(tr, c, k.name, nil)
		}
	}
}
