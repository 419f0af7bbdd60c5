package results

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// textRuns reads from the output what go and cargo showed when the command
// took them past the shims.
func (p *Probe) textRuns(recorded []*run) []*run {
	var runs []*run
	for runner, read := range map[string]func(*run){goTest: p.readGoText, cargoTest: p.readCargoText} {
		if !p.mayMiss(runner) || slices.ContainsFunc(recorded, func(r *run) bool { return r.runner == runner }) {
			continue
		}
		r := &run{runner: runner, ended: true}
		if read(r); !p.output.lost && len(r.tests)+len(r.broken)+len(r.doubts) > 0 {
			runs = append(runs, r)
		}
	}
	return runs
}

func (p *Probe) readCargoText(r *run) {
	text := &cargoText{space: &cargoWorkspace{dir: p.dir()}, run: r}
	p.lines(func(line string) { text.take(line) })
	text.finish()
}

var goPackageLine = match.Regexp(`^(ok  |FAIL)\t(\S+)\s`)

// readGoText turns the output of go test -v into events. A package is named
// only after its tests.
func (p *Probe) readGoText(r *run) {
	events := newGoEvents()
	var pending []goEvent
	current := ""
	p.lines(func(line string) {
		if m := goProgressLine.Groups(line); m != nil {
			if current = m[2]; m[1] == "RUN" {
				pending = append(pending, goEvent{Action: "run", Test: current})
			}
		} else if m := goResultLine.Groups(line); m != nil {
			current = ""
			pending = append(pending, goEvent{Action: "output", Test: m[2], Output: line}, goEvent{Action: strings.ToLower(m[1]), Test: m[2]})
		} else if m := goPackageLine.Groups(line); m == nil {
			if len(pending) < 10*maxFindings || current == "" && len(line) == len("PASS") {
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
