package cpp

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// A ctestReader takes each test's status from what CTest prints, and its output from CTest's log.
type ctestReader struct {
	run *results.Run
	// top is the absolute folder of the tree being checked.
	top string
	// list asks a program of Catch2's for its cases. It is nil where no program may be started.
	list    func(dir string, command []string) []string
	sources *sources
	began   bool

	// These describe the present start of CTest.
	folder  string
	tests   map[int]*ctestTest
	planned int
	ended   bool
}

// A ctestTest is one of CTest's own tests, which runs one program.
type ctestTest struct {
	proof.Test
	// why is CTest's word for a failure.
	why     string
	dir     string
	command []string
	output  results.Excerpt
	google  googleOutput
	catch   catchOutput
}

var (
	projectLine = match.Regexp(`^Test project (.+)$`)
	resultLine  = match.Regexp(`^ *(?:\d+/(\d+))? +Test +#(\d+): (.*?) \.+(?: +Passed|(?:\*\*\*)?([A-Z].*?))(?: +[\d.]+ sec)?$`)
	summaryLine = match.Regexp(`^\d+% tests passed\b|^No tests were found`)
)

func (c *ctestReader) take(line string) {
	if m := projectLine.Groups(line); m != nil {
		c.finish()
		c.began, c.folder, c.tests, c.planned, c.ended = true, results.Abs(c.top, m[1]), map[int]*ctestTest{}, 0, false
	}
	if c.tests == nil || c.ended {
		return
	}
	c.ended = summaryLine.Matches(line)
	m := resultLine.Groups(line)
	if m == nil {
		return
	}
	t := &ctestTest{Test: proof.Test{Name: m[3], Status: proof.TestFailed}, why: m[4]}
	switch earlier := c.tests[results.Number(m[2])]; {
	case t.why == "":
		t.Status, t.Retried = proof.TestPassed, earlier != nil && (earlier.Retried || earlier.Status == proof.TestFailed)
	case match.HasAnyPrefix(t.why, "Skipped", "Not Run (Disabled)"):
		t.Status = proof.TestSkipped
	}
	c.tests[results.Number(m[2])], c.planned = t, max(c.planned, results.Number(m[1]))
}

// finish adds the tests of the present start of CTest, if there is one.
func (c *ctestReader) finish() {
	switch {
	case c.tests == nil:
		return
	case !c.ended:
		c.run.Doubt("ctest started and did not finish its report")
	case len(c.tests) < c.planned:
		c.run.Doubt(fmt.Sprintf("ctest stopped after %d of %d tests", len(c.tests), c.planned))
	}
	c.readLog()
	for _, number := range slices.Sorted(maps.Keys(c.tests)) {
		c.unfold(c.tests[number])
	}
	c.tests = nil
}

var (
	logHeading = match.Regexp(`^(\d+)/\d+ Test: (.*)$`)
	quotedWord = match.Regexp(`"(.*?)"(?: |$)`)
)

// readLog gives each test its command and its output. Without the log, only statuses are known.
func (c *ctestReader) readLog() {
	logs := results.Glob(c.folder, "Testing/Temporary/LastTest{.log,_*.log}")
	if len(logs) == 0 {
		return
	}
	file, err := os.Open(slices.MaxFunc(logs, func(a, b string) int { return modified(a).Compare(modified(b)) }))
	if err != nil {
		return
	}
	defer file.Close()
	var t *ctestTest
	inOutput := false
	err = results.EachPiece(file, results.MaxLine, func(piece []byte, _ bool) {
		line := results.Uncoloured(strings.TrimRight(string(piece), "\r\n"))
		switch m := logHeading.Groups(line); {
		case inOutput:
			rest, ends := strings.CutSuffix(line, "<end of output>")
			if inOutput = !ends; t != nil {
				t.take(rest)
			}
		case m != nil:
			if t = c.tests[results.Number(m[1])]; t != nil {
				*t = ctestTest{Test: t.Test, why: t.why} // Of a repeated test, the last try counts.
			}
		case line == "Output:":
			inOutput = true
		case t != nil && strings.HasPrefix(line, "Directory: "):
			t.dir = strings.TrimPrefix(line, "Directory: ")
		case t != nil && strings.HasPrefix(line, `Command: "`):
			for _, word := range quotedWord.Compiled().FindAllStringSubmatch(line, -1) {
				t.command = append(t.command, word[1])
			}
		}
	})
	if err != nil {
		c.run.Doubt("the log of ctest cannot be read: " + err.Error())
	}
}

