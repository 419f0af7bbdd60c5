package golang

import (
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

var goPackageLine = match.Regexp(`^(ok  |FAIL)\t(\S+)\s`)

// readGoText turns the output of go test -v into events. A package is named
// only after its tests.
func readGoText(_ *ecosystem.Launch, lines func(func(string)), r *results.Run) {
	const mostPending = 200_000
	events := newGoEvents()
	var pending []goEvent
	current := ""
	lines(func(line string) {
		if m := goProgressLine.Groups(line); m != nil {
			if current = m[2]; m[1] == "RUN" {
				pending = append(pending, goEvent{Action: "run", Test: current})
			}
		} else if m := goResultLine.Groups(line); m != nil {
			current = ""
			pending = append(pending, goEvent{Action: "output", Test: m[2], Output: line}, goEvent{Action: strings.ToLower(m[1]), Test: m[2]})
		} else if m := goPackageLine.Groups(line); m == nil {
			if len(pending) < mostPending || current == "" && len(line) == len("PASS") {
				pending = append(pending, goEvent{Action: "output", Test: current, Output: line + "\n"})
			}
		} else {
			for _, e := range append(pending, goEvent{Action: map[string]string{"ok  ": "pass", "FAIL": "fail"}[m[1]]}) {
				e.Package = m[2]
				events.take(e)
			}
			pending, current = nil, ""
		}
	})
	events.finish(r, nil, true)
}
