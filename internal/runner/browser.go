package runner

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// Pages is one way to try a project's pages in a browser. Exactly one of
// Script, Serve and Static is set, and each starts in Dir.
type Pages struct {
	Dir, Why string
	// Script runs the project's own end-to-end tests.
	Script string
	// Serve starts its server on $PORT.
	Serve string
	// Static is a folder that can be served as it is.
	Static string
}

// A PageSearch says what DetectPages may settle for.
type PageSearch struct {
	// Insist is for an owner who asked for the check: where nothing is sure,
	// any server that reads $PORT, or any likely folder, will do.
	Insist bool
	// NoScripts passes over end-to-end scripts.
	NoScripts bool
}

// DetectPages finds, for each package with a user interface, its end-to-end
// script, else its dev server, else its static pages.
func DetectPages(files Files, search PageSearch) []Pages {
	t := newTree(files)
	var found []Pages
	packages := manifests(t, "package.json")
	slices.SortStableFunc(packages, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, manifest := range packages {
		dir := dirOf(manifest)
		if slices.ContainsFunc(found, func(p Pages) bool { return p.Script != "" && within(dir, p.Dir) }) {
			continue
		}
		if p, ok := endToEnd(t, manifest); ok && !search.NoScripts {
			found = append(found, p)
		} else if p, ok := devServer(t, manifest); ok {
			found = append(found, p)
		}
	}
	if found != nil {
		return found
	}
	if p, ok := plainServer(t); ok && search.Insist {
		return []Pages{p}
	}
	for _, dir := range siteFolders {
		if index := join(dir, "index.html"); t.has(index) && (search.Insist || dir == "." && standsAlone(t, index)) {
			return []Pages{{Static: dir, Why: index + " is a static page"}}
		}
	}
	return nil
}

var (
	endToEndScripts = strings.Fields("test:e2e e2e e2e:ci test:browser test:playwright playwright cypress:run cy:run test:cypress")
	serverScripts   = strings.Fields("dev start serve")
	siteFolders     = strings.Fields(". public site www web static app src docs")
)

func packageScript(t *tree, manifest, name string) string {
	return memo(t, "scripts", manifest, func() map[string]string {
		var doc struct{ Scripts map[string]string }
		_ = json.Unmarshal([]byte(t.text(manifest)), &doc) // Detect reports a malformed manifest.
		return doc.Scripts
	})[name]
}

// runScript is the command that runs a package's script with more arguments.
func runScript(t *tree, manifest, name, arguments string) string {
	manager := "npm"
	switch path.Base(t.nearest(dirOf(manifest), "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json")) {
	case "pnpm-lock.yaml":
		manager = "pnpm"
	case "yarn.lock":
		manager = "yarn"
	case "bun.lock", "bun.lockb":
		manager = "bun"
	}
	if manager == "npm" && arguments != "" {
		arguments = "-- " + arguments
	}
	return strings.TrimSpace(manager + " run " + name + " " + arguments)
}

func endToEnd(t *tree, manifest string) (Pages, bool) {
	for _, name := range endToEndScripts {
		if body := packageScript(t, manifest, name); body != "" && !containsAny(body, "cypress open", "--ui", "--headed", "--watch") {
			return Pages{Dir: dirOf(manifest), Script: runScript(t, manifest, name, ""), Why: manifest + " has the script " + name}, true
		}
	}
	return Pages{}, false
}

const onLoopback = "--port $PORT --host 127.0.0.1"

// devServers gives the arguments that put each on $PORT, by its program and
// verb. Those with none read the variable.
var devServers = map[string]string{
	"vite": onLoopback + " --strictPort", "vite dev": onLoopback + " --strictPort", "vite serve": onLoopback + " --strictPort",
	"next": "--port $PORT --hostname 127.0.0.1", "next dev": "--port $PORT --hostname 127.0.0.1",
	"astro dev": onLoopback, "nuxt dev": onLoopback, "nuxi dev": onLoopback, "react-router dev": onLoopback, "ng serve": onLoopback,
	"webpack serve": onLoopback, "webpack-dev-server": onLoopback, "vue-cli-service serve": onLoopback, "react-scripts start": "",
}

// devServer finds a script that ends in a server we know, so that arguments reach it.
func devServer(t *tree, manifest string) (Pages, bool) {
	dir := dirOf(manifest)
	for _, name := range serverScripts {
		s, _ := readShell(packageScript(t, manifest, name), dir, "")
		if len(s.calls) == 0 {
			continue
		}
		last := s.calls[len(s.calls)-1]
		server := last.name()
		if len(last.args) > 1 && !strings.HasPrefix(last.args[1], "-") {
			server += " " + last.args[1]
		}
		// Without a page of its own, Vite serves a library, or another server's assets.
		pageless := last.name() == "vite" && t.first(dir, "index.html", "src/index.html", "src/app.html", "app/root.tsx") == ""
		if arguments, known := devServers[server]; known && !pageless {
			return Pages{Dir: dir, Serve: runScript(t, manifest, name, arguments), Why: manifest + " starts " + last.name() + " with the script " + name}, true
		}
	}
	return Pages{}, false
}

// plainServer finds a script of the root's that runs a program which reads $PORT.
func plainServer(t *tree) (Pages, bool) {
	const manifest = "package.json"
	for _, name := range serverScripts {
		body := packageScript(t, manifest, name)
		reads := strings.Contains(body, "$PORT") || slices.ContainsFunc(strings.Fields(body), func(word string) bool { return mentions(t.text(join(word)), "PORT") })
		if reads && !strings.Contains(body, "PORT=") {
			return Pages{Serve: runScript(t, manifest, name, ""), Why: manifest + " has the script " + name + ", which reads $PORT"}, true
		}
	}
	return Pages{}, false
}

var needsBuilding = pattern(`\{\{|\{%|<%|<\?|^---|src=["'][^"']+\.(?:[jt]sx|ts)["']`)

// standsAlone reports whether a page needs no template engine or bundler.
func standsAlone(t *tree, page string) bool { return !needsBuilding().MatchString(t.text(page)) }
