package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

const (
	styleExtensions  = match.Words(".css .scss .sass .less .styl")
	markupExtensions = match.Words(".html .htm .xhtml .hbs .ejs .pug .njk .liquid .twig .erb .haml .slim .jinja .jinja2 .j2 .gohtml .templ .heex .cshtml .razor .jsp")
	// programExtensions are the PageExtensions whose files may be all logic.
	programExtensions = match.Words(".php .wasm .elm")
	// componentFolders hold modules that draw a page.
	componentFolders = match.Words("pages views components layouts")
)

// A UIChange is a change, as far as it concerns pages.
type UIChange struct {
	// Files are the added and edited files that are part of a page.
	Files []proof.UIFile
	// OnlyLooks means that nothing of the product changed but style and markup.
	OnlyLooks bool

	base, candidate *Tree
	// product lists the added and edited files that are no tests or prose.
	product []string
}

// UIChange reads a change for the parts of pages in it.
func (r *Registry) UIChange(base, candidate Files, changes []proof.ChangedFile) *UIChange {
	u := &UIChange{base: r.Open(base), candidate: r.Open(candidate), OnlyLooks: true}
	for _, f := range changes {
		p := f.Path
		if f.Judges() || f.Role == proof.RoleProse || r.IsManifest(p) || r.ToolsLeave(p) || r.Vendored(p) {
			continue
		}
		u.OnlyLooks = u.OnlyLooks && u.keepsLogic(p)
		if f.Edit == proof.Removed {
			continue
		}
		if u.product = append(u.product, p); u.isUI(p) {
			u.Files = append(u.Files, proof.UIFile{Path: p, Within: u.includers(p)})
		}
	}
	u.OnlyLooks = u.OnlyLooks && len(u.Files) > 0
	return u
}

func (u *UIChange) isUI(p string) bool {
	t, ext := u.candidate, strings.ToLower(path.Ext(p))
	switch {
	case programExtensions.Has(ext):
		return false
	case PageExtensions.Has(ext):
		return true
	}
	browser := t.Of(p).Browser
	return t.IsCode(p) && browser.Formats.Has(ext) && !slash.InFolder(p, "api server") && (slash.InFolder(p, componentFolders) || u.mixes(p))
}

// mixes reports whether a module has markup or style in it, or draws on the document.
func (u *UIChange) mixes(p string) bool {
	_, mixed := logicOf(u.candidate, p)
	return mixed || usesDocument.Matches(u.candidate.Text(p))
}

var usesDocument = match.Regexp(`\bdocument\.(?:body|querySelector|getElement|createElement)`)

// keepsLogic reports whether a file is one of style or markup, whose logic is as it was.
func (u *UIChange) keepsLogic(p string) bool {
	before, wasMixed := logicOf(u.base, p)
	after, mixed := logicOf(u.candidate, p)
	return before == after && (mixed || wasMixed)
}

// markupLogic finds scripts, handlers and a template's statements.
var markupLogic = match.Regexp(`(?is)<script\b.*?</script>|\s(?:on\w+|@[\w.]+|[vx]-(?:on|if|else-if|show|for|model)[\w:.]*|\(\w+\)|\*ng\w+|hx-\w+)=(?:"[^"]*"|'[^']*'|\{[^}]*\})|` +
	`\{%-?\s*(?:if|elif|for|set)\b.*?%\}|<%[^=#].*?%>|\{\{?[#:](?:if|else|each|unless)\b.*?\}`)

// MarkupLogic is the part of some markup that does something.
func MarkupLogic(text string) string {
	return strings.Join(strings.Fields(strings.Join(markupLogic.Compiled().FindAllString(text, -1), " ")), " ")
}

func logicOf(t *Tree, p string) (logic string, mixed bool) {
	ext := strings.ToLower(path.Ext(p))
	switch split := t.Of(p).Browser.Logic; {
	case !t.Has(p):
		return "", false
	case split != nil:
		return split(p, t.Text(p))
	case markupExtensions.Has(ext):
		return MarkupLogic(t.Text(p)), true
	}
	return "", PageExtensions.Has(ext) && !programExtensions.Has(ext)
}

