package proof

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// anyResult leans towards green, so that many worlds reach a verdict that holds.
func anyResult(t *rapid.T, label string) string {
	var words []string
	for _, name := range []string{"a", "b", "c@s"} {
		if status := rapid.SampledFrom([]string{"+", "+", "+", "+", "+", "-", "~", ""}).Draw(t, label+" "+name); status != "" {
			words = append(words, status+name)
		}
	}
	mishaps := append(make([]string, 20), "cut", "red", "!x", "timeout", "missing_tool")
	return strings.Join(append(words, "none", rapid.SampledFrom(mishaps).Draw(t, label+" mishap")), " ")
}

func anyWorld(t *rapid.T) world {
	return world{
		rules:   rapid.SampledFrom([]func() Rules{RunRules, TurnRules, ChangeRules}).Draw(t, "rules"),
		changes: rapid.SampledFrom([][]ChangedFile{files(source), files(testFile), files(source, testFile, golden)}).Draw(t, "changes"),
		base:    anyResult(t, "base"), now: anyResult(t, "now"), original: anyResult(t, "original"), probe: anyResult(t, "probe"),
	}
}

// forAll tries several worlds at each of rapid's draws.
func forAll(t *testing.T, property func(*rapid.T, world)) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			property(t, anyWorld(t))
		}
	})
}

func TestProvenMeansThatTheOriginalsPassedToo(t *testing.T) {
	forAll(t, func(t *rapid.T, w world) {
		if w.judge(t).Status != Proven {
			return
		}
		base, now, original := parse(w.base), parse(w.now), parse(w.original)
		if now.Outcome() != Passed {
			t.Fatalf("proven on %s", w.now)
		}
		if len(w.changes) == 1 && w.changes[0] == source {
			return
		}
		if original.Report.Count().Failed > 0 || original.Report.Incomplete != "" {
			t.Fatalf("proven, though the originals gave %s", w.original)
		}
		if now.Report.Count().Executed() < base.Report.Count().Executed() && base.Trouble == nil && base.Report.Incomplete == "" && base.Report.Broken == nil {
			t.Fatalf("proven, with fewer tests than %s", w.base)
		}
	})
}

func TestANewFailureNeverHolds(t *testing.T) {
	forAll(t, func(t *rapid.T, w world) {
		w.now += " -new"
		w.claims.Waivers = []Waiver{{Check: "test", Reason: "please"}}
		w.policy.Tolerate = []string{"new"}
		if parse(w.now).Trouble == nil && w.judge(t).Holds() {
			t.Fatalf("it holds")
		}
	})
}

func TestAFixWithNewTestsIsProven(t *testing.T) {
	forAll(t, func(t *rapid.T, w world) {
		w.changes, w.original = files(source, testFile), "+a +b +c@s"
		w.now = w.original + " +new"
		if v := w.judge(t); v.Status != Proven {
			t.Fatalf("%+v", v.Gaps)
		}
	})
}

func TestOnlyFreshEvidenceThatWeRanCounts(t *testing.T) {
	spoilers := []func(*Case){
		func(c *Case) { c.Trees.Candidate = "edited" },
		func(c *Case) { c.Inputs = "changed" },
		func(c *Case) { c.Policy.Checks[0].Command = "another" },
		func(c *Case) {
			for i := range c.Evidence {
				c.Evidence[i].Source = Observed
			}
		},
	}
	forAll(t, func(t *rapid.T, w world) {
		c := w.open()
		w.prove(t, &c)
		rapid.SampledFrom(spoilers).Draw(t, "spoiler")(&c)
		if v := Judge(c); v.Gap(EvidenceMissing) == nil {
			t.Fatalf("got %s", summary(v))
		}
	})
}

func TestNoNumberOfPassesUndoesAFailure(t *testing.T) {
	forAll(t, func(t *rapid.T, w world) {
		w.now = "-a +b +c@s|+a +b +c@s"
		c := w.open()
		for range rapid.IntRange(2, 5).Draw(t, "runs") {
			w.run(&c, "now")
		}
		if v := w.prove(t, &c); v.Gap(CheckFlaky) == nil {
			t.Fatalf("got %s", summary(v))
		}
	})
}

func TestVerdictsAreSteadyAndExplained(t *testing.T) {
	forAll(t, func(t *rapid.T, w world) {
		v := w.judge(t)
		if !reflect.DeepEqual(v, w.judge(t)) {
			t.Fatalf("the same case gave two verdicts")
		}
		if (v.Status == Unproven) != (len(v.Gaps) > 0) || slices.Contains(v.PutBack(), source.Path) {
			t.Fatalf("%s, with %+v", v.Status, v.Gaps)
		}
		for _, g := range v.Gaps {
			if g.Message == "" || g.For == "" || g.Code.ChangesChecks() && len(v.Awaiting()) == 0 {
				t.Fatalf("no way forward from %+v", g)
			}
		}
	})
}
