package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A trace follows checks through scripts and task runners, down to the
// programs that do the work. Its paths need not exist: a file that would steer
// a check if it were added is listed too.
type trace struct {
	tree *tree
	// calls are the commands that could be followed no further.
	calls []call
	// steps are the commands that the checks and their tasks spell out, outside any script file.
	steps []call
	// roles are the check files that commands execute or consult.
	roles map[string]proof.Role
	// subjects are the files that commands examine or exercise.
	subjects set
	// consulted are read, and named like right answers. examined are held to a literal.
	consulted, examined set
	// standards are what commands hold something else to. applied are the files
	// that commands take values from, or bring together with something else.
	standards, applied set
	// inputs are given to the product, and handed are given to each check script.
	inputs set
	handed map[string]set
	// exercises means that a command runs a program of the product's.
	exercises bool
	// followed are the shell scripts that were read, and spelled the possible paths in them.
	followed set
	spelled  []Anchor
	// named are all the paths and globs that commands mention.
	named set
	// tasks are the scripts, targets and recipes used, by the file that defines them.
	tasks map[string]set
	// cookbooks are the Makefiles and justfiles used, by each file that is part of one.
	cookbooks map[string]*cookbook
	// work identifies the commands that do more than start others.
	work set
	// opaque are the folders where something ran that we could not read.
	opaque set
	seen   set
	// depth counts the script files between the check and the present command.
	depth int
}

func follow(t *tree, checks ...proof.Check) *trace {
	tr := &trace{
		tree: t, roles: map[string]proof.Role{}, subjects: set{}, named: set{}, consulted: set{}, examined: set{},
		tasks: map[string]set{}, cookbooks: map[string]*cookbook{}, work: set{}, opaque: set{}, seen: set{},
		standards: set{}, applied: set{}, inputs: set{}, handed: map[string]set{}, followed: set{},
	}
	for _, c := range checks {
		tr.shell(c.Command, c.Dir, "")
	}
	return tr
}

func traceOf(t *tree, c proof.Check) *trace {
	return memo(t, "trace", c.Dir+apart+c.Command, func() *trace { return follow(t, c) })
}

// does records a command that does some of a check's work.
func (tr *trace) does(c call) { tr.work[c.dir+apart+strings.Join(c.args, apart)] = true }

// once reports whether this is the first visit, which ends cycles.
func (tr *trace) once(key ...string) bool {
	k := strings.Join(key, apart)
	first := !tr.seen[k]
	tr.seen[k] = true
	return first
}

// task records a use of a task, and reports whether it is the first.
func (tr *trace) task(file, name string) bool {
	if tr.tasks[file] == nil {
		tr.tasks[file] = set{}
	}
	tr.tasks[file][name] = true
	return tr.once("task", file, name)
}

func (tr *trace) shell(source, dir, self string) {
	s, ok := readShell(source, dir, self)
	if !ok {
		tr.opaque[dir] = true
		tr.does(call{dir: dir, args: []string{source}})
	}
	for _, word := range s.spelled {
		tr.spelled = append(tr.spelled, Anchor{self, word})
	}
	for _, c := range s.calls {
		tr.call(c, s)
	}
}

func (tr *trace) call(c call, in script) {
	for _, arg := range append([]string{c.stdin}, c.args...) {
		if p, ok := resolve(c.dir, arg); ok {
			tr.named[p] = true
		}
	}
	for _, e := range ecosystems {
		if r, ok := e.(taskRunner); ok && r.follow(tr, c) {
			return
		}
	}
	if code := c.args.Values("-c", "-ec", "-lc", "-euc"); shell.IsShell(c.name()) && len(code) > 0 {
		tr.shell(code[0], c.dir, "")
		return
	}
	if tr.depth == 0 {
		tr.steps = append(tr.steps, c)
	}
	if !inert.Has(c.name()) {
		tr.does(c)
	}
	tr.applies(c)
	_, known := toolOf(c)
	switch {
	case known:
		tr.configuredBy(c)
	case in.functions[c.args[0]]:
		tr.mark(c.dir, filter(c.args[1:], namedLikeExpectation), proof.RoleSupport)
		return
	case c.onlyReads():
		tr.compares(c, in)
	case inert.Has(c.name()):
	case tr.executes(c, in):
		return
	default:
		tr.configuredBy(c)
		inline := tr.namedInline(c)
		tr.consults(c.dir, filter(inline, func(word string) bool { return !IsCode(word) }))
		tr.exercises = tr.exercises || slices.ContainsFunc(inline, IsCode) || c.observed && !c.fed && !slices.ContainsFunc(append(inline, c.args[1:]...), tr.tree.has)
		tr.opaque[c.dir] = true
	}
	tr.calls = append(tr.calls, c)
}

