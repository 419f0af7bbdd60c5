package ecosystem

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

// A Reach is the packages that a change can affect: those that hold its files,
// and those that depend on them, however indirectly.
type Reach struct {
	trees []*tree
	// affected holds the packages' folders. With the root, it is all of them.
	affected set
}

var packageManifests = []string{"go.mod", "package.json", "Cargo.toml", "pyproject.toml", "setup.py", "setup.cfg"}

// NewReach works out a change's reach from both trees. Dependence is read
// broadly, since a workspace lets a package use another without declaring it.
func NewReach(base, candidate Files, changes []proof.ChangedFile) *Reach {
	r := &Reach{trees: []*tree{newTree(base), newTree(candidate)}, affected: set{}}
	packages := set{}
	for _, t := range r.trees {
		for _, name := range packageManifests {
			for _, p := range manifests(t, name) {
				packages[dirOf(p)] = true
			}
		}
		for _, pkg := range jsPackages(t) {
			packages[pkg.dir] = true
		}
	}
	var queue []string
	affect := func(dir string) {
		if !r.affected[dir] {
			r.affected[dir], queue = true, append(queue, dir)
		}
	}
	for _, f := range changes {
		// Prose outside every package is for people, and would reach them all.
		if dir := holder(packages, f.Path); dir != "" || f.Role != proof.RoleProse {
			affect(dir)
		}
	}
	others := slices.Sorted(maps.Keys(packages))
	for i := 0; i < len(queue) && !r.affected[""]; i++ {
		used := r.describe(queue[i])
		for _, dir := range others {
			// What lies inside a package may take its settings and its dependencies.
			if dir != "" && !r.affected[dir] && (within(dir, used.dir) || used.by(r.trees[1], dir, packages)) {
				affect(dir)
			}
		}
		// The root may pass it on to any package.
		if packages[""] && !r.rootIsWorkspace() && used.by(r.trees[1], "", packages) {
			affect("")
		}
	}
	return r
}

// holder is the innermost package around p, or the root.
func holder(packages set, p string) string {
	for dir := range upwards(dirOf(p)) {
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
	return !t.has("go.mod") && len(t.under("src")) == 0 && !slices.ContainsFunc(t.in(""), func(p string) bool {
		return IsCode(p) && !strings.Contains(p, ".config.") && !namedLikeConfig(p)
	})
}

// Covers reports whether the change can alter what a check finds. A reach that
// is nil or empty gives no ground for leaving a check out.
func (r *Reach) Covers(c proof.Check) bool {
	if r == nil || len(r.affected) == 0 {
		return true
	}
	for dir := range r.affected {
		if within(c.Dir, dir) || within(dir, c.Dir) && !r.staysOutOf(c, dir) {
			return true
		}
	}
	return false
}

// staysOutOf reports whether a check is known not to enter a package below its
// folder, as Go's tools do not enter another module.
func (r *Reach) staysOutOf(c proof.Check, dir string) bool {
	t := r.trees[1]
	calls := follow(t, c).calls
	return r.trees[0].has(join(dir, "go.mod")) && t.has(join(dir, "go.mod")) && len(calls) > 0 && !slices.ContainsFunc(calls, func(c call) bool {
		used, _ := toolOf(c)
		return used.lang != langGo || !c.args.Has("./...")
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
	if !containsAny(text, d.clues...) {
		return false
	}
	for line := range strings.Lines(text) {
		if containsAny(line, d.clues...) && d.use.MatchString(line) {
			return true
		}
	}
	return false
}

func (r *Reach) describe(dir string) dependency {
	d := dependency{dir: dir}
	modules := set{}
	for _, t := range r.trees {
		for _, manifest := range packageManifests {
			if name := packageName(t, join(dir, manifest)); name != "" {
				d.names = append(d.names, name, strings.ReplaceAll(name, "_", "-"), strings.ReplaceAll(name, "-", "_"))
			}
		}
		for _, p := range t.under(dir) {
			if languageOf(p) == langPython && !testSide(t, p) {
				top, _, _ := strings.Cut(strings.TrimPrefix(below(p, dir), "src/"), "/")
				modules[strings.TrimSuffix(top, ".py")] = true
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

func anyOf(texts ...string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(text, "?"))
	}
	return "(?:" + strings.Join(quoted, "|") + ")"
}

// packageName is the name that a manifest declares, or "".
func packageName(t *tree, manifest string) string {
	switch path.Base(manifest) {
	case "go.mod":
		return modfile.ModulePath([]byte(t.text(manifest)))
	case "package.json":
		return jsonOf(t, manifest).text("name")
	case "Cargo.toml", "pyproject.toml":
		doc := tomlOf(t, manifest)
		return doc.text("package.name") + doc.text("project.name") + doc.text("tool.poetry.name")
	}
	return ""
}

const settingsFormats = match.Words(".json .jsonc .toml .yaml .yml .cfg .ini .mod .mk .html .css .scss")

// by reports whether the package in dir may use d. One that is too large to
// read may, and so may one with a link that we cannot read.
func (d dependency) by(t *tree, dir string, packages set) bool {
	own := filter(t.under(dir), func(p string) bool {
		readable := IsCode(p) || settingsFormats.Has(path.Ext(p)) || path.Ext(p) == "" || strings.HasPrefix(path.Base(p), "requirements")
		return readable && !vendored(p) && !strings.Contains(path.Base(p), "lock.") && holder(packages, p) == dir
	})
	if len(own) > searchLimit {
		return true
	}
	for above := range upwards(dir) {
		aliases := t.text(t.first(above, "tsconfig.base.json", "tsconfig.json", "jsconfig.json"))
		if _, paths, ok := strings.Cut(aliases, `"paths"`); ok && mentions(paths, path.Base(d.dir)) {
			return true
		}
	}
	return slices.ContainsFunc(own, func(p string) bool {
		text, name := t.text(p), path.Base(p)
		declares := slices.Contains(packageManifests, name) || strings.HasPrefix(name, "requirements")
		return t.failed[p] != nil || d.usedIn(text) ||
			declares && slices.ContainsFunc(d.names, func(name string) bool { return mentions(strings.ToLower(text), strings.ToLower(name)) })
	})
}
