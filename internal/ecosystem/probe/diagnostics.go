package probe

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/redact"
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
	*Probe
	// listers are the ecosystems of which a bare file name is a formatter's complaint.
	listers []*ecosystem.Descriptor
	// locatedForms each give a file, a column and a message.
	locatedForms []*match.Pattern
	// unformatted matches a formatter's complaint, and noise a line that is none.
	unformatted, noise *match.Pattern
	// headings are the members' own, and placeless is the match of one whose place has yet to come.
	headings  []*match.Pattern
	placeless []string

	complaints               []complaint
	others                   []string
	overflow, othersOverflow bool

	// previous is the line before, and file the heading of a section of complaints.
	previous, file string
	// framed lasts while a complaint's code frame may follow, and diffing while
	// a formatter's diff does.
	framed, diffing bool
}

func (p *Probe) newDiagnoser(listers []*ecosystem.Descriptor, afterTests bool) *diagnoser {
	d := &diagnoser{Probe: p, listers: listers, locatedForms: slices.Clone(locatedForms)}
	for _, member := range p.known.Members {
		d.locatedForms, d.headings = append(d.locatedForms, member.Diagnostics.Located), append(d.headings, member.Diagnostics.Heading)
	}
	d.unformatted = p.known.Pattern(func(member *ecosystem.Descriptor) *match.Pattern { return member.Diagnostics.Unformatted })
	noise := []string{echoedCommand, p.known.Pattern(func(member *ecosystem.Descriptor) *match.Pattern { return member.Diagnostics.Noise }).String()}
	if afterTests {
		noise = append(noise, tapChatter, p.known.Pattern(func(member *ecosystem.Descriptor) *match.Pattern { return member.Diagnostics.Chatter }).String())
	}
	d.noise = match.Regexp(`^(?:` + strings.Join(noise, "|") + `)`)
	return d
}

const (
	echoedCommand = `> \S|\$ \S`
	// tapChatter is what runners of many ecosystems print for tests that pass.
	tapChatter = `PASS\b|\s*[✓✔] |\s*(?:ok \d+ |# |1\.\.\d|---$|\.\.\.$)|TAP version`
)

// These forms are shared by the tools of several ecosystems.
var (
	locatedForms = []*match.Pattern{
		match.Regexp(`^` + ecosystem.FileName + `\(\d+,(\d+)\): (.+)`),
		match.Regexp(`^\s*` + ecosystem.FileName + `:\d+:(\d+) - (.+)`),
		match.Regexp(`^` + ecosystem.FileLineColumn),
	}
	stylishLine  = match.Regexp(`^\s+\d+:\d+\s+(error|warning)\s+(.+?)(?:\s{2,}(\S+))?$`)
	arrowLine    = match.Regexp(`^\s*(?:--> |[,╭][-─]\[)(.+?):\d+:\d+\]?$`)
	placeLine    = match.Regexp(`^\s+at (.+?):\d+:\d+$`)
	arrowHeading = match.Regexp(`^\s*(?:(error|warning|[x×!⚠])(?:\[(\S+)\])?:? )?(?:([A-Z]+\d+|[\w-]+\([\w/-]+\)):? )?(?:\[\*\] )?(.*)`)
	ruledLine    = match.Regexp(`^(\S+?)(?::\d+:\d+)? (\S+) +(?:FIXABLE +)?━+$`)
	ruleName     = match.Regexp(`^(?:error |warning )?([A-Z]+\d+)\b|\s\[([a-z][\w-]*)\]$|\s\((\w+)\)$`)
	severityWord = match.Regexp(`^(?:(note|information|hint|help)|(warning))\b`)
	frameLine    = match.Regexp(`^(?:\s|\d+\s|[|^~]|\.\.\.$|(?:help|note|info): )`)
	tallyLine    = match.Regexp(`(?i)\b\d+ (?:\w+ )?(?:errors?|warnings?|problems?|issues?|files?|fixable|hidden fix)|^\* \w+: \d+$|^Errors +Files$|^No fixes available`)
)

