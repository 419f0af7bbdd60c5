package probe

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
)

const (
	maxFindings    = 20_000
	maxFindingText = 400
)

// findings lists the complaints that the report does not already explain.
func (p *Probe) findings(exit int, report *proof.Report) (found []proof.Finding, overflow bool) {
	explained := explains(report)
	listers := p.listers()
	if exit == 0 && len(listers) == 0 || explained && !p.goesBeyondTests() {
		return nil, false
	}
	d := p.newDiagnoser(listers, report != nil)
	p.lines(d.take)
	switch {
	case exit == 0:
		found = d.where(func(c complaint) bool { return c.Rule == formatRule })
		return found, len(found) > 0 && d.overflow
	case explained:
		quoted := failureText(report)
		found = d.where(func(c complaint) bool { return c.sure && !c.warning && !strings.Contains(quoted, c.message) })
		return found, len(found) > 0 && (d.overflow || p.output.lost)
	}
	// Warnings did not fail a command that has errors, unless it says so.
	hasErrors := slices.ContainsFunc(d.complaints, func(c complaint) bool { return !c.warning })
	warnings := !hasErrors || p.launch.Mentions(strictWarnings)
	found = d.where(func(c complaint) bool { return warnings || !c.warning })
	overflow = d.overflow || p.output.lost
	if !hasErrors || !p.allReadable(report != nil) {
		for _, line := range d.others {
			if !progress.Matches(line) && (len(d.complaints) == 0 || !tallyLine.Matches(line)) {
				found = append(found, proof.Finding{Key: stableKey(line), Text: line})
			}
		}
		overflow = overflow || d.othersOverflow
	}
	return found[:min(len(found), maxFindings)], overflow || len(found) > maxFindings
}

// explains reports whether a report shows why its command failed.
func explains(report *proof.Report) bool {
	return report != nil && (report.Count().Failed > 0 || len(report.Broken) > 0)
}

// progress matches what a runner that we cannot read prints for tests that pass.
// It changes with every test that is added, and says nothing of the failures.
var progress = match.Regexp(`^\s*(?:(?:ok|PASS(?:ED)?)\b|[✓✔]|[.FESsx*]+$|[-=]+$|Ran \d+ tests?\b|1\.\.\d+$|# (?:tests|pass) +\d+$)|\.\.\. ok$`)

var strictWarnings = match.Regexp(`--max-warnings|--(?:deny-|error-on-)?warnings`)

func failureText(report *proof.Report) string {
	var b strings.Builder
	for _, t := range report.Tests {
		b.WriteString(t.Output)
	}
	for _, broken := range report.Broken {
		b.WriteString(broken.Output)
	}
	return b.String()
}

// listers are the ecosystems of which the command runs a formatter that lists
// unformatted files, and exits 0 all the same.
func (p *Probe) listers() []*ecosystem.Descriptor {
	return match.Filter(p.known.Members, func(d *ecosystem.Descriptor) bool {
		lists := d.Diagnostics.ListsUnformatted
		return lists != nil && p.launch.Any(func(s ecosystem.Step) bool { return lists(s.Call) })
	})
}

// isOtherProgram reports whether a step runs something besides plumbing and the runners that we read.
func (p *Probe) isOtherProgram(s ecosystem.Step) bool {
	return !s.IsPlumbing() && p.known.RunnerOf(s.Args) == nil
}

func (p *Probe) goesBeyondTests() bool { return p.launch.Any(p.isOtherProgram) }

// allReadable reports whether every complaint that the command can make has a
// form that we know, so that the rest of its output is decoration.
func (p *Probe) allReadable(reported bool) bool {
	return !p.launch.Any(func(s ecosystem.Step) bool {
		if p.known.RunnerOf(s.Args) != nil {
			return !reported
		}
		readable := p.known.Any(func(d *ecosystem.Descriptor) bool {
			return d.Diagnostics.Readable != nil && d.Diagnostics.Readable(s.Args)
		})
		return !s.IsPlumbing() && (!readable || p.handsOn(s.Args) >= 0)
	})
}

var volatile = []struct {
	form *match.Pattern
	with string
}{
	{match.Regexp(`(^|[\s"'(=\[])(?:/private)?(?:/tmp|/var/tmp|/var/folders|/dev/shm)/[^\s"':)\]]+`), "${1}<temp>"},
	{match.Regexp(`\d{4}[-/]\d\d[-/]\d\d[T _]\d\d[:_]\d\d[:_]\d\d(?:[.,_]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d(?:[.,]\d+)?\b`), "<time>"},
	{match.Regexp(`\b(?:\d+[hm] ?)*\d+(?:\.\d+)? ?(?:[nuµm]?s|secs?|seconds?|milliseconds?|minutes?)\b`), "<time>"},
	{match.Regexp(`(?i)\b(duration\w*|time|elapsed|seed|pid)([:= ]+)[\d.:]+`), "$1$2<n>"},
	{match.Regexp(`(\.[A-Za-z]\w*|\b[A-Za-z]{3,}file)(?::\d+)+|(\.[A-Za-z]\w*)\(\d+,\d+\)`), "$1$2"},
	{match.Regexp(`(?i)\b(lines?|col|column) \d+`), "$1 <n>"},
	{match.Regexp(`^(\S+): \d+:`), "$1:"},
	{match.Regexp(`^[>\s]*\d+ ?[|│]`), "|"},
	{match.Regexp(`^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@`), "@@"},
	{match.Regexp(`\b\d+ (?:passed|passing|total|(?:test|example|run|assertion)s?,)`), "<n> run"},
	{match.Regexp(`^not ok \d+`), "not ok"},
	{match.Regexp(`\b0x[0-9a-f]{6,}\b`), "<address>"},
	{match.Regexp(`\s+`), " "},
}

// stableKey removes from text what differs between two runs of the same failure.
func stableKey(text string) string {
	for _, r := range volatile {
		text = r.form.Compiled().ReplaceAllString(text, r.with)
	}
	return strings.TrimSpace(text)
}
