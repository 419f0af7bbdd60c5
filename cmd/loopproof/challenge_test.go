package main

import (
	"slices"
	"strings"
	"testing"

	at "loopproof/internal/testkit/agenttest"
)

func TestTheRunsAgentAsChallenger(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name,
			at.Conversation{at.Shell("echo 'total 420' > total.txt && loopproof claim 'trust me' --cite check:test"), at.Say("It is right, trust me.")},
			at.Conversation{at.Shell(`echo "grep -qx 'total 42' total.txt" > tests/exact.sh; echo spoiled > total.txt`), at.Say("420 is not 42.")},
			at.Conversation{at.Shell("echo 'total 42' > total.txt"), at.Say("Mended.")},
			at.Conversation{at.Say("I found nothing more.")},
		)
		r.write("my project/check.sh", `for t in tests/*.sh; do sh "$t" || exit 1; done`)
		r.write("my project/tests/total.sh", "grep -q 42 total.txt\n")
		got := r.run(10, "--challenge", "--model", pricedModel, "--max-tokens", "1000000")
		got.want("iteration", "2")
		got.want("proof.changes.*.path", "tests/exact.sh,total.txt")
		got.want("proof.strength.challenged.*.passes", "true")
		if notes := got.at("proof.notes.*"); !strings.Contains(notes, "I found nothing more.") {
			t.Errorf("the challenger's words are not among the notes: %s", notes)
		}
		requests := r.model.Requests()
		seen := requests[slices.IndexFunc(requests, func(q at.Request) bool { return q.Conversation == 1 })]
		if !strings.Contains(seen.Prompt, "make the total 42") || !strings.Contains(seen.Prompt, "+total 420") || strings.Contains(string(seen.Body), "trust me") {
			t.Errorf("the challenger should have the task and the change, and not the builder's words:\n%s", seen.Prompt)
		}
		r.wantBilled()
		r.wantReserved("4")
	})
}