func (d *diagnoser) take(line string) {
	if d.overflow {
		return
	}
	if len(line) > maxFindingText {
		line = redact.Name(line)
		line = strings.ToValidUTF8(line[:min(len(line), maxFindingText)], "")
	}
	defer func() { d.previous = line }()
	if d.awaitsPlace(line) || line == "" || d.recognise(line) {
		return
	}
	if d.diffing && strings.ContainsAny(line[:1], "+-@ \\") || d.framed && frameLine.Matches(line) {
		return
	}
	d.framed, d.diffing = false, false
	if d.othersOverflow = len(d.others) >= maxFindings; d.othersOverflow || d.noise.Matches(line) {
		return
	}
	d.others = append(d.others, line)
}

// awaitsPlace takes the lines from a heading to its place. At an empty line, the complaint has none.
func (d *diagnoser) awaitsPlace(line string) bool {
	if d.placeless == nil {
		for _, form := range d.headings {
			if d.placeless = form.Groups(line); d.placeless != nil {
				return true
			}
		}
		return false
	}
	heading, rule, message := d.placeless[0], d.placeless[1], d.placeless[2]
	if m := placeLine.Groups(line); m != nil {
		d.add(m[1], rule, message, strings.TrimPrefix(strings.TrimSpace(line), "at ")+": "+heading, false, true)
		d.placeless = nil
	} else if line == "" {
		d.add("", rule, message, heading, false, true)
		d.placeless = nil
	}
	return true
}

func (d *diagnoser) recognise(line string) bool {
	if slices.Contains(d.listers, d.known.Of(line)) && !strings.Contains(line, ":") {
		if _, found := d.locate(line); found {
			d.add(line, formatRule, "not formatted", line, false, true)
			return true
		}
	}
	// Most lines name no file and no place, and patterns are slow.
	if !strings.ContainsAny(line, ".:[━") {
		return false
	}
	if m := d.unformatted.Groups(line); m != nil {
		d.add(cmp.Or(m[1:]...), formatRule, "not formatted", line, false, true)
		d.diffing = true
	} else if !strings.ContainsAny(line, ":[━") {
		return false
	} else if m := arrowLine.Groups(line); m != nil {
		d.takeArrow(m[1], line)
	} else if m := stylishLine.Groups(line); m != nil {
		if !stylishLine.Matches(d.previous) && !strings.HasPrefix(d.previous, " ") && d.previous != "" {
			d.file = d.takeBackHeading()
		}
		d.add(d.file, m[3], m[2], d.file+":"+strings.Join(strings.Fields(line), " "), m[1] == "warning", true)
	} else if m := ruledLine.Groups(line); m != nil && strings.Contains(m[1], ".") {
		d.add(m[1], m[2], m[2], strings.TrimRight(line, "━ "), false, true)
	} else {
		return d.located(line)
	}
	return true
}

// takeBackHeading takes back the previous line, which turned out to be a heading.
func (d *diagnoser) takeBackHeading() string {
	if n := len(d.others); n > 0 && d.others[n-1] == d.previous {
		d.others = d.others[:n-1]
	}
	return d.previous
}

// takeArrow reads a heading that is followed by an arrow to its place.
func (d *diagnoser) takeArrow(file, line string) {
	heading := d.takeBackHeading()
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
	for _, form := range d.locatedForms {
		m := form.Groups(line)
		if m == nil {
			continue
		}
		file, column, message := m[1], m[2], m[3]
		if strings.Contains(file, " ") {
			if _, found := d.locate(file); !found {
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
	if rel, found := d.locate(file); found && file != "" {
		file = rel
	} else if file != "" {
		file = path.Clean(filepath.ToSlash(file))
	}
	key := stableKey(file + ": " + rule + ": " + strings.Replace(message, "[*] ", "", 1))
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

// locate gives, relative to the root, a file that a tool named.
func (p *Probe) locate(name string) (string, bool) {
	rel, found := p.launch.Folders.Locate(p.launch.Dir, name)
	if !found && filepath.IsAbs(name) && p.known.Of(name).Diagnostics.ReplaysPaths {
		return p.launch.Folders.FromAnotherCopy(name)
	}
	return rel, found
}
