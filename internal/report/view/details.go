package view

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
)

// How much one page holds. Wherever a limit cuts, the rest is counted.
const (
	maxTests     = 200
	maxFiles     = 100
	maxFileLines = 500
	maxLines     = 5000
	maxLineWidth = 400
)

// Details are the parts of a report that only a page has room for.
type Details struct {
	ByAttempt, ByRun *Chart
	Captures         []Capture
	References       []Picture // those that belong to no capture
	Tests            []TestGroup
	Diff             []FileDiff
	MoreFiles        int
}

// Details reads the test results and the changed files from the store. The runs
// of the scope, which may be none, let a run be compared with the others.
func (r *Report) Details(h *home.Home, runs []history.Run) Details {
	v := r.Verdict.Proof
	shown, more := First(r.Changes, maxFiles)
	d, room := Details{Tests: testGroups(h, v), MoreFiles: more}, maxLines
	for _, c := range shown {
		file := diffOf(h, c, min(room, maxFileLines))
		file.CheckFile = slices.ContainsFunc(v.Changes, func(f proof.ChangedFile) bool { return f.Path == c.Path && f.Role.CheckFile() })
		d.Diff, room = append(d.Diff, file), room-len(file.Lines)
	}
	if r.run != nil {
		d.ByAttempt, d.ByRun = attemptChart(r.run), runChart(runs, r.Name)
		d.Captures, d.References = capturesOf(r.run, runs)
	}
	return d
}

// A TestGroup is the tests that changed in the same way from the base to the candidate.
type TestGroup struct {
	Badge
	Names       []string
	Count, More int
}

func testGroups(h *home.Home, v proof.Verdict) []TestGroup {
	groups := []TestGroup{
		{Badge: Badge{Level: Bad, Text: "Broken"}}, {Badge: Badge{Level: Bad, Text: "Failing"}},
		{Badge: Badge{Level: Good, Text: "Fixed"}}, {Badge: Badge{Level: Good, Text: "New and passing"}},
	}
	broken, failing, fixed, added := &groups[0], &groups[1], &groups[2], &groups[3]
	for _, c := range v.Checks {
		before, known := testsOn(h, v, c.Name, v.Base)
		was := map[string]proof.TestStatus{}
		for _, t := range before {
			was[t.ID] = t.Status
		}
		now, _ := testsOn(h, v, c.Name, v.Tree)
		for _, t := range now {
			var g *TestGroup
			switch {
			case t.Parent:
			case t.Status == proof.TestFailed && was[t.ID] == proof.TestPassed:
				g = broken
			case t.Status == proof.TestFailed:
				g = failing
			case t.Status == proof.TestPassed && was[t.ID] == proof.TestFailed:
				g = fixed
			case t.Status == proof.TestPassed && known && was[t.ID] == "":
				g = added
			}
			if g == nil {
				continue
			}
			if g.Count++; g.Count <= maxTests {
				g.Names = append(g.Names, t.Name)
			}
			g.More = g.Count - len(g.Names)
		}
	}
	return slices.DeleteFunc(groups, func(g TestGroup) bool { return g.Count == 0 })
}

// testsOn reads a check's latest tests on a tree, and says whether that is all of them.
func testsOn(h *home.Home, v proof.Verdict, check string, id proof.TreeID) (tests []proof.Test, whole bool) {
	for _, e := range slices.Backward(v.Evidence) {
		var result proof.Result
		if e.Check == check && e.Tree == id && h.GetJSON(e.Blob, &result) == nil && result.Report != nil {
			return result.Report.Tests, len(result.Report.Broken) == 0 && result.Report.Incomplete == ""
		}
	}
	return nil, false
}

// A FileDiff is one file's part of the diff.
type FileDiff struct {
	Change
	CheckFile            bool
	Added, Removed, More int
	Lines                []DiffLine
}

// A DiffLine is a line of the kind "add", "del", "same" or "note".
type DiffLine struct{ Kind, Text string }

func diffOf(h *home.Home, c Change, room int) FileDiff {
	file := FileDiff{Change: c}
	var patch strings.Builder
	if err := h.Blobs.Patch(&patch, []tree.Change{c.stored}); err != nil {
		file.Lines = []DiffLine{{"note", "Its content is missing from the store, or damaged."}}
		return file
	}
	inHunk := false
	for line := range strings.Lines(Redact(patch.String())) {
		kind := "note"
		switch {
		case strings.HasPrefix(line, "@@"):
			inHunk = true
		case strings.HasPrefix(line, "diff "):
			inHunk = false
			continue
		case !inHunk && !strings.HasPrefix(line, "Binary") && !strings.HasPrefix(line, "new mode"):
			continue
		case line[0] == '+':
			kind, file.Added = "add", file.Added+1
		case line[0] == '-':
			kind, file.Removed = "del", file.Removed+1
		case line[0] == ' ':
			kind = "same"
		}
		if len(file.Lines) < room {
			file.Lines = append(file.Lines, DiffLine{kind, Shorten(strings.TrimRight(line, "\r\n"), maxLineWidth)})
		} else {
			file.More++
		}
	}
	return file
}
