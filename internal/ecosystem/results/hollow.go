package results

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

var (
	scriptShell = match.Regexp(`(?m)^\s*script-shell\s*=\s*"?([^"\r\n]*?)"?\s*$`)
	realShell   = match.Regexp(`(?i)(?:sh|cmd|powershell)(?:\.exe)?$|^$`)
)

// hollow says why a package manager succeeded without running anything, if it
// did.
func (p *Probe) hollow() string {
	if !p.plan.uses(shell.Managers.List()...) {
		return ""
	}
	dir, _ := packageScripts(p.dir())
	for _, at := range []string{dir, p.setup.Root} {
		if m := scriptShell.Groups(readText(filepath.Join(at, ".npmrc"))); m != nil && !realShell.Matches(m[1]) && p.plan.uses("npm", "pnpm") {
			return ".npmrc has scripts run by " + m[1] + ", which is not a shell"
		}
	}
	idle := func(c call) bool {
		return c.followed || slices.Contains([]string{"cd", "echo", "true", ":", "exit"}, c.program())
	}
	if p.setup.Check.Kind.Static() || slices.ContainsFunc(p.plan.calls, func(c call) bool { return !idle(c) }) {
		return ""
	}
	return "the package script is missing or runs nothing, so no test ran"
}

// idleTypecheck complains of a check that is only tsc on a configuration that
// holds only references: it exits 0 without reading a file.
func (p *Probe) idleTypecheck() []proof.Finding {
	calls := slices.DeleteFunc(slices.Clone(p.plan.calls), call.glue)
	if len(calls) != 1 || !calls[0].is("tsc", "vue-tsc") {
		return nil
	}
	args, file := calls[0].args[1:], filepath.Join(calls[0].dir, "tsconfig.json")
	if slices.ContainsFunc(args, func(arg string) bool { return isOperand(arg) || arg == "-b" || arg == "--build" }) {
		return nil
	}
	var config struct {
		Extends                    any
		Files, Include, References []any
	}
	data, err := hujson.Standardize([]byte(readText(file)))
	if err != nil || json.Unmarshal(data, &config) != nil {
		return nil
	}
	if config.Files == nil || len(config.Files)+len(config.Include) > 0 || config.Extends != nil && config.Include == nil {
		return nil
	}
	rel := p.site.file(file)
	text := rel + ": it lists no files, so tsc checked nothing; `tsc -b` checks the projects that it references"
	return []proof.Finding{{Key: rel + ": no-input", File: rel, Rule: "no-input", Text: text}}
}
