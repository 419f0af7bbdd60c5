package browser

import (
	"context"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/match"
)

// The most pages that we open unasked. A dev server compiles each one.
const (
	maxStaticPages = 50
	maxLinkedPages = 10
)

// A pageList is the pages of a check, in order. It may grow on the way.
type pageList struct {
	pages []listedPage
	// followLinks is set until the front page's links have been added.
	followLinks bool
	// sought holds the routes that vary, until a link to one is found.
	sought []proof.Route
	// skipped counts the pages that were found, and were too many.
	skipped int
}

type listedPage struct {
	path   string
	origin pageOrigin
}

// A pageOrigin says how sure we are that there is a page.
type pageOrigin int

const (
	// A required page must load.
	required pageOrigin = iota
	// A found one is skipped if it leads to another site, a sign-in or a download.
	found
	// A guessed one is also skipped if it is missing or blank.
	guessed
)

// add lists pages once, each with the surest of its origins.
func (r *pageList) add(origin pageOrigin, paths ...string) {
	for _, p := range paths {
		if i := slices.IndexFunc(r.pages, func(old listedPage) bool { return old.path == p }); i >= 0 {
			r.pages[i].origin = min(r.pages[i].origin, origin)
		} else {
			r.pages = append(r.pages, listedPage{p, origin})
		}
	}
}

// listPages returns the pages that were listed; else a folder's HTML files; else the
// server's front page, to which addLinks adds those that it links to. The tour's routes follow.
func (s *session) listPages(listed []string, tour proof.Tour) *pageList {
	r := &pageList{}
	switch {
	case tour.Only && len(tour.Visits) > 0:
	case tour.Only:
		r.add(guessed, "/")
	case len(listed) > 0:
		r.add(required, listed...)
	case s.Serve != "":
		r.add(required, "/")
		r.followLinks = true
	default:
		pages := staticPages(os.DirFS(s.Static))
		n := min(len(pages), maxStaticPages)
		r.add(required, pages[0])
		r.add(found, pages[1:n]...)
		r.skipped = len(pages) - n
	}
	for _, route := range tour.Routes {
		switch {
		case suggestsAction(route.Path):
		case strings.Contains(route.Path, "*"):
			r.sought = append(r.sought, route)
		default:
			r.add(guessed, route.Path)
		}
	}
	return r
}

// toolFolders holds the folders whose HTML, in any ecosystem, is a tool's input or output.
const toolFolders = match.Words("dist build coverage test-results test tests testdata fixtures e2e templates layouts partials includes")

// staticPages lists the whole documents among the files, shallowest first.
func staticPages(files fs.FS) []string {
	var pages []string
	skipped := toolFolders + " " + all.Ecosystems.NotSiteFolders()
	// What cannot be read cannot be served, and a page that needs it says so.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		base := path.Base(name)
		hidden := strings.HasPrefix(base, ".") || strings.HasPrefix(base, "_")
		switch {
		case name == ".":
		case entry.IsDir() && (hidden || skipped.Has(base)):
			return fs.SkipDir
		case !hidden && name != "index.html" && path.Ext(name) == ".html" && isDocument(files, name):
			pages = append(pages, (&url.URL{Path: strings.TrimSuffix("/"+name, "/index.html")}).EscapedPath())
			if base == "index.html" {
				pages[len(pages)-1] += "/"
			}
		}
		return nil
	})
	slices.SortStableFunc(pages, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	if _, err := fs.Stat(files, "index.html"); err == nil || len(pages) == 0 {
		return append([]string{"/"}, pages...)
	}
	return pages
}

// isDocument tells a page from a fragment that another page includes.
func isDocument(files fs.FS, name string) bool {
	data, err := fs.ReadFile(files, name)
	text := strings.ToLower(string(data))
	return err == nil && slices.ContainsFunc([]string{"<!doctype", "<html", "<body", "<title", "<script"}, func(tag string) bool { return strings.Contains(text, tag) })
}

const linksScript = `[...document.querySelectorAll("a[href]:not([download], [rel~=nofollow], [data-method])")].map(a => String(a.href))`

// actionWords holds words that suggest that following a link does something.
var actionWords = []string{"logout", "log-out", "signout", "sign-out", "delete", "remove", "destroy", "unsubscribe", "reset", "/api/"}

func suggestsAction(page string) bool {
	return slices.ContainsFunc(actionWords, func(word string) bool { return strings.Contains(strings.ToLower(page), word) })
}

// addLinks adds the pages that the front page links to, and from any page one link for each sought route.
func (r *pageList) addLinks(ctx context.Context, t *tab) error {
	if !r.followLinks && len(r.sought) == 0 || !t.loadedOwnPage() {
		return nil
	}
	links, err := t.links(ctx)
	if r.followLinks {
		n := min(len(links), maxLinkedPages)
		r.add(found, links[:n]...)
		r.skipped, r.followLinks = len(links)-n, false
	}
	r.sought = slices.DeleteFunc(r.sought, func(route proof.Route) bool {
		i := slices.IndexFunc(links, func(page string) bool { return isOn(page, route) })
		if i >= 0 {
			r.add(found, links[i])
		}
		return i >= 0
	})
	return err
}

// links lists the server's other pages that the tab links to, and that seem safe to open.
func (t *tab) links(ctx context.Context) (pages []string, err error) {
	addresses, err := evaluate[[]string](ctx, linksScript)
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil || !t.server.owns(address) || u.Path == "/" && !strings.HasPrefix(u.Fragment, "/") {
			continue
		}
		page := u.EscapedPath()
		if strings.HasPrefix(u.Fragment, "/") {
			page += "#" + u.EscapedFragment()
		}
		if ext := path.Ext(u.Path); (ext == "" || ext == ".html") && u.RawQuery == "" && !suggestsAction(page) && !slices.Contains(pages, page) {
			pages = append(pages, page)
		}
	}
	return pages, err
}
