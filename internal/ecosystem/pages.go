package ecosystem

import (
	"path"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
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
func (r *Registry) DetectPages(files Files, search PageSearch) []Pages {
	t := r.Open(files)
	var found []Pages
	for _, d := range r.Members {
		if d.Browser.Detect != nil {
			found = append(found, d.Browser.Detect(t, search)...)
		}
	}
	if found != nil {
		return found
	}
	for _, dir := range siteFolders {
		if index := slash.Join(dir, "index.html"); t.Has(index) && (search.Insist || dir == "." && standsAlone(t, index)) {
			return []Pages{{Static: dir, Why: index + " is a static page"}}
		}
	}
	return nil
}

var siteFolders = []string{".", "public", "site", "www", "web", "static", "app", "src", "docs"}

var needsBuilding = match.Regexp(`\{\{|\{%|<%|<\?|^---|src=["'][^"']+\.(?:[jt]sx|ts)["']`)

// standsAlone reports whether a page needs no template engine or bundler.
func standsAlone(t *Tree, page string) bool { return !needsBuilding.Matches(t.Text(page)) }

// DecidesPages reports whether DetectPages may find something else once p has been edited.
func (r *Registry) DecidesPages(p string) bool {
	return r.Any(func(d *Descriptor) bool { return d.Browser.Detect != nil && d.Layout.Manifests.Has(path.Base(p)) })
}

// NotSiteFolders hold HTML that is a tool's input or output.
func (r *Registry) NotSiteFolders() match.Words {
	return r.Layout().Vendored + r.Words(func(d *Descriptor) match.Words { return d.ToolFiles.BuildFolders + " " + d.Browser.Reports })
}

// IsServedScript reports whether a page's address is that of code, by its extension.
func (r *Registry) IsServedScript(address string) bool {
	return strings.HasSuffix(address, "js") || r.Any(func(d *Descriptor) bool { return d.Browser.Scripts.Has(path.Ext(address)) })
}
