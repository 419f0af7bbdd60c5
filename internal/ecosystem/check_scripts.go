package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// A command executes both check scripts and the programs that they check. A trace
// enters only the first kind, and the rules here tell them apart.

// Words in names, by what they suggest.
const (
	// CheckWords name a script or a task that judges.
	CheckWords = match.Words("check checks test tests runtests verify validate lint ci smoke assert asserts grade judge selftest typecheck acceptance")
	// CheckProgramWords name a program or a module that judges.
	CheckProgramWords = match.Words("check checks verify smoke selftest")
	productWords      = match.Words("main app cli index server serve build generate gen render compile bundle install manage")
	// In scriptFolders, a script that a check runs by itself is a test, even one named after its subject, as t/cli.sh is.
	scriptFolders = match.Words("t spec specs")
	libraryWords  = match.Words("helper helpers common env setup support harness testlib")
)

// HoldsChecks reports whether a module is named for checking, imports something
// to check, and asserts.
func (t *Tree) HoldsChecks(p string) bool {
	name := match.NameWords(p)
	return (CheckProgramWords.Any(name) || slices.Contains(name, "suite")) && t.HasAssertion(p) && len(t.Imports(p)) > 0
}

var assertedCall = match.Regexp(`\b(?:assert|expect)\b(?:\.\w+)*[ (]+(?:not |await |!)?(\w+)[\w.]*\((?: *[-\d"'\[]|.*\)(?: *===?|,) *[1-9]|.*\) *===? *["']\w)`)

// Exemplified lists the functions, or their modules, that code asserts a result
// of for a literal value. It gives "sub" for "assert sub(5, 3) == 2".
func Exemplified(code string) []string {
	var names []string
	for _, m := range assertedCall.Compiled().FindAllStringSubmatch(code, -1) {
		names = append(names, m[1])
	}
	return names
}

// AssertsExamples reports whether a module asserts what an imported function gives
// for a literal value. Product code asserts only things about its own arguments.
func (t *Tree) AssertsExamples(p string) bool {
	text := t.Text(p)
	if !match.ContainsAny(text, "assert", "expect") {
		return false
	}
	var imported strings.Builder
	for line := range strings.Lines(text) {
		if match.ContainsAny(line, "import ", "require(") && slices.ContainsFunc(t.Imports(p), func(q string) bool { return match.Mentions(line, t.ModuleName(q)) }) {
			imported.WriteString(line)
		}
	}
	return slices.ContainsFunc(Exemplified(text), func(name string) bool { return match.Mentions(imported.String(), name) })
}

var quotedFile = match.Regexp(`["' ]([\w./-]+\.\w+)\b`)

// launchedBy records the further check scripts that one in another language names.
func (tr *Trace) launchedBy(p, dir string) {
	for _, m := range quotedFile.Compiled().FindAllStringSubmatch(tr.Tree.Text(p), -1) {
		if !tr.Tree.Of(m[1]).Commands.Interpreter.Extensions.Has(path.Ext(m[1])) {
			continue
		}
		for _, q := range []string{slash.Join(dir, m[1]), slash.Join(slash.Dir(p), m[1])} {
			if tr.Tree.Has(q) && CheckWords.Any(match.NameWords(slash.Stem(q))) && tr.Asserts(q) && tr.Roles[q] == "" {
				tr.Roles[q] = proof.RoleConfig
				tr.launchedBy(q, dir)
			}
		}
	}
}

// judges reports whether an executed file is a check script, and not the
// program that the check exercises.
func (tr *Trace) judges(p string, hasArgs bool, c shell.Call, in *shell.Script) bool {
	name := match.NameWords(slash.Stem(p))
	checkName := CheckWords.Any(name) || CheckWords.Has(path.Base(slash.Dir(p)))
	switch {
	case sources(c):
		return checkName || tr.Tree.TestSide(p) || NamedLikeHelper(slash.Stem(p)) || tr.isCheckLibrary(p, in)
	case tr.Tree.TestSide(p):
		return true
	case c.Observed || hasArgs && c.Tested && tr.depth > 0:
		return checkName && !hasArgs && tr.Asserts(p)
	case checkName, !hasArgs && scriptFolders.Has(path.Base(slash.Dir(p))):
		return true
	case !tr.Tree.Has(p):
		return false
	case tr.runsTool(p):
		return !productWords.Any(name)
	case productWords.Any(name):
		return false
	}
	// Where a later command does the judging, this one only prepares for it.
	judgedLater := slices.ContainsFunc(in.Calls, func(other shell.Call) bool { return shell.Comparers.Has(other.Name()) })
	if tr.depth == 0 && !judgedLater {
		return tr.Asserts(p) || tr.Tree.isShellScript(p) && !hasArgs
	}
	return !hasArgs && tr.Asserts(p)
}

// isCheckLibrary tells a sourced file of helpers from the shell library under test.
func (tr *Trace) isCheckLibrary(p string, in *shell.Script) bool {
	library, _ := tr.Tree.ReadShell(tr.Tree.Text(p), "", p)
	for function := range library.Functions {
		if w := match.NameWords(function); len(w) > 0 && (CheckWords.Has(w[0]) || w[0] == "expect" || w[0] == "fail") && w[0] != "validate" {
			return true
		}
	}
	used := match.Filter(in.Calls, func(c shell.Call) bool { return library.Functions[c.Args[0]] })
	if slices.ContainsFunc(used, func(c shell.Call) bool { return c.Observed || c.Tested }) {
		return false
	}
	// Functions that are called for nothing but to stop the script are assertions.
	stops := len(used) > 0 && slices.ContainsFunc(library.Calls, func(c shell.Call) bool { return c.Name() == "exit" })
	return stops || libraryWords.Any(match.NameWords(slash.Stem(p))) || tr.runsTool(p)
}

func (tr *Trace) runsTool(p string) bool {
	if !tr.Tree.isShellScript(p) {
		return false
	}
	s, _ := tr.Tree.ReadShell(tr.Tree.Text(p), "", p)
	return slices.ContainsFunc(s.Calls, func(c shell.Call) bool {
		_, known := tr.Tree.ToolOf(c)
		return known || tr.Tree.RunsTasks(c) && CheckWords.Any(c.Args)
	})
}

const assertion = `(?m:^\s*assert\b)|\bassert[.(_A-Z]|AssertionError|\bFAIL|\b[Ee]xpected\b|exit\(1\)`

// HasAssertion reports whether a file of code seems to assert something, or to exit with a verdict.
func (t *Tree) HasAssertion(p string) bool { return t.joined().assertion.Matches(t.Text(p)) }

// Asserts reports whether the file passes judgement on something.
func (tr *Trace) Asserts(p string) bool {
	if !tr.Tree.isShellScript(p) {
		return tr.Tree.HasAssertion(p) ||
			slices.ContainsFunc(tr.Tree.Imports(p), func(q string) bool { return tr.Tree.AssertsExamples(q) || tr.Tree.HoldsChecks(q) })
	}
	s, _ := tr.Tree.ReadShell(tr.Tree.Text(p), "", p)
	return slices.ContainsFunc(s.Calls, func(c shell.Call) bool {
		word, _ := tr.Tree.Program(c)
		_, known := tr.Tree.ToolOf(c)
		return known || word != "" && (c.Observed || CheckWords.Any(match.NameWords(slash.Stem(word)))) ||
			shell.Comparers.Has(c.Name()) && slices.ContainsFunc(c.Args[1:], func(arg string) bool { return tr.Tree.Has(slash.Join(arg)) })
	})
}
