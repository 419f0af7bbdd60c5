package results

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/sys/match"
)

// hooks holds the code that node and Python load from a probe's home.
//
//go:embed hooks/node/*.cjs hooks/node/*.mjs hooks/python/*/*.py
var hooks embed.FS

func (p *Probe) installHooks() error {
	files, err := fs.Sub(hooks, "hooks")
	if err != nil {
		return err
	}
	p.env = p.site.hooked(p.env)
	return os.CopyFS(p.site.Home, files)
}

// hooked makes node and Python load the hooks. Doing it twice changes nothing.
func (s site) hooked(env environ) environ {
	preload := filepath.ToSlash(filepath.Join(s.Home, "node", "preload.cjs"))
	options := `--require "` + preload + `" ` + preloadOption.Compiled().ReplaceAllString(env.get("NODE_OPTIONS"), "")
	python := filepath.Join(s.Home, "python")
	return env.with("NODE_OPTIONS", strings.TrimSpace(options)).
		drop("PYTHONPATH", inProbe).
		prepend("PYTHONPATH", filepath.Join(python, "startup"), filepath.Join(python, "plugin"))
}

// rehook stands in for an interpreter whose hook the command may have displaced.
func (s *shim) rehook() (int, error) {
	s.env = s.site.hooked(s.env)
	return s.handOver()
}

var (
	setsPythonPath  = match.Regexp(`\bPYTHONPATH\b`)
	setsNodeOptions = match.Regexp(`\bNODE_OPTIONS\b`)
)

// startsPython uses no pattern, since every process asks it of its own name.
func startsPython(program string) bool {
	return strings.TrimRight(program, "0123456789.") == "python" || match.Words("pytest py.test coverage uv poetry").Has(program)
}

// wantedShims leaves the interpreters alone unless the command is seen to set
// the variable that carries their hook.
func (p *Probe) wantedShims() []string {
	names := []string{"go", "cargo"}
	if p.plan.mentions(setsNodeOptions) {
		names = append(names, "node")
	}
	if p.plan.mentions(setsPythonPath) {
		names = append(names, "python", "python3", "pytest", "uv", "poetry")
		for _, c := range p.plan.calls {
			if startsPython(c.args[0]) {
				names = append(names, c.args[0])
			}
		}
	}
	return distinct(names)
}
