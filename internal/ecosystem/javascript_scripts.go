package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

func (javascript) follow(tr *trace, c call) bool {
	pkg := packageOf(tr.tree, c.dir)
	switch c.name() {
	case "npm", "pnpm", "yarn", "bun":
		return followManager(tr, c)
	case "npm-run-all", "npm-run-all2", "run-s", "run-p":
		for _, task := range c.args.Operands("--max-parallel") {
			pkg.runMatching(tr, task)
		}
	case "concurrently":
		for _, command := range c.args.Operands("-n --names -c --prefix-colors -m --max-processes -s --success -p --prefix") {
			if prefix, task, short := strings.Cut(command, ":"); short && scriptRunners.Has(prefix) {
				pkg.runMatching(tr, task)
			} else {
				tr.shell(command, c.dir, "")
			}
		}
	case "turbo", "lerna", "nx":
		followOrchestrator(tr, c, pkg)
	default:
		if scripts := c.args.Values("--run"); c.name() == "node" && len(scripts) > 0 {
			pkg.run(tr, scripts[0], nil)
			return true
		}
		if used, _ := toolOf(c); used.lang == langJS {
			loadedBySettings(tr, c)
		}
		return false
	}
	return true
}

// run follows a script with those before and after it. Each is recorded even
// if the package lacks it, since adding it would change the check.
func (pkg jsPackage) run(tr *trace, name string, args []string) {
	for _, step := range shell.ScriptSteps(name) {
		source := pkg.script(step)
		if !tr.task(pkg.manifest(), step) || source == "" {
			continue
		}
		if step == name {
			source += " " + quoteAll(args)
		}
		tr.shell(source, pkg.dir, "")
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

// runMatching follows the scripts that a pattern such as test:* or /^test:/ selects.
func (pkg jsPackage) runMatching(tr *trace, task string) {
	task, _, _ = strings.Cut(task, " ")
	prefix, _, wild := strings.Cut(task, "*")
	if expr, ok := strings.CutPrefix(task, "/"); ok {
		prefix, wild = scriptStem.Compiled().FindString(strings.TrimPrefix(expr, "^")), true
	}
	if !wild {
		pkg.run(tr, task, nil)
		return
	}
	for _, name := range pkg.doc.table("scripts").keys() {
		if strings.HasPrefix(name, prefix) {
			pkg.run(tr, name, nil)
		}
	}
}

var (
	scriptStem = match.Regexp(`^[\w:-]*`)
	// These are the managers' own commands, which check nothing.
	managerChores = match.Words("install i ci add audit pack link config version rebuild")
)

// selected lists the packages in which a manager that starts in from does its work.
func selected(t *tree, from string, m shell.ManagerCall) []jsPackage {
	dir := from
	for _, named := range m.Dirs {
		if resolved, ok := resolve(from, named); ok {
			dir = resolved
		}
	}
	pkg := packageOf(t, dir)
	if !m.All && len(m.Filters) == 0 {
		return []jsPackage{pkg}
	}
	return filter(pkg.root().members(), func(member jsPackage) bool {
		return len(m.Filters) == 0 || slices.ContainsFunc(m.Filters, func(selector string) bool {
			// A selector that we cannot evaluate may take in any member.
			name := member.doc.text("name")
			return containsAny(selector, "...", "!", "[", "{", shell.Unknown) || matches(selector, name) || matches(selector, path.Base(name)) ||
				matches(join(dir, selector), member.dir) || within(member.dir, join(dir, selector))
		})
	})
}

func followManager(tr *trace, c call) bool {
	m := shell.ReadManagerCall(c.args)
	if len(m.Rest) == 0 || !m.Explicit && managerChores.Has(m.Rest[0]) {
		return false
	}
	name, args := m.Rest[0], m.Rest[1:]
	if c.name() == "bun" && (IsCode(name) || name == "test" && !m.Explicit && len(m.Filters) == 0) {
		loadedBySettings(tr, c)
		return false
	}
	for _, pkg := range selected(tr.tree, c.dir, m) {
		_, isTool := toolOf(call{args: m.Rest})
		inner := c
		switch inner.dir = pkg.dir; {
		case name == "exec" && len(args) > 0:
			inner.args = args
			tr.call(unwrap(inner), script{})
		case pkg.script(name) == "" && (isTool || pkg.has(name) || name == "node") && c.name() != "npm":
			// All but npm run a program of that name, until a script takes it over.
			tr.task(pkg.manifest(), name)
			inner.args = m.Rest
			tr.call(unwrap(inner), script{})
		case strings.HasPrefix(name, "/"):
			pkg.runMatching(tr, name)
		default:
			pkg.run(tr, name, args)
		}
	}
	return true
}

// followOrchestrator follows a tool that runs one script in every package.
func followOrchestrator(tr *trace, c call, pkg jsPackage) {
	tasks := append(c.args.Operands("--filter -F --scope --concurrency"), c.args.Values("--target", "--targets")...)
	found := false
	for _, member := range pkg.root().members() {
		for _, name := range tasks {
			if member.script(name) != "" {
				member.run(tr, name, nil)
				found = true
			}
		}
	}
	if !found {
		tr.opaque[c.dir] = true
		tr.does(c)
	}
}

var (
	loadingSetting = match.Regexp(`\b(?:setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown|testEnvironment|environment|reporters?|runner|` +
		`testRunner|testSequencer|sequencer|snapshotSerializers|snapshotResolver|resolver|transform|preset|testResultsProcessor|` +
		`supportFile|require|preload|extends)["']?\s*[:=]\s*(\[[^\]]*\]|\{[^}]*\}|\w[\w.]*\(.*|[^,\n]*(?:\n\s+- .*)*)`)
	settingPath = match.Regexp(`[\w@./-]+`)
)

// loadedBySettings records the files that a tool's configuration has it load,
// such as setup files, reporters and the configuration that it extends.
func loadedBySettings(tr *trace, c call) {
	var files []string
	for dir := range upwards(c.dir) {
		files = append(files, filter(tr.tree.in(dir), func(p string) bool {
			return namedLikeConfig(p) || isViteConfig(p) || path.Base(p) == "package.json"
		})...)
	}
	for _, named := range c.args.Values("-c", "--config") {
		files = append(files, join(c.dir, named))
	}
	for len(files) > 0 {
		config := files[0]
		if files = files[1:]; !tr.once("settings", config) {
			continue
		}
		for _, p := range filesLoadedBy(tr.tree, config) {
			if tr.roles[p] = proof.RoleConfig; path.Ext(p) == ".json" {
				files = append(files, p)
			}
		}
	}
}

func filesLoadedBy(t *tree, config string) []string {
	text := t.text(config)
	if path.Base(config) == "package.json" {
		// Elsewhere in it, "require" names what the package exports.
		text = jsonOf(t, config).only(packageCheckKeys...).String()
	}
	var found []string
	for _, m := range loadingSetting.Compiled().FindAllStringSubmatch(text, -1) {
		for _, word := range settingPath.Compiled().FindAllString(strings.ReplaceAll(m[1], "<rootDir>", "."), -1) {
			if p := findJSFile(t, join(dirOf(config), word)); p != "" && strings.ContainsAny(word, "./") && strings.Trim(word, "./") != "" && !isManifest(p) {
				found = append(found, p)
			}
		}
	}
	return found
}

func isViteConfig(p string) bool { return stem(p) == "vite.config" }
