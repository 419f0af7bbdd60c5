package python

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// pytestSettings is the text of every option that may reach pytest for p.
func pytestSettings(ch *ecosystem.Change, p string) string {
	var text strings.Builder
	for _, c := range ch.Trace.Calls {
		text.WriteString(strings.Join(c.Args, " ") + "\n")
	}
	for dir := range slash.Upwards(slash.Dir(p)) {
		for _, name := range pytestFiles.List() {
			text.WriteString(ch.Base.Text(slash.Join(dir, name)))
		}
	}
	return text.String()
}

func runsDoctests(ch *ecosystem.Change, p string) bool {
	text := ch.Base.Text(p) + ch.Candidate.Text(p)
	if !strings.Contains(text, ">>>") {
		return false
	}
	if strings.Contains(text+pytestSettings(ch, p), "doctest") {
		return true
	}
	for q := range ch.Base.Around(p, "", func(q string) bool { return isPython(q) && ch.Judges(ch.Base, q) }) {
		if strings.Contains(ch.Base.Text(q), "doctest") {
			return true
		}
	}
	return false
}

// graftDoctests swaps the docstrings whose examples differ, for the definitions that both versions have.
func graftDoctests(source, checks string) (string, bool) {
	wanted := pythonDefinitions(checks)
	var edits []formats.Edit
	for _, d := range pythonDefinitions(source) {
		i := slices.IndexFunc(wanted, func(w definition) bool { return w.name == d.name })
		if i < 0 {
			continue
		}
		other := wanted[i]
		wanted = slices.Delete(wanted, i, i+1)
		want := other.doc.Text
		switch first := len(source) - len(strings.TrimLeft(source[d.body:], " \t\r\n")); {
		case slices.Equal(pythonExamples(d.doc.Text), pythonExamples(want)):
		case d.doc.Text != "" && want == "":
			edits = append(edits, formats.Edit{Start: d.doc.Start, End: d.doc.End(), Text: `""""""`})
		case d.doc.Text != "":
			edits = append(edits, formats.Edit{Start: d.doc.Start, End: d.doc.End(), Text: want})
		case strings.TrimSpace(source[formats.LineStart(source, first):first]) == "":
			edits = append(edits, formats.Edit{Start: first, End: first, Text: want + "\n" + source[formats.LineStart(source, first):first]})
		default:
			edits = append(edits, formats.Edit{Start: first, End: first, Text: want + "; "})
		}
	}
	return formats.Apply(source, edits), true
}

func pythonExamples(doc string) []string {
	var lines []string
	inside := false
	for line := range strings.Lines(strings.TrimSuffix(strings.TrimSuffix(doc, `"""`), "'''")) {
		line = strings.TrimSpace(line)
		if inside = line != "" && (inside || strings.HasPrefix(strings.TrimLeft(line, `ru"' `), ">>>")); inside {
			lines = append(lines, line)
		}
	}
	return lines
}

// runsExamples reports whether a check runs the examples in a document.
func runsExamples(ch *ecosystem.Change, p string) bool {
	if !strings.Contains(ch.Deciding(p).Text(p), ">>>") {
		return false
	}
	if len(ch.Trace.Using("doctest pytest")) > 0 && ch.Trace.Names(p) || slash.Matches("test*.txt", path.Base(p)) {
		return true
	}
	settings := pytestSettings(ch, p)
	return strings.Contains(settings, "doctest-glob") && match.ContainsAny(settings, "*"+path.Ext(p), path.Base(p))
}
