package proof

import (
	"slices"
	"strings"
)

// A Manner is how a run of a check departs from the usual one. It is part of the
// evidence's key, so that such a run never stands for the check itself.
type Manner struct {
	// Confined means that it can write only to its copy, and reach nothing outside.
	Confined bool `json:"confined,omitempty"`
	// Only asks the runner for these tests. It may run more, or find none.
	Only Selection `json:"only,omitempty"`
}

// Usual reports whether this is the whole check, run as always.
func (m Manner) Usual() bool { return m == Manner{} }

// Bind gives the key of a run in this manner, from that of the usual run.
func (m Manner) Bind(usual Key) Key {
	switch {
	case m.Usual():
		return usual
	case m.Confined:
		return Key(digest(string(usual), "confined", string(m.Only)))
	}
	return Key(digest(string(usual), "", string(m.Only)))
}

// A Selection names tests, one on each line: the file, a tab, and the name or its start.
// A line with no name asks only which tests its file has: a runner that can tell without
// running them reports them as skipped, unless another line names them. Any other runs them.
type Selection string

// Select makes a selection of tests.
func Select(tests ...Test) Selection {
	var lines []string
	for _, t := range tests {
		name, _, _ := strings.Cut(strings.ReplaceAll(t.Name, "\r", "\n"), "\n")
		lines = append(lines, t.File+"\t"+name+"\n")
	}
	return Selection(strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), ""))
}

// Tests lists what is selected, by File and Name alone.
func (s Selection) Tests() (tests []Test) {
	for line := range strings.Lines(string(s)) {
		file, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		tests = append(tests, Test{File: file, Name: name})
	}
	return tests
}

// Names lists the tests' names.
func (s Selection) Names() (names []string) {
	for _, test := range s.Tests() {
		names = append(names, test.Name)
	}
	return names
}

// longestSelection still fits on a command line.
const longestSelection = 16 << 10

// fewOf selects some of a trial's tests. It is empty where that would save nothing, or be too long.
func (t *trial) fewOf(tests []Test) Selection {
	if only := Select(tests...); len(tests) < t.now.report().Count().Executed() && len(only) <= longestSelection {
		return only
	}
	return ""
}

// passing lists the candidate's tests that passed, and that wanted picks.
func (t *trial) passing(wanted func(Test) bool) []Test {
	return slices.DeleteFunc(leaves(t.now), func(test Test) bool { return test.Status != TestPassed || !wanted(test) })
}

// Key is what the evidence that meets the need is bound to.
func (n Need) Key(inputs string) Key { return n.Bind(n.Check.Key(n.Tree, inputs)) }
