package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

var (
	// A file with one of these is part of a page wherever it lies.
	pageExtensions = match.Words(`.html .htm .xhtml .css .scss .sass .less .styl .jsx .tsx .vue .svelte .astro .mdx .elm
		.hbs .ejs .pug .njk .liquid .twig .erb .haml .slim .jinja .jinja2 .j2 .gohtml .templ .heex .cshtml .razor .php .jsp
		.png .jpg .jpeg .gif .svg .webp .avif .ico .woff .woff2 .ttf .otf .mp4 .webm .glsl .vert .frag .wgsl .glb .gltf .wasm`)
	// Frameworks load what is in these by its place, so that nothing names it.
	pageFolders = match.Words("pages routes app views components layouts templates public static assets www content locales stores plugins composables middleware")
	// These decide what every page is built from.
	pageConfig = match.Regexp(`^(package(-lock)?\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?|angular\.json|\.env.*|[tj]sconfig.*\.json|` +
		`(vite|next|nuxt|astro|svelte|vue|webpack|postcss|tailwind|babel)\.config\..+)$`)
	makesPages   = match.Regexp(`\b(?:document|window|customElements)\.\w|(?i:<!doctype html|<(?:html|body|div|script|h1)\b)|import\.meta\.glob|@Component\(|from ["'](?:react|vue|lit|preact|svelte|solid-js)["'/]`)
	drivesPages  = match.Regexp(`(?i)e2e|playwright|cypress|puppeteer|webdriver|selenium|browser`)
	moduleFormat = match.Words(".js .mjs .cjs .ts .mts .cts .json .yaml .yml .csv .txt .md")
)

// TouchesUI reports whether the changed files can alter what a browser check
// sees. It looks at both trees, and errs towards yes.
func TouchesUI(c proof.Check, base, candidate Files, changes []proof.ChangedFile) bool {
	for _, t := range []*tree{newTree(candidate), newTree(base)} {
		u := &uiSearch{tree: t, check: c, seen: set{}, left: 10 * searchLimit}
		if slices.ContainsFunc(changes, u.touchedBy) {
			return true
		}
	}
	return false
}

type uiSearch struct {
	tree  *tree
	check proof.Check
	seen  set
	// left bounds the files searched, after which the answer is yes.
	left int
}

func (u *uiSearch) touchedBy(f proof.ChangedFile) bool {
	p := f.Path
	switch {
	case !u.tree.has(p), p == proof.PolicyFile:
		return false
	case f.Role == proof.RoleProse:
		// A site may be made from it.
		return inFolder(p, pageFolders) || u.check.Dir != "" && within(p, u.check.Dir) && !strings.EqualFold(stem(p), "readme")
	case pageConfig.Matches(path.Base(p)):
		return true
	case f.Role.CheckFile() && !u.check.BuiltIn():
		return f.Role != proof.RoleTest || drivesPages.Matches(p) || drivesPages.Matches(u.tree.text(p)) || u.named(p)
	case f.Role == proof.RoleTest:
		return false
	}
	return u.reaches(p)
}

// named reports whether the check's command, or the script that it names, mentions p.
func (u *uiSearch) named(p string) bool {
	commands := u.check.Command
	for _, word := range strings.Fields(strings.ReplaceAll(commands, "'", " ")) {
		commands += "\n" + packageAt(u.tree, u.check.Dir).script(word)
	}
	return mentions(commands, path.Base(p)) || dirOf(p) != "" && mentions(commands, below(dirOf(p), u.check.Dir)+"/")
}

// reaches reports whether p is part of a page, or is loaded, however
// indirectly, by something that is.
func (u *uiSearch) reaches(p string) bool {
	if u.seen[p] {
		return false
	}
	u.seen[p] = true
	ext := strings.ToLower(path.Ext(p))
	switch {
	case pageExtensions.Has(ext), u.named(p), moduleFormat.Has(ext) && inFolder(p, pageFolders):
		return true
	case IsCode(p) && makesPages.Matches(u.tree.text(p)):
		return true
	case !moduleFormat.Has(ext):
		return !IsCode(p) && inFolder(p, pageFolders)
	}
	// A folder's index, and a package's entry, go by the folder's name.
	names := []string{stem(p)}
	if manifest := u.tree.nearest(dirOf(p), "package.json"); dirOf(manifest) != "" && !within(u.check.Dir, dirOf(manifest)) {
		names = append(names, path.Base(dirOf(manifest)), path.Base(packageName(u.tree, manifest)))
	}
	if stem(p) == "index" {
		names = append(names, path.Base(dirOf(p)))
	}
	for _, q := range u.tree.paths {
		if languageOf(q) != langJS && path.Ext(q) != ".html" || vendored(q) || testSide(u.tree, q) || u.seen[q] {
			continue
		}
		if u.left--; u.left < 0 || slices.ContainsFunc(names, func(name string) bool { return loads(u.tree.text(q), name) }) && u.reaches(q) {
			return true
		}
	}
	return false
}

// loads reports whether text has a path, or a package's name, that ends in name.
func loads(text, name string) bool {
	if !strings.Contains(text, name) {
		return false
	}
	for _, before := range []string{"/", `"`, "'", "`", "="} {
		if containsAny(text, before+name+".", before+name+`"`, before+name+"'", before+name+"/") {
			return true
		}
	}
	return false
}
