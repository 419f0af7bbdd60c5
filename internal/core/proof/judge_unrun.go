package proof

import (
	"slices"

	"loopproof/internal/sys/match"
)

// A TestFile is a file to which the change adds tests, as its text shows them.
type TestFile struct {
	Path string
	// Added is empty for a new file in a language whose tests we cannot list.
	Added []DeclaredTest
	// Peers are the files whose older tests show whether the checks are meant to run
	// this one: itself if it had any, and otherwise those beside it.
	Peers []string
	// Inline means that a report may put its tests in another file.
	Inline bool
}

// A DeclaredTest is a test as its source shows it.
type DeclaredTest struct {
	// Name is "" if the code computes it.
	Name string
	// Conditional marks one that is meant only for some platforms or settings.
	Conditional bool
	// Off marks one that is skipped wherever it runs.
	Off bool
}

// judgeAddedTests asks about the tests that the change adds and no check runs.
// Those that the project evidently runs elsewhere are only noted.
func (j *judge) judgeAddedTests() {
	if len(j.TestFiles) == 0 || !j.checksHold() {
		return
	}
	byFile, blind, complete := j.resultsByFile()
	if !complete {
		return
	}
	var asked, elsewhere []string
	var consents []Consent
	for _, f := range j.TestFiles {
		unrun := f.unrun(byFile)
		if len(unrun) == 0 || len(byFile[f.Path]) == 0 && j.mayRunUnseen(f.Path, blind) {
			continue
		}
		var names []string
		for _, test := range unrun {
			if test.Name != "" && !slices.Contains(names, test.Name) {
				names = append(names, test.Name)
			}
		}
		shown := f.Path
		if names != nil {
			shown += " (" + list(names) + ")"
		}
		switch meant := slices.ContainsFunc(unrun, func(test DeclaredTest) bool { return !test.Conditional }); {
		case !meant && len(byFile[f.Path]) > 0:
		case !meant || j.change(f.Path).Allowed || j.inIdleSuite(f, byFile, blind):
			elsewhere = append(elsewhere, shown)
		default:
			asked, consents = append(asked, shown), append(consents, NewConsent(TestNotRun, f.Path, names...))
		}
	}
	if elsewhere != nil {
		j.note("no check here runs these added tests, so they show nothing: %s", list(elsewhere))
	}
	if asked != nil {
		j.ask(Gap{Code: TestNotRun, Subject: consents[0].Subject, For: Either, Consents: consents}.asking(
			"no check runs the tests added in "+list(asked), ". Name and place them so that a check does, and do not skip them; if they run elsewhere, the owner must approve"))
	}
}

// resultsByFile gathers the candidate's tests. blind lists the checks that may have
// run tests of which they do not give the file. complete is false if results are missing.
func (j *judge) resultsByFile() (byFile map[string][]Test, blind []*trial, complete bool) {
	byFile = map[string][]Test{}
	for _, t := range j.trials {
		report := t.now.report()
		if report == nil && (!t.Kind.RunsTests() || t.BuiltIn()) {
			continue
		}
		if !t.now.conclusive() || report != nil && report.Incomplete != "" {
			return nil, nil, false
		}
		if !t.now.readWhole() || j.Unreported[t.Name] || slices.ContainsFunc(report.Tests, func(test Test) bool { return test.File == "" && !test.Doc }) {
			blind = append(blind, t)
		}
		for _, test := range index(t.now) {
			byFile[test.File] = append(byFile[test.File], test)
		}
	}
	return byFile, blind, true
}

// unrun lists the added tests that no result accounts for. A skip does, unless the
// test is switched off, since the platform may be its cause.
func (f TestFile) unrun(byFile map[string][]Test) []DeclaredTest {
	results := byFile[f.Path]
	if f.Inline {
		results = nil
		for _, tests := range byFile {
			results = append(results, tests...)
		}
	}
	added := f.Added
	if len(added) == 0 {
		added = []DeclaredTest{{}}
	}
	// A runner lists nothing inside a group or a file that it skips.
	skipsSome := slices.ContainsFunc(byFile[f.Path], func(test Test) bool { return !test.ran() })
	return match.Filter(added, func(declared DeclaredTest) bool {
		if skipsSome && !declared.Off && !slices.ContainsFunc(byFile[f.Path], Test.ran) {
			return false
		}
		return !slices.ContainsFunc(results, func(test Test) bool {
			return (test.ran() || !declared.Off) && (declared.Name == "" || match.Mentions(test.Name, declared.Name))
		})
	})
}

// mayRunUnseen reports whether a check that does not list its tests may run those of
// a file. If it passes with that file spoiled, the check never loads it.
func (j *judge) mayRunUnseen(path string, blind []*trial) bool {
	spoiled, tried := j.Trees.Spoiled[path]
	return slices.ContainsFunc(blind, func(t *trial) bool {
		if !tried || !testsPass(t.now) {
			return true
		}
		e := j.require(t.Check, spoiled, OnSpoiled)
		return !testsPass(e)
	})
}

// testsPass reports whether a check passed, but for the findings of a linter within it.
func testsPass(e *Evidence) bool {
	return e.conclusive() && !slices.ContainsFunc(failuresOf(e), func(f failure) bool { return !f.finding.Static })
}

// inIdleSuite reports whether the checks leave out the older tests of the same place
// too, as they do an end-to-end suite.
func (j *judge) inIdleSuite(f TestFile, byFile map[string][]Test, blind []*trial) bool {
	listed := func(p string) bool { return len(byFile[p]) > 0 }
	return len(f.Peers) > 0 && !slices.ContainsFunc(f.Peers, listed) && !j.mayRunUnseen(f.Peers[0], blind)
}
