package node

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// follow traces the package scripts that a call runs.
func follow(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	if managerNames.Has(c.Name()) {
		return followManager(tr, c)
	}
	// These run scripts, but may pass over some, and print more than those do.
	c.Certain = false
	switch name := c.Name(); {
	case match.Words("npm-run-all npm-run-all2 run-s run-p").Has(name):
		for _, task := range c.Args.Operands("--max-parallel") {
			packageOf(tr.Tree, c.Dir).runMatching(tr, c, task)
		}
	case name == "concurrently":
		followConcurrently(tr, c)
	case orchestrators.Has(name):
		followOrchestrator(tr, c)
	case name == "node" && len(c.Args.Values("--run")) > 0:
		packageOf(tr.Tree, c.Dir).run(tr, c, c.Args.Values("--run")[0], nil)
	default:
		if used, known := tr.Tree.ToolOf(c); known && used.Ecosystem.Name == "node" {
			loadedBySettings(tr, c)
		}
		return ecosystem.NotATask
	}
	return ecosystem.PartlyFollowed
}

// run follows a script that from starts, with those before and after it. Each
// is recorded even if the package lacks it, since adding it would change the check.
func (pkg jsPackage) run(tr *ecosystem.Trace, from shell.Call, name string, args []string) {
	for _, step := range scriptSteps(name) {
		source := pkg.script(step)
		if !tr.Task(pkg.manifest(), step) || source == "" {
			continue
		}
		if step == name {
			source += " " + quoteAll(args)
		}
		// Not every manager runs the scripts before and after.
		tr.Shell(source, shell.Call{Dir: pkg.dir, Certain: from.Certain && step == name, Optional: from.Optional})
	}
}

func quoteAll(args []string) string {
	var quoted []string
	for _, arg := range args {
		if arg != "--" && shell.Known(arg) {
			quoted = append(quoted, shell.Quote(arg))
		}
	}
	return strings.Join(quoted, " ")
}

var scriptStem = match.Regexp(`^[\w:-]*`)

// runMatching follows the scripts that a pattern such as test:* or /^test:/ selects.
func (pkg jsPackage) runMatching(tr *ecosystem.Trace, from shell.Call, task string) {
	from.Certain = false
	task, _, _ = strings.Cut(task, " ")
	prefix, _, wild := strings.Cut(task, "*")
	if expr, ok := strings.CutPrefix(task, "/"); ok {
		prefix, wild = scriptStem.Compiled().FindString(strings.TrimPrefix(expr, "^")), true
	}
	if !wild {
		pkg.run(tr, from, task, nil)
		return
	}
	for _, name := range pkg.doc.Table("scripts").Keys() {
		if strings.HasPrefix(name, prefix) {
			pkg.run(tr, from, name, nil)
		}
	}
}

// selected lists the packages in which a manager that starts in from does its work.
func selected(t *ecosystem.Tree, from string, m managerCall) []jsPackage {
	dir := from
	for _, named := range m.Dirs {
		if resolved, ok := shell.Resolve(from, named); ok {
			dir = resolved
		}
	}
	pkg := packageOf(t, dir)
	if !m.All && len(m.Filters) == 0 {
		return []jsPackage{pkg}
	}
	return match.Filter(pkg.root().members(), func(member jsPackage) bool {
		return len(m.Filters) == 0 || slices.ContainsFunc(m.Filters, func(selector string) bool { return member.selectedBy(selector, dir) })
	})
}

// selectedBy reports whether a filter, given in dir, may take in the package. One
// that we cannot evaluate may take in any.
func (pkg jsPackage) selectedBy(selector, dir string) bool {
	name, folder := pkg.doc.Text("name"), slash.Join(dir, selector)
	byName := slash.Matches(selector, name) || slash.Matches(selector, path.Base(name))
	byFolder := slash.Matches(folder, pkg.dir) || slash.Within(pkg.dir, folder)
	return byName || byFolder || match.ContainsAny(selector, "...", "!", "[", "{", shell.Unknown)
}