func modified(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (t *ctestTest) take(line string) {
	t.google.take(line)
	t.catch.take(line)
	if !chatter.Matches(line) {
		t.output.Add(line + "\n")
	}
}

// chatter matches the lines that explain no failure, and of which some differ in every run.
var chatter = match.Regexp(`^(?:[-=~.]{50,}|\[(?:-{10}|={10}| RUN +| +PASSED +)\].*|Running main\(\) .*|Note: Google Test .*|Randomness seeded .*|Filters: .*|.* host application\.|Run with -\? .*|)$`)

// unfold adds a test, or in its place the cases that its program ran.
func (c *ctestReader) unfold(t *ctestTest) {
	if t.Status == proof.TestFailed {
		t.Output = strings.TrimSuffix(t.why, "***Exception:") + "\n" + t.output.String()
	}
	cases, unfinished := t.google.finish(), t.google.running || t.catch.started && !t.catch.ended
	isOneCase := len(cases) <= 1 && t.catch.count <= 1 && slices.ContainsFunc(t.command[min(len(t.command), 1):], t.selectsItself)
	if t.catch.ended && !isOneCase && c.list != nil {
		cases = t.catch.cases(c.list(t.dir, t.command))
	}
	red := t.catch.failed || slices.ContainsFunc(cases, func(one proof.Test) bool { return one.Status == proof.TestFailed })
	switch passed := t.Status == proof.TestPassed; {
	case passed && (unfinished || red) && c.files().turnsVerdict(t.Name):
		cases = nil
	case passed && unfinished:
		t.Status, t.Output = proof.TestFailed, results.NeverEnded
	case passed && red:
		t.Status, t.Output = proof.TestFailed, t.output.String()
	case passed && (t.google.ranNothing() || t.catch.ranNothing):
		t.Status = proof.TestSkipped
	case passed && !t.google.started && !t.catch.ended:
		t.StatusOnly = true
	}
	if isOneCase || len(cases) == 0 {
		c.addOwn(t)
		return
	}
	if t.google.failedFast {
		c.run.Doubt(googleFailedFast)
	}
	if c.add(cases...); unfinished {
		c.run.Doubt(t.Name + " ended before it had run all its cases")
	} else if t.Status == proof.TestFailed && !red {
		c.addOwn(t) // It failed outside its cases, as when a sanitizer finds a leak.
	}
}

// selectsItself reports whether an argument picks the one case for which the test was made.
func (t *ctestTest) selectsItself(arg string) bool {
	if filter, isGoogles := strings.CutPrefix(arg, "--gtest_filter="); isGoogles {
		return !strings.ContainsAny(filter, "*?:")
	}
	return strings.Contains(t.Name, strings.ReplaceAll(arg, `\`, ""))
}

func (c *ctestReader) addOwn(t *ctestTest) {
	if t.File = c.files().fileOfCase(t.Name); t.File == "" {
		t.File = c.files().fileOfProgram(t.Name, cmp.Or(t.command[:min(len(t.command), 1)]...))
	}
	c.add(t.Test)
}

// generated matches a case of GoogleTest's that has a parameter. Its group is the test that makes it.
var generated = match.Regexp(`^(\S+\.\w+)/`)

func (c *ctestReader) add(tests ...proof.Test) {
	for _, t := range tests {
		t.File = filepath.FromSlash(cmp.Or(t.File, c.files().fileOfCase(t.Name)))
		if t.Suite = t.File; generated.Matches(t.Name) {
			t.Group = generated.Groups(t.Name)[1]
		}
		c.run.Tests = append(c.run.Tests, t)
	}
}

func (c *ctestReader) files() *sources {
	if c.sources == nil {
		c.sources = readSources(c.top)
	}
	return c.sources
}
