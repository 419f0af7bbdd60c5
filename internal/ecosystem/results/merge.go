package results

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

const (
	idSeparator = "::"
	maxDoubts   = 3
)

// Merge makes one report of every run. A test that several runs saw is listed
// once, and has failed if it failed in any.
func Merge(runs []*Run, f Folders, exit int) *proof.Report {
	var report proof.Report
	var runners, doubts []string
	index := map[string]int{}
	for _, r := range runs {
		if r.Aside && len(r.Doubts) == 0 {
			continue
		}
		runners = append(runners, r.Runner)
		doubts = append(doubts, r.reasonsToDoubt(exit)...)
		for _, t := range identify(r.Tests, f) {
			if i, seen := index[t.ID]; !seen {
				index[t.ID] = len(report.Tests)
				report.Tests = append(report.Tests, t)
			} else if Weight(t.Status) > Weight(report.Tests[i].Status) || t.Retried && t.Status == report.Tests[i].Status {
				report.Tests[i] = t
			}
		}
		for _, b := range r.Broken {
			b = proof.Broken{Suite: f.suite(b.Suite), Path: f.File(b.Path), Output: Shorten(f.Scrub(b.Output))}
			if !slices.ContainsFunc(report.Broken, func(o proof.Broken) bool { return o.Suite == b.Suite }) {
				report.Broken = append(report.Broken, b)
			}
		}
	}
	if len(runners) == 0 {
		return nil
	}
	slices.SortStableFunc(report.Tests, func(a, b proof.Test) int { return cmp.Compare(a.Suite, b.Suite) })
	slices.SortFunc(report.Broken, func(a, b proof.Broken) int { return cmp.Compare(a.Suite, b.Suite) })
	report.Runner = strings.Join(Distinct(runners), ", ")
	report.Incomplete = f.Scrub(Listed(Distinct(doubts), "; "))
	return &report
}

// Unread says which runners could not be followed, and why. It is "" if all could.
func Unread(runs []*Run) string {
	var reasons []string
	for _, r := range runs {
		if r.Unread != "" {
			reasons = append(reasons, "the results of "+r.Runner+" were not read, since "+r.Unread)
		}
	}
	return Listed(Distinct(reasons), "; ")
}

// reasonsToDoubt lists the reasons not to believe a run, given the status of the
// whole command.
func (r *Run) reasonsToDoubt(exit int) []string {
	switch {
	case len(r.Doubts) > 0:
		return r.Doubts
	case !r.Ended:
		return []string{r.Runner + " started and did not finish its report"}
	case exit == 0 && r.Red():
		return []string{"the command exited 0 although " + r.Runner + " reported a failure"}
	case r.Exit == 0, r.Red(), r.NothingToRun:
		return nil
	case exit == 0:
		return []string{fmt.Sprintf("the command exited 0 although %s exited %d", r.Runner, r.Exit)}
	case len(r.Tests) == 0:
		return []string{fmt.Sprintf("%s exited %d without running a test", r.Runner, r.Exit)}
	}
	return nil
}

// identify gives one run's tests their identities, free of the tree's place.
func identify(tests []proof.Test, f Folders) []proof.Test {
	taken := map[string]bool{}
	repeats := map[string]int{}
	for i := range tests {
		t := &tests[i]
		t.Suite, t.File, t.Output = f.suite(t.Suite), f.File(t.File), Shorten(f.Scrub(t.Output))
		name := f.Scrub(t.Name)
		first := testID(t.Suite, name)
		for t.Name, t.ID = name, first; taken[t.ID]; t.ID = testID(t.Suite, t.Name) {
			repeats[first]++
			t.Name = fmt.Sprintf("%s #%d", name, repeats[first]+1)
		}
		taken[t.ID] = true
		if t.Group != "" {
			t.Group = testID(t.Suite, f.Scrub(t.Group))
		}
	}
	return tests
}

var repeatNumber = match.Regexp(` #\d+$`)

// Unnumbered is a test's name as its runner knows it, without the number that a report gives to a repeated one.
func Unnumbered(name string) string { return repeatNumber.Compiled().ReplaceAllString(name, "") }

func testID(suite, name string) string {
	if suite == "" {
		return name
	}
	return suite + idSeparator + name
}

func (f Folders) suite(name string) string {
	if rel, ok := f.Rel(name); ok {
		return cmp.Or(rel, ".")
	}
	return f.Scrub(name)
}

// File is a path relative to the tree being checked, or "" for an absolute one outside it.
func (f Folders) File(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	rel, _ := f.Rel(path)
	return rel
}

// Weight orders statuses, so that of several for one test the heaviest counts.
func Weight(s proof.TestStatus) int {
	switch s {
	case proof.TestSkipped:
		return 0
	case proof.TestPassed:
		return 1
	}
	return 2
}

// Distinct gives the items sorted, each once.
func Distinct(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// Listed joins the first few items, and counts the rest.
func Listed(items []string, separator string) string {
	if len(items) <= maxDoubts {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:maxDoubts], separator), separator, len(items)-maxDoubts)
}