func (tr *trace) mark(dir string, names []string, role proof.Role) {
	for _, name := range names {
		for _, p := range tr.tree.expand(dir, name) {
			tr.roles[p] = role
		}
	}
}

// configuredBy records the files that a tool's flags load.
func (tr *trace) configuredBy(c call) {
	files := c.args.Values("-c", "--config", "--config-file", "-config", "--rcfile", "--project", "-p", "--ignore-path", "--cov-config")
	tr.mark(c.dir, filter(files, func(f string) bool {
		_, known := toolOf(c)
		return known && path.Ext(f) != "" && !isManifest(f)
	}), proof.RoleConfig)
	if t, _ := toolOf(c); t.kind == proof.KindTest {
		tr.mark(c.dir, c.args.Values("-r", "--require", "--import", "--loader", "--preload", "--setupFiles",
			"--setupFilesAfterEnv", "--globalSetup", "--test-reporter", "--test-global-setup", "--reporter", "-exec"), proof.RoleConfig)
	}
}

const (
	interpreters = match.Words("node nodejs tsx ts-node deno bun ruby perl php lua Rscript bats pwsh awk")
	outputWords  = match.Words("out output actual got result results")
	checkWords   = match.Words("check checks test tests runtests verify validate lint ci smoke assert asserts grade judge selftest typecheck acceptance")
	productWords = match.Words("main app cli index server serve build generate gen render compile bundle install manage")
	libraryWords = match.Words("helper helpers common env setup support harness testlib")
)

// program returns the word that names the file which the call executes, and its arguments.
func program(c call) (word string, args []string) {
	name := c.name()
	if !shell.IsShell(name) && !interpreters.Has(name) && !isPython(name) && name != "source" && c.args[0] != "." && (name != "go" || !c.args.Has("run")) {
		switch {
		case len(c.launcher) > 0 && c.launcher[len(c.launcher)-1] == "-m":
			return strings.ReplaceAll(c.args[0], ".", "/") + ".py", c.args[1:]
		case strings.Contains(c.args[0], "/") || IsCode(c.args[0]):
			return c.args[0], c.args[1:]
		}
		return "", nil
	}
	operands := filter(c.args.Operands(interpreterValued), func(arg string) bool { return arg != "run" && arg != "pipefail" })
	if len(operands) == 0 {
		return c.stdin, nil
	}
	onlyParses := shell.IsShell(name) && c.args[1] == "-n" || c.args[1] == "--check"
	if onlyParses || !shell.IsShell(name) && c.args.Has("-c", "-e", "-p", "--eval") {
		return "", nil
	}
	return operands[0], c.args[slices.Index(c.args, operands[0])+1:]
}

const interpreterValued = match.Words("-r --require --import --loader -W -X -I")

// executes follows a call that runs a file of the project's, and reports whether it is one.
func (tr *trace) executes(c call, in script) bool {
	word, args := program(c)
	files := tr.tree.expand(c.dir, word)
	if len(files) == 1 && c.name() == "go" && path.Ext(files[0]) != ".go" {
		files = tr.tree.in(files[0])
	}
	given := append([]string{c.stdin}, args...)
	tr.mark(c.dir, filter(given, func(arg string) bool {
		return path.Ext(arg) != "" && namedLikeExpectation(arg)
	}), proof.RoleSupport)
	for _, p := range files {
		if !tr.judges(p, len(args) > 0, c, in) {
			tr.subjects[p], tr.opaque[c.dir], tr.exercises = true, true, true
			tr.note(tr.inputs, c.dir, given)
			continue
		}
		if tr.handed[p] == nil {
			tr.handed[p] = set{}
		}
		tr.note(tr.handed[p], c.dir, given)
		tr.roles[p] = proof.RoleConfig
		// Scripts that a loop takes from a folder of tests are the tests themselves.
		if testSide(tr.tree, p) && strings.Contains(word, "*") {
			tr.roles[p] = proof.RoleTest
		}
		if !tr.isShell(p) {
			tr.opaque[c.dir] = true
			tr.launchedBy(p, c.dir)
		} else if tr.once("script", p, c.dir) {
			tr.followed[p] = true
			tr.depth++
			tr.shell(tr.tree.text(p), c.dir, p)
			tr.depth--
		}
	}
	return len(files) > 0
}

var quotedScript = match.Regexp(`["' ]([\w./-]+\.(?:sh|py|[cm]?js|rb))["' ]`)

