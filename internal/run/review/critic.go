package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/phase"
)

// A review keeps this many issues and vetoes, and this much of each one's text.
const (
	maxRemarks = 50
	maxRemark  = 2000
)

type criticReply struct {
	Categories map[string]*float64 `json:"categories"`
	Issues     []struct {
		ID     anyText `json:"id"`
		View   anyText `json:"view"`
		Region anyText `json:"region"`
		Detail anyText `json:"detail"`
	} `json:"issues"`
	Uncertainty *float64  `json:"uncertainty"`
	Vetoes      []anyText `json:"vetoes"`
	// Veto is how a score command spells it. It is refused, and never ignored.
	Veto anyText `json:"veto"`
}

// anyText is a JSON string or, for any other value such as a region's corners, its JSON.
type anyText string

func (w *anyText) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(canonical(data))
	}
	*w = anyText(fmt.Sprintf("%.*s", maxRemark, strings.TrimSpace(redact.Text(text))))
	return nil
}

// Read reads a critic's reply. Any total that it gives is ignored.
func Read(data []byte, critic *loop.Critic) (loop.Review, error) {
	var reply criticReply
	if err := phase.Decode(data, &reply); err != nil {
		return loop.Review{}, err
	}
	r := loop.Review{Rubric: critic.Rubric.SHA256, References: hashes(critic.References), Categories: map[string]float64{}, Issues: []loop.Issue{}, Uncertainty: reply.Uncertainty}
	for _, c := range critic.Categories {
		switch score := reply.Categories[c.ID]; {
		case score == nil:
			return r, fmt.Errorf("the category %q has no score", c.ID)
		case *score < 0 || *score > 10:
			return r, fmt.Errorf("the category %q has the score %v, which is not from 0 to 10", c.ID, *score)
		default:
			r.Categories[c.ID] = *score
		}
	}
	if u := r.Uncertainty; u != nil && (*u < 0 || *u > 10) {
		return r, fmt.Errorf("the uncertainty is %v, which is not from 0 to 10", *u)
	}
	for _, issue := range reply.Issues[:min(len(reply.Issues), maxRemarks)] {
		if issue.ID == "" && issue.Detail == "" {
			return r, errors.New("an issue has neither an id nor a detail")
		}
		r.Issues = append(r.Issues, loop.Issue{ID: string(cmp.Or(issue.ID, issue.Detail)), View: string(issue.View), Region: string(issue.Region), Detail: string(issue.Detail)})
	}
	if !slices.Contains([]anyText{"", "false", "[]"}, reply.Veto) {
		return r, errors.New(`it has a "veto", which belongs in the list "vetoes"`)
	}
	for _, veto := range reply.Vetoes[:min(len(reply.Vetoes), maxRemarks)] {
		r.Vetoes = append(r.Vetoes, string(cmp.Or(veto, "no reason was given")))
	}
	return r, nil
}

// ExtractJSON takes a model's reply out of the prose or the code fence around it.
// If there are two objects, the result does not parse, and so is refused.
func ExtractJSON(said []byte) []byte {
	if _, fenced, found := bytes.Cut(said, []byte("```json")); found && !bytes.Contains(fenced, []byte("```json")) {
		said = fenced
	}
	start, end := bytes.IndexByte(said, '{'), bytes.LastIndexByte(said, '}')
	if start < 0 || end < start {
		return said
	}
	return said[start : end+1]
}

// Total is the weighted mean, to nine places, with every veto: the critic's own,
// and one for each category under its floor.
func Total(r loop.Review, categories []loop.Category) (total float64, vetoes []string) {
	var sum, weights float64
	vetoes = append(vetoes, r.Vetoes...)
	for _, c := range categories {
		score := r.Categories[c.ID]
		sum, weights = sum+score*c.Weight, weights+c.Weight
		if score < c.Floor {
			vetoes = append(vetoes, fmt.Sprintf("%s is %s, under its floor of %s", c.ID, loop.Number(score), loop.Number(c.Floor)))
		}
	}
	return math.Round(sum/weights*1e9) / 1e9, vetoes
}
