package results

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
)

const (
	idSeparator = "::"
	maxDoubts   = 3
	// pytestNoTests is a status that scripts fairly ignore.
	pytestNoTests = 5
)

// merge makes one report of every run. A test that several runs saw is listed
// once, and has failed if it failed in any.
func merge(runs []*run, s site, exit int) *proof.Report {
	var report proof.Report
	var runners, doubts []string
	index := map[string]int{}
	for _, r := range runs {
		if r.aside && len(r.doubts) == 0 {
			continue
		}
		runners = append(runners, r.runner)
		doubts = append(doubts, r.misgivings(exit)...)
		for _, t := range identify(r.tests, s) {
			if i, seen := index[t.ID]; !seen {
				index[t.ID] = len(report.Tests)
				report.Tests = append(report.Tests, t)
			} else if weight(t.Status) > weight(report.Tests[i].Status) || t.Retried && t.Status == report.Tests[i].Status {
				report.Tests[i] = t
			}
		}
		for _, b := range r.broken {
			b = proof.Broken{Suite: s.suite(b.Suite), Path: s.file(b.Path), Output: shorten(s.scrub(b.Output))}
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
	report.Runner = strings.Join(distinct(runners), ", ")
	report.Incomplete = s.scrub(listed(distinct(doubts), "; "))
	return &report
}

// misgivings lists the reasons not to believe a run, given the status of the
// whole command.
func (r *run) misgivings(exit int) []string {
	switch {
	case len(r.doubts) > 0:
		return r.doubts
	case !r.ended:
		return []string{r.runner + " started and did not finish its report"}
	case exit == 0 && r.red():
		return []string{"the command exited 0 although " + r.runner + " reported a failure"}
	case r.exit == 0, r.red(), r.runner == pytest && r.exit == pytestNoTests:
		return nil
	case exit == 0:
		return []string{fmt.Sprintf("the command exited 0 although %s exited %d", r.runner, r.exit)}
	case len(r.tests) == 0:
		return []string{fmt.Sprintf("%s exited %d without running a test", r.runner, r.exit)}
	}
	return nil
}

// identify gives one run's tests their identities, free of the tree's place.
func identify(tests []proof.Test, s site) []proof.Test {
	taken := map[string]bool{}
	repeats := map[string]int{}
	for i := range tests {
		t := &tests[i]
		t.Suite, t.File, t.Output = s.suite(t.Suite), s.file(t.File), shorten(s.scrub(t.Output))
		name := s.scrub(t.Name)
		first := testID(t.Suite, name)
		for t.Name, t.ID = name, first; taken[t.ID]; t.ID = testID(t.Suite, t.Name) {
			repeats[first]++
			t.Name = fmt.Sprintf("%s #%d", name, repeats[first]+1)
		}
		taken[t.ID] = true
		if t.Group != "" {
			t.Group = testID(t.Suite, s.scrub(t.Group))
		}
	}
	return tests
}

func testID(suite, name string) string {
	if suite == "" {
		return name
	}
	return suite + idSeparator + name
}

func (s site) suite(name string) string {
	if rel, ok := s.rel(name); ok {
		return cmp.Or(rel, ".")
	}
	return s.scrub(name)
}

func (s site) file(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	rel, _ := s.rel(path)
	return rel
}

func weight(s proof.TestStatus) int {
	switch s {
	case proof.TestSkipped:
		return 0
	case proof.TestPassed:
		return 1
	}
	return 2
}

func distinct(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// listed joins the first few items, and counts the rest.
func listed(items []string, separator string) string {
	if len(items) <= maxDoubts {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:maxDoubts], separator), separator, len(items)-maxDoubts)
}
