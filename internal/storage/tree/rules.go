package tree

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// Options adjusts what counts. The lists are doublestar globs relative to the root;
// one that matches a folder covers everything in it.
type Options struct {
	Include []string // count even where ignored
	Exclude []string // never in a tree or an ignored copy, even when tracked or included
	// RunFilters lets FromGit start the repository's smudge filters, which no
	// sandbox confines. It is not frozen with the rules.
	RunFilters bool
}

// Rules say which files make up a project's tree. They do not change once
// frozen, and do not depend on where the project lies, so they also scan a
// copy. The zero Rules leave out only the built-in caches.
type Rules struct {
	include, exclude []string
	// tools are the names that stored rules were frozen with. Nil stands for this program's.
	tools *toolNames
	// version1 is set for rules that were stored in that form, and so keep it.
	version1 bool

	// Folders are keyed by their path and a final slash; the root is "".
	ignores      map[string][]*ignoreFile // in rising precedence
	repos        map[string]bool          // where outer ignore files stop applying
	sources      map[string]bool          // folders named like a tool's, known to hold source
	environments map[string]bool
	targets      map[string]bool
	worktrees    map[string]bool
	tracked      map[string]bool // only the files that would otherwise be left out
	leads        map[string]bool // folders on the way to something in tracked or repos
}

func (r *Rules) names() *toolNames {
	if r.tools == nil {
		return currentNames()
	}
	return r.tools
}

func newRules(o Options) (*Rules, error) {
	include, err := cleanGlobs(o.Include)
	if err != nil {
		return nil, err
	}
	exclude, err := cleanGlobs(o.Exclude)
	if err != nil {
		return nil, err
	}
	return &Rules{
		include: include, exclude: exclude, ignores: map[string][]*ignoreFile{},
		repos: setOf[string](), sources: setOf[string](), environments: setOf[string](), targets: setOf[string](),
		worktrees: setOf[string](), tracked: setOf[string](), leads: setOf[string](),
	}, nil
}

// Only returns rules under which nothing counts but what o.Include names.
func Only(o Options) (*Rules, error) {
	r, err := newRules(o)
	if err == nil {
		r.ignores[""] = []*ignoreFile{compileIgnore("", "", "*\n", false)}
	}
	return r, err
}

