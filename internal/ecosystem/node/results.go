package node

import (
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

var (
	nodeValued   = match.Regexp(`^--test-(?:name-pattern|skip-pattern|shard)$`)
	nodeSwitches = match.Regexp(`^--(?:test-only|test-update-snapshots|watch|inspect-brk)$`)
)

// preloadOption matches what hooked adds to NODE_OPTIONS.
const preloadOption = `--require "[^"]*` + results.HomeName + `[^"]*" ?`

func prepare(l *ecosystem.Launch) results.Env {
	env := l.Env.With("NODE_OPTIONS", results.WithoutOptions(l.Env.Get("NODE_OPTIONS"), nodeValued, nodeSwitches))
	return hooked(askBunToReport(l, env), l.Folders).
		With("TURBO_FORCE", "true").
		With("NX_SKIP_NX_CACHE", "true").
		With("NX_DAEMON", "false").
		With("WIREIT_CACHE", "none")
}

// hooked makes node load the hooks. Doing it twice changes nothing.
func hooked(env results.Env, f results.Folders) results.Env {
	preload := filepath.ToSlash(filepath.Join(f.Home, "node", "preload.cjs"))
	others := env.Without(results.Carrier{Variable: "NODE_OPTIONS", Option: preloadOption}).Get("NODE_OPTIONS")
	return env.With("NODE_OPTIONS", strings.TrimSpace(`--require "`+preload+`" `+others))
}

var (
	setsNodeOptions = match.Regexp(`\bNODE_OPTIONS\b`)
	bunRuntime      = match.Regexp(`\s--bun\b`)
)

// wantedShims leaves node alone unless the command is seen to set the variable that carries the hooks.
func wantedShims(l *ecosystem.Launch) []string {
	if l.Mentions(setsNodeOptions) {
		return []string{"node"}
	}
	return nil
}

func shimFor(program string) results.ShimFunc {
	if program == "node" {
		return rehook
	}
	return nil
}

// rehook puts back the hooks that the command may have displaced.
func rehook(s *results.Shim) (int, error) {
	s.Env = hooked(s.Env, s.Folders)
	return s.HandOver()
}

func startsNodeTest(c shell.Command) bool {
	i := slices.Index(c, "--test")
	return (c.Name() == "node" || c.Name() == "tsx") && i > 0 && !slices.ContainsFunc(c[1:i], shell.IsOperand)
}

func startsVitest(c shell.Command) bool { return c.Name() == "vitest" }

func startsJest(c shell.Command) bool { return c.Name() == "jest" }

func startsMocha(c shell.Command) bool { return c.Name() == "mocha" || c.Name() == "_mocha" }

func startsAva(c shell.Command) bool { return c.Name() == "ava" }

func startsPlaywright(c shell.Command) bool {
	return c.Name() == "playwright" && len(c) > 1 && c[1] == "test"
}

func reached(l *ecosystem.Launch, c shell.Call) bool {
	underBun := l.Mentions(bunRuntime) || strings.Contains(results.ReadText(filepath.Join(c.Dir, "bunfig.toml")), "bun = true")
	// Deno runs the programs of packages itself, without the hooks.
	return !underBun && !l.Uses("deno") && !l.Mentions(setsNodeOptions)
}

// These name the shell of package scripts: the first for npm, yarn 1 and pnpm up to 10.
const (
	npmShell  = "npm_config_script_shell"
	pnpmShell = "pnpm_config_script_shell"
)

var choosesShell = match.Regexp(`(?i)script-?shell|shell-?emulator`)

func useShell(l *ecosystem.Launch, program string) results.Env {
	for dir := range slash.Upwards(filepath.ToSlash(l.Dir)) {
		for _, name := range []string{".npmrc", ".yarnrc", "pnpm-workspace.yaml"} {
			if choosesShell.Matches(l.Trace.Tree.Text(slash.Join(dir, name))) {
				return l.Env
			}
		}
	}
	if choosesShell.Matches(results.ReadText(filepath.Join(l.Env.Get("HOME"), ".npmrc"))) {
		return l.Env
	}
	return l.Env.With(npmShell, program).With(pnpmShell, program)
}
