package node_test

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func TestBuildsBeforeATest(t *testing.T) {
	library := ecotest.Files{"package.json": `{"main": "dist/a.js", "scripts": {"test": "node --test", "build": "tsc"}}`, "src/a.js": ""}
	reading := library.With(ecotest.Files{"a.test.js": nodeTest + "require('./dist/a.js')"})
	workspace := ecotest.Files{
		"package.json":   `{"workspaces": ["*"]}`,
		"a/package.json": `{"name": "a", "scripts": {"test": "node --test", "codegen": "node gen.js"}, "dependencies": {"b": "*"}}`, "a/a.test.js": nodeTest,
		"b/package.json": `{"name": "b", "scripts": {"build": "tsc"}, "dependencies": {"c": "*"}}`,
		"c/package.json": `{"name": "c", "scripts": {"build": "tsc"}}`,
	}
	const (
		order = `{"build": {"dependsOn": ["^build"]}, "test": {"dependsOn": ["^build", "codegen"]}}`
		all3  = "c: npm run build; b: npm run build; a: npm run codegen"
	)
	for name, c := range map[string]struct {
		files     ecotest.Files
		dir, want string
		off       []string
	}{
		"tests of source":   {files: library.With(ecotest.Files{"a.test.js": nodeTest + "require('./src/a.js')"})},
		"tests of output":   {files: reading, want: ": npm run build"},
		"turned off":        {files: reading, off: []string{"build"}},
		"entry point":       {files: library.With(ecotest.Files{"test/a.test.js": nodeTest + "require('..')"}), want: ": npm run build"},
		"started by a path": {files: library.With(ecotest.Files{"a.test.js": nodeTest + "spawn(join(__dirname, 'dist', 'a.js'))"}), want: ": npm run build"},
		"prepare":           {files: reading.With(ecotest.Files{"package.json": scripts(`"test": "node --test", "prepare": "tsc"`)}), want: ": npm run prepare"},
		"only git's hooks":  {files: reading.With(ecotest.Files{"package.json": scripts(`"test": "node --test", "prepare": "husky"`)})},
		"builds itself":     {files: reading.With(ecotest.Files{"package.json": scripts(`"pretest": "npm run build", "test": "node --test", "build": "tsc"`)})},
		"no order":          {files: workspace, dir: "a"},
		"turbo":             {files: workspace.With(ecotest.Files{"turbo.json": `{"tasks": ` + order + `}`}), dir: "a", want: all3},
		"turbo 1":           {files: workspace.With(ecotest.Files{"turbo.json": "\uFEFF// old\r\n" + `{"pipeline": ` + order + `}`}), dir: "a", want: all3},
		"nx":                {files: workspace.With(ecotest.Files{"nx.json": `{"targetDefaults": ` + order + `}`}), dir: "a", want: all3},
	} {
		ignored := func(p string) bool { return strings.Contains("/"+p, "/dist/") }
		plan := all.Ecosystems.PlanBuilds(c.files, proof.Building{Off: c.off}, ignored)
		var got []string
		for _, b := range plan.First(proof.Check{Kind: proof.KindTest, Command: "npm test", Dir: c.dir}, nil) {
			got = append(got, b.Dir+": "+b.Command)
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
