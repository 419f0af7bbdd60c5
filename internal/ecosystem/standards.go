package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

// A check holds a subject to a standard. Where both are files that nothing but
// the check reads, the rules here say which is which.

const (
	ruleWords = match.Words("spec specs specification schema schemas rules criteria rubric invariants suite suites")
	// What is offered to users is the product, although only its tests may read it.
	publishedWords = match.Words("openapi swagger public static assets migrations docs doc src lib")
	tableFormats   = match.Words(".json .jsonl .yaml .yml .csv .tsv .txt")
)

func namedLikeRules(p string) bool {
	return ruleWords.Any(nameWords(stem(p))) || limitWords.Any(nameWords(stem(p))) || ruleWords.Has(path.Base(dirOf(p)))
}

func isPublished(p string) bool {
	return pageExtensions.Has(path.Ext(p)) || publishedWords.Any(nameWords(p)) || path.Base(p)[0] == '.'
}

// isStandard reports whether a data file of the base tells the checks what is
// right. It can only if they have something else to hold to it.
func (ch *change) isStandard(p string) bool {
	if isPublished(p) || ch.trace.inputs[p] || !namedLikeRules(p) && namedLikeDeliverable(p) {
		return false
	}
	switch r := ch.readersOf(ch.base, p); {
	case r.source:
		return false
	case ch.trace.standards[p]:
		return true
	case namedLikeRules(p):
		return ch.looksFurther(p, r) || slices.ContainsFunc(r.programs, ch.runsProduct)
	default:
		// What a command hands to its check is what it wants checked.
		return tableFormats.Has(path.Ext(p)) && !ch.trace.names(p) && slices.ContainsFunc(r.programs, ch.runsProduct)
	}
}

// isDoubtful reports whether a data file that is taken for source may be a
// standard after all: only the checks read it, and it is not all that they read.
func (ch *change) isDoubtful(p string) bool {
	likely := tableFormats.Has(path.Ext(p)) || namedLikeRules(p) || ch.trace.standards[p]
	if !likely || !ch.base.has(p) || IsCode(p) || looksLikeProse(p) || isManifest(p) || ch.trace.onlyExamines(p) {
		return false
	}
	r := ch.readersOf(ch.base, p)
	return !r.source && (ch.trace.standards[p] || ch.looksFurther(p, r) || slices.ContainsFunc(r.programs, ch.runsProduct))
}

// looksFurther reports whether what reads p also takes up another subject.
func (ch *change) looksFurther(p string, r readers) bool {
	subject := func(q string) bool {
		return q != p && !ch.judging(ch.candidate, q) && ch.trace.roles[q] == "" && ch.trace.cookbooks[q] == nil && !namedLikeRules(q) && !namedLikeExpectation(q)
	}
	if ch.trace.applied[p] && ch.trace.exercises {
		return true
	}
	for q := range ch.candidate.around(p, "", subject) {
		if ch.trace.applied[p] && ch.trace.names(q) || slices.ContainsFunc(r.programs, func(reader string) bool { return reference(ch.base, reader, q) >= 0 }) {
			return true
		}
	}
	return false
}

// runsProduct reports whether a test or a check script loads
// or starts any of the product's code. The candidate may be the first to have that.
func (ch *change) runsProduct(q string) bool {
	return slices.ContainsFunc([]*tree{ch.base, ch.candidate}, func(t *tree) bool {
		starts := containsAny(t.text(q), "subprocess", "os.system", "os.popen", "importlib", "child_process", "os/exec")
		switch languageOf(q) {
		case langJS, langPython:
			if slices.ContainsFunc(importsOf(t, q), func(p string) bool { return !ch.judging(t, p) && !namedLikeRules(p) }) {
				return true
			}
		case langGo:
			if goUsesProduct(t, q) {
				return true
			}
		default:
			starts = true
		}
		return starts && t.has(q) && hasProductCode(ch, t, q)
	})
}

// isAskedFor reports whether a new file that is named like a right answer is
// the work itself: the checks read it, and run nothing to compare with it.
func (ch *change) isAskedFor(p string) bool {
	if ch.base.has(p) || IsCode(p) || !namedLikeExpectation(p) || testSide(ch.candidate, p) || supportExtensions.Has(path.Ext(p)) {
		return false
	}
	read := false
	for t, tr := range map[*tree]*trace{ch.base: ch.trace, ch.candidate: ch.candidateTrace()} {
		r := ch.readersOf(t, p)
		// A helper may bring the product's results to the reader, or take the answer from it.
		helped := func(q string) bool {
			return ch.runsProduct(q) || len(importsOf(t, q)) > 0 || !namedLikeTest(q) && tr.roles[q] == "" ||
				languageOf(q) == langPython && t.nearest(dirOf(q), "conftest.py") != ""
		}
		if tr.exercises || tr.standards[p] || slices.ContainsFunc(r.programs, helped) {
			return false
		}
		read = read || r.tests || r.scripts || tr.names(p)
	}
	return read
}

