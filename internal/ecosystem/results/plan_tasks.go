package results

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// Other options may keep a task from running, or run another.
var (
	// Options after a script's name mostly belong to the script.
	managerHarmless = match.Regexp(`^(?:-[sC]|--(?:prefix|dir|cwd|silent|if-present|run|ci|coverage|watch|watchAll|runInBand|reporter|verbose|passWithNoTests|offline))$`)
	makeHarmless    = match.Regexp(`^(?:-C|-[skB]+|-j\d*|--(?:directory|silent|quiet|jobs|keep-going|no-print-directory))$`)
	justHarmless    = match.Regexp(`^(?:-[qv]|--(?:quiet|verbose|yes))$`)
)

// entering is the scope of the tasks that c runs in the folders that it enters.
func (c call) entering(dirs []string, harmless *match.Pattern) scope {
	in := c.scope
	for _, dir := range dirs {
		in.dir = from(in.dir, dir)
	}
	for _, arg := range c.args.BeforeDashes() {
		name, _, _ := strings.Cut(arg, "=")
		in.certain = in.certain && (isOperand(name) || harmless.Matches(name))
	}
	return in
}

// packageManager follows a script of one package, and reports whether it could.
func (p *plan) packageManager(c call) bool {
	m := shell.ReadManagerCall(c.args)
	if m.Rest == nil || c.program() == "bun" && !m.Explicit || m.All || len(m.Filters) > 0 || c.args.BeforeDashes().Has("-w") {
		return false
	}
	in, name := c.entering(m.Dirs, managerHarmless), m.Rest[0]
	dir, scripts := packageScripts(in.dir)
	if _, defined := scripts[name]; !defined {
		// All but npm run an installed program of that name.
		if c.program() != "npm" && exists(filepath.Join(dir, "node_modules", ".bin", name)) {
			p.simple(m.Rest, &in)
			return true
		}
		return c.args.Has("--if-present")
	}
	if p.enter(dir, "package.json", name) {
		for _, step := range shell.ScriptSteps(name) {
			own := in
			own.dir, own.certain = dir, in.certain && step == name // Not every manager runs the others.
			p.shell(scripts[step], own)
		}
	}
	return true
}

// packageScripts reads the nearest package.json at or above dir.
func packageScripts(dir string) (string, map[string]string) {
	for at := dir; ; at = filepath.Dir(at) {
		var manifest struct{ Scripts map[string]string }
		if json.Unmarshal([]byte(readText(filepath.Join(at, "package.json"))), &manifest) == nil {
			return at, manifest.Scripts
		}
		if at == filepath.Dir(at) {
			return dir, nil
		}
	}
}

// recipes follows a call of make or just, and reports whether it found every target.
func (p *plan) recipes(c call) bool {
	dialect, asked, harmless := shell.DialectOf(c.args), shell.ReadRecipeCall(c.args), makeHarmless
	if dialect == shell.Just {
		// The words after a recipe may be its arguments.
		harmless, asked.Targets = justHarmless, asked.Targets[:min(len(asked.Targets), 1)]
	}
	in, names := c.entering(asked.Dirs, harmless), dialect.FileNames()
	if asked.File != "" {
		names = []string{asked.File}
	}
	i := slices.IndexFunc(names, func(name string) bool { return exists(from(in.dir, name)) })
	if i < 0 {
		return false
	}
	book := shell.ReadCookbook(dialect, from(in.dir, names[i]), readText, func(name string) []string { return []string{from(in.dir, name)} })
	// A variable, the file's or one target's, may displace a hook or a shim.
	for name, value := range book.Variables {
		p.text.WriteString(name + "=" + value + "\n")
	}
	for _, rule := range book.Rules {
		p.text.WriteString(strings.Join(slices.Concat(rule.Targets, rule.Needs), " ") + "\n")
	}
	book.Settle(asked, p.env.get)
	followed := true
	for _, target := range book.Goals(asked) {
		followed = p.cook(book, target, in) && followed
	}
	return followed
}

// cook follows a target's recipe and those that it needs.
func (p *plan) cook(book *shell.Cookbook, target string, in scope) bool {
	rules := book.RulesFor(target)
	if len(rules) == 0 || !p.enter(book.Files[0], target) {
		return len(rules) > 0
	}
	// Of several recipes for one target, only one runs.
	recipes := 0
	for _, rule := range rules {
		recipes += min(len(rule.Recipe), 1)
		in.certain = in.certain && !rule.Conditional && recipes < 2
	}
	for _, rule := range rules {
		for _, need := range rule.Needs {
			inner := in
			// A needed file may be up to date, and its recipe fairly skipped.
			inner.certain = in.certain && (book.Phony(need) || !exists(from(in.dir, need)))
			p.cook(book, need, inner)
		}
		for _, source := range book.Scripts(rule, target) {
			own := in
			own.certain = in.certain && (!strings.HasPrefix(source, "#!") || shellShebang.Matches(source))
			p.shell(source, own)
		}
	}
	return true
}
