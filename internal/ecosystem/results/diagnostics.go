package results

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

const formatRule = "format"

// A complaint is a finding in a form that we know.
type complaint struct {
	proof.Finding
	message string
	warning bool
	// sure marks the forms that a failing test does not print.
	sure bool
}

// A diagnoser sorts lines into complaints, decoration, and all others.
type diagnoser struct {
	site site
	dir  string
	// formats says that a bare Go file name is a formatter's complaint, and
	// afterTests that a runner's chatter is among the lines.
	formats, afterTests bool

	complaints               []complaint
	others                   []string
	overflow, othersOverflow bool

	// previous is the line before, and file the heading of an eslint section.
	previous, file string
	// framed lasts while a complaint's code frame may follow, and diffing while
	// a formatter's diff does.
	framed, diffing bool
}

const fileName = `((?:[A-Za-z]:)?[^\s:()"'][^:()"']*?\.[A-Za-z]\w*|\S+?\.[A-Za-z]\w*)`

var (
	// Each gives a file, a column and a message.
	locatedForms = []*match.Pattern{
		match.Regexp(`^` + fileName + `\(\d+,(\d+)\): (.+)`),
		match.Regexp(`^\s*` + fileName + `:\d+:(\d+) - (.+)`),
		match.Regexp(`^(?:vet: )?` + fileName + `:\d+(?::(\d+))?(?::\d+:\d+)?: (.+)`),
		match.Regexp(`^()()(error TS\d+: .+)`),
	}
	stylishLine     = match.Regexp(`^\s+\d+:\d+\s+(error|warning)\s+(.+?)(?:\s{2,}(\S+))?$`)
	arrowLine       = match.Regexp(`^\s*(?:--> |[,╭][-─]\[)(.+?):\d+:\d+\]?$`)
	arrowHeading    = match.Regexp(`^\s*(?:(error|warning|[x×!⚠])(?:\[(\S+)\])?:? )?(?:([A-Z]+\d+|[\w-]+\([\w/-]+\)):? )?(?:\[\*\] )?(.*)`)
	unformattedLine = match.Regexp(`^(?:\[warn\] (\S+\.\w+)|Would reformat: (.+)|would reformat (.+)|Diff in (.+?)(?::\d+| at line \d+):|diff (?:-u )?\S+\.orig (\S+\.go))$`)
	biomeLine       = match.Regexp(`^(\S+?)(?::\d+:\d+)? (\S+) +(?:FIXABLE +)?━+$`)
	ruleName        = match.Regexp(`^(?:error |warning )?(TS\d+|[A-Z]+\d+)\b|\s\[([a-z][\w-]*)\]$|\s\((\w+)\)$`)
	severityWord    = match.Regexp(`^(?:(note|information|hint|help)|(warning))\b`)
	frameLine       = match.Regexp(`^(?:\s|\d+\s|[|^~]|\.\.\.$|(?:help|note|info): )`)
	noiseLine       = match.Regexp(`^(?:> \S|\$ \S|npm (?:error|ERR!|warn|notice)|\s*ELIFECYCLE|yarn run v|info Visit |error Command failed with|Done in |error: script ".*" exited|` +
		`g?make(?:\[\d+\])?: (?:\*\*\*|Entering|Leaving)|error: [Rr]ecipe .* failed|# \[?[\w./-]+\]?(?: \[.*\])?$|go: downloading |` +
		`\s+(?:Compiling|Checking|Finished|Downloaded|Downloading|Locking|Updating|Blocking) |error: (?:could not compile|aborting due to)|warning: (?:build failed|.* generated \d+ warning)|` +
		`For more information about|Some errors have detailed|Checking formatting\.\.\.|\[warn\] Code style issues|All checks passed!|Success: no issues found|All matched files use)`)
	chatterLine = match.Regexp(`^(?:ok  \t|\?   \t|PASS\b|=== |\s*--- (?:PASS|SKIP)|test .* \.\.\. (?:ok|ignored)|test result: ok|running \d+ tests?$|\s+(?:Running|Doc-tests) |` +
		`\s*[✓✔▶ℹ↓] |\s*(?:Test Files|Tests|Test Suites|Snapshots|Time|Start at|Duration|RUN):? |Ran all test suites|\s*(?:ok \d+ |# |1\.\.\d|---$|\.\.\.$|duration_ms:|type:)|TAP version|` +
		`=+ (?:test session starts|\d+ passed)|\d+ passed|platform \w+ --|(?:rootdir|plugins|configfile|testpaths|cachedir): |collect(?:ed|ing) |.*\[ *\d+%\]$)`)
	tallyLine = match.Regexp(`(?i)\b\d+ (?:\w+ )?(?:errors?|warnings?|problems?|issues?|files?|fixable|hidden fix)|^\* \w+: \d+$|^Errors +Files$|^No fixes available`)
)

