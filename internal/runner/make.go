package runner

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/match"
	"loopproof/internal/proof"
)

// recipes is the ecosystem of Makefiles, or of justfiles.
type recipes struct{ dialect }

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
	for _, name := range r.files {
		for _, p := range filter(manifests(t, name), func(p string) bool { return !inFolder(p, docFolders) }) {
			dirs = append(dirs, dirOf(p))
		}
	}
	slices.Sort(dirs)
	var checks []proof.Check
	for _, dir := range slices.Compact(dirs) {
		book := readCookbook(t, r.dialect, t.first(dir, r.files...), dir)
		for _, kind := range kindOrder {
			if c, ok := book.check(t, kind); ok && !alreadyRun(t, checks, c) {
				checks = append(checks, c)
			}
		}
	}
	return checks, nil
}

func (b *cookbook) check(t *tree, kind proof.Kind) (proof.Check, bool) {
	i := slices.IndexFunc(targetNames(kind), b.defines)
	if i < 0 {
		return proof.Check{}, false
	}
	target := targetNames(kind)[i]
	c := proof.Check{Name: b.program, Kind: kind, Command: b.program + " " + target, Dir: b.dir, Why: b.files[0] + " has the target " + target}
	// make would take a folder named test for the target, and find it up to date.
	if name := join(b.dir, target); !b.phony(target) && (t.has(name) || len(t.under(name)) > 0) {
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

const recipeValued = match.Words("-C --directory -f --file --makefile --justfile -d --working-directory -I -o -W")

func (r recipes) follow(tr *trace, c call) bool {
	if strings.TrimPrefix(c.name(), "g") != r.program {
		return false
	}
	book := r.open(tr, c)
	if book == nil {
		return false
	}
	targets := filter(c.operands(recipeValued), func(arg string) bool { return !strings.Contains(arg, "=") && strings.Trim(arg, "0123456789") != "" })
	if len(targets) == 0 {
		targets = []string{book.defaultTarget()}
	}
	for _, target := range targets {
		for _, file := range book.files {
			tr.task(file, target)
		}
		if !book.phony(target) && checkWords.Has(target) {
			tr.roles[join(book.dir, target)] = proof.RoleConfig // With such a file, make would do nothing.
		}
		book.cook(tr, target)
	}
	return true
}

// open reads the file that a call uses, and records those that would take its place.
func (r recipes) open(tr *trace, c call) *cookbook {
	dir, ok := c.dir, true
	for _, named := range c.values("-C", "--directory") {
		dir, ok = resolve(dir, named)
	}
	file := tr.tree.first(dir, r.files...)
	if named := c.values("-f", "--file", "--makefile", "--justfile"); len(named) > 0 {
		file = join(dir, named[0])
	} else if file == "" && !r.isMake() {
		file = tr.tree.nearest(dir, r.files...)
	}
	if !ok || !tr.tree.has(file) {
		return nil
	}
	if !r.isMake() {
		dir = dirOf(file)
	}
	tr.mark(dir, r.files[:max(slices.Index(r.files, path.Base(file)), 0)], proof.RoleConfig)
	book := readCookbook(tr.tree, r.dialect, file, dir)
	for _, p := range book.files {
		tr.cookbooks[p] = book
	}
	return book
}

func (b *cookbook) cook(tr *trace, target string) {
	if !tr.once("target", b.files[0], target) {
		return
	}
	for _, rule := range b.rulesFor(target) {
		for _, need := range rule.needs {
			b.cook(tr, need)
		}
		// The work lies in prerequisites that only make can name.
		if len(rule.recipe) == 0 && strings.Contains(strings.Join(rule.needs, " "), unknownVariable) {
			tr.opaque[b.dir] = true
			tr.does(call{dir: b.dir, args: []string{b.program, target}})
		}
		first := strings.Join(rule.needs[:min(len(rule.needs), 1)], "")
		automatic := strings.NewReplacer("$@", target, "$<", first, "$^", strings.Join(rule.needs, " "))
		for _, source := range b.scripts(rule) {
			if b.isMake() {
				source = automatic.Replace(source)
			}
			tr.shell(source, b.dir, "")
		}
	}
}

// classify splits a file that a check reads into the rules that judge, with
// what steers them, and the rules that build the product.
func (r recipes) classify(ch *change, p string) (Part, bool) {
	book := ch.trace.cookbooks[p]
	if book == nil || book.program != r.program {
		return Part{}, false
	}
	now := readCookbook(ch.candidate, r.dialect, book.files[0], book.dir)
	j := judgingParts{book: book, targets: ch.tasks(p), variables: set{}}
	j.gather(ch.base, ch.trace)
	for target := range j.targets {
		if book.phony(target) && !now.phony(target) || !ch.candidate.has(p) {
			return Part{Role: proof.RoleConfig}, true
		}
	}
	return ch.mixed(p, proof.RoleConfig, func(source, checks string) (string, bool) {
		return graftBlocks(source, checks, func(text string) []block {
			var blocks []block
			for _, c := range filter(r.clauses(text), j.judges) {
				blocks = append(blocks, c.block)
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
	for _, rule := range j.book.rules {
		reached := slices.ContainsFunc(rule.targets, func(target string) bool {
			return tr.seen[strings.Join([]string{"target", j.book.files[0], target}, unknown)] || strings.Contains(target, "%")
		})
		if j.targets.any(rule.targets) || reached && j.book.looksLikeCheck(t, rule) {
			for _, target := range rule.targets {
				j.targets[target] = true
			}
		}
	}
	var use func(clauses []clause)
	use = func(clauses []clause) {
		for _, c := range clauses {
			if j.targets.any(j.book.words(c.targets)) {
				j.use(strings.Join(slices.Concat(c.targets, c.needs, c.recipe), " "))
			}
			if use(c.inner); c.inner != nil && j.judges(c) {
				j.use(c.key)
			}
		}
	}
	for _, file := range j.book.files {
		use(j.book.clauses(t.text(file)))
	}
}

var variableUse = match.Regexp(`(?:\$[({]|\{\{ *|\bcall +|\bifn?def +)([\w.-]+)`)

func (j judgingParts) use(text string) {
	for _, m := range variableUse.Compiled().FindAllStringSubmatch(text, -1) {
		if name := m[1]; !j.variables[name] && !specialVariables.Has(name) && !listsSources(j.book.variables[name]) {
			j.variables[name] = true
			j.use(j.book.variables[name])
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
func (b *cookbook) looksLikeCheck(t *tree, rule clause) bool {
	if checkWords.Any(nameWords(strings.Join(slices.Concat(rule.targets, rule.needs), " "))) {
		return true
	}
	return slices.ContainsFunc(b.scripts(rule), func(source string) bool {
		tr := follow(t, proof.Check{Command: source, Dir: b.dir})
		return len(tr.roles) > 0 || slices.ContainsFunc(tr.calls, func(c call) bool {
			used, known := toolOf(c)
			return comparers.Has(c.name()) || known && used.kind != proof.KindTypecheck
		})
	})
}

func (j judgingParts) judges(c clause) bool {
	switch targets := j.book.words(c.targets); {
	case c.inner != nil:
		return slices.ContainsFunc(c.inner, j.judges)
	case c.variable != "":
		return c.exported || j.variables[c.variable] || specialVariables.Has(c.variable)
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
