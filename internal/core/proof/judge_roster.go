package proof

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// This file holds one shortcut. Where a check passes, and passes under the original check
// files too, the base could show only one thing more: a test that the new source keeps from
// running. Most test files spell their tests out, so only the others are run there. On any
// doubt the whole base runs, and the rules in judge_count.go decide.

// An Outline is what the text of one of the base's test files says of its tests.
type Outline struct {
	Path string
	// Ecosystem tells apart the files that one runner might load.
	Ecosystem string
	Tests     []DeclaredTest
	// Fixed means that no other code has a say in which tests it has, or in how many cases.
	Fixed bool
}

// spareBase reports whether a check that passed can do without a whole run of the base.
// It may ask for evidence, and its answer then means nothing yet.
func (j *judge) spareBase(t *trial) (spared, waiting bool) {
	approved := slices.ContainsFunc(j.Changes, func(f ChangedFile) bool { return f.Allowed && f.Role.CheckFile() })
	if approved || j.Relocated || t.BuiltIn() || j.peek(t.Check, j.Trees.Base) != nil {
		return false, false
	}
	e := t.now
	if tree := j.originalFor(t); tree != j.Trees.Candidate {
		if e = j.require(t.Check, tree, OnOriginal); e == nil {
			return false, true
		}
	}
	if e.Outcome != Passed || e.report() == nil || t.now.report() == nil {
		return e.Outcome == Passed && e.report() == nil && t.now.report() == nil, false
	}
	files, few := j.unsureFiles(t, e)
	if !few || len(files) == 0 {
		return few, false
	}
	n := Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase, Manner: Manner{Only: SelectFiles(files...)}}
	before := j.latest(j.keyed(n.Key(j.Inputs)))
	if before == nil {
		j.need(n)
		return false, true
	}
	return losesNone(before, e, files), false
}

// unsureFiles lists the files that may have had more tests on the base than e ran. few is
// false if that is not known, or if running only them would save little.
func (j *judge) unsureFiles(t *trial, e *Evidence) (files []string, few bool) {
	if j.Outlines == nil {
		return nil, false
	}
	results, outlines := testsByFile(e), j.Outlines()
	ecosystems, others := match.Set{}, match.Set{}
	for _, o := range outlines {
		if len(results[o.Path]) > 0 {
			ecosystems[o.Ecosystem] = true
		}
	}
	for _, other := range j.trials {
		for file := range testsByFile(j.peek(other.Check, j.Trees.Candidate)) {
			others[file] = others[file] || other != t
		}
	}
	var outlined, rerun int
	var sure []string
	for _, o := range outlines {
		tests := results[o.Path]
		if len(tests) > 0 {
			outlined++
		}
		switch {
		case len(tests) == 0 && (others[o.Path] || !ecosystems[o.Ecosystem] || !slash.Within(o.Path, t.Dir)):
		case !o.accountsFor(tests):
			files, rerun = append(files, o.Path), rerun+len(match.Filter(tests, Test.ran))
		case len(tests) > 0:
			sure = append(sure, o.Path)
		}
	}
	if len(files) > 0 && rerun == 0 && len(sure) > 0 {
		// A runner that finds nothing must be told from one that cannot be narrowed to files.
		files = append(files, slices.MinFunc(sure, func(a, b string) int { return len(results[a]) - len(results[b]) }))
	}
	saves := 4*rerun <= 3*e.report().Count().Executed() && len(SelectFiles(files...)) <= longestSelection
	return files, outlined > 0 && outlined == len(results) && saves
}

// testsByFile leaves out the doctests, which come and go with the source.
func testsByFile(e *Evidence) map[string][]Test {
	byFile := map[string][]Test{}
	for _, test := range leaves(e) {
		if !test.Doc {
			byFile[test.File] = append(byFile[test.File], test)
		}
	}
	return byFile
}

// accountsFor reports whether a file's results are all that it can give: its tests are
// fixed, each of them ran, and there is no other.
func (o Outline) accountsFor(results []Test) bool {
	functions := match.Set{}
	for _, test := range results {
		if !test.ran() {
			return false
		}
		functions[test.family()] = true
	}
	return o.Fixed && len(functions) == len(o.Tests) && !slices.ContainsFunc(o.Tests, func(declared DeclaredTest) bool {
		return !slices.ContainsFunc(results, func(test Test) bool { return strings.Contains(test.Name, declared.Name) })
	})
}

// losesNone reports whether before is a whole run of some files, and all that ran in it ran in after too.
func losesNone(before, after *Evidence, files []string) bool {
	had, has, now := testsByFile(before), testsByFile(after), index(after)
	missed := func(file string) bool {
		return slices.ContainsFunc(has[file], Test.ran) && !slices.ContainsFunc(had[file], Test.ran)
	}
	lost := func(test Test) bool {
		there, listed := now[test.ID]
		return test.ran() && !test.Doc && (!listed || !there.ran())
	}
	return whole(before) && before.report().Count().Executed() > 0 && !slices.ContainsFunc(files, missed) && !slices.ContainsFunc(leaves(before), lost)
}
