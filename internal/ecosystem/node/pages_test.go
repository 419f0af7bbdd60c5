package node_test

import (
	"cmp"
	"slices"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func TestDetectPages(t *testing.T) {
	const vitePort = " --port $PORT --host 127.0.0.1 --strictPort"
	scripts := func(body string) string { return `{"scripts": {` + body + `}}` }
	for name, c := range map[string]struct {
		files  ecotest.Files
		insist bool
		want   []string
	}{
		"own script first":      {ecotest.Files{"package.json": scripts(`"dev": "vite", "test:e2e": "playwright test"`), "index.html": "", "pnpm-lock.yaml": ""}, false, []string{"pnpm run test:e2e"}},
		"interactive script":    {ecotest.Files{"package.json": scripts(`"e2e": "cypress open"`)}, false, nil},
		"a root script rules":   {ecotest.Files{"package.json": scripts(`"e2e": "x"`), "a/package.json": scripts(`"dev": "next dev"`)}, false, []string{"npm run e2e"}},
		"no -- for yarn":        {ecotest.Files{"package.json": scripts(`"dev": "prisma generate && next dev"`), "yarn.lock": ""}, false, []string{"yarn run dev --port $PORT --hostname 127.0.0.1"}},
		"concurrently":          {ecotest.Files{"package.json": scripts(`"dev": "concurrently -n a,b 'node api.js' 'vite --open'"`), "index.html": ""}, false, []string{"npx --no-install vite --open" + vitePort}},
		"concurrently's npm:":   {ecotest.Files{"package.json": scripts(`"dev": "concurrently npm:dev:*", "dev:api": "node api.js", "dev:web": "vite"`), "index.html": ""}, false, []string{"npm run dev:web --" + vitePort}},
		"a script in a script":  {ecotest.Files{"package.json": scripts(`"dev": "concurrently 'npm run api' 'npm run web'", "web": "vite"`), "index.html": ""}, false, []string{"npm run web --" + vitePort}},
		"run-p":                 {ecotest.Files{"package.json": scripts(`"dev": "run-p dev:*", "dev:web": "next dev", "dev:css": "sass -w"`)}, false, []string{"npm run dev:web -- --port $PORT --hostname 127.0.0.1"}},
		"after another server":  {ecotest.Files{"package.json": scripts(`"dev": "node api.js & vite"`), "index.html": ""}, false, []string{"npx --no-install vite" + vitePort}},
		"a script in a loop":    {ecotest.Files{"package.json": scripts(`"dev": "npm run dev"`)}, false, nil},
		"a build is no server":  {ecotest.Files{"package.json": scripts(`"dev": "vite build --watch"`)}, false, nil},
		"a library on vite":     {ecotest.Files{"package.json": scripts(`"dev": "vite"`)}, false, nil},
		"a plain page":          {ecotest.Files{"index.html": "<h1>x</h1>"}, false, []string{"."}},
		"a template":            {ecotest.Files{"index.html": "---\nlayout: x\n---"}, false, nil},
		"a server's own assets": {ecotest.Files{"static/index.html": ""}, false, nil},
		"a likely folder":       {ecotest.Files{"static/index.html": ""}, true, []string{"static"}},
		"an example":            {ecotest.Files{"examples/a/package.json": scripts(`"dev": "next dev"`)}, true, nil},
		"a server on $PORT":     {ecotest.Files{"package.json": scripts(`"start": "node s.js"`), "s.js": "listen(process.env.PORT)", "public/index.html": ""}, true, []string{"npm run start"}},
		"a server on one port":  {ecotest.Files{"package.json": scripts(`"start": "node s.js"`), "s.js": "listen(3000)"}, true, nil},
	} {
		var got []string
		for _, p := range all.Ecosystems.DetectPages(c.files, ecosystem.PageSearch{Insist: c.insist}) {
			got = append(got, cmp.Or(p.Script, p.Serve, p.Static))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTouchesUI(t *testing.T) {
	files := ecotest.Files{
		"package.json": `{"scripts": {"start": "node serve.js", "e2e": "node smoke.test.js"}}`, "serve.js": `import "./db.js"`, "db.js": "",
		"index.html": `<script type="module" src="./main.js"></script>`, "style.css": "", "README.md": "",
		"main.js": `import "./lib"; import "@shop/money"; fetch("prices.json")`, "prices.json": "", "lib/index.js": `export * from "./sum.js"`, "lib/sum.js": "",
		"packages/cash/package.json": `{"name": "@shop/money"}`, "packages/cash/src/round.js": "",
		"tools/report.js": "", "lib/sum.test.js": `import "../tools/report.js"`, "smoke.test.js": "", "e2e/cart.spec.js": "",
		"api.py": "x = 1", "site.py": `return "<html>"`, "Makefile": "",
	}
	builtIn := proof.Check{Kind: proof.KindBrowser, Command: proof.BrowserCommand + " --static ."}
	served := proof.Check{Kind: proof.KindBrowser, Command: proof.BrowserCommand + " --serve 'npm run start'"}
	own := proof.Check{Kind: proof.KindBrowser, Command: "npm run e2e"}
	for _, c := range []struct {
		check   proof.Check
		role    proof.Role
		yes, no []string
	}{
		{builtIn, proof.RoleSource,
			[]string{"index.html", "style.css", "main.js", "lib/sum.js", "prices.json", "packages/cash/src/round.js", "site.py", "package.json"},
			[]string{"tools/report.js", "api.py", "db.js", "Makefile"}},
		{builtIn, proof.RoleProse, nil, []string{"README.md"}},
		{builtIn, proof.RoleTest, nil, []string{"lib/sum.test.js", "e2e/cart.spec.js"}},
		{served, proof.RoleSource, []string{"serve.js", "db.js"}, []string{"tools/report.js"}},
		{own, proof.RoleTest, []string{"e2e/cart.spec.js", "smoke.test.js"}, []string{"lib/sum.test.js"}},
	} {
		for _, p := range slices.Concat(c.yes, c.no) {
			// A removed file is known only to the base.
			for _, candidate := range []ecotest.Files{files, files.With(ecotest.Files{p: ecotest.Removed})} {
				if got := all.Ecosystems.TouchesUI(c.check, files, candidate, []proof.ChangedFile{{Path: p, Role: c.role}}); got != slices.Contains(c.yes, p) {
					t.Errorf("%s under `%s`: got %t", p, c.check.Command, got)
				}
			}
		}
	}
}