var styleInclude = match.Regexp(`@(?:import|use|forward)\b[^;\n]*`)

// includers lists the style sheets that include p, however indirectly.
func (u *UIChange) includers(p string) []string {
	if !styleExtensions.Has(path.Ext(p)) {
		return nil
	}
	t, found := u.candidate, []string{p}
	sheets := match.Filter(t.Paths, func(q string) bool { return styleExtensions.Has(path.Ext(q)) && !t.Vendored(q) })
	for i := 0; i < len(found) && len(sheets) < searchLimit; i++ {
		name := strings.TrimPrefix(slash.Stem(found[i]), "_")
		if name == "index" {
			name = path.Base(slash.Dir(found[i]))
		}
		for _, q := range sheets {
			includes := Memo(t, "style includes", q, func() string { return strings.Join(styleInclude.Compiled().FindAllString(t.Text(q), -1), "\n") })
			if !slices.Contains(found, q) && (loads(includes, name) || loads(includes, "_"+name)) {
				found = append(found, q)
			}
		}
	}
	return found[1:]
}

// These keep a tour short enough for a person to wait for, and for a variable to hold.
const (
	maxRoutes      = 12
	maxTouredFiles = 100
)

// Tour says which pages of the site in dir show the change, and how to know them.
func (u *UIChange) Tour(dir string) proof.Tour {
	t, changed := u.candidate, slices.Clone(u.product[:min(len(u.product), maxTouredFiles)])
	tour := proof.Tour{Marks: map[string]string{}}
	for _, f := range u.Files[:min(len(u.Files), maxTouredFiles)] {
		changed = append(changed, f.Within...)
		if ext := path.Ext(f.Path); markupExtensions.Has(ext) && (ext != ".html" || slash.InFolder(f.Path, "templates views partials") || !standsAlone(t, f.Path)) {
			if mark := markOf(u.base.Text(f.Path), t.Text(f.Path)); mark != "" {
				tour.Marks[f.Path] = mark
			}
		}
	}
	for _, d := range t.Members {
		if d.Browser.Routes != nil {
			tour.Routes = append(tour.Routes, d.Browser.Routes(t, dir, changed)...)
		}
	}
	tour.Routes = tour.Routes[:min(len(tour.Routes), maxRoutes)]
	return tour
}

var templateCode = match.Regexp(`(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|<%.*?%>|\r?\n`)

// markOf is the longest piece of literal text that a template has gained, or else that it has.
func markOf(before, after string) (mark string) {
	const shortest, longest = 6, 200
	gained := false
	for _, piece := range templateCode.Compiled().Split(after, -1) {
		piece = strings.TrimSpace(piece)
		isNew := !strings.Contains(before, piece)
		if len(piece) >= shortest && (isNew && !gained || isNew == gained && len(piece) > len(mark)) {
			mark, gained = piece, isNew
		}
	}
	return strings.ToValidUTF8(mark[:min(len(mark), longest)], "")
}

// IsComponent reports whether a file shows nothing until it is called.
func (r *Registry) IsComponent(p string) bool { return r.Of(p).Browser.Components.Has(path.Ext(p)) }

// IsServerFile reports whether a dev server rewrites p as it starts.
func (r *Registry) IsServerFile(p string) bool {
	return r.Any(func(d *Descriptor) bool { return d.Browser.ServerFiles.Has(path.Base(p)) })
}

// IsServerFolder reports whether a dev server keeps its state in p.
func (r *Registry) IsServerFolder(p string) bool {
	return slices.ContainsFunc(r.joined().serverFolders, func(end string) bool {
		above, found := strings.CutSuffix(p, end)
		return found && (above == "" || strings.HasSuffix(above, "/"))
	})
}
