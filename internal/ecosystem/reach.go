package ecosystem

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// A Reach is the packages that a change can affect: those that hold its files,
// and those that depend on them, however indirectly.
type Reach struct {
	trees []*Tree
	// affected holds the packages' folders. With the root, it is all of them.
	affected match.Set
}

// Reach works out a change's reach from both trees. Dependence is read
// broadly, since a workspace lets a package use another without declaring it.
func (r *Registry) Reach(base, candidate Files, changes []proof.ChangedFile) *Reach {
	reach := &Reach{trees: []*Tree{r.Open(base), r.Open(candidate)}, affected: match.Set{}}
	reach.spread(changes)
	return reach
}

// packages lists the folders that are packages in either tree.
func (r *Reach) packages() match.Set {
	packages := match.Set{}
	for _, t := range r.trees {
		for _, name := range t.Layout().Manifests.List() {
			for _, p := range t.Own(name) {
				packages[slash.Dir(p)] = true
			}
		}
		for _, d := range t.Members {
			if d.Packages.Members == nil {
				continue
			}
			for _, dir := range d.Packages.Members(t) {
				packages[dir] = true
			}
		}
	}
	return packages
}

// spread marks the packages that hold the changes, and then those that use a marked one.
func (r *Reach) spread(changes []proof.ChangedFile) {
	packages := r.packages()
	var queue []string
	affect := func(dir string) {
		if !r.affected[dir] {
			r.affected[dir], queue = true, append(queue, dir)
		}
	}
	for _, f := range changes {
		// A changed document at the root affects no package. Any other file there affects all.
		if dir := holder(packages, f.Path); dir != "" || f.Role != proof.RoleProse {
			affect(dir)
		}
	}
	others := slices.Sorted(maps.Keys(packages))
	for i := 0; i < len(queue) && !r.affected[""]; i++ {
		used := r.describe(queue[i])
		for _, dir := range others {
			// What lies inside a package may take its settings and its dependencies.
			if dir != "" && !r.affected[dir] && (slash.Within(dir, used.dir) || used.by(r.trees[1], dir, packages)) {
				affect(dir)
			}
		}
		// If the root's own code uses it, any package may get it from there.
		if packages[""] && !r.rootIsWorkspace() && used.by(r.trees[1], "", packages) {
			affect("")
		}
	}
}

// holder is the innermost package around p, or the root.
func holder(packages match.Set, p string) string {
	for dir := range slash.Upwards(slash.Dir(p)) {
		if packages[dir] {
			return dir
		}
	}
	return ""
}

// rootIsWorkspace reports whether the root has no code for a package to import,
// so that its manifest names packages only to list them.
func (r *Reach) rootIsWorkspace() bool {
	t := r.trees[1]
	importable := func(d *Descriptor) bool {
		return d.Packages.AlwaysImportable && t.First("", d.Layout.Manifests.List()...) != ""
	}
	return !t.Any(importable) && len(t.Under("src")) == 0 && !slices.ContainsFunc(t.In(""), func(p string) bool {
		return t.IsCode(p) && !strings.Contains(p, ".config.") && !t.NamedLikeConfig(p)
	})
}

// Covers reports whether the change can alter what a check finds. A reach that
// is nil or empty gives no ground for leaving a check out.
func (r *Reach) Covers(c proof.Check) bool {
	if r == nil || len(r.affected) == 0 {
		return true
	}
	for dir := range r.affected {
		if slash.Within(c.Dir, dir) || slash.Within(dir, c.Dir) && !r.staysOutOf(c, dir) {
			return true
		}
	}
	return false
}

// Depends reports whether the package in dir is affected by way of a dependence on the
// package that holds the changed file p.
func (r *Reach) Depends(dir, p string) bool {
	return r.affected[dir] && !r.affected[""] && !slash.Within(p, dir)
}

