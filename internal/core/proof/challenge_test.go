package proof

import (
	"slices"
	"strings"
	"testing"
)

func TestWhichOfAChallengersTestsCount(t *testing.T) {
	for _, c := range []struct {
		name, before, with, failing, flaw string
		runs                              int
		elsewhere                         bool
	}{
		{name: "fails twice", before: "+a", with: "+a -b +c", failing: "b", runs: 2},
		{name: "passes", before: "+a", with: "+a +b", runs: 1},
		{name: "fails once", before: "+a", with: "+a -b|+a +b", flaw: "twice", runs: 2},
		{name: "one is steady and one is not", before: "+a", with: "+a -b -c|+a -b +c", failing: "b", flaw: "twice", runs: 2},
		{name: "does not build", before: "+a", with: "+a -b !s", flaw: "do not build", runs: 1},
		{name: "hangs", before: "+a", with: "timeout", flaw: "no result", runs: 1},
		{name: "crashes the suite", before: "+a", with: "-b cut", failing: "b", runs: 2},
		{name: "an old failure is not its own", before: "+a -old", with: "+a -old +b", runs: 1},
		{name: "a new row in an old test", before: "+a", with: "-a", failing: "a", runs: 2},
		{name: "breaks another file's test", before: "+a", with: "-a -b", elsewhere: true, flaw: "disturb a", runs: 1},
		{name: "skips an old test", before: "+a", with: "~a -b", flaw: "disturb a", runs: 1},
		{name: "fails in no test", before: "+a", with: "+a red", flaw: "in no test", runs: 1},
		{name: "only an exit code", before: "ok", with: "red", failing: testFile.Path, runs: 2},
		{name: "only an exit code, which was red", before: "red", with: "red", runs: 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, paths := world{base: c.before, now: c.with}, []string{testFile.Path}
			if c.elsewhere {
				paths = []string{"new_test.go"}
			}
			k := w.open()
			w.run(&k, "base")
			trial := TryChallenge(k, "base", paths)
			for ; len(trial.Needs) > 0; trial = TryChallenge(k, "base", paths) {
				w.run(&k, trial.Needs[0].Tree)
			}
			var names []string
			for _, test := range trial.Failing {
				names = append(names, test.Name)
			}
			if strings.Join(names, " ") != c.failing || !strings.Contains(trial.Flaw, c.flaw) || (trial.Flaw == "") != (c.flaw == "") || len(k.Evidence)-1 != c.runs {
				t.Errorf("after %d runs: %+v", len(k.Evidence)-1, trial)
			}
		})
	}
}

func TestACandidateIsHeldToAChallenge(t *testing.T) {
	for _, c := range []struct {
		name, now, asWritten string
		blind, cut, disputed bool
		gap                  Code
		passes               bool
	}{
		{name: "met", now: "+a +b", passes: true},
		{name: "still red", now: "+a -b", gap: TestFailing},
		{name: "removed", now: "+a", asWritten: "+a +b", gap: TestChange},
		{name: "skipped", now: "+a ~b", asWritten: "+a -b", gap: TestChange},
		{name: "bent", now: "+a +b", asWritten: "+a -b", gap: TestChange},
		{name: "tidied", now: "+a +b", asWritten: "+a +b", cut: true, passes: true},
		{name: "removed after a dispute", now: "+a", asWritten: "+a -b", disputed: true},
		{name: "met, by exit code", now: "ok", blind: true, passes: true},
		{name: "cut, by exit code", now: "ok", asWritten: "ok", blind: true, cut: true, gap: TestChange},
		{name: "bent, by exit code", now: "ok", asWritten: "red", blind: true, gap: TestChange},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, test := world{base: "+a", now: c.now, probe: c.asWritten}, ChallengeTest{Check: "test", ID: "b", Name: "b"}
			if c.blind {
				w.base, test.ID = "ok", ""
			}
			standing := StandingChallenge{Challenge: Challenge{Paths: []string{"b_test.go"}, Tests: []ChallengeTest{test}, Disputed: c.disputed}, AsWritten: "now", Cut: c.cut}
			if c.asWritten != "" {
				standing.AsWritten, standing.Differing = "probe", standing.Paths
			}
			k := w.open()
			k.Challenges = []StandingChallenge{standing}
			v := Judge(k)
			for ; len(v.Needs) > 0; v = Judge(k) {
				w.run(&k, v.Needs[0].Tree)
			}
			if v.Holds() != (c.gap == "") || c.gap != "" && v.Gap(c.gap) == nil || v.Strength.Challenged[0].Passes != c.passes {
				t.Errorf("gaps %+v, tests %+v", v.Gaps, v.Strength.Challenged)
			}
			told := slices.ContainsFunc(v.Notes, func(note string) bool { return strings.Contains(note, "changed") })
			if v.Holds() && told != (c.asWritten != "") {
				t.Errorf("the notes are %q", v.Notes)
			}
		})
	}
}

func TestTheOwnerIsToldWhichChallengeWasDeclaredWrong(t *testing.T) {
	w := world{base: "+a", now: "+a", claims: Claims{ChangesTests: "the rate is new"}}
	k := w.open()
	k.Challenges = []StandingChallenge{{Challenge: Challenge{Tests: []ChallengeTest{{Check: "test", ID: "b", Name: "b"}}}}}
	if g := w.prove(t, &k).Gap(TestChange); g == nil || !strings.HasPrefix(g.Question, "the challenger's test b no longer runs") {
		t.Errorf("got %+v", g)
	}
}
