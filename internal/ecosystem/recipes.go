package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// recipes is the ecosystem of Makefiles, or of justfiles.
type recipes struct{ shell.Dialect }

// A cookbook is one of those files, and the folder in which its recipes run.
type cookbook struct {
	*shell.Cookbook
	dir string
}

func (r recipes) read(t *tree, file, dir string) *cookbook {
	return memo(t, "cookbook", file+apart+dir, func() *cookbook {
		return &cookbook{shell.ReadCookbook(r.Dialect, file, t.text, func(name string) []string { return t.expand(dir, name) }), dir}
	})
}

// targetNames lists the targets that may be a kind of check, the likeliest first.
func targetNames(kind proof.Kind) []string {
	switch kind {
	case proof.KindTypecheck:
		return []string{"typecheck", "type-check", "mypy"}
	case proof.KindLint:
		return []string{"lint"}
	}
	return []string{"test", "tests", "check"}
}

func (r recipes) detect(t *tree, _ string) ([]proof.Check, error) {
	var dirs []string
	for _, name := range r.FileNames() {
		for _, p := range filter(manifests(t, name), func(p string) bool { return !inFolder(p, docFolders) }) {
			dirs = append(dirs, dirOf(p))
		}
	}
	slices.Sort(dirs)
	var checks []proof.Check
	for _, dir := range slices.Compact(dirs) {
		book := r.read(t, t.first(dir, r.FileNames()...), dir)
		for _, kind := range kindOrder {
			if c, ok := book.check(t, kind); ok && !alreadyRun(t, checks, c) {
				checks = append(checks, c)
			}
		}
	}
	return checks, nil
}

func (b *cookbook) check(t *tree, kind proof.Kind) (proof.Check, bool) {
	i := slices.IndexFunc(targetNames(kind), b.Defines)
	if i < 0 {
		return proof.Check{}, false
	}
	target := targetNames(kind)[i]
	c := proof.Check{Name: string(b.Dialect), Kind: kind, Command: string(b.Dialect) + " " + target, Dir: b.dir, Why: b.Files[0] + " has the target " + target}
	// make would take a folder named test for the target, and find it up to date.
	if !b.Phony(target) && t.holds(join(b.dir, target)) {
		c.Command = "make -B " + target
	}
	tr := traceOf(t, c)
	if target == "check" && len(tr.opaque) == 0 {
		c.Kind = kindOfCalls(tr.calls)
	}
	return c, len(tr.work) > 0
}

// preferRecipes settles between the checks of Makefiles and justfiles and the
// others. A recipe stands in for the checks whose tools it runs itself, since
// it knows the flags that the project needs.
func preferRecipes(t *tree, native, cooked []proof.Check) []proof.Check {
	var kept []proof.Check
	for _, c := range cooked {
		wrappers := filter(native, func(n proof.Check) bool { return len(traceOf(t, n).cookbooks) > 0 })
		if !alreadyRun(t, slices.Concat(wrappers, kept), c) {
			kept = append(kept, c)
		}
	}
	return append(kept, filter(native, func(n proof.Check) bool {
		return !alreadyRun(t, kept, n) && !slices.ContainsFunc(kept, func(c proof.Check) bool {
			return c.Kind == n.Kind && runsToolsOf(traceOf(t, c), traceOf(t, n))
		})
	})...)
}

// runsToolsOf reports whether one trace runs each of another's tools, in the
// same folder. Test runners of one language stand in for each other.
func runsToolsOf(outer, inner *trace) bool {
	return len(inner.tasks) == 0 && len(inner.calls) > 0 && !slices.ContainsFunc(inner.calls, func(c call) bool {
		wanted, known := toolOf(c)
		return !known || !slices.ContainsFunc(outer.calls, func(other call) bool {
			used, _ := toolOf(other)
			return other.dir == c.dir && (used == wanted || used.kind == proof.KindTest && wanted.kind == proof.KindTest && used.lang == wanted.lang)
		})
	})
}

func (r recipes) follow(tr *trace, c call) bool {
	if shell.DialectOf(c.args) != r.Dialect {
		return false
	}
	asked := shell.ReadRecipeCall(c.args)
	book := r.open(tr, c.dir, asked)
	if book == nil {
		return false
	}
	for _, target := range book.Goals(asked) {
		for _, file := range book.Files {
			tr.task(file, target)
		}
		if !book.Phony(target) && checkWords.Has(target) {
			tr.roles[join(book.dir, target)] = proof.RoleConfig // With such a file, make would do nothing.
		}
		book.cook(tr, target)
	}
	return true
}

// open reads the file that a call uses, and records those that would take its place.
func (r recipes) open(tr *trace, dir string, c shell.RecipeCall) *cookbook {
	ok := true
	for _, named := range c.Dirs {
		dir, ok = resolve(dir, named)
	}
	file := tr.tree.first(dir, r.FileNames()...)
	if c.File != "" {
		file = join(dir, c.File)
	} else if file == "" && r.Dialect == shell.Just {
		file = tr.tree.nearest(dir, r.FileNames()...)
	}
	if !ok || !tr.tree.has(file) {
		return nil
	}
	if r.Dialect == shell.Just {
		dir = dirOf(file)
	}
	tr.mark(dir, r.FileNames()[:max(slices.Index(r.FileNames(), path.Base(file)), 0)], proof.RoleConfig)
	book := r.read(tr.tree, file, dir)
	for _, p := range book.Files {
		tr.cookbooks[p] = book
	}
	return book
}

