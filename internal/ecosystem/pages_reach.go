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
	// PageExtensions are those of files that are part of a page wherever they lie.
	PageExtensions = styleExtensions + " " + markupExtensions + " " + programExtensions + ` .jsx .tsx .vue .svelte .astro .mdx
		.png .jpg .jpeg .gif .svg .webp .avif .ico .woff .woff2 .ttf .otf .mp4 .webm .glsl .vert .frag .wgsl .glb .gltf`
	// Frameworks load what is in these by its place, so that nothing names it.
	pageFolders = match.Words("pages routes app views components layouts templates public static assets www content locales stores plugins composables middleware")
)

// TouchesUI reports whether the changed files can alter what a browser check
// sees. It looks at both trees, and errs towards yes.
func (r *Registry) TouchesUI(c proof.Check, base, candidate Files, changes []proof.ChangedFile) bool {
	for _, t := range []*Tree{r.Open(candidate), r.Open(base)} {
		u := &uiSearch{tree: t, check: c, seen: match.Set{}, left: 10 * searchLimit}
		if slices.ContainsFunc(changes, u.touchedBy) {
			return true
		}
	}
	return false
}

type uiSearch struct {
	tree  *Tree
	check proof.Check
	seen  match.Set
	// left bounds the files searched, after which the answer is yes.
	left int
}

func (u *uiSearch) touchedBy(f proof.ChangedFile) bool {
	p := f.Path
	switch {
	case !u.tree.Has(p), p == proof.PolicyFile:
		return false
	case f.Role == proof.RoleProse:
		// A site may be made from it.
		return slash.InFolder(p, pageFolders) || u.check.Dir != "" && slash.Within(p, u.check.Dir) && !strings.EqualFold(slash.Stem(p), "readme")
	case u.tree.Any(func(d *Descriptor) bool { return d.Browser.Settings.Matches(path.Base(p)) }):
		return true
	case f.Role.CheckFile() && !u.check.BuiltIn():
		drives := func(d *Descriptor) bool {
			return d.Browser.Drivers.Matches(p) || d.Browser.Drivers.Matches(u.tree.Text(p))
		}
		return f.Role != proof.RoleTest || u.tree.Any(drives) || u.named(p)
	case f.Role == proof.RoleTest:
		return false
	}
	return u.reaches(p)
}

// named reports whether the check's command, or the script that it names, mentions p.
func (u *uiSearch) named(p string) bool {
	commands := u.check.Command
	for _, word := range strings.Fields(strings.ReplaceAll(commands, "'", " ")) {
		for _, d := range u.tree.Members {
			if d.Browser.Task != nil {
				commands += "\n" + d.Browser.Task(u.tree, u.check.Dir, word)
			}
		}
	}
	return match.Mentions(commands, path.Base(p)) || slash.Dir(p) != "" && match.Mentions(commands, slash.Below(slash.Dir(p), u.check.Dir)+"/")
}

// reaches reports whether p is part of a page, or is loaded, however
// indirectly, by something that is.
func (u *uiSearch) reaches(p string) bool {
	if u.seen[p] {
		return false
	}
	u.seen[p] = true
	ext := strings.ToLower(path.Ext(p))
	loadable := func(d *Descriptor) bool { return d.Browser.Formats.Has(ext) }
	makesPages := func(d *Descriptor) bool { return d.Browser.Code.Matches(u.tree.Text(p)) }
	switch {
	case PageExtensions.Has(ext), u.named(p):
		return true
	case slash.InFolder(p, pageFolders) && (!u.tree.IsCode(p) || u.tree.Any(loadable)):
		return true
	case u.tree.IsCode(p) && u.tree.Any(makesPages):
		return true
	}
	return u.tree.Any(func(d *Descriptor) bool { return loadable(d) && u.loadedBy(d, p) })
}

// loadedBy reports whether a page, or an ecosystem's code that reaches one, loads p.
func (u *uiSearch) loadedBy(d *Descriptor, p string) bool {
	names := []string{slash.Stem(p)}
	if d.Browser.Names != nil {
		names = append(names, d.Browser.Names(u.tree, u.check.Dir, p)...)
	}
	for _, q := range u.tree.Paths {
		loader := u.tree.Of(q) == d || path.Ext(q) == ".html"
		if !loader || u.tree.Vendored(q) || u.tree.TestSide(q) || u.seen[q] {
			continue
		}
		if u.left--; u.left < 0 || slices.ContainsFunc(names, func(name string) bool { return loads(u.tree.Text(q), name) }) && u.reaches(q) {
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
		if match.ContainsAny(text, before+name+".", before+name+`"`, before+name+"'", before+name+"/") {
			return true
		}
	}
	return false
}
