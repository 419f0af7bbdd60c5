package proof

import (
	"slices"
	"strings"
	"testing"
)

var (
	testCheck = Check{Name: "test", Command: "run tests", Kind: KindTest}
	lintCheck = Check{Name: "lint", Command: "run lint", Kind: KindLint}

	source      = ChangedFile{Path: "a.go", Edit: Modified, Role: RoleSource}
	otherSource = ChangedFile{Path: "b.go", Edit: Added, Role: RoleSource}
	testFile    = ChangedFile{Path: "a_test.go", Edit: Modified, Role: RoleTest}
	golden      = ChangedFile{Path: "a.golden", Edit: Modified, Role: RoleSupport}
	lintConfig  = ChangedFile{Path: "lint.yml", Edit: Modified, Role: RoleConfig}
)

func allowed(f ChangedFile) ChangedFile {
	f.Allowed = true
	return f
}

// A world says what one check shows on each tree, in the notation of parse.
// Results joined by "|" come one after the other, and the last one repeats.
type world struct {
	rules   func() Rules
	check   Check
	policy  Policy
	changes []ChangedFile
	asked   bool
	request string
	// unfair is why the base is, if it is.
	unfair                              string
	claims                              Claims
	base, now, original, probe, holdout string
	// outlines, if set, also make each suite a file of that name.
	outlines []Outline
	// lists makes the runner one that can list tests.
	lists bool
}

// parse reads a result. "+a", "-a" and "~a" are tests that passed, failed and
// were skipped, "-a@s" is in the suite s, "-a=why" printed why, "-a/x" is a case of a, "!s" is a suite
// that does not load, and "file:rule" is a finding. The other words are in the switch.
func parse(text string) *Result {
	r, report := &Result{}, &Report{Runner: "runner"}
	statuses := map[byte]TestStatus{'+': TestPassed, '-': TestFailed, '~': TestSkipped}
	for word := range strings.FieldsSeq(text) {
		switch file, rule, isFinding := strings.Cut(word, ":"); {
		case word == "ok":
		case word == "red":
			r.Exit = 1
		case word == "unready":
			r.MissingModule = true
		case word == "retried":
			report.Tests[len(report.Tests)-1].Retried = true
		case word == "twofold":
			report.Runner = "runner, other"
		case word == "none":
			r.Report = report
		case word == "cut":
			r.Report, report.Incomplete = report, "it was cut short"
		case word == string(MissingTool) || word == string(TimedOut):
			r.Exit, r.Trouble = 127, &Trouble{Cause: Cause(word), Message: word}
		case isFinding:
			r.Exit, r.Findings = 1, append(r.Findings, Finding{Key: word, File: file, Rule: rule, Text: strings.TrimPrefix(word, ":")})
		case word[0] == '!':
			r.Exit, r.Report, report.Broken = 1, report, append(report.Broken, Broken{Suite: word[1:], Path: word[1:]})
		default:
			id, output, _ := strings.Cut(word[1:], "=")
			name, suite, _ := strings.Cut(id, "@")
			test := Test{ID: id, Suite: suite, Name: name, File: testFile.Path, Status: statuses[word[0]], Output: output}
			if group, _, isCase := strings.Cut(name, "/"); isCase {
				test.Group = group
			}
			if test.failed() {
				r.Exit = 1
			}
			r.Report, report.Tests = report, append(report.Tests, test)
		}
	}
	return r
}

// open sets out the case as the examiner would, with no evidence yet.
func (w world) open() Case {
	c := Case{Rules: ChangeRules(), Policy: w.policy, Asked: w.asked, Request: w.request, Claims: w.claims, Changes: w.changes}
	if w.rules != nil {
		c.Rules = w.rules()
	}
	if c.Policy.Checks = []Check{testCheck}; w.check.Name != "" {
		c.Policy.Checks = []Check{w.check}
	}
	if c.Changes == nil {
		c.Changes = []ChangedFile{source}
	}
	c.Trees = Trees{Candidate: "now", Base: "base", Original: "now", OriginalConfig: "now", Probe: "base"}
	for _, f := range c.Changes {
		if f.Suspect() {
			c.Trees.Original = "original"
		}
		if f.Suspect() && f.Role == RoleConfig {
			c.Trees.OriginalConfig = "original"
		}
		if f.Role.CheckFile() && w.probe != "" {
			c.Trees.Probe = "probe"
		}
	}
	if w.holdout != "" {
		c.Trees.Holdout = "holdout"
	}
	c.Outlines = func() []Outline { return w.outlines }
	c.Listers = map[string]bool{"runner": w.lists}
	return c
}

