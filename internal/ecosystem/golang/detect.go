package golang

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

func detect(t *ecosystem.Tree, _ string) ([]proof.Check, error) {
	var checks []proof.Check
	for _, p := range t.Named("go.mod") {
		used, work, err := inGoWork(t, slash.Dir(p))
		if t.IsSample(p) && !used {
			continue
		}
		if err != nil {
			return nil, err
		}
		if _, err := readGoMod(t, p); err != nil {
			return nil, err
		}
		prefix := ""
		if work != "" && !used {
			prefix = "GOWORK=off "
		}
		checks = append(checks, goChecks(t, p, prefix)...)
	}
	return checks, nil
}

func goChecks(t *ecosystem.Tree, mod, prefix string) []proof.Check {
	dir := slash.Dir(mod)
	var code, tests bool
	for _, p := range t.Under(dir) {
		if isGo(p) && (!code || isTestFile(p)) && !goIgnores(slash.Below(p, dir)) && t.Nearest(slash.Dir(p), "go.mod") == mod {
			if code, tests = true, isTestFile(p); tests {
				break
			}
		}
	}
	if !code {
		return nil
	}
	first := proof.Check{Name: "go", Kind: proof.KindTest, Command: prefix + "go test ./...", Dir: dir, Why: mod + " is a Go module"}
	if !tests {
		first.Kind, first.Command, first.Why = proof.KindTypecheck, prefix+"go build -o /dev/null ./...", mod+" is a Go module without tests"
	}
	checks := []proof.Check{first, {Name: "go", Kind: proof.KindLint, Command: prefix + "go vet ./...", Dir: dir, Why: mod + " is a Go module"}}
	if config := t.Nearest(dir, ".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"); config != "" {
		checks = append(checks, proof.Check{
			Name: "golangci", Kind: proof.KindLint, Command: prefix + "golangci-lint run ./...", Dir: dir, Why: config + " configures golangci-lint",
		})
	}
	return checks
}

// goIgnores reports whether ./... passes over a path in its module.
func goIgnores(p string) bool {
	return slices.ContainsFunc(strings.Split(p, "/"), func(name string) bool {
		return name == "testdata" || name == "vendor" || match.HasAnyPrefix(name, ".", "_")
	})
}

func readGoMod(t *ecosystem.Tree, p string) (*modfile.File, error) {
	data, err := t.Load(p)
	if err != nil {
		return nil, err
	}
	f, err := modfile.Parse(p, data, nil)
	if err != nil && strings.Contains(err.Error(), "unknown directive") {
		// It may be for a newer Go than we know.
		if lax, laxErr := modfile.ParseLax(p, data, nil); laxErr == nil && lax.Module != nil {
			return lax, nil
		}
	}
	return f, goSyntaxError(p, err)
}

func goSyntaxError(p string, err error) error {
	if list, ok := errors.AsType[modfile.ErrorList](err); ok && len(list) > 0 {
		return formats.Malformed(p, list[0].Pos.Line, list[0].Err.Error())
	}
	return err
}

// inGoWork finds the go.work that governs a module, and whether that uses it.
func inGoWork(t *ecosystem.Tree, dir string) (used bool, work string, err error) {
	if work = t.Nearest(dir, "go.work"); work == "" {
		return false, "", nil
	}
	f, err := modfile.ParseWork(work, []byte(t.Text(work)), nil)
	if err != nil {
		return false, work, goSyntaxError(work, err)
	}
	return slices.ContainsFunc(f.Use, func(u *modfile.Use) bool { return slash.Join(slash.Dir(work), u.Path) == dir }), work, nil
}
