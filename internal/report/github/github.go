// Package github prints annotations as the workflow commands of GitHub Actions.
package github

import (
	"fmt"
	"strings"

	"loopproof/internal/report/view"
)

// mostOfALevel is how many errors, and how many warnings, GitHub shows for one step.
const mostOfALevel = 10

// Annotations prints one command to a line. prefix leads from the repository's top to the
// project, and is "" or ends in a slash. The text holds no secret, and no other command.
func Annotations(annotations []view.Annotation, prefix string) string {
	var out strings.Builder
	printed := map[string]int{}
	for _, a := range annotations {
		command := "warning"
		if a.Level == view.Bad {
			command = "error"
		}
		if printed[command]++; printed[command] > mostOfALevel {
			continue
		}
		fmt.Fprintf(&out, "::%s title=%s", command, property("loopproof: "+a.Title))
		if a.Path != "" {
			fmt.Fprintf(&out, ",file=%s", property(prefix+a.Path))
		}
		if a.Line > 0 {
			fmt.Fprintf(&out, ",line=%d", a.Line)
		}
		fmt.Fprintf(&out, "::%s\n", data(view.CleanLines(a.Text)))
	}
	return out.String()
}

func data(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(view.Inert(text))
}

func property(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(data(view.Clean(text)))
}
