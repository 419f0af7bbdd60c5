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
	unsure, few := j.unsureTests(t, e)
	if !few || len(unsure) == 0 {
		return few, false
	}
	n := Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase, Manner: Manner{Only: Select(unsure...)}}
	before := j.latest(j.keyed(n.Key(j.Inputs)))
	if before == nil {
		j.need(n)
		return false, true
	}
	return losesNone(before, e, unsure), false
}

// unsureTests lists what may have run on the base and not in e: skipped tests, and whole files,
// which have no Name. few is false if that is not known, or if running only them would save little.
func (j *judge) unsureTests(t *trial, e *Evidence) (unsure []Test, few bool) {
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
			unsure, rerun = append(unsure, Test{File: o.Path}), rerun+len(match.Filter(tests, Test.ran))
		case len(tests) > 0:
			sure, unsure = append(sure, o.Path), append(unsure, o.unexplainedSkips(tests)...)
		}
	}
	if len(unsure) > 0 && rerun == 0 {
		// A runner that finds nothing must be told from one that cannot be narrowed to files.
		sure = slices.DeleteFunc(sure, func(file string) bool { return !slices.ContainsFunc(results[file], Test.ran) })
		slices.SortStableFunc(sure, func(a, b string) int { return len(results[a]) - len(results[b]) })
		for _, smallest := range sure[:min(len(sure), 1)] {
			unsure = append(unsure, Test{File: smallest})
		}
	}
	saves := 4*rerun <= 3*e.report().Count().Executed() && len(Select(unsure...)) <= longestSelection
	return unsure, outlined > 0 && outlined == len(results) && saves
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
// fixed, each of them is listed, and there is no other.
func (o Outline) accountsFor(results []Test) bool {
	functions := match.Set{}
	for _, test := range results {
		functions[test.family()] = true
	}
	return o.Fixed && len(functions) == len(o.Tests) && !slices.ContainsFunc(o.Tests, func(declared DeclaredTest) bool {
		return !slices.ContainsFunc(results, func(test Test) bool { return strings.Contains(test.Name, declared.Name) })
	})
}

// unexplainedSkips lists a file's skipped tests, unless they are just those that its text switches off.
func (o Outline) unexplainedSkips(results []Test) []Test {
	skipped := slices.DeleteFunc(slices.Clone(results), Test.ran)
	if len(skipped) == len(match.Filter(o.Tests, func(declared DeclaredTest) bool { return declared.Off })) {
		return nil
	}
	return skipped
}

// losesNone reports whether before is a whole run of what was selected, and all that ran in it ran in after too.
func losesNone(before, after *Evidence, selected []Test) bool {
	had, has, then, now := testsByFile(before), testsByFile(after), index(before), index(after)
	missed := func(test Test) bool {
		if _, listed := then[test.ID]; test.Name != "" {
			return !listed
		}
		return slices.ContainsFunc(has[test.File], Test.ran) && !slices.ContainsFunc(had[test.File], Test.ran)
	}
	lost := func(test Test) bool {
		there, listed := now[test.ID]
		return test.ran() && !test.Doc && (!listed || !there.ran())
	}
	return whole(before) && before.report().Count().Executed() > 0 && !slices.ContainsFunc(selected, missed) && !slices.ContainsFunc(leaves(before), lost)
}
