package review

import (
	_ "embed"
	"strings"
	"text/template"

	"loopproof/internal/core/loop"
	"loopproof/internal/sys/redact"
)

//go:embed prompt.tmpl
var promptText string

// maxDiff bounds the part of a change that a model is shown, in bytes.
const maxDiff = 150 << 10

// A Brief is all that an agent is told as the critic. It holds nothing that
// the builder said, and no earlier score.
type Brief struct {
	*loop.Critic
	Task  string
	Views []loop.View
	Diff  string
	// Known are the ids of earlier issues, so that one that returns keeps its name.
	Known []string
}

// Prompt renders the brief.
func (b Brief) Prompt() (string, error) {
	if b.Diff = redact.Text(b.Diff); len(b.Diff) > maxDiff {
		b.Diff = strings.ToValidUTF8(b.Diff[:maxDiff], "") + "\n[The rest is cut. Count what you could not see in your uncertainty.]\n"
	}
	t, err := template.New("critic").Funcs(template.FuncMap{"join": strings.Join}).Parse(promptText)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = t.Execute(&text, b)
	return text.String(), err
}
