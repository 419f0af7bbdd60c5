package proof

import (
	"fmt"
	"slices"
	"strings"
)

// A Challenge is tests that a challenger added, and that failed twice on a candidate.
// Later candidates must keep them, and pass them as they were written.
type Challenge struct {
	// Tree is that candidate with the challenger's files, which Paths lists.
	Tree  TreeID          `json:"tree"`
	Paths []string        `json:"paths"`
	Tests []ChallengeTest `json:"tests"`
	// Disputed is set once the builder has taken the tests to the owner. If the work goes on
	// after that, it is on the owner's answer, and the tests may be changed.
	Disputed bool `json:"disputed,omitempty"`
}

// A ChallengeTest is one test of a challenge.
type ChallengeTest struct {
	Check string `json:"check"`
	// ID is empty where the check gives no per-test results. Name then lists the files.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Output is how it failed. A verdict leaves it out.
	Output string `json:"output,omitempty"`
	// Passes is set in a verdict whose candidate has the test, and passes it as it was written.
	Passes bool `json:"passes"`
}

// Title is what a sentence calls the test.
func (t ChallengeTest) Title() string {
	if t.ID == "" {
		return "the challenger's test in " + t.Name
	}
	return "the challenger's test " + Test{Name: t.Name}.title()
}

// Gaps are what the challenge holds against the candidate that it was written for.
func (c Challenge) Gaps() (gaps []Gap) {
	for _, t := range c.Tests {
		gaps = append(gaps, Gap{Code: TestFailing, Subject: t.Name, Check: t.Check, For: Agent, Output: t.Output, Message: t.Title() +
			" fails. Make the code pass it. If it asks for something that the task does not, say why with `loopproof blocked REASON`"})
	}
	return gaps
}

// A ChallengeTrial is what running a challenger's files showed.
type ChallengeTrial struct {
	// Failing are the tests that failed twice. There are none if the files cannot be used.
	Failing []ChallengeTest
	// Flaw says what is wrong with the files, if anything: "they do not build".
	Flaw string
	// Needs lists the checks to run before the rest means anything.
	Needs []Need
}

// TryChallenge compares the case's candidate, which has a challenger's files at paths,
// with the tree before, which lacks them and whose checks have run.
func TryChallenge(c Case, before TreeID, paths []string) (trial ChallengeTrial) {
	j := &judge{Case: c, used: map[string]bool{}}
	j.openTrials()
	for _, t := range j.trials {
		was := j.peek(t.Check, before)
		if t.Kind.Static() || t.BuiltIn() || !was.conclusive() {
			continue
		}
		runs := j.results(t.Check, j.Trees.Candidate)
		if len(runs) == 0 {
			j.need(Need{Check: t.Check, Tree: j.Trees.Candidate, Purpose: OnChallenge})
			continue
		}
		failing, flaw := challengedIn(t.Check, was, runs[0], paths)
		switch {
		case flaw != "":
			return ChallengeTrial{Flaw: flaw}
		case len(failing) == 0:
		case len(runs) == 1:
			j.need(Need{Check: t.Check, Tree: j.Trees.Candidate, Purpose: OnChallenge})
		default:
			again, _ := challengedIn(t.Check, was, runs[1], paths)
			if !slices.EqualFunc(failing, again, ChallengeTest.Is) {
				trial.Flaw = "they did not fail in the same way twice"
			}
			trial.Failing = append(trial.Failing, slices.DeleteFunc(failing, func(f ChallengeTest) bool { return !slices.ContainsFunc(again, f.Is) })...)
		}
	}
	trial.Needs = j.v.Needs
	return trial
}

// Is reports whether two values stand for the same test.
func (t ChallengeTest) Is(other ChallengeTest) bool {
	return t.Check == other.Check && t.ID == other.ID && t.Name == other.Name
}

// challengedIn lists the tests that a challenger's files make fail in one run of a check,
// or says why that run shows nothing about the code.
func challengedIn(c Check, was, now *Evidence, paths []string) (failing []ChallengeTest, flaw string) {
	added := beyond(now, was)
	switch {
	case !now.conclusive():
		return nil, fmt.Sprintf("the check %q gave no result with them", c.Name)
	case c.Kind == KindBuild && was.Outcome == Passed && now.Outcome != Passed, was.report() != nil && now.report() == nil,
		slices.ContainsFunc(added, func(f failure) bool { return f.kind == failedSuite }):
		return nil, "they do not build"
	case now.report() == nil && testsPass(was) && !testsPass(now):
		return []ChallengeTest{{Check: c.Name, Name: list(paths), Output: ending(now.Result.Tail)}}, ""
	}
	before := index(was)
	for _, test := range leaves(now) {
		// A new row in an old table makes an old test fail, but only in a file that has the row.
		elsewhere := test.File != "" && !slices.Contains(paths, test.File)
		if before[test.ID].Status == TestPassed && (!test.ran() || test.failed() && elsewhere) {
			return nil, "they disturb " + test.title()
		}
	}
	for _, f := range added {
		if f.kind == failedTest {
			failing = append(failing, ChallengeTest{Check: c.Name, ID: f.test.ID, Name: f.name, Output: ending(f.output)})
		}
	}
	if len(failing) == 0 && testsPass(was) && !testsPass(now) {
		return nil, fmt.Sprintf("the check %q fails with them, but in no test", c.Name)
	}
	slices.SortFunc(failing, func(a, b ChallengeTest) int { return strings.Compare(a.ID, b.ID) })
	return failing, ""
}
