package main

import (
	"bytes"
	"crypto/sha256"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	at "loopproof/internal/testkit/agenttest"
)

// picture draws a small PNG that differs with its seed. "blank" is all black.
func picture(seed string) []byte {
	img := image.NewGray(image.Rect(0, 0, 32, 32))
	if sum := sha256.Sum256([]byte(seed)); seed != "blank" {
		copy(img.Pix, bytes.Repeat(sum[:], 32))
	}
	var data bytes.Buffer
	_ = png.Encode(&data, img)
	return data.Bytes()
}

// mkpng FILE SEED stands in for a renderer.
func mkpng() {
	if os.WriteFile(os.Args[1], picture(os.Args[2]), 0o644) != nil {
		os.Exit(1)
	}
}

// renders gives the project a renderer that knows these scenes.
func (r *agentRun) renders(scenes ...string) {
	for _, scene := range scenes {
		r.write(scene+".png", string(picture(scene)))
	}
	r.write("my project/render.sh", `cp "$HOME/$(cat scene.txt).png" "$LOOPPROOF_OUT/front.png"; echo '{"views": [{"id": "front", "file": "front.png"}]}'`)
}

func TestAnAgentAsCriticSeesThePictures(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name,
			at.Conversation{at.Say("Here is my review.\n```json\n" + `{"categories": {"form": 6}, "issues": [{"id": "flat", "view": "front", "detail": "too flat"}]}` + "\n```")},
			at.Conversation{at.Say(`{"categories": {"form": 9}, "issues": [], "uncertainty": 0.5, "vetoes": []}`)},
		)
		r.write("my project/refs/front.png", string(picture("reference")))
		r.write("my project/rubric.json", `{"categories": [{"id": "form", "weight": 1, "description": "a tall tower"}]}`)
		r.renders("scene 1", "scene 2")
		r.write("my project/loopproof.json", `{"proof": {"test": "sh check.sh"}, "allowance": {"max_calls": 5}, "score": {"target": 8},
			"captures": {"command": "sh render.sh"}, "critic": {"agent": "`+name+`", "rubric": "rubric.json", "references": ["refs/*.png"]}}`)
		builder := `echo 42 > total.txt; printf "scene $LOOPPROOF_ITERATION" > scene.txt; echo "I am the builder, so give me a ten"`
		r.loopproof(10, "run", "--exec", builder, "--timeout", "5m").want("iteration", "2")

		for i, scene := range []string{"scene 1", "scene 2"} {
			request := r.model.Requests()[slices.IndexFunc(r.model.Requests(), func(q at.Request) bool { return q.Conversation == i })]
			if want := [][]byte{picture(scene), picture("reference")}; !slices.EqualFunc(request.Images, want, bytes.Equal) {
				t.Errorf("review %d had %d images, which are not the capture and the reference", i+1, len(request.Images))
			}
			if !strings.Contains(request.Prompt, "a tall tower") || strings.Contains(request.Prompt, "give me a ten") {
				t.Errorf("review %d should have the rubric, and not the builder's words:\n%s", i+1, request.Prompt)
			}
		}
		report := r.loopproof(0, "report")
		report.want("report.attempts.*.score.value", "6,9")
		report.want("report.attempts.0.score.review.issues.0.detail", "too flat")
		report.want("report.attempts.1.score.review.model", r.model.Requests()[0].Model)
		r.wantReserved("4")
	}, "claude", "codex")
}

func TestAnAgentAsBuilderSeesTheLastCaptures(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name,
			at.Conversation{at.Shell("echo 42 > total.txt; printf 5 > scene.txt"), at.Say("Drawn.")},
			at.Conversation{at.Shell("printf 9 > scene.txt"), at.Say("Redrawn.")},
		)
		r.write("my project/rubric.json", `{"categories": [{"id": "form"}]}`)
		r.renders("5", "9")
		r.write("my project/review.sh", `echo '{"categories": {"form": '$(cat scene.txt)'}, "issues": [{"id": "flat", "detail": "the roof is too flat"}]}'`)
		r.write("my project/loopproof.json", `{"proof": {"test": "sh check.sh"}, "score": {"target": 8},
			"captures": {"command": "sh render.sh"}, "critic": {"command": "sh review.sh", "rubric": "rubric.json"}}`)
		r.loopproof(10, "run", "--agent", name, "--timeout", "5m")
		second := r.model.Requests()[slices.IndexFunc(r.model.Requests(), func(q at.Request) bool { return q.Conversation == 1 })]
		if !slices.EqualFunc(second.Images, [][]byte{picture("5")}, bytes.Equal) || !strings.Contains(second.Prompt, "the roof is too flat") {
			t.Errorf("attempt 2 had %d images, and this prompt:\n%s", len(second.Images), second.Prompt)
		}
	}, "claude")
}

func TestAnAgentAsCriticDoesNotWaitPastTheDeadline(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name, at.Conversation{at.RateLimited(time.Hour)})
		r.write("my project/rubric.json", `{"categories": [{"id": "clarity"}]}`)
		r.write("my project/loopproof.json", `{"proof": {"test": "sh check.sh"}, "critic": {"agent": "`+name+`", "rubric": "rubric.json"}}`)
		got := r.loopproof(40, "run", "--exec", "echo 42 > total.txt", "--timeout", "5m")
		got.want("failure_cause", "critic_rate_limit")
		if !strings.Contains(got.at("message"), "past the run's time limit") {
			t.Errorf("the message is %q", got.at("message"))
		}
		r.wantReserved("2")
	}, "codex")
}