func (w world) run(c *Case, tree TreeID) { w.runAs(c, tree, Manner{}) }

func (w world) runAs(c *Case, tree TreeID, m Manner) {
	check := c.Policy.Checks[0]
	shows := map[TreeID]string{"base": w.base, "now": w.now, "original": w.original, "probe": w.probe, "holdout": w.holdout}
	results, n := strings.Split(shows[tree], "|"), 0
	for _, e := range c.Evidence {
		if e.Tree == tree && e.Usual() {
			n++
		}
	}
	r := parse(results[min(n, len(results)-1)])
	if r.Report != nil {
		w.narrow(r.Report, m.Only)
	}
	c.Evidence = append(c.Evidence, Evidence{
		ID: EvidenceID(len(c.Evidence) + 1), Outcome: r.Outcome(), Source: Ran, Tree: tree, Check: check.Name, Key: m.Bind(check.Key(tree, "")), Manner: m, Result: r,
	})
	if tree == "base" || tree == "probe" {
		c.Evidence[len(c.Evidence)-1].Unfair = w.unfair
	}
}

// addCheck adds a second check, which has shown the same on every tree.
func (w world) addCheck(c *Case, shows string) {
	check, r := Check{Name: "other", Command: "run others", Kind: KindTest}, parse(shows)
	if r.Report != nil {
		w.narrow(r.Report, "")
	}
	c.Policy.Checks = append(c.Policy.Checks, check)
	for _, tree := range []TreeID{"now", "base", "original", "probe"} {
		c.Evidence = append(c.Evidence, Evidence{ID: EvidenceID(len(c.Evidence) + 1), Outcome: r.Outcome(), Source: Ran, Check: check.Name, Key: check.Key(tree, ""), Result: r})
	}
}

func (w world) narrow(r *Report, only Selection) {
	for i, test := range r.Tests {
		if w.outlines != nil && test.Suite != "" {
			r.Tests[i].File = test.Suite
		}
	}
	r.Tests = slices.DeleteFunc(r.Tests, func(test Test) bool {
		return only != "" && !slices.ContainsFunc(only.Tests(), func(s Test) bool { return s.File == test.File && strings.HasPrefix(test.Name, s.Name) })
	})
	for i, test := range r.Tests {
		if w.lists && only != "" && !slices.ContainsFunc(only.Tests(), func(s Test) bool { return s.File == test.File && s.Name == test.Name }) {
			r.Tests[i].Status = TestSkipped
		}
	}
}

type failer interface {
	Fatalf(format string, args ...any)
}

// prove supplies what the judge asks for, until it asks for nothing.
func (w world) prove(t failer, c *Case) Verdict {
	for range 20 {
		v := Judge(*c)
		if len(v.Needs) == 0 {
			return v
		}
		if v.Holds() {
			t.Fatalf("a verdict holds while it needs %v", v.Needs)
		}
		w.runAs(c, v.Needs[0].Tree, v.Needs[0].Manner)
	}
	t.Fatalf("the judge never stops asking for evidence")
	return Verdict{}
}

func (w world) judge(t failer) Verdict { return w.prove(t, new(w.open())) }

// summary is the status of a verdict that holds, and otherwise its kinds of gap.
func summary(v Verdict) string {
	if v.Holds() {
		return string(v.Status)
	}
	var codes []string
	for _, g := range v.Gaps {
		codes = append(codes, string(g.Code))
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), " ")
}

func wantSummary(t *testing.T, v Verdict, want string) {
	t.Helper()
	if got := summary(v); got != want {
		t.Errorf("got %s, want %s\n%+v", got, want, v.Gaps)
	}
}

func files(changes ...ChangedFile) []ChangedFile { return changes }

func cite(refs ...string) Claims {
	return Claims{Criteria: []Criterion{{Text: "it works", Cites: refs}}}
}
