package config

import (
	"loopproof/internal/sys/jsonedit"
)

// StarterRubricFile is the file that holds StarterRubric.
const StarterRubricFile = "loopproof.rubric.json"

// StarterRubric suits any web page, until its owner says more.
const StarterRubric = `{
  "description": "The critic scores each category from 0 to 10. The total is their weighted mean, and a score under a floor is a veto.",
  "categories": [
    {"id": "task", "weight": 3, "floor": 6, "description": "The page shows what the task asks for, with no placeholder and nothing broken or missing"},
    {"id": "layout", "weight": 2, "floor": 5, "description": "Things line up and are evenly spaced. Nothing overlaps, overflows or is cut off"},
    {"id": "legibility", "weight": 2, "floor": 5, "description": "Text is large enough, stands out from its background, and runs in lines of a comfortable length"},
    {"id": "hierarchy", "weight": 2, "description": "The main content and the main action catch the eye first"},
    {"id": "consistency", "weight": 1, "description": "Colours, type and controls look like parts of one design"}
  ]
}
`

// A Starter is what a web page needs in order to be reviewed.
type Starter struct {
	Captures BrowserCaptures
	// Critic is the agent that reviews the captures.
	Critic string
	// BrowserCheck asks for the built-in check of the same page too.
	BrowserCheck bool
}

// AddTo returns a settings file with the sections that it lacked. All that it had stays, byte for byte.
func (s Starter) AddTo(file []byte) ([]byte, error) {
	doc, err := jsonedit.Parse(file)
	if err != nil {
		return nil, err
	}
	if s.BrowserCheck {
		checks, err := doc.Container(&doc.Root, 1, "proof", struct{}{})
		if err != nil {
			return nil, err
		}
		if _, err := doc.Add(checks, 2, browserName, PageCheck{Site: s.Captures.Site, Pages: []string{s.Captures.Page}}); err != nil {
			return nil, err
		}
	}
	for _, section := range []struct {
		name    string
		content any
	}{
		{"captures", CaptureSettings{Browser: &s.Captures}},
		{"critic", CriticSettings{Agent: s.Critic, Rubric: StarterRubricFile}},
		{"score", ScoreSettings{Target: 8}},
	} {
		if had, _ := jsonedit.Member(&doc.Root, section.name); had != nil {
			continue
		}
		if _, err := doc.Add(&doc.Root, 1, section.name, section.content); err != nil {
			return nil, err
		}
	}
	return doc.Bytes(), nil
}