// staysOutOf reports whether a check is known not to enter a package below its folder.
func (r *Reach) staysOutOf(c proof.Check, dir string) bool {
	t := r.trees[1]
	calls := t.Follow(c).Calls
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(c shell.Call) bool {
		used, known := t.ToolOf(c)
		if !known || used.Ecosystem.Packages.StaysOut == nil {
			return true
		}
		staysOut := used.Ecosystem.Packages.StaysOut
		return !staysOut(r.trees[0], c, dir) || !staysOut(t, c, dir)
	})
}

// A dependency is the ways in which other packages may refer to one.
type dependency struct {
	dir string
	// names are what a manifest calls it.
	names []string
	// use matches an import of it, or a path that leads to it.
	use *regexp.Regexp
	// clues are words without one of which no line can match.
	clues []string
}

// usedIn tries the pattern, which is slow, on few lines.
func (d dependency) usedIn(text string) bool {
	if !match.ContainsAny(text, d.clues...) {
		return false
	}
	for line := range strings.Lines(text) {
		if match.ContainsAny(line, d.clues...) && d.use.MatchString(line) {
			return true
		}
	}
	return false
}

func (r *Reach) describe(dir string) dependency {
	d := dependency{dir: dir}
	modules := match.Set{}
	for _, t := range r.trees {
		for _, name := range t.packageNames(dir) {
			d.names = append(d.names, name, strings.ReplaceAll(name, "_", "-"), strings.ReplaceAll(name, "-", "_"))
		}
		for _, member := range t.Members {
			if member.Packages.ImportNames == nil {
				continue
			}
			for _, name := range member.Packages.ImportNames(t, dir) {
				modules[name] = true
			}
		}
	}
	folder := path.Base(dir)
	modules[folder] = true
	imported := slices.Sorted(maps.Keys(modules))
	d.clues = slices.Concat(imported, d.names)
	const quote = "\"'`"
	d.use = regexp.MustCompile(strings.Join([]string{
		`[@` + quote + `]` + anyOf(append(d.names, folder)...) + `[/` + quote + `]`,
		`\.\./(?:[\w.-]+/)*` + anyOf(folder) + `\b`,
		`[/` + quote + `]` + anyOf(dir) + `/\w+[./]`,
		`\b(?:import|from) +(?:[\w.]+[.,] *)?` + anyOf(imported...) + `\b`,
	}, "|"))
	return d
}

// packageNames lists the names that the manifests in dir declare.
func (t *Tree) packageNames(dir string) (names []string) {
	for _, d := range t.Members {
		if d.Packages.Name == nil {
			continue
		}
		for _, manifest := range d.Layout.Manifests.List() {
			if name := d.Packages.Name(t, slash.Join(dir, manifest)); name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// declaresDependencies reports whether p may name the packages that its own needs.
func (r *Registry) declaresDependencies(p string) bool {
	return r.IsManifest(p) || r.Any(func(d *Descriptor) bool { return d.Packages.Requirements.Matches(path.Base(p)) })
}

func anyOf(texts ...string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(text, "?"))
	}
	return "(?:" + strings.Join(quoted, "|") + ")"
}

const settingsFormats = match.Words(".json .jsonc .toml .yaml .yml .cfg .ini .mk .html .css .scss")

// by reports whether the package in dir may use d. One that is too large to
// read may, and so may one with a link that we cannot read.
func (d dependency) by(t *Tree, dir string, packages match.Set) bool {
	own := match.Filter(t.Under(dir), func(p string) bool {
		readable := t.IsCode(p) || settingsFormats.Has(path.Ext(p)) || path.Ext(p) == "" || t.declaresDependencies(p)
		return readable && !t.Vendored(p) && !strings.Contains(path.Base(p), "lock.") && holder(packages, p) == dir
	})
	if len(own) > searchLimit {
		return true
	}
	if t.Any(func(member *Descriptor) bool {
		return member.Packages.HasAlias != nil && member.Packages.HasAlias(t, dir, d.dir)
	}) {
		return true
	}
	return slices.ContainsFunc(own, func(p string) bool {
		text := t.Text(p)
		return t.failed[p] != nil || d.usedIn(text) ||
			t.declaresDependencies(p) && slices.ContainsFunc(d.names, func(name string) bool { return match.Mentions(strings.ToLower(text), strings.ToLower(name)) })
	})
}
