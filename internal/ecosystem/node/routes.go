package node

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// maxModules bounds the modules whose imports are read to find routes.
const maxModules = 5000

// A routeSearch follows changed files up their importers, to the routes that show them.
type routeSearch struct {
	pkg       jsPackage
	modules   []string
	importers map[string][]string
	found     []proof.Route
}

// routes finds the pages that show the changed files: by a framework's folders, by the
// paths that a router's code gives, and by the HTML pages that load them. All are guesses.
func routes(t *ecosystem.Tree, dir string, changed []string) []proof.Route {
	s := &routeSearch{pkg: packageAt(t, dir), importers: map[string][]string{}}
	s.modules = match.Filter(t.Paths, func(p string) bool { return (isJS(p) || path.Ext(p) == ".html") && !t.Vendored(p) && !t.TestSide(p) })
	if len(s.modules) > maxModules {
		s.modules = match.Filter(s.modules, func(p string) bool { return slash.Within(p, dir) })
	}
	for _, p := range s.modules[:min(len(s.modules), maxModules)] {
		for _, q := range slices.Concat(imports(t, p), s.loadedByTags(p)) {
			s.importers[q] = append(s.importers[q], p)
		}
	}
	// Each file gets its nearest route before any gets a second.
	var later []proof.Route
	for _, p := range changed {
		for i, r := range slices.Concat(s.routesOf(p), s.documentsOf(p)) {
			if i == 0 {
				s.add(r)
			} else {
				later = append(later, r)
			}
		}
	}
	for _, r := range later {
		s.add(r)
	}
	return s.found
}

func (s *routeSearch) add(r proof.Route) {
	if i := slices.IndexFunc(s.found, func(old proof.Route) bool { return old.Path == r.Path }); i >= 0 {
		s.found[i].Renders = append(s.found[i].Renders, r.Renders...)
	} else {
		s.found = append(s.found, r)
	}
}

// routesOf lists a few routes that show p, the nearest first.
func (s *routeSearch) routesOf(p string) (found []proof.Route) {
	const enough = 3
	t, chain := s.pkg.tree, []string{p}
	for _, d := range declaredRoutes(t.Text(p)) {
		if isJS(p) || path.Ext(p) == ".html" {
			found = append(found, proof.Route{Path: s.address(d.path)})
		}
	}
	own := len(found)
	for i := 0; i < len(chain) && len(found) < own+enough; i++ {
		if route, ok := s.fileRoute(chain[i]); ok {
			found = append(found, proof.Route{Path: route, Renders: []string{p}})
		}
		for _, importer := range s.importers[chain[i]] {
			names, before := namesFor(t, importer, chain[i]), len(found)
			for _, d := range declaredRoutes(t.Text(importer)) {
				if slices.ContainsFunc(names, func(name string) bool { return match.Mentions(d.code, name) }) {
					found = append(found, proof.Route{Path: s.address(d.path)})
				}
			}
			if len(found) == before && !slices.Contains(chain, importer) {
				chain = append(chain, importer)
			}
		}
	}
	return found
}

var (
	loadingTag = match.Regexp(`(?i)<(?:script|link|img)\b[^>]*?\s(?:src|href)\s*=\s*["']?([^"'\s>?#]+)`)
	// wholeDocument tells a page from a fragment, and serverTemplate one that cannot be served as it is.
	wholeDocument  = match.Regexp(`(?i)<(?:!doctype|html|body|title|script)\b`)
	serverTemplate = match.Regexp(`\{%|<%|<\?`)
)

