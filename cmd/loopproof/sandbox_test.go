package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	at "loopproof/internal/testkit/agenttest"
	"loopproof/internal/testkit/testenv"
)

func TestAConfinedAgentWorksAndIsMetered(t *testing.T) {
	testenv.Need(t, "bwrap")
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name, append(at.Conversation{at.WriteFile("note.txt", "hello\n")}, mendAndClaim...))
		got := r.run(10, append([]string{"--sandbox"}, map[string][]string{"claude": {"--model", pricedModel}}[name]...)...)
		got.want("proof.criteria.*.text", "the total is 42")
		r.wantBilled()
		if _, err := os.Stat(filepath.Join(got.at("workspace"), "note.txt")); err != nil {
			t.Error(err)
		}
	})
}

// Gemini is the critic that has to fetch the pictures for itself.
func TestAConfinedAgentReviews(t *testing.T) {
	testenv.Need(t, "bwrap")
	withEachAgent(t, func(t *testing.T, name string) {
		look := at.Func(func(q at.Request) at.Step {
			return at.Tool("read_file", map[string]any{"file_path": regexp.MustCompile(`(?m)^/.*001\.png$`).FindString(q.Prompt)})
		})
		r := newAgentRun(t, name, at.Conversation{look, at.Say(`{"categories": {"form": 9}, "issues": []}`)})
		r.write("my project/rubric.json", `{"categories": [{"id": "form"}]}`)
		r.renders("scene")
		r.write("my project/loopproof.json", `{"proof": {"test": "sh check.sh"}, "sandbox": true, "score": {"target": 8},
			"captures": {"command": "sh render.sh"}, "critic": {"agent": "`+name+`", "rubric": "rubric.json"}}`)
		r.loopproof(10, "run", "--once", "--exec", "echo 42 > total.txt; printf scene > scene.txt")
		r.loopproof(0, "report").want("report.attempts.*.score.value", "9")
	}, "gemini")
}
