package turn

import (
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/property"
)

var (
	red      = proof.Gap{Code: proof.TestFailing, Check: "test", For: proof.Agent}
	fewer    = proof.Gap{Code: proof.FewerTests, Check: "test", For: proof.Either}
	changed  = proof.Gap{Code: proof.TestChange, Check: "test", For: proof.Either}
	noTool   = proof.Gap{Code: proof.CheckErrored, Check: "test", For: proof.Owner}
	noClaim  = proof.Gap{Code: proof.CriteriaMissing, For: proof.Agent}
	gaveUp   = proof.Gap{Code: proof.Blocked, For: proof.Owner}
	redCheck = proof.JudgedCheck{Check: proof.Check{Name: "test", Kind: proof.KindTest}, Outcome: proof.Failed, Tests: &proof.Count{Failed: 1}}
)

func verdict(gaps ...proof.Gap) proof.Verdict {
	if len(gaps) == 0 {
		return proof.Verdict{Status: proof.Proven}
	}
	return proof.Verdict{Status: proof.Unproven, Gaps: gaps, Checks: []proof.JudgedCheck{redCheck}}
}

func sentBack(gaps ...proof.Gap) Stop { return Stop{Ending: SentBack, Verdict: new(verdict(gaps...))} }

func TestDecide(t *testing.T) {
	for _, c := range []struct {
		name  string
		facts Facts
		want  Ending
	}{
		{"proven", Facts{Verdict: verdict()}, Held},
		{"an empty verdict", Facts{}, ForOwner},
		{"a red test", Facts{Verdict: verdict(red)}, SentBack},
		{"a red test, out of blocks", Facts{Verdict: verdict(red), Earlier: Stops{sentBack(red), sentBack(red)}}, OutOfBlocks},
		{"a stop that was let through is no block", Facts{Verdict: verdict(red), Earlier: Stops{sentBack(red), {Ending: NotJudged}}}, SentBack},
		{"blocked", Facts{Verdict: verdict(red, gaveUp)}, ForOwner},
		{"a changed test", Facts{Verdict: verdict(changed)}, ForOwner},
		{"fewer tests, at first", Facts{Verdict: verdict(fewer), Earlier: Stops{sentBack(red)}}, SentBack},
		{"fewer tests, again", Facts{Verdict: verdict(fewer), Earlier: Stops{sentBack(fewer)}}, ForOwner},
		{"a test written first", Facts{Verdict: verdict(red, noClaim), OnlyTests: true}, RedAsWritten},
		{"a test written first, and another dropped", Facts{Verdict: verdict(red, fewer), OnlyTests: true}, SentBack},
		{"a test that cannot run", Facts{Verdict: verdict(noTool, noClaim), OnlyTests: true}, ForOwner},
		{"source whose tests cannot run", Facts{Verdict: verdict(noTool, noClaim)}, SentBack},
	} {
		c.facts.MaxBlocks = 2
		if got := Decide(c.facts); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestATurnEndsAndHoldsOnlyWithoutGaps(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		f := Facts{MaxBlocks: rapid.IntRange(0, 4).Draw(t, "max")}
		for ending := SentBack; ending == SentBack; {
			gaps := rapid.SliceOfN(rapid.SampledFrom([]proof.Gap{red, fewer, changed, noTool, noClaim, gaveUp}), 0, 3).Draw(t, "gaps")
			f.Verdict, f.OnlyTests = verdict(gaps...), rapid.Bool().Draw(t, "only tests")
			ending = Decide(f)
			f.Earlier = append(f.Earlier, Stop{Ending: ending, Verdict: new(f.Verdict)})
			if (ending == Held) != (len(gaps) == 0) || f.Earlier.Blocks() > f.MaxBlocks {
				t.Fatalf("%s after %d blocks, with %v", ending, f.Earlier.Blocks(), gaps)
			}
		}
	})
}
