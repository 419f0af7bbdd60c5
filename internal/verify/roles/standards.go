package roles

import (
	"cmp"
	"path"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

const (
	// What is offered to users is the product, although only its tests may read it.
	publishedWords = match.Words("openapi swagger public static assets migrations docs doc src lib")
	tableFormats   = match.Words(".json .jsonl .yaml .yml .csv .tsv .txt")
)

func isPublished(p string) bool {
	return ecosystem.PageExtensions.Has(path.Ext(p)) || publishedWords.Any(match.NameWords(p)) || path.Base(p)[0] == '.'
}

// isStandard reports whether a data file of the base tells the checks what is
// right. It can only if they have something else to hold to it.
func (ch *change) isStandard(p string) bool {
	if isPublished(p) || ch.answers.inputs[p] || !ecosystem.NamedLikeRules(p) && namedLikeDeliverable(p) {
		return false
	}
	switch r := ch.readersOf(ch.Base, p); {
	case r.source:
		return false
	case ch.answers.standards[p]:
		return true
	case ecosystem.NamedLikeRules(p):
		return ch.looksFurther(p, r) || slices.ContainsFunc(r.programs, ch.runsProduct)
	default:
		// What a command hands to its check is what it wants checked.
		return tableFormats.Has(path.Ext(p)) && !ch.Trace.Names(p) && slices.ContainsFunc(r.programs, ch.runsProduct)
	}
}

// isDoubtful reports whether a data file that is taken for source may be a
// standard after all: only the checks read it, and it is not all that they read.
func (ch *change) isDoubtful(p string) bool {
	likely := tableFormats.Has(path.Ext(p)) || ecosystem.NamedLikeRules(p) || ch.answers.standards[p]
	if !likely || !ch.Base.Has(p) || known.IsCode(p) || looksLikeProse(p) || known.IsManifest(p) || ch.answers.onlyExamines(p) {
		return false
	}
	r := ch.readersOf(ch.Base, p)
	return !r.source && (ch.answers.standards[p] || ch.looksFurther(p, r) || slices.ContainsFunc(r.programs, ch.runsProduct))
}

// looksFurther reports whether what reads p also takes up another subject.
func (ch *change) looksFurther(p string, r readers) bool {
	subject := func(q string) bool {
		return q != p && !ch.Judges(ch.Candidate, q) && ch.Trace.Roles[q] == "" && ch.Trace.TaskFiles[q] == nil && !ecosystem.NamedLikeRules(q) && !namedLikeExpectation(q)
	}
	if ch.answers.applied[p] && ch.answers.exercises {
		return true
	}
	for q := range ch.Candidate.Around(p, "", subject) {
		if ch.answers.applied[p] && ch.Trace.Names(q) || slices.ContainsFunc(r.programs, func(reader string) bool { return reference(ch.Base, reader, q) >= 0 }) {
			return true
		}
	}
	return false
}

// runsProduct reports whether a test or a check script loads or starts any of
// the product's code. The candidate may be the first to have that.
func (ch *change) runsProduct(q string) bool {
	return slices.ContainsFunc([]*ecosystem.Tree{ch.Base, ch.Candidate}, func(t *ecosystem.Tree) bool {
		own := &known.Of(q).Roles
		switch {
		case slices.ContainsFunc(t.Imports(q), func(p string) bool { return !ch.Judges(t, p) && !ecosystem.NamedLikeRules(p) }):
			return true
		case own.UsesProduct != nil && own.UsesProduct(t, q):
			return true
		}
		// Where we cannot tell what code starts, it may start anything.
		starts := own.StartsPrograms == nil || own.StartsPrograms.Matches(t.Text(q))
		return starts && t.Has(q) && hasProductCode(ch, t, q)
	})
}

// isAskedFor reports whether a new file that is named like a right answer is
// the work itself: the checks read it, and run nothing to compare with it.
func (ch *change) isAskedFor(p string) bool {
	if ch.Base.Has(p) || known.IsCode(p) || !namedLikeExpectation(p) || ch.Candidate.TestSide(p) || known.Layout().SupportExtensions.Has(path.Ext(p)) {
		return false
	}
	read := false
	for t, tr := range map[*ecosystem.Tree]*answers{ch.Base: ch.answers, ch.Candidate: ch.candidateAnswers()} {
		r := ch.readersOf(t, p)
		// A helper may bring the product's results to the reader, or take the answer from it.
		helped := func(q string) bool {
			return ch.runsProduct(q) || len(t.Imports(q)) > 0 || !known.NamedLikeTest(q) && tr.Roles[q] == "" ||
				t.Nearest(slash.Dir(q), known.Of(q).Layout.TestSetup.List()...) != ""
		}
		if tr.exercises || tr.standards[p] || slices.ContainsFunc(r.programs, helped) {
			return false
		}
		read = read || r.tests || r.scripts || tr.Names(p)
	}
	return read
}

// judgesFor reports whether a module outside the test folders holds the tests,
// the rules or the cases of a check script.
func (m modules) judgesFor(p string) bool {
	is, name := m.Traits(m.tree, p), match.NameWords(p)
	examples := !is.Packaged && m.tree.AssertsExamples(p)
	checks := m.tree.HoldsChecks(p)
	table := is.OnlyData && !slices.Contains(name, "constants") && (ecosystem.NamedLikeRules(p) || !namedLikeDeliverable(p))
	rules := !is.Packaged && (table || ecosystem.NamedLikeRules(p) || slash.Stem(p) == "checks")
	if is.Entry || !examples && !checks && !rules {
		return false
	}
	judges, product := m.importers(p)
	if product {
		return false
	}
	// A script may find its suites by a name that it computes.
	return examples && (len(judges) > 0 || ecosystem.NamedLikeRules(p) || checks) || slices.ContainsFunc(judges, func(q string) bool {
		script := m.ch.Trace.Roles[q] == proof.RoleConfig
		if script && checks && !m.tree.HasAssertion(q) {
			return true
		}
		// A library of rules is checked in the same way, so a plain test must only take data from it.
		applies := script || table && (ecosystem.NamedLikeRules(p) || !m.ch.Judges(m.tree, q))
		return rules && applies && !m.isAbout(q, p) && m.hasOtherSubject(p, q)
	})
}

// isAbout reports whether q is there to check p: it is named after it, or spells
// out what p must make of something.
func (m modules) isAbout(q, p string) bool {
	own := func(name string) bool {
		return name == known.ModuleName(p) || slices.ContainsFunc(m.Definition.Compiled().FindAllStringSubmatch(m.tree.Text(p), -1), func(d []string) bool { return cmp.Or(d[1:]...) == name })
	}
	return slices.Contains(match.NameWords(slash.Stem(q)), known.ModuleName(p)) || m.hasOwnTest(p, q) || slices.ContainsFunc(ecosystem.Exemplified(m.tree.Text(q)), own)
}

// hasOtherSubject reports whether q, which imports p, takes up a module or a file
// of data that could be held to p. A suite takes those up itself.
func (m modules) hasOtherSubject(p, q string) bool {
	others := slices.Concat(m.tree.Imports(q), m.ch.Candidate.Imports(q))
	if match.Words("suite suites spec specs checks").Any(match.NameWords(p)) || m.tree.HasAssertion(p) {
		others = append(others, m.tree.Imports(p)...)
	}
	return slices.ContainsFunc(others, func(other string) bool {
		return other != p && !m.ch.Judges(m.tree, other) && !ecosystem.NamedLikeRules(other)
	}) ||
		ecosystem.NamedLikeRules(p) && m.ch.looksFurther(p, readers{programs: []string{q}})
}
