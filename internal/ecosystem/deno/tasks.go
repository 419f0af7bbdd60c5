package deno

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// A task is one entry of a deno.json's tasks.
type task struct {
	project       project
	name, command string
	dependencies  []string
	// plain means that it says nothing which we do not know.
	plain bool
}

func (p project) task(name string) (task, bool) {
	entry := p.doc.At("tasks", name)
	if command, ok := entry.(string); ok {
		return task{project: p, name: name, command: command, plain: true}, true
	}
	fields := formats.AsTable(entry)
	known := fields.Only("command", "description", "dependencies")
	return task{p, name, fields.Text("command"), fields.List("dependencies"), len(known) == len(fields)}, entry != nil
}

// A taskCall is a `deno task` command line, taken apart.
type taskCall struct {
	name string
	// options come before the name, and args after it.
	options shell.Command
	args    []string
}

func readTaskCall(c shell.Command) (taskCall, bool) {
	name, at := verb(c)
	for i := at + 1; i < len(c) && name == "task"; i++ {
		if match.Words("-c --config --cwd -f --filter --lock").Has(c[i]) {
			i++
		} else if shell.IsOperand(c[i]) {
			return taskCall{c[i], slices.Delete(slices.Clone(c[:i]), at, at+1), c[i+1:]}, true
		}
	}
	return taskCall{}, false
}

// A plan is what a call of `deno task` runs.
type plan struct {
	// tasks come after those that they depend on.
	tasks []task
	// missing are the names that no deno.json defines.
	missing []string
	// plain means that running the tasks one by one, each in its project's folder, does what the call would.
	plain bool
	seen  match.Set
}

var quietOption = match.Regexp(`^(?:-q|--quiet)$`)

func (call taskCall) plan(t *ecosystem.Tree, dir string) plan {
	from := projectOf(t, dir)
	for _, named := range call.options.Values("-c", "--config") {
		file, _ := shell.Resolve(dir, named)
		from = projectIn(t, file)
	}
	all := []project{from}
	if call.options.Has("-r", "--recursive") || call.options.Values("-f", "--filter") != nil {
		all = append(from.root().members(), from.root())
	}
	pl := plan{plain: call.options.OnlyOptions(quietOption) && !strings.Contains(call.name, "*"), seen: match.Set{}}
	for _, p := range all {
		names := []string{call.name}
		if strings.Contains(call.name, "*") {
			names = match.Filter(p.doc.Table("tasks").Keys(), func(name string) bool { return slash.Matches(call.name, name) })
		}
		for _, name := range names {
			pl.add(p, name)
		}
	}
	return pl
}

// add takes in a task of the project's, or else of its workspace's.
func (pl *plan) add(p project, name string) {
	k, defined := p.task(name)
	if !defined && !p.servesNode() {
		k, defined = p.root().task(name)
	}
	key := k.project.file + ecosystem.KeySeparator + name
	if done, begun := pl.seen[key]; begun || !defined {
		// Deno refuses a task that depends on itself.
		if pl.plain = pl.plain && done; !defined {
			pl.missing = append(pl.missing, name)
		}
		return
	}
	pl.seen[key] = false
	for _, dependency := range k.dependencies {
		pl.add(k.project, dependency)
	}
	pl.seen[key], pl.tasks, pl.plain = true, append(pl.tasks, k), pl.plain && k.plain
}

// source is the task's command with the call's arguments, which only the task that was asked for gets.
func (call taskCall) source(k task) string {
	if k.name != call.name {
		return k.command
	}
	words := []string{k.command}
	for _, arg := range match.Filter(call.args, shell.Known) {
		words = append(words, shell.Quote(arg))
	}
	return strings.Join(words, " ")
}

// follow traces the tasks that a call runs.
func follow(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	call, ok := readTaskCall(c.Args)
	if !ok {
		return ecosystem.NotATask
	}
	from := shell.Call{Dir: c.Dir, Optional: c.Optional}
	if call.options.Has("--eval") {
		tr.Shell(call.name, from)
		return ecosystem.PartlyFollowed
	}
	pl, nearest := call.plan(tr.Tree, c.Dir), projectOf(tr.Tree, c.Dir)
	// Adding a task of that name would change the check.
	for _, name := range append(pl.missing, call.name) {
		tr.Task(nearest.file, name)
	}
	// It runs a package's script in place of a task that is missing.
	for _, name := range pl.missing {
		tr.Run(shell.Call{Dir: c.Dir, Args: shell.Command{"npm", "run", name}, Optional: c.Optional})
	}
	for _, k := range pl.tasks {
		tr.Task(k.project.file, k.name)
		from.Dir, from.Certain = k.project.dir, c.Certain && pl.plain
		for _, named := range call.options.Values("--cwd") {
			from.Dir, _ = shell.Resolve(c.Dir, named)
		}
		if source := call.source(k); tr.Once("deno task", from.Dir, source) {
			tr.Shell(source, from)
		}
	}
	if pl.plain {
		return ecosystem.WhollyFollowed
	}
	return ecosystem.PartlyFollowed
}

func kindOfTask(_ *ecosystem.Registry, c shell.Call) (proof.Kind, bool) {
	call, _ := readTaskCall(c.Args)
	return ecosystem.KindOfTaskName(call.name)
}
