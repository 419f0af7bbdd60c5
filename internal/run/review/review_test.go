package review

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

var critic = &loop.Critic{Categories: []loop.Category{{ID: "form", Weight: 3, Floor: 2}, {ID: "light", Weight: 1, Floor: 5}}}

func TestRead(t *testing.T) {
	for reply, want := range map[string]struct {
		total  float64
		vetoes int
		bad    bool
	}{
		`{"categories": {"form": 8, "light": 6}}`:                                       {total: 7.5},
		`{"categories": {"form": 8, "light": 6, "extra": 99}, "total": 10}`:             {total: 7.5},
		`{"categories": {"form": 10, "light": 4.999}}`:                                  {total: 8.74975, vetoes: 1},
		`{"categories": {"form": 2, "light": 5}, "vetoes": [{"id": "copied"}, ""]}`:     {total: 2.75, vetoes: 2},
		`{"categories": {"form": 8, "light": 6}, "issues": [{"id": 1, "region": [1]}]}`: {total: 7.5},
		`{"categories": {"form": 8, "light": null}}`:                                    {bad: true},
		`{"categories": {"form": "8", "light": 6}}`:                                     {bad: true},
		`{"categories": {"form": -0.1, "light": 6}}`:                                    {bad: true},
		`{"categories": {"form": 1e999, "light": 6}}`:                                   {bad: true},
		`{"categories": {"form": 8, "light": 6}, "uncertainty": -1}`:                    {bad: true},
		`{"categories": {"form": 8, "light": 6}, "vetoes": "copied"}`:                   {bad: true},
		`{"categories": {"form": 8, "light": 6}, "vetoes": ["x"], "vetoes": []}`:        {bad: true},
		`{"categories": {"form": 8, "light": 6}, "issues": [{}]}`:                       {bad: true},
		`{"categories": {"form": 8, "light": 6}} {}`:                                    {bad: true},
		`{"categories": {"form": 8, "light": 6}, "veto": true}`:                         {bad: true},
		`{"categories": {"form": 8, "light": 6}, "veto": false}`:                        {total: 7.5},
		`null`: {bad: true},
		``:     {bad: true},
	} {
		r, err := Read([]byte(reply), critic)
		if (err != nil) != want.bad {
			t.Errorf("%s: %v", reply, err)
		}
		if total, vetoes := Total(r, critic.Categories); err == nil && (total != want.total || len(vetoes) != want.vetoes) {
			t.Errorf("%s: %v, with the vetoes %q", reply, total, vetoes)
		}
	}
}

func TestARemarkIsRedactedBeforeItIsCut(t *testing.T) {
	veto := strings.Repeat("-", maxRemark-13) + " ghp_0123456789abcdefghijklmnopqrstuv"
	r, err := Read([]byte(`{"categories": {"form": 8, "light": 6}, "vetoes": ["`+veto+`"]}`), critic)
	if err != nil || strings.Contains(r.Vetoes[0], "01234567") {
		t.Errorf("got %q, %v", r.Vetoes, err)
	}
}

func TestUnwrapNeverChoosesBetweenTwoReviews(t *testing.T) {
	const one = `{"categories": {"form": 8, "light": 6}}`
	for said, ok := range map[string]bool{
		one: true, "Sure.\n" + one + "\nDone.": true, "In {short}:\n```json\n" + one + "\n```": true,
		one + " or " + one: false, "```json\n" + one + "\n```\n```json\n" + one + "\n```": false, "no": false,
	} {
		if _, err := Read(ExtractJSON([]byte(said)), critic); (err == nil) != ok {
			t.Errorf("%q: %v", said, err)
		}
	}
}

func TestTheTotalLiesBetweenItsCategories(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, scores := loop.Review{Categories: map[string]float64{}}, rapid.SliceOfN(rapid.Float64Range(0, 10), 1, 6).Draw(t, "scores")
		var categories []loop.Category
		for i, score := range scores {
			c := loop.Category{ID: string(rune('a' + i)), Weight: rapid.Float64Range(0.001, 1000).Draw(t, "weight"), Floor: 5}
			categories, r.Categories[c.ID] = append(categories, c), score
		}
		total, vetoes := Total(r, categories)
		if total < slices.Min(scores)-1e-9 || total > slices.Max(scores)+1e-9 || (len(vetoes) > 0) != (slices.Min(scores) < 5) {
			t.Fatalf("%v, with the vetoes %q", total, vetoes)
		}
	})
}