// loadedByTags lists the scripts, style sheets and pictures of an HTML file.
func (s *routeSearch) loadedByTags(page string) (found []string) {
	if path.Ext(page) != ".html" {
		return nil
	}
	t := s.pkg.tree
	for _, m := range loadingTag.Compiled().FindAllStringSubmatch(t.Text(page), -1) {
		folders := []string{slash.Dir(page)}
		if strings.HasPrefix(m[1], "/") {
			folders = []string{s.servedFrom(page), s.pkg.dir, slash.Join(s.pkg.dir, "public")}
		}
		for _, folder := range folders {
			if p := findJSFile(t, slash.Join(folder, strings.TrimPrefix(m[1], "/"))); p != "" {
				found = append(found, p)
				break
			}
		}
	}
	return found
}

// servedFrom is the folder that is probably at "/" for a page: the package's own, unless
// the page is among its public files, or the front page lies one folder down.
func (s *routeSearch) servedFrom(page string) string {
	t, dir := s.pkg.tree, s.pkg.dir
	top, _, _ := strings.Cut(slash.Below(page, dir), "/")
	if top == "public" && t.Has(s.pkg.manifest()) || t.First(dir, "index.html") == "" && t.Has(slash.Join(dir, top, "index.html")) {
		return slash.Join(dir, top)
	}
	return dir
}

// documentsOf lists the HTML pages that are p or lead to it, the nearest first. The front
// page is left to the check's settings.
func (s *routeSearch) documentsOf(p string) (found []proof.Route) {
	t, chain, seen := s.pkg.tree, []string{p}, match.Set{p: true}
	for i := 0; i < len(chain); i++ {
		for _, importer := range s.importers[chain[i]] {
			if !seen[importer] {
				seen[importer], chain = true, append(chain, importer)
			}
		}
	}
	notPages := t.NotSiteFolders() + " templates views layouts partials includes"
	for _, page := range chain {
		if path.Ext(page) != ".html" || !slash.Within(page, s.pkg.dir) {
			continue
		}
		name := "/" + slash.Below(page, s.servedFrom(page))
		served := !slash.InFolder(name[1:], notPages) && !match.ContainsAny(name, "/.", "/_") && !serverTemplate.Matches(t.Text(page))
		if path.Base(name) == "index.html" {
			name = strings.TrimSuffix(name, "index.html")
		}
		if served && name != "/" && wholeDocument.Matches(t.Text(page)) {
			found = append(found, proof.Route{Path: (&url.URL{Path: name}).EscapedPath()})
		}
	}
	return found
}

var hashRouter = match.Regexp(`HashRouter|HashHistory|useHashLocation`)

// address is where a router's path is opened.
func (s *routeSearch) address(route string) string {
	t := s.pkg.tree
	hashed := ecosystem.Memo(t, "hash router", s.pkg.dir, func() bool {
		return slices.ContainsFunc(s.modules, func(p string) bool { return slash.Within(p, s.pkg.dir) && hashRouter.Matches(t.Text(p)) })
	})
	switch {
	case strings.HasPrefix(route, "#"):
		route = "/" + route
	case hashed:
		route = "/#" + route
	}
	return varyingPart.Compiled().ReplaceAllString(route, "/*")
}

// varyingPart matches a parameter, as in /:id, /$id and /[id].
var varyingPart = match.Regexp(`/(?:[:$][^/]*|\[[^/]*\])`)

// namesFor lists the words by which importer's code may mean the module p.
func namesFor(t *ecosystem.Tree, importer, p string) []string {
	names := []string{t.ModuleName(p)}
	for _, m := range binding.Compiled().FindAllStringSubmatch(t.Text(importer), -1) {
		if resolveImport(t, importer, m[3]) == p {
			names = append(names, identifier.Compiled().FindAllString(m[1]+m[2], -1)...)
		}
	}
	return slices.DeleteFunc(names, match.Words("as type default").Has)
}