func (d *diagnoser) take(line string) {
	if d.overflow {
		return
	}
	if len(line) > maxFindingText {
		line = strings.ToValidUTF8(line[:maxFindingText], "")
	}
	defer func() { d.previous = line }()
	if line == "" || d.recognise(line) {
		return
	}
	if d.diffing && strings.ContainsAny(line[:1], "+-@ \\") || d.framed && frameLine.Matches(line) {
		return
	}
	d.framed, d.diffing = false, false
	if d.othersOverflow = len(d.others) >= maxFindings; d.othersOverflow || noiseLine.Matches(line) || d.afterTests && chatterLine.Matches(line) {
		return
	}
	d.others = append(d.others, line)
}

func (d *diagnoser) recognise(line string) bool {
	if d.formats && strings.HasSuffix(line, ".go") && !strings.Contains(line, ":") {
		if _, found := d.site.locate(d.dir, line); found {
			d.add(line, formatRule, "not formatted", line, false, true)
			return true
		}
	}
	if !strings.ContainsAny(line, ":[━") && !strings.Contains(line, "diff ") && !strings.Contains(line, "reformat") {
		return false
	}
	if m := unformattedLine.Groups(line); m != nil {
		d.add(cmp.Or(m[1:]...), formatRule, "not formatted", line, false, true)
		d.diffing = true
	} else if m := arrowLine.Groups(line); m != nil {
		d.pointed(m[1], line)
	} else if m := stylishLine.Groups(line); m != nil {
		if !stylishLine.Matches(d.previous) && !strings.HasPrefix(d.previous, " ") && d.previous != "" {
			d.file = d.reclaim()
		}
		d.add(d.file, m[3], m[2], d.file+":"+strings.Join(strings.Fields(line), " "), m[1] == "warning", true)
	} else if m := biomeLine.Groups(line); m != nil && strings.Contains(m[1], ".") {
		d.add(m[1], m[2], m[2], strings.TrimRight(line, "━ "), false, true)
	} else {
		return d.located(line)
	}
	return true
}

// reclaim takes back the previous line, which turned out to be a heading.
func (d *diagnoser) reclaim() string {
	if n := len(d.others); n > 0 && d.others[n-1] == d.previous {
		d.others = d.others[:n-1]
	}
	return d.previous
}

// pointed reads the form of rustc, ruff and oxlint: a heading, then its place.
func (d *diagnoser) pointed(file, line string) {
	heading := d.reclaim()
	if m := severityWord.Groups(heading); m != nil && m[1] != "" || strings.Trim(heading, " |") == "" {
		return
	}
	if strings.HasPrefix(heading, "unformatted: ") {
		d.add(file, formatRule, "not formatted", heading+"\n"+line, false, true)
		return
	}
	m := arrowHeading.Groups(heading)
	warning := m[1] == "warning" || m[1] == "!" || m[1] == "⚠"
	d.add(file, cmp.Or(m[2], m[3]), m[4], strings.TrimSpace(heading)+"\n"+line, warning, true)
}

// located reads the forms that have a place and a message on one line.
func (d *diagnoser) located(line string) bool {
	for _, form := range locatedForms {
		m := form.Groups(line)
		if m == nil {
			continue
		}
		file, column, message := m[1], m[2], m[3]
		if strings.Contains(file, " ") {
			if _, found := d.site.locate(d.dir, file); !found {
				continue
			}
		}
		severity := severityWord.Groups(message)
		if severity != nil && severity[1] != "" {
			return true
		}
		rule := ""
		if r := ruleName.Groups(message); r != nil {
			rule = cmp.Or(r[1:]...)
		}
		d.add(file, rule, message, strings.TrimSpace(line), severity != nil, column != "" || strings.HasPrefix(message, "error"))
		return true
	}
	return false
}

func (d *diagnoser) add(file, rule, message, text string, warning, sure bool) {
	if d.overflow = len(d.complaints) >= maxFindings; d.overflow {
		return
	}
	if rel, found := d.site.locate(d.dir, file); found && file != "" {
		file = rel
	} else if file != "" {
		file = path.Clean(filepath.ToSlash(file))
	}
	key := steady(file + ": " + rule + ": " + strings.Replace(message, "[*] ", "", 1))
	d.complaints = append(d.complaints, complaint{proof.Finding{Key: key, File: file, Rule: rule, Text: text}, message, warning, sure})
	d.framed = true
}

func (d *diagnoser) where(keep func(complaint) bool) []proof.Finding {
	var found []proof.Finding
	for _, c := range d.complaints {
		if keep(c) {
			found = append(found, c.Finding)
		}
	}
	return found
}
