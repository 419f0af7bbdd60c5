package rust

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

func detect(t *ecosystem.Tree, _ string) ([]proof.Check, error) {
	var checks []proof.Check
	for _, p := range t.Own("Cargo.toml") {
		doc, err := t.ReadTOML(p)
		if err != nil {
			return nil, err
		}
		if cargoRoot(t, p) != p || doc.Get("package.metadata.cargo-fuzz") != nil || doc["package"] == nil && doc["workspace"] == nil {
			continue
		}
		scope, why := "", p+" is a cargo package"
		if doc["workspace"] != nil {
			scope, why = " --workspace", p+" is a cargo workspace"
		}
		check := proof.Check{Name: "cargo", Kind: proof.KindTest, Command: "cargo test" + scope, Dir: slash.Dir(p), Why: why}
		if !hasRustTests(t, slash.Dir(p)) {
			check.Kind, check.Command, check.Why = proof.KindTypecheck, "cargo check"+scope, why+" without tests"
		}
		checks = append(checks, check)
		if sign, strict := clippySign(t, p, doc); sign != "" {
			checks = append(checks, proof.Check{
				Name: "clippy", Kind: proof.KindLint, Command: "cargo clippy" + scope + strict, Dir: slash.Dir(p), Why: sign + " uses clippy",
			})
		}
	}
	return checks, nil
}

func hasRustTests(t *ecosystem.Tree, dir string) bool {
	return slices.ContainsFunc(t.Under(dir), func(p string) bool {
		return isRust(p) && (t.TestSide(p) || match.ContainsAny(t.Text(p), "test]", "test(", "test)", "```", "doc = include_str"))
	})
}

var deniesWarnings = match.Regexp(`clippy.*(-D ?warnings|--deny[ =]warnings)`)

// clippySign names a file that shows that the project uses clippy, and gives
// the arguments that make warnings fail if the project does that.
func clippySign(t *ecosystem.Tree, manifest string, doc formats.Table) (sign, strict string) {
	dir := slash.Dir(manifest)
	if sign = t.Nearest(dir, "clippy.toml", ".clippy.toml"); doc.Get("lints.clippy") != nil || doc.Get("workspace.lints.clippy") != nil {
		sign = manifest
	}
	for _, p := range append([]string{".gitlab-ci.yml", ".pre-commit-config.yaml"}, t.Under(".github/workflows")...) {
		if deniesWarnings.Matches(t.Text(p)) {
			return p, " -- -D warnings"
		}
		if sign == "" && strings.Contains(t.Text(p), "clippy") {
			sign = p
		}
	}
	return sign, ""
}