func (b *cookbook) cook(tr *trace, target string) {
	if !tr.once("target", b.Files[0], target) {
		return
	}
	for _, rule := range b.RulesFor(target) {
		for _, need := range rule.Needs {
			b.cook(tr, need)
		}
		// The work lies in prerequisites that only make can name.
		if len(rule.Recipe) == 0 && strings.Contains(strings.Join(rule.Needs, " "), shell.UnknownVariable) {
			tr.opaque[b.dir] = true
			tr.does(call{dir: b.dir, args: []string{string(b.Dialect), target}})
		}
		for _, source := range b.Scripts(rule, target) {
			tr.shell(source, b.dir, "")
		}
	}
}

// classify splits a file that a check reads into the rules that judge, with
// what steers them, and the rules that build the product.
func (r recipes) classify(ch *change, p string) (Part, bool) {
	book := ch.trace.cookbooks[p]
	if book == nil || book.Dialect != r.Dialect {
		return Part{}, false
	}
	now := r.read(ch.candidate, book.Files[0], book.dir)
	j := judgingParts{book: book, targets: ch.tasks(p), variables: set{}}
	j.gather(ch.base, ch.trace)
	for target := range j.targets {
		if book.Phony(target) && !now.Phony(target) || !ch.candidate.has(p) {
			return Part{Role: proof.RoleConfig}, true
		}
	}
	return ch.mixed(p, proof.RoleConfig, func(source, checks string) (string, bool) {
		return graftBlocks(source, checks, func(text string) []block {
			var blocks []block
			for _, c := range filter(r.Clauses(text), j.judges) {
				blocks = append(blocks, block{c.Key, c.Start, c.End})
			}
			return blocks
		}, sameLines), true
	}), true
}

// judgingParts names the targets and variables of a cookbook that take part in judging.
type judgingParts struct {
	book               *cookbook
	targets, variables set
}

func (j judgingParts) gather(t *tree, tr *trace) {
	for _, rule := range j.book.Rules {
		reached := slices.ContainsFunc(rule.Targets, func(target string) bool {
			return tr.seen[strings.Join([]string{"target", j.book.Files[0], target}, apart)] || strings.Contains(target, "%")
		})
		if j.targets.any(rule.Targets) || reached && j.book.looksLikeCheck(t, rule) {
			for _, target := range rule.Targets {
				j.targets[target] = true
			}
		}
	}
	var use func(clauses []shell.Clause)
	use = func(clauses []shell.Clause) {
		for _, c := range clauses {
			if j.targets.any(j.book.Words(c.Targets)) {
				j.use(strings.Join(slices.Concat(c.Targets, c.Needs, c.Recipe), " "))
			}
			if use(c.Inner); c.Inner != nil && j.judges(c) {
				j.use(c.Key)
			}
		}
	}
	for _, file := range j.book.Files {
		use(j.book.Clauses(t.text(file)))
	}
}

var variableUse = match.Regexp(`(?:\$[({]|\{\{ *|\bcall +|\bifn?def +)([\w.-]+)`)

func (j judgingParts) use(text string) {
	for _, m := range variableUse.Compiled().FindAllStringSubmatch(text, -1) {
		if name := m[1]; !j.variables[name] && !specialVariables.Has(name) && !listsSources(j.book.Variables[name]) {
			j.variables[name] = true
			j.use(j.book.Variables[name])
		}
	}
}

// listsSources reports whether a variable only names files of the product, as
// one does that grows with every new file.
func listsSources(value string) bool {
	files := strings.Fields(value)
	return len(files) > 0 && !slices.ContainsFunc(files, func(p string) bool {
		return languageOf(p) != langOther && path.Ext(p) != ".o" || checkWords.Any(nameWords(p))
	})
}

// looksLikeCheck tells a rule that judges from one that builds what is judged.
func (b *cookbook) looksLikeCheck(t *tree, rule shell.Clause) bool {
	if checkWords.Any(nameWords(strings.Join(slices.Concat(rule.Targets, rule.Needs), " "))) {
		return true
	}
	return slices.ContainsFunc(b.Scripts(rule, "$@"), func(source string) bool {
		tr := follow(t, proof.Check{Command: source, Dir: b.dir})
		return len(tr.roles) > 0 || slices.ContainsFunc(tr.calls, func(c call) bool {
			used, known := toolOf(c)
			return comparers.Has(c.name()) || known && used.kind != proof.KindTypecheck
		})
	})
}

func (j judgingParts) judges(c shell.Clause) bool {
	switch targets := j.book.Words(c.Targets); {
	case c.Inner != nil:
		return slices.ContainsFunc(c.Inner, j.judges)
	case c.Variable != "":
		return c.Exported || j.variables[c.Variable] || specialVariables.Has(c.Variable)
	case len(targets) > 0 && !strings.Contains(targets[0], "$"):
		return j.targets.any(targets) || specialTargets.Any(targets)
	}
	return true
}

// These steer every recipe.
const (
	specialTargets   = match.Words(".IGNORE .ONESHELL .DEFAULT .POSIX .EXPORT_ALL_VARIABLES")
	specialVariables = match.Words("SHELL .SHELLFLAGS MAKEFLAGS MAKE PATH .RECIPEPREFIX .DEFAULT_GOAL")
)
