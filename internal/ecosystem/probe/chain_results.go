package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
)

// links lists the planned links that have a role, in the order in which they run.
func (p *Probe) links(r role) (found []link) {
	for _, c := range p.chains {
		for _, k := range c.Links {
			if k.Role == r {
				found = append(found, k)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b link) int { return cmp.Compare(a.first, b.first) })
	return found
}

// status is 0 unless the link failed.
func (k link) status() int {
	if !results.Exists(k.Record + statusSuffix) {
		return 0
	}
	return max(results.Number(strings.TrimSpace(results.ReadText(k.Record+statusSuffix))), 1)
}

// ranApart lists the links whose output was kept from the command's.
func (p *Probe) ranApart() []link {
	return slices.DeleteFunc(p.links(apart), func(k link) bool { return !results.Exists(k.Record + outputSuffix) })
}

// statusOfTests is the command's exit status, had it not gone on after failed tests.
func (p *Probe) statusOfTests(exit int) int {
	for _, k := range p.links(goesOn) {
		exit = cmp.Or(exit, k.status())
	}
	return exit
}

// part is a probe of the steps that keep accepts, which printed output.
func (p *Probe) part(kind proof.Kind, output *spool, keep func(step int) bool) *Probe {
	l := *p.launch
	l.Check.Kind, l.Trace = kind, l.Trace.Part(keep)
	return &Probe{known: p.known, launch: &l, output: output}
}

// rest is a probe of all that did not run apart.
func (p *Probe) rest() *Probe {
	gone := p.ranApart()
	if len(gone) == 0 {
		return p
	}
	return p.part(p.launch.Check.Kind, p.output, func(step int) bool {
		return !slices.ContainsFunc(gone, func(k link) bool { return k.holds(step) })
	})
}

func (k link) holds(step int) bool { return k.first <= step && step < k.end }

// addLinks adds, to the result of the rest, what the links showed.
func (p *Probe) addLinks(r *proof.Result) {
	for _, k := range p.links(halts) {
		if k.status() != 0 && r.Trouble == nil {
			r.Stopped = fmt.Sprintf("`%s` failed, so %s did not start", k.text, p.launch.Folders.Scrub(k.next))
			if explains(r.Report) {
				r.Stopped += ". " + howToGoOn
			}
		}
	}
	own := *r
	var tails []string
	for _, k := range p.ranApart() {
		part := p.resultOf(k)
		if part.Outcome() == proof.Passed {
			continue
		}
		r.Exit, r.Stopped, tails = cmp.Or(r.Exit, part.Exit), cmp.Or(r.Stopped, part.Stopped), append(tails, part.Tail)
		r.Findings, r.Overflow = append(r.Findings, part.Findings...), r.Overflow || part.Overflow
		r.MissingModule = r.MissingModule || part.MissingModule
		if part.Trouble != nil && own.Outcome() == proof.Failed {
			// An error would hide the failure.
			r.Stopped = part.Trouble.Message
		} else {
			r.Trouble = cmp.Or(r.Trouble, part.Trouble)
		}
	}
	if len(tails) == 0 {
		return
	}
	r.Tail = strings.Join(append(tails, r.Tail), "\n")
	if own.Exit != 0 && !explains(own.Report) {
		// Beside the findings, a silent failure of the rest would not show.
		r.Findings = append(r.Findings, exitFinding("the rest of the command", own.Exit))
	}
}

func exitFinding(what string, exit int) proof.Finding {
	text := fmt.Sprintf("%s exited %d", what, exit)
	return proof.Finding{Key: text, Text: text}
}

// resultOf reads a link that ran apart as a lint check of its own.
func (p *Probe) resultOf(k link) proof.Result {
	output := spoolOf(k.Record + outputSuffix)
	r := proof.Result{Exit: k.status(), Tail: results.Shorten(p.launch.Folders.Scrub(results.ReadText(output.path)))}
	p.part(proof.KindLint, output, k.holds).explain(&r)
	examined := namesFiles(r.Findings)
	for i := range r.Findings {
		r.Findings[i].Static = examined
	}
	if r.Exit != 0 && r.Trouble == nil && !examined {
		r.Findings = append(r.Findings, exitFinding("`"+k.text+"`", r.Exit))
	}
	p.catchUp(k, &r)
	return r
}

// endedAtLinter explains a test check that failed with findings and no test's
// result, where a linter comes first and could not be run apart.
func (p *Probe) endedAtLinter(r *proof.Result) string {
	if p.launch.Check.Kind.Static() || r.Exit == 0 || r.Report != nil {
		return ""
	}
	work := p.work(0, len(p.launch.Trace.Steps))
	for i, s := range work {
		tool, _ := p.known.ToolBehind(s.Call)
		found := slices.ContainsFunc(r.Findings, func(f proof.Finding) bool { return f.File != "" && p.known.Of(f.File) == tool.WorksOn() })
		unreported := func(later ecosystem.Step) bool { return p.launch.Reaches(later.Call) }
		switch later := work[i+1:]; {
		case !p.examines(s) || s.Optional || every(later, p.examines):
		case found || slices.ContainsFunc(later, unreported):
			return s.Name() + " failed, so the tests after it did not start"
		}
	}
	return ""
}