var (
	binding    = match.Regexp(`(?:\bimport\s+([\w\s,{}*$]+?)\s+from\s*|\b(?:const|let)\s+(\w+)\s*=[^\n;]*?\bimport\(\s*)["']([^"'\n]+)["']`)
	identifier = match.Regexp(`[\w$]+`)
	// routeLiteral matches `path="/cart"`, `hash === "#/cart"`, `case "/cart"` and `"/cart":`.
	routeLiteral = match.Regexp(`\bpath\s*[:=]\s*\{?["']([\w/:$-]+)["']|(?:==\s*|\bcase\s+|\bstartsWith\(|\b(?:route|createFileRoute)\()["'](#?/[\w/:$-]*|#[\w-]+)["']|["'](#?/[\w/:$-]*)["']\s*:`)
)

// A declaredRoute is a path in a router's code, with the code from there to the next.
type declaredRoute struct {
	path, code string
	indent     int
}

// declaredRoutes takes a relative path to lie under the last one that is indented less.
func declaredRoutes(text string) (found []declaredRoute) {
	const longestCode = 400
	places := routeLiteral.Compiled().FindAllStringSubmatchIndex(text, -1)
	for i, at := range places {
		groups := routeLiteral.Groups(text[at[0]:at[1]])
		end := min(len(text), at[1]+longestCode)
		if i+1 < len(places) {
			end = min(end, places[i+1][0])
		}
		line := text[strings.LastIndexByte(text[:at[0]], '\n')+1:]
		r := declaredRoute{path: cmp.Or(groups[1:]...), code: text[at[1]:end], indent: len(line) - len(strings.TrimLeft(line, " \t"))}
		if !match.HasAnyPrefix(r.path, "/", "#") {
			parent := "/"
			for _, above := range found {
				if above.indent < r.indent {
					parent = above.path
				}
			}
			r.path = path.Join(parent, r.path)
		}
		found = append(found, r)
	}
	return found
}

// fileRouters are the frameworks that make a route of a file, by its place in the package.
// The group is the route's folders.
var fileRouters = []struct {
	dependencies match.Words
	page, layout *match.Pattern
}{
	{"next", match.Regexp(`^(?:src/)?app/(.*/)?page\.\w+$`), match.Regexp(`^(?:src/)?app/(?:.*/)?(?:layout|template)\.\w+$`)},
	{"@sveltejs/kit", match.Regexp(`^src/routes/(.*/)?\+page\.[\w.]+$`), match.Regexp(`^src/routes/(?:.*/)?\+layout\.[\w.]+$`)},
	{"next nuxt astro", match.Regexp(`^(?:src/|app/)?pages/([^_].*)\.(?:[jt]sx?|vue|astro|mdx?)$`), match.Regexp(`^(?:src/)?pages/_(?:app|document)\.\w+$`)},
}

// routeGroup matches a folder that is no part of the address: (shop) or @modal.
var routeGroup = match.Regexp(`/(?:\([^/]*\)|@[^/]*)`)

// fileRoute is the route that a framework makes of p. For a layout, it is that of a page within it.
func (s *routeSearch) fileRoute(p string) (string, bool) {
	for _, router := range fileRouters {
		if !slash.Within(p, s.pkg.dir) || !slices.ContainsFunc(router.dependencies.List(), s.pkg.has) {
			continue
		}
		pages := []string{p}
		if router.layout.Matches(slash.Below(p, s.pkg.dir)) {
			pages = s.pkg.tree.Under(slash.Dir(p))
		}
		var found []string
		for _, page := range pages {
			if m := router.page.Groups(slash.Below(page, s.pkg.dir)); m != nil && !strings.HasPrefix(m[1], "api/") {
				route := strings.TrimSuffix(routeGroup.Compiled().ReplaceAllString("/"+m[1], ""), "/index")
				found = append(found, varyingPart.Compiled().ReplaceAllString(path.Clean("/"+route), "/*"))
			}
		}
		if found != nil {
			return slices.MinFunc(found, func(a, b string) int {
				return cmp.Or(cmp.Compare(strings.Count(a, "*"), strings.Count(b, "*")), cmp.Compare(len(a), len(b)))
			}), true
		}
	}
	return "", false
}
