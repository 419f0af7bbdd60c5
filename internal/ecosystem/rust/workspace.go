package rust

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// A cargoWorkspace is what `cargo metadata` says. Without a Root, cargo could
// not say, and only the output is known.
type cargoWorkspace struct {
	Root     string `json:"workspace_root"`
	Target   string `json:"target_directory"`
	Build    string `json:"build_directory"`
	Packages []struct {
		Name     string
		Manifest string `json:"manifest_path"`
		Targets  []cargoTarget
	}
	// dir is where cargo runs.
	dir string
}

type cargoTarget struct {
	Name   string
	Kind   []string
	Source string `json:"src_path"`
}

// section names the target's table in Cargo.toml.
func (t cargoTarget) section() string {
	if len(t.Kind) == 1 && slices.Contains([]string{"bin", "test", "bench", "example", "custom-build"}, t.Kind[0]) {
		return t.Kind[0]
	}
	return "lib"
}

func readWorkspace(s *results.Shim, call cargoCall) *cargoWorkspace {
	args := slices.Concat(call.global, []string{"metadata", "--no-deps", "--format-version=1"})
	for _, name := range []string{"--manifest-path", "--config"} {
		if value := call.option(name); value != "" {
			args = append(args, name, value)
		}
	}
	space := &cargoWorkspace{dir: s.Dir}
	if data, err := s.Ask(args...); err != nil || json.Unmarshal(data, space) != nil {
		return &cargoWorkspace{dir: s.Dir}
	}
	if dir := call.option("--target-dir"); dir != "" && (space.Build == "" || space.Build == space.Target) {
		space.Build = results.Abs(s.Dir, dir)
	}
	space.Build = cmp.Or(space.Build, space.Target)
	return space
}

// localPackages names the members and every other dependency on a path.
func (w *cargoWorkspace) localPackages() map[string]bool {
	local := map[string]bool{}
	for _, pkg := range w.Packages {
		local[pkg.Name] = true
	}
	var lock struct {
		Package []struct{ Name, Source string }
	}
	if toml.Unmarshal([]byte(results.ReadText(filepath.Join(w.Root, "Cargo.lock"))), &lock) == nil {
		for _, pkg := range lock.Package {
			local[pkg.Name] = local[pkg.Name] || pkg.Source == ""
		}
	}
	return local
}

var firstSource = match.Regexp(`: ((?:\\ |\S)+\.rs)`)

// crateRoot gives the source file that a test binary was built from, or "" for
// a binary of another workspace. Cargo's own heading does not name the package.
func (w *cargoWorkspace) crateRoot(binary string) string {
	m := firstSource.Groups(results.ReadText(strings.TrimSuffix(results.Abs(w.dir, binary), ".exe") + ".d"))
	if m == nil {
		return ""
	}
	return results.Abs(cmp.Or(w.Root, w.dir), strings.ReplaceAll(m[1], `\ `, " "))
}

func (w *cargoWorkspace) documents(crate string) bool {
	for _, pkg := range w.Packages {
		if slices.ContainsFunc(pkg.Targets, func(t cargoTarget) bool {
			return strings.ReplaceAll(t.Name, "-", "_") == strings.ReplaceAll(crate, "-", "_")
		}) {
			return true
		}
	}
	return w.Root == ""
}

// source finds a target from cargo's words for it, as in `test "api"`.
func (w *cargoWorkspace) source(name, what string) string {
	for _, pkg := range w.Packages {
		for _, t := range pkg.Targets {
			if pkg.Name == name && strings.HasPrefix(what, t.section()) && (t.section() == "lib" || strings.Contains(what, `"`+t.Name+`"`)) {
				return t.Source
			}
		}
	}
	return ""
}

// ownHarness gives the name of the target with this source if it is declared
// to have a main function of its own, and so prints no results.
func (w *cargoWorkspace) ownHarness(source string) string {
	for _, pkg := range w.Packages {
		i := slices.IndexFunc(pkg.Targets, func(t cargoTarget) bool { return t.Source == source })
		var manifest map[string]any
		if i < 0 || toml.Unmarshal([]byte(results.ReadText(pkg.Manifest)), &manifest) != nil {
			continue
		}
		target := pkg.Targets[i]
		tables, several := manifest[target.section()].([]any)
		if !several {
			tables = []any{manifest[target.section()]}
		}
		for _, table := range tables {
			if keys, _ := table.(map[string]any); keys["harness"] == false && (!several || keys["name"] == target.Name) {
				return target.Name
			}
		}
	}
	return ""
}

// rustFile finds the file of the innermost module in a test's path that has one.
func rustFile(crateRoot, test string) string {
	if !filepath.IsAbs(crateRoot) {
		return ""
	}
	modules := strings.Split(test, "::")
	for n := len(modules) - 1; n > 0; n-- {
		stem := filepath.Join(filepath.Dir(crateRoot), filepath.Join(modules[:n]...))
		for _, file := range []string{stem + ".rs", filepath.Join(stem, "mod.rs")} {
			if results.Exists(file) {
				return file
			}
		}
	}
	return crateRoot
}
