package proof

// Outcome is what a tool's own result says.
type Outcome string

// The outcomes. Only Passed satisfies a check or backs a criterion.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	// Errored means that the command could not run, or ran out of time.
	Errored Outcome = "error"
	// Unknown means that something hid the result.
	Unknown Outcome = "unknown"
)

// TestStatus is how one test ended.
type TestStatus string

// The ways a test ends. One that started and has no ending has failed. An
// expected failure or a todo counts as skipped.
const (
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
)

// A Test is one result in a runner's report.
type Test struct {
	// ID is Suite and Name together, unique in its report. It is the same
	// wherever the tree lies, and holds no line numbers.
	ID string `json:"id"`
	// Suite is the unit that the runner loads: a Go package, a test file, a
	// cargo target.
	Suite string `json:"suite,omitempty"`
	// Name is what a person calls it: "TestParse/empty", "parse > empty",
	// "TestCache::test_get[3]", "tests::empty".
	Name string `json:"name"`
	// Group is the ID of the function that generates it, for subtests and
	// parameterised tests. That function may be listed as a test too.
	Group string `json:"group,omitempty"`
	// Parent marks a test that has subtests listed. It is not counted.
	Parent bool `json:"parent,omitempty"`
	// File is a slash path under the root, when known.
	File   string     `json:"file,omitempty"`
	Status TestStatus `json:"status"`
	// Retried marks a test that the runner ran again until it passed.
	Retried bool `json:"retried,omitempty"`
	// UnexpectedPass marks a test that failed only for passing, where it was declared
	// as an expected failure.
	UnexpectedPass bool `json:"unexpected_pass,omitempty"`
	// StatusOnly marks a program of which only the exit code was seen, so that it may have ended early.
	StatusOnly bool `json:"status_only,omitempty"`
	// Doc marks a doctest, whose name follows the source that it documents.
	Doc bool `json:"doc,omitempty"`
	// Output is a bounded excerpt of a failure, or the reason for a skip.
	Output string `json:"output,omitempty"`
}

// A Broken suite failed outside its tests: it did not compile or load.
type Broken struct {
	Suite string `json:"suite"`
	// Path is the suite's file or folder under the root, when known.
	Path   string `json:"path,omitempty"`
	Output string `json:"output,omitempty"`
}

// A Report is a runner's own account of its tests.
type Report struct {
	// Runner names who reported: "go test", "pytest", "JUnit XML". Several are joined by ", ".
	Runner string   `json:"runner"`
	Tests  []Test   `json:"tests,omitempty"`
	Broken []Broken `json:"broken,omitempty"`
	// Incomplete says why results are missing or cannot be believed, apart
	// from the broken suites: the report never came, the run was cut short,
	// a test that must fail passed.
	Incomplete string `json:"incomplete,omitempty"`
}

// A Finding is one complaint in the output of a check that has no failing
// test to explain it: a lint or type error or, for a tool that we cannot read,
// a line of its output.
type Finding struct {
	// Key identifies it across trees: no line numbers, timings or absolute
	// paths. The same complaint made twice gives two findings with one key.
	Key  string `json:"key"`
	File string `json:"file,omitempty"`
	// Rule is the tool's name for it, as in "F401" or "TS2322".
	Rule string `json:"rule,omitempty"`
	// Text is the complaint as the tool printed it.
	Text string `json:"text"`
	// Static marks the finding of a linter or type checker that ran by itself within
	// a check of any kind. It says nothing of that check's tests.
	Static bool `json:"static,omitempty"`
	// Unread is a file or folder that this kept the tool from examining, as a syntax
	// error does. The finding is never old for a change that reaches into it.
	Unread string `json:"unread,omitempty"`
}

// Cause says why a command gave no result.
type Cause string

// The causes of an error.
const (
	MissingTool  Cause = "missing_tool"
	BadArguments Cause = "bad_arguments"
	TimedOut     Cause = "timeout"
	// ExaminedNothing is a linter or type checker that started, and has no result.
	ExaminedNothing Cause = "examined_nothing"
	// OtherCheckout is a command that would load the code of another checkout.
	OtherCheckout Cause = "other_checkout"
)

