package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// What one page has room for. Each limit is said where it cuts.
const (
	roomForGaps      = 50
	roomForTests     = 200
	roomForFiles     = 100
	roomForFileLines = 500
	roomForLines     = 5000
	roomInLine       = 400
)

// judged adds a verdict, with the tests and the change that it is about.
func (s *sheet) judged(h *home.Home, v proof.Verdict, changes []tree.Change) {
	s.Verdict, s.Notes, s.Tests = v, append(how(v), v.Remarks()...), testGroups(h, v)
	if more := len(v.Gaps) - roomForGaps; more > 0 {
		s.Verdict.Gaps = append(slices.Clone(v.Gaps[:roomForGaps]), proof.Gap{Message: fmt.Sprintf("and %d more; `loopproof report --json` lists them all", more)})
	}
	s.Unshown = max(0, len(changes)-roomForFiles)
	room := roomForLines
	for _, c := range changes[:len(changes)-s.Unshown] {
		file := fileOf(h, c, min(room, roomForFileLines))
		if i := slices.IndexFunc(v.Changes, func(f proof.ChangedFile) bool { return f.Path == c.Path }); i >= 0 {
			file.CheckFile = v.Changes[i].Role.CheckFile()
		}
		s.Diff, room = append(s.Diff, file), room-len(file.Lines)
	}
}

// A testGroup is the tests that went the same way from the base to the candidate.
type testGroup struct {
	badge
	Names []string
	Count int
}

// Unshown counts the tests that there is no room for.
func (g testGroup) Unshown() int { return g.Count - len(g.Names) }

func testGroups(h *home.Home, v proof.Verdict) []testGroup {
	groups := []testGroup{
		{badge: badge{Tone: toneBad, Text: "Broken"}}, {badge: badge{Tone: toneBad, Text: "Failing"}},
		{badge: badge{Tone: toneGood, Text: "Fixed"}}, {badge: badge{Tone: toneGood, Text: "New and passing"}},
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
			var g *testGroup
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
			if g.Count++; g.Count <= roomForTests {
				g.Names = append(g.Names, t.Name)
			}
		}
	}
	return slices.DeleteFunc(groups, func(g testGroup) bool { return g.Count == 0 })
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

// A fileSheet is one file's part of the diff.
type fileSheet struct {
	Path           string
	Edit           proof.Edit
	CheckFile      bool
	Added, Removed int
	Lines          []diffLine
	Unshown        int
}

// A diffLine's Kind is "add", "del", "same" or "note".
type diffLine struct{ Kind, Text string }

func fileOf(h *home.Home, c tree.Change, room int) fileSheet {
	file := fileSheet{Path: c.Path, Edit: home.EditOf(c)}
	var patch strings.Builder
	if err := h.Blobs.Patch(&patch, []tree.Change{c}); err != nil {
		file.Lines = []diffLine{{"note", "Its content is missing from the store, or damaged."}}
		return file
	}
	inHunk := false
	for line := range strings.Lines(patch.String()) {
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
			file.Lines = append(file.Lines, diffLine{kind, shorten(strings.TrimRight(line, "\r\n"), roomInLine)})
		} else {
			file.Unshown++
		}
	}
	return file
}

// A reviewSheet is what the critic made of the candidate. Its Review is nil if
// the critic never saw those very files.
type reviewSheet struct {
	*loop.Review
	Marks  []categoryMark
	Vetoes []string
}

type categoryMark struct {
	loop.Category
	Value string
	Tone  tone
	// Width and FloorAt are percentages of the scale.
	Width, FloorAt float64
}

func (r *Record) review() *reviewSheet {
	critic, scored := r.Run.Plan.Critic, r.Run.Scoring(r.Run.Outcome())
	switch {
	case critic == nil:
		return nil
	case scored == nil || scored.Review == nil:
		return &reviewSheet{}
	}
	s := &reviewSheet{Review: scored.Review, Vetoes: scored.Vetoes}
	for _, c := range critic.Categories {
		value := s.Categories[c.ID]
		mark := categoryMark{Category: c, Value: figureOfScore(value, &c.Floor), Tone: tonePlain, Width: value * 10, FloorAt: c.Floor * 10}
		if value < c.Floor {
			mark.Tone = toneBad
		}
		s.Marks = append(s.Marks, mark)
	}
	return s
}

// A spendSheet totals a run's calls by phase.
type spendSheet struct {
	Rows    []spendRow
	Unknown bool
}

type spendRow struct {
	Phase  string
	Models []string
	budget.Total
}

// TokenWords never takes tokens that nobody reported for none.
func (r spendRow) TokenWords() string {
	switch {
	case r.UnknownTokens == 0:
		return fmt.Sprint(r.Tokens)
	case r.Tokens == 0:
		return "unknown"
	}
	return fmt.Sprint("at least ", r.Tokens)
}

func spendingOf(run *journal.Run) *spendSheet {
	if len(run.Spends) == 0 {
		return nil
	}
	s := &spendSheet{Unknown: run.Spent().UnknownMoney > 0}
	for _, call := range run.Spends {
		i := slices.IndexFunc(s.Rows, func(row spendRow) bool { return row.Phase == call.Phase })
		if i < 0 {
			i, s.Rows = len(s.Rows), append(s.Rows, spendRow{Phase: call.Phase})
		}
		row := &s.Rows[i]
		if row.Total = row.With(call.Spend); !slices.Contains(row.Models, cmp.Or(call.Usage.Model, "not reported")) {
			row.Models = append(row.Models, cmp.Or(call.Usage.Model, "not reported"))
		}
	}
	if len(s.Rows) > 1 {
		s.Rows = append(s.Rows, spendRow{Phase: "in all", Total: run.Spent()})
	}
	return s
}