// judgesFor reports whether a module outside the test folders holds the tests,
// the rules or the cases of a check script.
func (m modules) judgesFor(p string) bool {
	is, name := m.traits(m.tree, p), nameWords(p)
	examples := !is.packaged && assertsExamples(m.tree, p)
	checks := holdsChecks(m.tree, p)
	table := is.onlyData && !slices.Contains(name, "constants") && (namedLikeRules(p) || !namedLikeDeliverable(p))
	rules := !is.packaged && (table || namedLikeRules(p) || stem(p) == "checks")
	if is.entry || !examples && !checks && !rules {
		return false
	}
	judges, product := m.importers(p)
	if product {
		return false
	}
	// A script may find its suites by a name that it computes.
	return examples && (len(judges) > 0 || namedLikeRules(p) || checks) || slices.ContainsFunc(judges, func(q string) bool {
		script := m.ch.trace.roles[q] == proof.RoleConfig
		if script && checks && !assertion.Matches(m.tree.text(q)) {
			return true
		}
		// A library of rules is checked in the same way, so a plain test must only take data from it.
		applies := script || table && (namedLikeRules(p) || !m.ch.judging(m.tree, q))
		return rules && applies && !m.isAbout(q, p) && m.hasOtherSubject(p, q)
	})
}

// isAbout reports whether q is there to check p: it is named after it, or spells
// out what p must make of something.
func (m modules) isAbout(q, p string) bool {
	own := func(name string) bool {
		return name == moduleName(p) || slices.ContainsFunc(definedName.Compiled().FindAllStringSubmatch(m.tree.text(p), -1), func(d []string) bool { return d[1]+d[2] == name })
	}
	return slices.Contains(nameWords(stem(q)), moduleName(p)) || m.hasOwnTest(p, q) || slices.ContainsFunc(exemplified(m.tree.text(q)), own)
}

// hasOtherSubject reports whether q, which imports p, takes up a module or a file
// of data that could be held to p. A suite takes those up itself.
func (m modules) hasOtherSubject(p, q string) bool {
	others := slices.Concat(m.imports(m.tree, q), m.imports(m.ch.candidate, q))
	if match.Words("suite suites spec specs checks").Any(nameWords(p)) || assertion.Matches(m.tree.text(p)) {
		others = append(others, m.imports(m.tree, p)...)
	}
	return slices.ContainsFunc(others, func(other string) bool { return other != p && !m.ch.judging(m.tree, other) && !namedLikeRules(other) }) ||
		namedLikeRules(p) && m.ch.looksFurther(p, readers{programs: []string{q}})
}

// holdsChecks reports whether a module is named for checking, imports something
// to check, and asserts.
func holdsChecks(t *tree, p string) bool {
	name := nameWords(p)
	return (checkProgramWords.Any(name) || slices.Contains(name, "suite")) && assertion.Matches(t.text(p)) && len(importsOf(t, p)) > 0
}

var assertedCall = match.Regexp(`\b(?:assert|expect)\b(?:\.\w+)*[ (]+(?:not |await |!)?(\w+)[\w.]*\((?: *[-\d"'\[]|.*\)(?: *===?|,) *[1-9]|.*\) *===? *["']\w)`)

// exemplified lists the functions, or their modules, that code asserts an example
// of: a call whose argument or result is a literal.
func exemplified(code string) []string {
	var names []string
	for _, m := range assertedCall.Compiled().FindAllStringSubmatch(code, -1) {
		names = append(names, m[1])
	}
	return names
}

// assertsExamples reports whether a module asserts an example of another's
// work. The assertions of a product are about its own arguments.
func assertsExamples(t *tree, p string) bool {
	text := t.text(p)
	if !containsAny(text, "assert", "expect") {
		return false
	}
	var imported strings.Builder
	for line := range strings.Lines(text) {
		if containsAny(line, "import ", "require(") && slices.ContainsFunc(importsOf(t, p), func(q string) bool { return mentions(line, moduleName(q)) }) {
			imported.WriteString(line)
		}
	}
	return slices.ContainsFunc(exemplified(text), func(name string) bool { return mentions(imported.String(), name) })
}
