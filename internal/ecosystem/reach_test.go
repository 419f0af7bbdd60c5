package ecosystem_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
	"loopproof/internal/testkit/ecotest"
)

func TestReach(t *testing.T) {
	golang := ecotest.Files{
		"go.work": "use ./core", "README.md": "",
		"core/go.mod": "module x.test/core", "api/go.mod": "module x.test/api\nrequire x.test/core v0.0.0",
		"cmd/go.mod": "module x.test/cmd", "cmd/main.go": `import "x.test/api/client"`, "solo/go.mod": "module x.test/solo",
	}
	nested := ecotest.Files{"go.mod": "module x.test", "tools/go.mod": "module x.test/tools", "sdk/go.mod": "module x.test/sdk", "main.go": `import "x.test/sdk"`}
	js := ecotest.Files{
		"package.json": `{"workspaces": ["packages/*"]}`, "tsconfig.base.json": `{"compilerOptions": {"paths": {"~t": ["packages/types/src"]}}}`,
		"packages/ui/package.json": `{"name": "@x/kit"}`, "packages/web/package.json": `{"dependencies": {"@x/kit": "*"}}`,
		"packages/cli/package.json": `{}`, "packages/cli/a.js": `import "../../packages/data/x.js"`, "packages/data/package.json": `{}`, "packages/types/package.json": `{}`,
	}
	cargo := ecotest.Files{"a/Cargo.toml": "[package]\nname = \"first-one\"", "b/Cargo.toml": "[dependencies]\nfirst-one = { path = \"../a\" }", "c/Cargo.toml": ""}
	python := ecotest.Files{
		"lib/pyproject.toml": "[project]\nname = \"My_Lib\"", "lib/src/shapes/__init__.py": "", "app/pyproject.toml": "[project]\ndependencies = [\"my-lib>=1\"]",
		"job/setup.py": "", "job/run.py": "from shapes.round import area", "other/pyproject.toml": "",
	}
	for _, c := range []struct {
		files               ecotest.Files
		dirs, changed, want string
	}{
		{golang, "api cmd core solo", "core/a.go", "api cmd core"},
		{golang, "api cmd core solo", "cmd/main.go README.md", "cmd"},
		{golang, "api cmd core solo", "go.work", "api cmd core solo"},
		{golang, "api cmd core solo", "README.md", "api cmd core solo"},
		{nested, ". sdk tools", "tools/a.go", "tools"},
		{nested, ". sdk tools", "sdk/a.go", ". sdk tools"},
		{js, ". packages/cli packages/ui packages/web", "packages/ui/a.js", ". packages/ui packages/web"},
		{js, "packages/cli packages/ui packages/web", "packages/data/x.js", "packages/cli"},
		{js, "packages/cli packages/ui", "packages/types/src/a.ts", "packages/cli packages/ui"},
		{js, "packages/cli packages/ui", "pnpm-lock.yaml", "packages/cli packages/ui"},
		{cargo, "a b c", "a/src/lib.rs", "a b"},
		{cargo, "a b c", "b/src/lib.rs", "b"},
		{python, "app job lib other", "lib/src/shapes/round.py", "app job lib"},
		{python, "app job lib other", "other/a.py", "other"},
	} {
		var changes []proof.ChangedFile
		for p := range strings.FieldsSeq(c.changed) {
			if changes = append(changes, proof.ChangedFile{Path: p, Role: proof.RoleSource}); p == "README.md" {
				changes[len(changes)-1].Role = proof.RoleProse
			}
		}
		reach := all.Ecosystems.Reach(c.files, c.files, changes)
		got := match.Filter(strings.Fields(c.dirs), func(dir string) bool {
			return reach.Covers(proof.Check{Dir: slash.Join(dir), Command: "go test ./..."})
		})
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s reaches %q, want %s", c.changed, got, c.want)
		}
	}
}

// BenchmarkReach changes the first of 50 packages, of 100 files each. Ten of
// them form a chain of dependants.
func BenchmarkReach(b *testing.B) {
	files, code := ecotest.Files{}, strings.Repeat("export const total = (prices) => prices.reduce(add, 0);\n", 80)
	for i := range 50 {
		dir := fmt.Sprintf("packages/p%02d/", i)
		files[dir+"package.json"] = fmt.Sprintf(`{"name": "@x/p%02d"}`, i)
		for j := range 100 {
			files[fmt.Sprint(dir, j, ".js")] = code
		}
		if i < 10 {
			files[dir+"z.js"] = fmt.Sprintf(`import "@x/p%02d"`, i-1)
		}
	}
	for b.Loop() {
		if r := all.Ecosystems.Reach(files, files, []proof.ChangedFile{{Path: "packages/p00/0.js"}}); !r.Covers(proof.Check{Dir: "packages/p09"}) || r.Covers(proof.Check{Dir: "packages/p10"}) {
			b.Fatal("the change must reach the first ten packages")
		}
	}
}