// Trouble explains the outcome "error".
type Trouble struct {
	Cause Cause `json:"cause"`
	// Message quotes the tool where it can.
	Message string `json:"message"`
	// Remedy is the next step, as a sentence.
	Remedy string `json:"remedy,omitempty"`
	// Undefined names a function, program or task that the project's own scripts
	// call in vain. It is no tool that we know, so it may be code yet to be written.
	Undefined string `json:"undefined,omitempty"`
}

// A Result is all that one run of a command showed.
type Result struct {
	Exit    int      `json:"exit"`
	Trouble *Trouble `json:"trouble,omitempty"`
	// Report is nil when no runner that we can read took part.
	Report *Report `json:"report,omitempty"`
	// Unread says why a runner that we usually read gave no results, as when its version is not known.
	Unread string `json:"unread,omitempty"`
	// Findings are kept only for a command that failed, or that is known to
	// exit 0 with complaints, as gofmt -l does. Any finding fails the check.
	Findings []Finding `json:"findings,omitempty"`
	// Overflow marks findings that were too many to keep, and so cannot be
	// compared with another tree's.
	Overflow bool `json:"too_many_findings,omitempty"`
	// Stopped says why a failed check ended before it had examined everything, as
	// a type checker does at a syntax error. No old failure excuses that.
	Stopped string `json:"stopped,omitempty"`
	// MissingModule marks a failure that names a module which is not installed.
	// Installing it changes the result and not the tree, which is no flakiness.
	MissingModule bool `json:"missing_module,omitempty"`
	// Browsed is set by the built-in browser check.
	Browsed *Browsed `json:"browsed,omitempty"`
	// Tail is the bounded end of the output.
	Tail string `json:"tail,omitempty"`
}

// Outcome applies the first rule of judgement: a pass needs exit 0 and, where
// there is a report, a complete one with an executed test and no failed one.
func (r *Result) Outcome() Outcome {
	switch {
	case r == nil:
		return Unknown
	case r.Trouble != nil:
		return Errored
	case r.Exit != 0 || len(r.Findings) > 0:
		return Failed
	case r.Report == nil:
		return Passed
	}
	n := r.Report.Count()
	if r.Report.Incomplete != "" || len(r.Report.Broken) > 0 || n.Failed > 0 || n.Passed == 0 {
		return Failed
	}
	return Passed
}

// Count totals a report's tests.
type Count struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Executed is the number of tests that ran.
func (c Count) Executed() int { return c.Passed + c.Failed }

// Plus adds two counts.
func (c Count) Plus(d Count) Count {
	return Count{c.Passed + d.Passed, c.Failed + d.Failed, c.Skipped + d.Skipped}
}

// Count totals the tests. A parent counts only when it failed on its own.
func (r *Report) Count() Count {
	var n Count
	if r == nil {
		return n
	}
	for _, t := range r.Tests {
		switch {
		case t.Parent:
		case t.Status == TestPassed:
			n.Passed++
		case t.Status == TestSkipped:
			n.Skipped++
		}
	}
	n.Failed = len(r.failures())
	return n
}

// failures lists the failed tests, without the parents that a failed subtest
// explains.
func (r *Report) failures() []Test {
	if r == nil {
		return nil
	}
	explained := map[string]bool{}
	for _, t := range r.Tests {
		if t.failed() && !t.Parent {
			explained[t.Group] = true
		}
	}
	var failed []Test
	for _, t := range r.Tests {
		if t.failed() && (!t.Parent || !explained[t.family()]) {
			failed = append(failed, t)
		}
	}
	return failed
}

func (t Test) failed() bool { return t.Status != TestPassed && t.Status != TestSkipped }

func (t Test) ran() bool { return t.Status != TestSkipped }

// family is the ID of the function that the test belongs to.
func (t Test) family() string {
	if t.Group != "" {
		return t.Group
	}
	return t.ID
}
