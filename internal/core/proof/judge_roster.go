package proof

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// This file holds one shortcut. Where a check passes, and passes under the original check
// files too, the base could show only one thing more: a test that the new source keeps from
// running. Most test files spell their tests out, so only the others are listed or run there. On
// any doubt the whole base runs, and the rules in judge_count.go decide.

// An Outline is what the text of one of the base's test files says of its tests.
type Outline struct {
	Path string
	// Ecosystem tells apart the files that one runner might load.
	Ecosystem string
	Tests     []DeclaredTest
	// Fixed means that no other code has a say in which tests it has, or in how many cases.
	Fixed bool
	// WithFolder means that it is built with its folder's other tests, unless its own name or heading leaves it out.
	WithFolder bool
}

// A quickCount is what can be told of the base's tests without running them all.
type quickCount int

const (
	// uncountable means that only the whole base could tell.
	uncountable quickCount = iota
	countPending
	noneLost
	testsDiffer
)

// spareBase tells whether a check that passed can do without a whole run of the base.
// It may ask for evidence.
func (j *judge) spareBase(t *trial) quickCount {
	approved := slices.ContainsFunc(j.Changes, func(f ChangedFile) bool { return f.Allowed && f.Role.CheckFile() })
	if approved || j.Relocated || t.BuiltIn() {
		return uncountable
	}
	e := t.now
	if tree := j.originalFor(t); tree != j.Trees.Candidate {
		if e = j.require(t.Check, tree, OnOriginal); e == nil {
			return countPending
		}
	}
	switch {
	case e.Outcome != Passed || (e.report() == nil) != (t.now.report() == nil):
		return uncountable
	case e.report() == nil:
		return noneLost
	}
	unsure, few := j.unsureTests(t, e)
	switch {
	case !few:
		return uncountable
	case len(unsure) == 0:
		return noneLost
	}
	n := Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase, Manner: Manner{Only: Select(unsure...)}}
	switch before := j.latest(j.keyed(n.Key(j.Inputs))); {
	case before == nil:
		j.need(n)
		return countPending
	case sameTests(before, e, unsure):
		return noneLost
	}
	return testsDiffer
}

// unsureTests lists what may have run on the base and not in e: skipped tests, and whole files,
// which have no Name. few is false if that is not known, or if running only them would save little.
func (j *judge) unsureTests(t *trial, e *Evidence) (unsure []Test, few bool) {
	if j.Outlines == nil {
		return nil, false
	}
	results, outlines := testsByFile(e), j.Outlines()
	ecosystems, folders, elsewhere := match.Set{}, match.Set{}, j.ranElsewhere(t)
	for _, o := range outlines {
		if len(results[o.Path]) > 0 {
			ecosystems[o.Ecosystem] = true
			folders[slash.Dir(o.Path)] = folders[slash.Dir(o.Path)] || o.WithFolder
		}
	}
	// A runner that found no test may be the one for any of the other files.
	if len(ecosystems) < len(strings.Split(e.report().Runner, ", ")) {
		return nil, false
	}
	var outlined, rerun int
	for _, o := range outlines {
		tests := results[o.Path]
		if len(tests) > 0 {
			outlined++
		}
		switch {
		case len(tests) == 0 && (o.allAmong(elsewhere[o.Path]) || !ecosystems[o.Ecosystem] || !slash.Within(o.Path, t.Dir)):
		case len(tests) == 0 && o.WithFolder && folders[slash.Dir(o.Path)]:
		case o.accountsFor(tests):
			unsure = append(unsure, o.unexplainedSkips(tests)...)
		default:
			unsure = append(append(unsure, Test{File: o.Path}), slices.DeleteFunc(slices.Clone(tests), Test.ran)...)
			rerun += len(match.Filter(tests, Test.ran))
		}
	}
	if len(unsure) > 0 {
		unsure = append(unsure, witness(e, unsure)...)
	}
	saves := j.Listers[e.report().Runner] || 4*rerun <= 3*e.report().Count().Executed()
	return unsure, outlined == len(results) && saves && len(Select(unsure...)) <= longestSelection
}

// ranElsewhere lists, by file, the candidate's tests that the other checks ran.
func (j *judge) ranElsewhere(t *trial) map[string][]Test {
	byFile := map[string][]Test{}
	for _, other := range j.trials {
		for _, test := range leaves(j.peek(other.Check, j.Trees.Candidate)) {
			if other != t && test.ran() && !test.Doc {
				byFile[test.File] = append(byFile[test.File], test)
			}
		}
	}
	return byFile
}

// witness picks a test that ran in e, if it can from a file that is loaded anyway. That it
// runs tells a runner that found nothing else from one that did not understand the selection.
func witness(e *Evidence, selected []Test) []Test {
	ran := match.Filter(leaves(e), func(test Test) bool { return test.ran() && !test.Doc })
	near := slices.IndexFunc(ran, func(test Test) bool {
		return slices.ContainsFunc(selected, func(other Test) bool { return other.File == test.File })
	})
	ran = ran[max(near, 0):]
	return ran[:min(len(ran), 1)]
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
	return o.Fixed && len(functions) == len(o.Tests) && o.allAmong(results)
}

// allAmong reports whether there are results, and one for each of the file's tests.
func (o Outline) allAmong(results []Test) bool {
	return len(results) > 0 && !slices.ContainsFunc(o.Tests, func(declared DeclaredTest) bool { return !declared.among(results) })
}

func (d DeclaredTest) among(results []Test) bool {
	return slices.ContainsFunc(results, func(test Test) bool { return strings.Contains(test.Name, d.Name) })
}

// unexplainedSkips lists a file's skipped tests, unless they are just those that its text switches off.
func (o Outline) unexplainedSkips(results []Test) []Test {
	skipped := slices.DeleteFunc(slices.Clone(results), Test.ran)
	off := match.Filter(o.Tests, func(declared DeclaredTest) bool { return declared.Off })
	if len(skipped) == len(off) && !slices.ContainsFunc(off, func(declared DeclaredTest) bool { return !declared.among(skipped) }) {
		return nil
	}
	return skipped
}

// sameTests reports whether before gives all that was selected as after has it: the same
// tests in each file, of which after skips none that ran before.
func sameTests(before, after *Evidence, selected []Test) bool {
	has, then := testsByFile(after), index(before)
	unlisted := func(test Test) bool {
		_, listed := then[test.ID]
		return !listed
	}
	missed := func(test Test) bool {
		if test.Name != "" {
			return unlisted(test)
		}
		return slices.ContainsFunc(has[test.File], unlisted)
	}
	return whole(before) && before.report().Count().Executed() > 0 && !slices.ContainsFunc(selected, missed) && !losesTests(before, after)
}

// losesTests reports whether after lacks one of before's tests, or skips one that ran.
func losesTests(before, after *Evidence) bool {
	now := index(after)
	return slices.ContainsFunc(leaves(before), func(test Test) bool {
		there, listed := now[test.ID]
		return !test.Doc && (!listed || test.ran() && !there.ran())
	})
}
