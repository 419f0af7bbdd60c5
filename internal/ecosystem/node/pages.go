package node

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// detectPages finds each package's end-to-end script, else its dev server.
func detectPages(t *ecosystem.Tree, search ecosystem.PageSearch) []ecosystem.Pages {
	var found []ecosystem.Pages
	for _, pkg := range jsPackages(t) {
		if slices.ContainsFunc(found, func(p ecosystem.Pages) bool { return p.Script != "" && slash.Within(pkg.dir, p.Dir) }) {
			continue
		}
		if p, ok := pkg.endToEnd(); ok && !search.NoScripts {
			found = append(found, p)
		} else if p, ok := pkg.devServer(); ok {
			found = append(found, p)
		}
	}
	if p, ok := packageAt(t, "").plainServer(); ok && search.Insist && found == nil {
		return []ecosystem.Pages{p}
	}
	return found
}

var (
	endToEndScripts = []string{"test:e2e", "e2e", "e2e:ci", "test:browser", "test:playwright", "playwright", "cypress:run", "cy:run", "test:cypress"}
	serverScripts   = []string{"dev", "start", "serve"}
)

// scriptCommand runs one of the package's scripts, with more arguments.
func (pkg jsPackage) scriptCommand(name, arguments string) string {
	m, _ := pkg.manager()
	if m.name == "npm" && arguments != "" {
		arguments = "-- " + arguments
	}
	return strings.TrimSpace(m.name + " run " + name + " " + arguments)
}

func (pkg jsPackage) endToEnd() (ecosystem.Pages, bool) {
	for _, name := range endToEndScripts {
		if body := pkg.script(name); body != "" && !match.ContainsAny(body, "cypress open", "--ui", "--headed", "--watch") {
			return ecosystem.Pages{Dir: pkg.dir, Script: pkg.scriptCommand(name, ""), Why: pkg.manifest() + " has the script " + name}, true
		}
	}
	return ecosystem.Pages{}, false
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

// devServer finds a server that we know among the commands that a script starts.
func (pkg jsPackage) devServer() (ecosystem.Pages, bool) {
	for _, name := range serverScripts {
		if p, ok := pkg.serverIn(name, pkg.script(name), 0); ok {
			return p, true
		}
	}
	return ecosystem.Pages{}, false
}

var inBackground = match.Regexp(`[^&>]&[^&>]`)

// serverIn looks in source, which is the script name or a part of it. A script that ends in
// the server is run whole. Otherwise the server is started alone: what runs beside it has
// ports of its own, on which your own copy of it may be listening.
func (pkg jsPackage) serverIn(name, source string, depth int) (ecosystem.Pages, bool) {
	const deepest = 4
	s, _ := pkg.tree.ReadShell(source, pkg.dir, "")
	for i, c := range slices.Backward(s.Calls) {
		if c.Dir != pkg.dir || depth > deepest {
			continue
		}
		if arguments, known := pkg.serverArguments(c); known {
			p := ecosystem.Pages{Dir: pkg.dir, Serve: pkg.scriptCommand(name, arguments), Why: pkg.manifest() + " starts " + c.Name() + " with the script " + name}
			if m, _ := pkg.manager(); source != pkg.script(name) || i < len(s.Calls)-1 || inBackground.Matches(source) {
				p.Serve = strings.TrimSpace(m.exec + shell.Join(c.Args) + " " + arguments)
			}
			return p, shell.Known(p.Serve)
		}
		scripts, commands := pkg.startedBy(c)
		for _, script := range scripts {
			if p, ok := pkg.serverIn(script, pkg.script(script), depth+1); ok {
				return p, true
			}
		}
		for _, command := range commands {
			if p, ok := pkg.serverIn(name, command, depth+1); ok {
				return p, true
			}
		}
	}
	return ecosystem.Pages{}, false
}

func (pkg jsPackage) serverArguments(c shell.Call) (arguments string, known bool) {
	server := c.Name()
	if len(c.Args) > 1 && shell.IsOperand(c.Args[1]) {
		server += " " + c.Args[1]
	}
	// Without a page of its own, Vite serves a library, or another server's assets.
	pageless := c.Name() == "vite" && pkg.tree.First(pkg.dir, "index.html", "src/index.html", "src/app.html", "app/root.tsx") == ""
	arguments, known = portArguments(server)
	return arguments, known && !pageless
}

// startedBy lists the package's own scripts, and the command lines, that a call starts.
func (pkg jsPackage) startedBy(c shell.Call) (scripts, commands []string) {
	var globs []string
	switch {
	case managerNames.Has(c.Name()):
		if m := readManagerCall(c.Args); m.Rest != nil && m.Dirs == nil && m.Filters == nil && !m.All {
			globs = m.Rest[:1]
		}
	case c.Is("run-p run-s npm-run-all"):
		globs = c.Args.Operands("")
	case c.Is("concurrently conc"):
		for _, word := range c.Args.Operands("-n --names -c --prefix-colors -p --prefix") {
			if manager, glob, _ := strings.Cut(word, ":"); managerNames.Has(manager) {
				globs = append(globs, glob)
			} else {
				commands = append(commands, word)
			}
		}
	}
	return match.Filter(pkg.doc.Table("scripts").Keys(), func(script string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return slash.Matches(glob, script) })
	}), commands
}

// plainServer finds a script that runs a program which reads $PORT.
func (pkg jsPackage) plainServer() (ecosystem.Pages, bool) {
	for _, name := range serverScripts {
		body := pkg.script(name)
		reads := strings.Contains(body, "$PORT") || slices.ContainsFunc(strings.Fields(body), func(word string) bool { return match.Mentions(pkg.tree.Text(slash.Join(pkg.dir, word)), "PORT") })
		if reads && !strings.Contains(body, "PORT=") {
			return ecosystem.Pages{Dir: pkg.dir, Serve: pkg.scriptCommand(name, ""), Why: pkg.manifest() + " has the script " + name + ", which reads $PORT"}, true
		}
	}
	return ecosystem.Pages{}, false
}

// pageNames lists the other words by which code in dir may load p: a folder's
// index, and a package's entry, go by the folder's name.
func pageNames(t *ecosystem.Tree, dir, p string) (names []string) {
	if pkg := packageOf(t, slash.Dir(p)); pkg.dir != "" && !slash.Within(dir, pkg.dir) {
		names = append(names, path.Base(pkg.dir), path.Base(pkg.doc.Text("name")))
	}
	if slash.Stem(p) == "index" {
		names = append(names, path.Base(slash.Dir(p)))
	}
	return names
}

func scriptText(t *ecosystem.Tree, dir, name string) string { return packageAt(t, dir).script(name) }