// managerChores are the managers' own commands, which check nothing.
const managerChores = match.Words("install i ci add audit pack link config version rebuild")

// harmlessOption matches the options that neither keep a script from running nor
// run another. Those after a script's name mostly belong to the script.
var harmlessOption = match.Regexp(`^(?:-[sC]|--(?:prefix|dir|cwd|silent|if-present|run|ci|coverage|watch|watchAll|runInBand|reporter|verbose|passWithNoTests|offline))$`)

func followManager(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	m := readManagerCall(c.Args)
	if len(m.Rest) == 0 || !m.Explicit && managerChores.Has(m.Rest[0]) {
		return ecosystem.NotATask
	}
	// Without "run", bun may take the word for a command of its own, or for a file.
	bare := c.Name() == "bun" && !m.Explicit
	if c.Name() == "bun" && tr.Tree.IsCode(m.Rest[0]) || bare && m.Rest[0] == "test" && len(m.Filters) == 0 {
		loadedBySettings(tr, c)
		return ecosystem.NotATask
	}
	onePackage := !m.All && len(m.Filters) == 0 && !c.Args.BeforeDashes().Has("-w") && shell.Known(strings.Join(m.Dirs, ""))
	whole := onePackage && !bare
	c.Certain = c.Certain && whole && c.Args.OnlyOptions(harmlessOption)
	for _, pkg := range selected(tr.Tree, c.Dir, m) {
		whole = pkg.start(tr, c, m.Rest) && whole
	}
	if whole {
		return ecosystem.WhollyFollowed
	}
	return ecosystem.PartlyFollowed
}

// start follows what a manager does with the rest of its command line, and
// reports whether that is sure.
func (pkg jsPackage) start(tr *ecosystem.Trace, c shell.Call, rest shell.Command) bool {
	name, inner := rest[0], c
	inner.Dir, inner.Args = pkg.dir, rest
	_, defined := pkg.doc.At("scripts", name).(string)
	_, isTool := tr.Tree.ToolOf(inner)
	installed := pkg.tree.Has(slash.Join(pkg.dir, "node_modules/.bin", name))
	isProgram := installed || isTool || pkg.has(name) || name == "node"
	switch {
	case name == "exec" && len(rest) > 1:
		inner.Args, inner.Certain = rest[1:], false
		tr.Run(inner)
		return false
	case !defined && isProgram && c.Name() != "npm":
		// All but npm run a program of that name, until a script takes it over.
		tr.Task(pkg.manifest(), name)
		inner.Certain = c.Certain && installed
		tr.Run(inner)
		return installed
	case strings.HasPrefix(name, "/"):
		pkg.runMatching(tr, c, name)
		return false
	}
	pkg.run(tr, c, name, rest[1:])
	return defined || c.Args.Has("--if-present")
}

func followConcurrently(tr *ecosystem.Trace, c shell.Call) {
	for _, command := range c.Args.Operands("-n --names -c --prefix-colors -m --max-processes -s --success -p --prefix") {
		if prefix, task, short := strings.Cut(command, ":"); short && managerNames.Has(prefix) {
			packageOf(tr.Tree, c.Dir).runMatching(tr, c, task)
		} else {
			tr.Shell(command, c)
		}
	}
}

// kindOfScript goes by the script's name, or by the tool that is run in a script's place.
func kindOfScript(r *ecosystem.Registry, c shell.Call) (proof.Kind, bool) {
	operands := c.Args.Operands(managerValued)
	if len(operands) > 0 && operands[0] == "run" {
		operands = operands[1:]
	}
	if len(operands) == 0 {
		return "", false
	}
	if kind, ok := ecosystem.KindOfTaskName(operands[0]); ok {
		return kind, true
	}
	tool, known := r.ToolOf(shell.Call{Args: operands})
	return tool.Kind, known
}
