package node

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

var (
	scriptShell = match.Regexp(`(?m)^\s*script-shell\s*=\s*"?([^"\r\n]*?)"?\s*$`)
	realShell   = match.Regexp(`(?i)(?:sh|cmd|powershell)(?:\.exe)?$|^$`)
)

// emptyRun says why a package manager succeeded without running anything, if it did.
func emptyRun(l *ecosystem.Launch) *proof.Report {
	if !l.Uses(managerNames) {
		return nil
	}
	incomplete := func(why string) *proof.Report { return &proof.Report{Runner: "package script", Incomplete: why} }
	for _, dir := range []string{packageFolder(l), l.Root} {
		m := scriptShell.Groups(results.ReadText(filepath.Join(dir, ".npmrc")))
		if m != nil && !realShell.Matches(m[1]) && l.Uses("npm pnpm") {
			return incomplete(".npmrc has scripts run by " + m[1] + ", which is not a shell")
		}
	}
	works := func(s ecosystem.Step) bool { return !s.Followed && !match.Words("echo true : exit").Has(s.Name()) }
	if l.Check.Kind.Static() || l.Any(works) {
		return nil
	}
	return incomplete("the package script is missing or runs nothing, so no test ran")
}

// packageFolder is that of the package in which the command runs, or else the command's own.
func packageFolder(l *ecosystem.Launch) string {
	return cmp.Or(filepath.FromSlash(packageOf(l.Trace.Tree, filepath.ToSlash(l.Dir)).dir), l.Dir)
}

// idleTypecheck explains a check that is only tsc on a configuration that
// holds only references: it exits 0 without reading a file.
func idleTypecheck(l *ecosystem.Launch) *proof.Trouble {
	calls := slices.DeleteFunc(slices.Clone(l.Trace.Steps), ecosystem.Step.IsPlumbing)
	if len(calls) != 1 || !calls[0].Is(compilers) {
		return nil
	}
	args, file := calls[0].Args[1:], filepath.Join(calls[0].Dir, "tsconfig.json")
	if slices.ContainsFunc(args, func(arg string) bool { return shell.IsOperand(arg) || arg == "-b" || arg == "--build" }) {
		return nil
	}
	var config struct {
		Extends                    any
		Files, Include, References []any
	}
	data, err := hujson.Standardize([]byte(results.ReadText(file)))
	if err != nil || json.Unmarshal(data, &config) != nil {
		return nil
	}
	if config.Files == nil || len(config.Files)+len(config.Include) > 0 || config.Extends != nil && config.Include == nil {
		return nil
	}
	return &proof.Trouble{
		Cause: proof.ExaminedNothing, Message: l.Folders.File(file) + " lists no files, so tsc checked nothing",
		Remedy: "Use `tsc -b`, which checks the projects that it references.",
	}
}
