package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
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
	for _, pkg := range jsPackages(t) {
		if slices.ContainsFunc(found, func(p Pages) bool { return p.Script != "" && within(pkg.dir, p.Dir) }) {
			continue
		}
		if p, ok := pkg.endToEnd(); ok && !search.NoScripts {
			found = append(found, p)
		} else if p, ok := pkg.devServer(); ok {
			found = append(found, p)
		}
	}
	if found != nil {
		return found
	}
	if p, ok := packageAt(t, "").plainServer(); ok && search.Insist {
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
	endToEndScripts = []string{"test:e2e", "e2e", "e2e:ci", "test:browser", "test:playwright", "playwright", "cypress:run", "cy:run", "test:cypress"}
	serverScripts   = []string{"dev", "start", "serve"}
	siteFolders     = []string{".", "public", "site", "www", "web", "static", "app", "src", "docs"}
)

// scriptCommand runs one of the package's scripts, with more arguments.
func (pkg jsPackage) scriptCommand(name, arguments string) string {
	m, _ := pkg.manager()
	if m.name == "npm" && arguments != "" {
		arguments = "-- " + arguments
	}
	return strings.TrimSpace(m.name + " run " + name + " " + arguments)
}

func (pkg jsPackage) endToEnd() (Pages, bool) {
	for _, name := range endToEndScripts {
		if body := pkg.script(name); body != "" && !containsAny(body, "cypress open", "--ui", "--headed", "--watch") {
			return Pages{Dir: pkg.dir, Script: pkg.scriptCommand(name, ""), Why: pkg.manifest() + " has the script " + name}, true
		}
	}
	return Pages{}, false
}

// portArguments put a dev server on $PORT, by its program and verb. One that
// needs none reads the variable.
func portArguments(server string) (arguments string, known bool) {
	const onLoopback = "--port $PORT --host 127.0.0.1"
	switch server {
	case "vite", "vite dev", "vite serve":
		return onLoopback + " --strictPort", true
	case "next", "next dev":
		return "--port $PORT --hostname 127.0.0.1", true
	case "astro dev", "nuxt dev", "nuxi dev", "react-router dev", "ng serve", "webpack serve", "webpack-dev-server", "vue-cli-service serve":
		return onLoopback, true
	}
	return "", server == "react-scripts start"
}

// devServer finds a script that ends in a server we know, so that arguments reach it.
func (pkg jsPackage) devServer() (Pages, bool) {
	for _, name := range serverScripts {
		s, _ := readShell(pkg.script(name), pkg.dir, "")
		if len(s.calls) == 0 {
			continue
		}
		last := s.calls[len(s.calls)-1]
		server := last.name()
		if len(last.args) > 1 && !strings.HasPrefix(last.args[1], "-") {
			server += " " + last.args[1]
		}
		// Without a page of its own, Vite serves a library, or another server's assets.
		pageless := last.name() == "vite" && pkg.tree.first(pkg.dir, "index.html", "src/index.html", "src/app.html", "app/root.tsx") == ""
		if arguments, known := portArguments(server); known && !pageless {
			return Pages{Dir: pkg.dir, Serve: pkg.scriptCommand(name, arguments), Why: pkg.manifest() + " starts " + last.name() + " with the script " + name}, true
		}
	}
	return Pages{}, false
}

// plainServer finds a script that runs a program which reads $PORT.
func (pkg jsPackage) plainServer() (Pages, bool) {
	for _, name := range serverScripts {
		body := pkg.script(name)
		reads := strings.Contains(body, "$PORT") || slices.ContainsFunc(strings.Fields(body), func(word string) bool { return mentions(pkg.tree.text(join(pkg.dir, word)), "PORT") })
		if reads && !strings.Contains(body, "PORT=") {
			return Pages{Dir: pkg.dir, Serve: pkg.scriptCommand(name, ""), Why: pkg.manifest() + " has the script " + name + ", which reads $PORT"}, true
		}
	}
	return Pages{}, false
}

var needsBuilding = match.Regexp(`\{\{|\{%|<%|<\?|^---|src=["'][^"']+\.(?:[jt]sx|ts)["']`)

// standsAlone reports whether a page needs no template engine or bundler.
func standsAlone(t *tree, page string) bool { return !needsBuilding.Matches(t.text(page)) }