func TestUnknownConditionsAreNotComparedAcrossRuns(t *testing.T) {
	const said = `"engine": "e", "conditions": {}, `
	for reply, want := range map[string]bool{
		`{` + said + `"views": [{"id": "a", "file": "a.png", "pose": 1}]}`:       true,
		`{` + said + `"views": [{"id": "a", "file": "a.png"}]}`:                  false,
		`{"conditions": {}, "views": [{"id": "a", "file": "a.png", "pose": 1}]}`: false,
		`{"engine": "e", "views": [{"id": "a", "file": "a.png", "pose": 1}]}`:    false,
	} {
		shoot := CaptureOutput{Reply: []byte(reply), Files: []proof.File{{Name: "a.png"}}, Read: func(string) ([]byte, error) { return dot(t), nil }}
		setup, views, err := shoot.Pictures(nil, nil)
		in := func(run string) string {
			return Basis(loop.Plan{RunID: run, Score: &loop.Scoring{}}, &loop.Captured{Setup: setup, Views: views})
		}
		if got := in("first") == in("second"); got != want || err != nil {
			t.Errorf("%s: comparable is %v, %v", reply, got, err)
		}
	}
}

func TestCapturesOfAnotherCandidateAreRefused(t *testing.T) {
	for id, ok := range map[string]bool{"": true, "this": true, "other": false} {
		reply := `{"candidate_id": "` + id + `", "views": [{"id": "a", "file": "a.png"}]}`
		shoot := CaptureOutput{Candidate: "this", Reply: []byte(reply), Files: []proof.File{{Name: "a.png"}}, Read: func(string) ([]byte, error) { return dot(t), nil }}
		if _, _, err := shoot.Pictures(nil, nil); (err == nil) != ok {
			t.Errorf("%s: %v", reply, err)
		}
	}
}

func dot(tb testing.TB) []byte {
	img := image.NewGray(image.Rect(0, 0, 2, 2))
	img.Pix[3] = 1
	var data bytes.Buffer
	if err := png.Encode(&data, img); err != nil {
		tb.Fatal(err)
	}
	return data.Bytes()
}

func FuzzReplies(f *testing.F) {
	f.Add(`{"categories": {"form": 8, "light": 6}, "issues": [{"id": "a"}], "vetoes": ["x"]}`)
	f.Add(`{"items": [{"id": "source", "status": "resolved", "files": [{"path": "a", "sha256": "AB"}]}]}`)
	f.Add(`{"engine": "e", "views": [{"id": "front", "file": "./a.png", "pose": {"x": 1}}]}`)
	drawn := dot(f)
	f.Fuzz(func(t *testing.T, reply string) {
		if r, err := Read(ExtractJSON([]byte(reply)), critic); err == nil {
			if total, _ := Total(r, critic.Categories); !(total >= 0 && total <= 10) {
				t.Errorf("the total is %v", total)
			}
		}
		items, problems, err := ReadItems([]byte(reply), []string{"source"}, func(string) string { return "ab" })
		unready := slices.ContainsFunc(items, func(item loop.Item) bool { return item.Status != "resolved" })
		if err == nil && (len(items) == 0 || unready != (problems != nil)) {
			t.Errorf("the items %v have the problems %q", items, problems)
		}
		shoot := CaptureOutput{Reply: []byte(reply), Out: "/out", Files: []proof.File{{Name: "a.png"}}, Read: func(string) ([]byte, error) { return drawn, nil }}
		if _, views, err := shoot.Pictures([]string{"front"}, nil); err == nil && (views[0].ID != "front" || views[0].File.Name != "a.png") {
			t.Errorf("accepted the views %v", views)
		}
	})
}
