package browser

import (
	"context"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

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
	pages []string
	// required is how many of the first pages must load. The rest were only discovered,
	// and are skipped if they lead to another site, a sign-in or a download.
	required int
	// followLinks is set until the front page's links have been added.
	followLinks bool
	// skipped counts the pages that were found, and were too many.
	skipped int
}

// listPages returns the pages that were listed; else a folder's HTML files; else the
// server's front page, to which addLinks adds those that it links to.
func (s *session) listPages(listed []string) *pageList {
	switch {
	case len(listed) > 0:
		return &pageList{pages: listed, required: len(listed)}
	case s.Serve != "":
		return &pageList{pages: []string{"/"}, required: 1, followLinks: true}
	}
	pages := staticPages(os.DirFS(s.Static))
	n := min(len(pages), maxStaticPages)
	return &pageList{pages: pages[:n], required: 1, skipped: len(pages) - n}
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

// addLinks adds the pages that the front page links to.
func (r *pageList) addLinks(ctx context.Context, t *tab) error {
	if !r.followLinks || !t.loadedOwnPage() {
		return nil
	}
	addresses, err := evaluate[[]string](ctx, linksScript)
	var found []string
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil || !t.server.owns(address) || u.Path == "/" && !strings.HasPrefix(u.Fragment, "/") {
			continue
		}
		page := u.EscapedPath()
		if strings.HasPrefix(u.Fragment, "/") {
			page += "#" + u.EscapedFragment()
		}
		risky := u.RawQuery != "" || slices.ContainsFunc(actionWords, func(word string) bool { return strings.Contains(strings.ToLower(page), word) })
		if ext := path.Ext(u.Path); (ext == "" || ext == ".html") && !risky && !slices.Contains(found, page) {
			found = append(found, page)
		}
	}
	n := min(len(found), maxLinkedPages)
	r.pages, r.skipped = append(r.pages, found[:n]...), len(found)-n
	r.followLinks = false
	return err
}
