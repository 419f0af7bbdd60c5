package probe

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
)

// shortfall finds that a linter or type checker of the command did not do its whole
// work. It gives trouble if the tool has no result, or else why it stopped early.
func (p *Probe) shortfall(exit int, report *proof.Report) (trouble *proof.Trouble, stopped string) {
	// Tests may print anything.
	if !p.launch.Check.Kind.Static() && (exit == 0 || report.Count().Executed() > 0) {
		return nil, ""
	}
	for _, s := range p.sightings() {
		what, remedy := s.Lapse.Explain()
		message := fmt.Sprintf("%s %s: %s", s.tool, what, results.Shorten(strings.Join(s.lines, " ")))
		if s.Lapse != ecosystem.StoppedShort {
			return &proof.Trouble{Cause: proof.ExaminedNothing, Message: message, Remedy: remedy}, ""
		}
		if stopped == "" && exit != 0 {
			stopped = message
		}
	}
	return p.unworkable(exit), stopped
}

// unworkable finds the troubles that a tool does not put into words.
func (p *Probe) unworkable(exit int) *proof.Trouble {
	const signalled, signals = 128, 32
	if signal := exit - signalled; p.launch.Check.Kind.Static() && signal > 0 && signal < signals {
		what, remedy := ecosystem.Crashed.Explain()
		return &proof.Trouble{Cause: proof.ExaminedNothing, Message: fmt.Sprintf("it %s, since signal %d ended it", what, signal), Remedy: remedy}
	}
	for _, d := range p.known.Members {
		if exit != 0 || d.Diagnostics.CheckedNothing == nil {
			continue
		}
		if trouble := d.Diagnostics.CheckedNothing(p.launch); trouble != nil {
			return trouble
		}
	}
	return nil
}

// A sighting is the first line that shows a shortfall, with those that explain it.
type sighting struct {
	ecosystem.Shortfall
	tool  string
	lines []string
	// ended is set once the explanation is over.
	ended bool
}

// sightings lists the shortfalls that the output shows, in the descriptors' order.
func (p *Probe) sightings() []sighting {
	var all []sighting
	for _, step := range p.launch.Trace.Steps {
		tool, known := p.known.ToolBehind(step.Call)
		if !known {
			continue
		}
		name := strings.ReplaceAll(tool.Name, ":", " ")
		if slices.ContainsFunc(all, func(s sighting) bool { return s.tool == name }) {
			continue
		}
		for _, s := range tool.Ecosystem.Diagnostics.Shortfalls {
			if s.Tools.Has(tool.Name) {
				all = append(all, sighting{Shortfall: s, tool: name})
			}
		}
	}
	if all == nil {
		return nil
	}
	p.lines(func(line string) {
		for i := range all {
			all[i].take(line)
		}
	})
	return slices.DeleteFunc(all, func(s sighting) bool { return s.lines == nil })
}

func (s *sighting) take(line string) {
	const explaining = 3
	if s.ended || line == "" || s.lines == nil && !s.Form.Matches(line) {
		return
	}
	if s.ended = s.lines != nil && strings.HasPrefix(line, "    at "); s.ended {
		return
	}
	s.lines = append(s.lines, strings.TrimSpace(line))
	s.ended = len(s.lines) == explaining || s.Lapse == ecosystem.StoppedShort || s.Lapse == ecosystem.NoInput
}

// markUnread says, of each finding, what it kept the tool from examining.
func (p *Probe) markUnread(findings []proof.Finding) {
	for i := range findings {
		f := &findings[i]
		if unread := p.known.Of(f.File).Diagnostics.Unread; unread != nil {
			if f.Unread = unread(*f); f.Unread != "" {
				f.Text += " (so the rest of " + f.Unread + " was not examined)"
			}
		}
	}
}