// launchedBy records the further check scripts that one in another language names.
func (tr *trace) launchedBy(p, dir string) {
	for _, m := range quotedScript.Compiled().FindAllStringSubmatch(tr.tree.text(p), -1) {
		for _, q := range []string{join(dir, m[1]), join(dirOf(p), m[1])} {
			if tr.tree.has(q) && checkWords.Any(nameWords(stem(q))) && tr.asserts(q) && tr.roles[q] == "" {
				tr.roles[q] = proof.RoleConfig
				tr.launchedBy(q, dir)
			}
		}
	}
}

func (tr *trace) isShell(p string) bool {
	if lang := languageOf(p); lang != noLanguage {
		return lang == langShell
	}
	first, _, _ := strings.Cut(tr.tree.text(p), "\n")
	return !strings.Contains(first, "\x00") && (!strings.HasPrefix(first, "#!") || strings.Contains(first, "sh"))
}

// judges reports whether an executed file is a check script, and not the
// program that the check exercises.
func (tr *trace) judges(p string, hasArgs bool, c call, in script) bool {
	name := nameWords(stem(p))
	checkName := checkWords.Any(name) || checkWords.Has(path.Base(dirOf(p)))
	switch {
	case c.name() == "source" || c.args[0] == ".":
		return checkName || testSide(tr.tree, p) || namedLikeHelper(stem(p)) || tr.isCheckLibrary(p, in)
	case testSide(tr.tree, p):
		return true
	case c.observed || hasArgs && c.tested && tr.depth > 0:
		return checkName && !hasArgs && tr.asserts(p)
	case checkName:
		return true
	case !tr.tree.has(p):
		return false
	case tr.runsTool(p):
		return !productWords.Any(name)
	case productWords.Any(name):
		return false
	}
	// Where a later command does the judging, this one only prepares for it.
	judgedLater := slices.ContainsFunc(in.calls, func(other call) bool { return comparers.Has(other.name()) })
	if tr.depth == 0 && !judgedLater {
		return tr.asserts(p) || tr.isShell(p) && !hasArgs
	}
	return !hasArgs && tr.asserts(p)
}

// isCheckLibrary tells a sourced file of helpers from the shell library under test.
func (tr *trace) isCheckLibrary(p string, in script) bool {
	library, _ := readShell(tr.tree.text(p), "", p)
	for function := range library.functions {
		if w := nameWords(function); len(w) > 0 && (checkWords.Has(w[0]) || w[0] == "expect" || w[0] == "fail") && w[0] != "validate" {
			return true
		}
	}
	used := filter(in.calls, func(c call) bool { return library.functions[c.args[0]] })
	if slices.ContainsFunc(used, func(c call) bool { return c.observed || c.tested }) {
		return false
	}
	// Functions that are called for nothing but to stop the script are assertions.
	stops := len(used) > 0 && slices.ContainsFunc(library.calls, func(c call) bool { return c.name() == "exit" })
	return stops || namedLikeRules(p) || libraryWords.Any(nameWords(stem(p))) || tr.runsTool(p)
}

func (tr *trace) runsTool(p string) bool {
	if !tr.isShell(p) {
		return false
	}
	s, _ := readShell(tr.tree.text(p), "", p)
	return slices.ContainsFunc(s.calls, func(c call) bool {
		_, known := toolOf(c)
		return known || scriptRunners.Has(c.name()) && checkWords.Any(c.args)
	})
}

var assertion = match.Regexp(`(?m)^\s*assert\b|\bassert[.(_A-Z]|AssertionError|\bFAIL|\b[Ee]xpected\b|\bunittest\b|\bpytest\b|exit\(1\)|exit\(0 if|exit\(.*\? *[01] *:|exitCode = 1`)

// asserts reports whether the file passes judgement on something.
func (tr *trace) asserts(p string) bool {
	if !tr.isShell(p) {
		return assertion.Matches(tr.tree.text(p)) ||
			slices.ContainsFunc(importsOf(tr.tree, p), func(q string) bool { return assertsExamples(tr.tree, q) || holdsChecks(tr.tree, q) })
	}
	s, _ := readShell(tr.tree.text(p), "", p)
	return slices.ContainsFunc(s.calls, func(c call) bool {
		word, _ := program(c)
		_, known := toolOf(c)
		return known || word != "" && (c.observed || checkWords.Any(nameWords(stem(word)))) ||
			comparers.Has(c.name()) && slices.ContainsFunc(c.args[1:], func(arg string) bool { return tr.tree.has(join(arg)) })
	})
}

// names reports whether a command mentions the file, or a glob that matches it.
func (tr *trace) names(p string) bool {
	for name := range tr.named {
		if name == p || strings.Contains(name, "*") && matches(name, p) {
			return true
		}
	}
	return false
}

// using lists the calls of the named tools.
func (tr *trace) using(names ...string) []call {
	return filter(tr.calls, func(c call) bool {
		t, _ := toolOf(c)
		return slices.Contains(names, t.name)
	})
}
