package results

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

const (
	maxFindings    = 20_000
	maxFindingText = 400
)

// findings lists the complaints that the report does not already explain.
func (p *Probe) findings(exit int, report *proof.Report) (found []proof.Finding, overflow bool) {
	explained := report != nil && (report.Count().Failed > 0 || len(report.Broken) > 0)
	formats := p.plan.listsUnformatted()
	if exit == 0 && !formats || explained && !p.plan.goesBeyondTests() {
		return nil, false
	}
	d := &diagnoser{site: p.site, dir: p.dir(), formats: formats, afterTests: report != nil}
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
	warnings := !hasErrors || p.plan.mentions(strictWarnings)
	found = d.where(func(c complaint) bool { return warnings || !c.warning })
	overflow = d.overflow || p.output.lost
	if !hasErrors || !p.plan.allReadable(report != nil) {
		for _, line := range d.others {
			if !progress.Matches(line) && (len(d.complaints) == 0 || !tallyLine.Matches(line)) {
				found = append(found, proof.Finding{Key: steady(line), Text: line})
			}
		}
		overflow = overflow || d.othersOverflow
	}
	return found[:min(len(found), maxFindings)], overflow || len(found) > maxFindings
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

// listsUnformatted reports whether the command has a formatter list files,
// which it does with exit 0. One that also rewrites them has no complaint left.
func (p *plan) listsUnformatted() bool {
	return slices.ContainsFunc(p.calls, func(c call) bool {
		return c.is("gofmt", "goimports", "gofumpt") && !slices.Contains(c.args, "-w") &&
			(slices.Contains(c.args, "-l") || slices.Contains(c.args, "-d"))
	})
}

// glue reports whether the call makes no complaints of its own.
func (c call) glue() bool {
	return c.followed || slices.Contains([]string{"cd", "set", "export", "echo", "printf", "true", ":", "exit", "mkdir", "rm", "tee", "test", "["}, c.program())
}

func (p *plan) goesBeyondTests() bool {
	return slices.ContainsFunc(p.calls, func(c call) bool { return !c.glue() && c.runner() == "" })
}

// allReadable reports whether every complaint that the command can make has a
// form that we know, so that the rest of its output is decoration.
func (p *plan) allReadable(reported bool) bool {
	return !slices.ContainsFunc(p.calls, func(c call) bool {
		name := c.program()
		if i := slices.Index(c.args, "-m"); pythonName.Matches(name) && i > 0 && i+1 < len(c.args) {
			name = c.args[i+1]
		}
		if c.runner() != "" {
			return !reported
		}
		return !c.glue() && (!readable.Matches(name) || slices.Contains(c.args, "run") && (name == "go" || name == "cargo"))
	})
}

var readable = match.Regexp(`^(?:go|gofmt|goimports|gofumpt|staticcheck|golangci-lint|tsc|vue-tsc|eslint|biome|oxlint|prettier|ruff|flake8|mypy|pyright|cargo|rustc)$`)

var unsteady = []struct {
	form *match.Pattern
	with string
}{
	{match.Regexp(`(^|[\s"'(=\[])(?:/private)?(?:/tmp|/var/tmp|/var/folders|/dev/shm)/[^\s"':)\]]+`), "${1}<temp>"},
	{match.Regexp(`\d{4}[-/]\d\d[-/]\d\d[T _]\d\d[:_]\d\d[:_]\d\d(?:[.,_]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d(?:[.,]\d+)?\b`), "<time>"},
	{match.Regexp(`\b(?:\d+[hm] ?)*\d+(?:\.\d+)? ?(?:[nuµm]?s|secs?|seconds?|milliseconds?|minutes?)\b`), "<time>"},
	{match.Regexp(`(?i)\b(duration\w*|time|elapsed|seed|pid)([:= ]+)[\d.:]+`), "$1$2<n>"},
	{match.Regexp(`(\.[A-Za-z]\w*|[Mm]akefile)(?::\d+)+|(\.[A-Za-z]\w*)\(\d+,\d+\)`), "$1$2"},
	{match.Regexp(`(?i)\b(lines?|col|column) \d+`), "$1 <n>"},
	{match.Regexp(`^(\S+): \d+:`), "$1:"},
	{match.Regexp(`^[>\s]*\d+ ?[|│]`), "|"},
	{match.Regexp(`^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@`), "@@"},
	{match.Regexp(`\b\d+ (?:passed|passing|total|(?:test|example|run|assertion)s?,)`), "<n> run"},
	{match.Regexp(`^not ok \d+`), "not ok"},
	{match.Regexp(`\b0x[0-9a-f]{6,}\b`), "<address>"},
	{match.Regexp(`\s+`), " "},
}

// steady removes from text what differs between two runs of the same failure.
func steady(text string) string {
	for _, r := range unsteady {
		text = r.form.Compiled().ReplaceAllString(text, r.with)
	}
	return strings.TrimSpace(text)
}
