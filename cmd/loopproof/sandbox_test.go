package main

import (
	"os"
	"path/filepath"
	"testing"

	at "loopproof/internal/agenttest"
	"loopproof/internal/testenv"
)

func TestAConfinedAgentWorksAndIsMetered(t *testing.T) {
	testenv.Need(t, "bwrap")
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name, append(at.Conversation{at.WriteFile("note.txt", "hello\n")}, mendAndClaim...))
		got := r.run(10, "--sandbox", "--model", map[string]string{"claude": pricedModel}[name])
		got.want("proof.criteria.*.text", "the total is 42")
		r.wantBilled()
		if _, err := os.Stat(filepath.Join(got.at("workspace"), "note.txt")); err != nil {
			t.Error(err)
		}
	})
}