// EscapeGlob makes a glob that matches exactly one path, and what lies in it.
func EscapeGlob(path string) string {
	if path == "." {
		return "**"
	}
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`).Replace(path)
}

// Options returns the options that the rules were frozen with.
func (r *Rules) Options() Options {
	return Options{Include: slices.Clone(r.include), Exclude: slices.Clone(r.exclude)}
}

func cleanGlobs(globs []string) ([]string, error) {
	var cleaned []string
	for _, glob := range globs {
		clean := strings.TrimPrefix(path.Clean(glob), "/")
		if clean == "" || clean == "." || strings.HasPrefix(clean+"/", "../") || !doublestar.ValidatePattern(clean) {
			return nil, fmt.Errorf("%q is not a glob for files in the project: write it like \"dist/**\"", glob)
		}
		cleaned = append(cleaned, clean)
	}
	return cleaned, nil
}

// leadTo makes scans enter every folder above path, even one that is ignored.
func (r *Rules) leadTo(path string) {
	for dir := slash.Dir(path); dir != "" && !r.leads[dir+"/"]; dir = slash.Dir(dir) {
		r.leads[dir+"/"] = true
	}
}

// Ignored reports whether a file at this slash path would be left out of a
// tree. With a final slash, it reports whether nothing in that folder can
// count. It reads no disk, so unlike a scan it does not know of environments,
// build targets and worktrees that appeared after the rules were frozen.
func (r *Rules) Ignored(path string) bool {
	if checkPath(strings.TrimSuffix(path, "/")) != nil {
		return true
	}
	c := cursor{rules: r}
	in := c.seek(path)
	if in.path == path {
		return !r.reaches(in)
	}
	return r.fileClass(in, path) != counted
}

// A folderState is what the rules know about a folder, from the way down to it.
type folderState struct {
	path           string // ends in a slash; "" for the root
	depth          int
	ignores        []*ignoreFile
	patterns       folderIgnores
	class          class
	included       bool
	fixtures       bool // in or below a folder of test data
	dependency     bool // in or below installed packages, or an environment's parts
	environment    bool
	manifest       bool // holds a build tool's manifest
	besideManifest bool
	belowBuilder   bool // in or below the folder of a manifest whose output may have any name
}

func (p *folderState) name() string { return path.Base(p.path) }

// enter steps into a subfolder. The result needs arrive before it is used to
// judge what lies inside.
func (r *Rules) enter(in *folderState, name string) folderState {
	dir := in.path + name + "/"
	bare := dir[:len(dir)-1]
	p := folderState{
		path: dir, depth: in.depth + 1, ignores: in.ignores, class: r.classify(in, bare, name, r.sources[dir], true),
		included: in.included || matchAny(r.include, bare), fixtures: in.fixtures || isFixtures(name), besideManifest: in.manifest,
		belowBuilder: in.belowBuilder,
		dependency:   in.dependency || r.names().holdsDependencies(in, name) || in.environment && r.names().EnvironmentParts.Has(name),
	}
	switch {
	case p.class == excluded || r.worktrees[dir]:
		p.class = excluded
	case r.repos[dir]:
		p.class = counted
	case r.targets[dir]:
		p.class = cache
	}
	return p
}

// arrive adds what was frozen about the folder itself.
func (r *Rules) arrive(p *folderState) {
	if r.repos[p.path] {
		p.ignores = nil
	}
	if own := r.ignores[p.path]; own != nil {
		p.ignores = slices.Concat(p.ignores, own)
	}
	p.patterns, p.environment = ignoresIn(p.ignores, p.path), p.environment || r.environments[p.path]
}

// recognise adds what a folder's listing shows it to be. Folders that held
// source when the rules were frozen cannot be disguised as a tool's.
func (r *Rules) recognise(root string, p *folderState, children []child) {
	names := r.names()
	p.manifest = holdsAny(children, names.buildManifests...)
	p.belowBuilder = p.belowBuilder || names.buildsAnywhere(children)
	if p.path == "" || r.repos[p.path] {
		return
	}
	p.environment = p.environment || (!p.fixtures || p.class != counted) && names.isEnvironment(children)
	if !r.sources[p.path] && (names.isBuildFolder(p, children) || names.isMarkedOutput(p, children) || names.isUnnamedOutput(p, children)) {
		p.class = max(p.class, cache)
	}
	if holdsAny(children, ".git") && isWorktree(root, p) {
		p.class = excluded
	}
}

// isWorktree reports whether the folder is another checkout: a linked worktree
// of root's own repository or, in an ignored area, of any.
func isWorktree(root string, p *folderState) bool {
	inner := git.Open(disk.Under(root, p.path))
	if inner == nil || !inner.IsLinked() {
		return false
	}
	if p.class != counted {
		return true
	}
	outer := git.Find(root)
	return outer != nil && inner.SameRepository(outer)
}

// classify judges a path without regard to what is tracked or included.
func (r *Rules) classify(in *folderState, path, name string, source, dir bool) class {
	if in.class == excluded || isGit(name) || matchAny(r.exclude, path) {
		return excluded
	}
	byName := counted
	if !source {
		byName = max(r.names().class(in, name, dir), classIf(in.environment && r.names().EnvironmentParts.Has(name), ignored))
	}
	if in.class != counted {
		return max(in.class, byName)
	}
	switch p := in.patterns.decide(name, dir); {
	case p == nil:
		return byName
	case !p.negated:
		return max(byName, ignored)
	case p.specific() && name != ".loopproof":
		return counted
	}
	return byName
}

// fileClass judges the file at path, which lies directly in the folder.
func (r *Rules) fileClass(in *folderState, path string) class {
	name := path[len(in.path):]
	// An environment made later in a source folder does not own that folder's .gitignore.
	source := in.environment && name == ".gitignore" && !r.environments[in.path] && r.ignores[in.path] != nil
	c := r.classify(in, path, name, source, false)
	if c != counted && c != excluded && (in.included || r.tracked[path] || matchAny(r.include, path)) {
		return counted
	}
	return c
}

// reaches reports whether anything in or below the folder can count.
func (r *Rules) reaches(p *folderState) bool {
	if p.class == counted || p.class == excluded {
		return p.class == counted
	}
	return p.included || r.leads[p.path] || slices.ContainsFunc(r.include, func(glob string) bool { return mayMatchBelow(glob, p.path) })
}

func matchAny(globs []string, path string) bool {
	for _, glob := range globs {
		if doublestar.MatchUnvalidated(glob, path) {
			return true
		}
	}
	return false
}

// mayMatchBelow errs towards true.
func mayMatchBelow(glob, dir string) bool {
	for name := range strings.SplitSeq(strings.TrimSuffix(dir, "/"), "/") {
		part, rest, more := strings.Cut(glob, "/")
		if strings.Contains(part, "**") || !doublestar.ValidatePattern(part) {
			return true
		}
		if !more || !doublestar.MatchUnvalidated(part, name) {
			return false
		}
		glob = rest
	}
	return true
}

// A cursor works out folders' states from paths alone, without reading the disk. It
// is quickest when the paths come sorted.
type cursor struct {
	rules *Rules
	stack []folderState
}

// seek returns the state of the folder that holds path.
func (c *cursor) seek(path string) *folderState {
	if c.stack == nil {
		c.stack = make([]folderState, 1, 16)
		c.rules.arrive(&c.stack[0])
	}
	for !strings.HasPrefix(path, c.stack[len(c.stack)-1].path) {
		c.stack = c.stack[:len(c.stack)-1]
	}
	for {
		top := &c.stack[len(c.stack)-1]
		name, _, more := strings.Cut(path[len(top.path):], "/")
		if !more || name == "" {
			return top
		}
		c.stack = append(c.stack, c.rules.enter(top, name))
		c.rules.arrive(&c.stack[len(c.stack)-1])
	}
}
