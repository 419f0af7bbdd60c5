package rust

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// cargoText reads the merged output of cargo test. Stable Rust has no other
// form of results.
type cargoText struct {
	space *cargoWorkspace
	run   *results.Run
	// errors is what the compiler said, and inError lasts through one error.
	errors  results.Excerpt
	inError bool
	target  *testBinary
	block   *testBlock
}

// A testBinary is what follows one of cargo's headings.
type testBinary struct {
	suite       string
	doc         bool
	ran, failed bool
	tests       []rustTest
	output      results.Excerpt
}

type rustTest struct {
	proof.Test
	line int
}

// A testBlock runs from "running N tests" to its result line.
type testBlock struct {
	announced int
	// endings has what followed each test's name.
	endings map[string]string
	outputs map[string]*results.Excerpt
	// section is the test whose captured output is being printed.
	section     string
	summarising bool
	// nested counts the open blocks that a test is printing.
	nested int
}

var (
	cargoRunning  = match.Regexp("   Running (?:(?:unittests )?(.+\\.rs) \\((.+)\\)|`(?:[^`]* )?(\\S+[/\\\\](?:deps|examples)[/\\\\]\\w+-[0-9a-f]{16}(?:\\.exe)?)(?: .*)?`)$")
	cargoDocTests = match.Regexp(`   Doc-tests (\S+)$`)
	cargoUnbuilt  = match.Regexp("^error: (?:could not compile|failed to run custom build command for) `([^` ]+)[^`]*`(?: \\((.*?)\\))?")
	cargoFailed   = match.Regexp(`error: (?:doc)?test failed, to rerun`)
	blockStart    = match.Regexp(`^running (\d+) tests?$`)
	blockEnd      = match.Regexp(`^test result: \w+\. (\d+) passed; (\d+) failed`)
	blockTest     = match.Regexp(`(?:^test (.+?)|test (\S+(?: - should panic)?)) \.\.\. ?(.*)`)
	blockSection  = match.Regexp(`^---- (.+) std(?:out|err) ----$`)
	rustMode      = match.Regexp(` - (?:should panic|compile fail|compile)$`)
	rustFrame     = match.Regexp(`^ +\d+: \S|^ {13}at \S|^stack backtrace:$|^note: .*RUST_BACKTRACE`)
	doctestName   = match.Regexp(`^(.+?) - (.*?) ?\(line (\d+)\)$`)
)

// take reads a line, and reports whether a test binary printed it.
func (c *cargoText) take(line string) bool {
	if c.heading(line) {
		return false
	}
	if c.target == nil {
		c.building(line)
		return false
	}
	c.target.output.Add(line + "\n")
	if cargoFailed.Matches(line) && (c.block == nil || !c.block.summarising) {
		c.target.failed = true
		return false
	}
	m := blockStart.Groups(line)
	switch {
	case m != nil && c.block == nil:
		c.block = &testBlock{announced: results.Number(m[1]), endings: map[string]string{}, outputs: map[string]*results.Excerpt{}}
	case c.block == nil:
		return !c.target.failed
	case c.block.nested == 0 && blockEnd.Matches(line):
		c.closeBlock(blockEnd.Groups(line))
	default:
		c.block.take(line)
	}
	return true
}

// heading starts a target. Inside a block, only the workspace's own count:
// others come from a test that runs cargo.
func (c *cargoText) heading(line string) bool {
	var next *testBinary
	if m := cargoRunning.Groups(line); m != nil && !strings.Contains(line, "--crate-name") {
		if source := c.space.crateRoot(m[2] + m[3]); source != "" || c.block == nil {
			next = &testBinary{suite: cmp.Or(source, m[1], m[3])}
		}
	} else if m := cargoDocTests.Groups(line); m != nil && (c.block == nil || c.space.documents(m[1])) {
		next = &testBinary{suite: "doc:" + m[1], doc: true}
	}
	if next == nil {
		return false
	}
	if before, _, _ := strings.Cut(line, "   "); c.block != nil {
		c.block.take(before)
	}
	c.finish()
	c.target = next
	return true
}

func (c *cargoText) building(line string) {
	if m := cargoUnbuilt.Groups(line); m != nil {
		source := c.space.source(m[1], m[2])
		c.run.Broken = append(c.run.Broken, proof.Broken{Suite: cmp.Or(source, m[1]), Path: source, Output: cmp.Or(c.errors.String(), line)})
		c.run.Doubt("cargo ran no tests, because the build failed")
		return
	}
	if c.inError = strings.HasPrefix(line, "error") || c.inError && line != ""; c.inError {
		c.errors.Add(line + "\n")
	}
}

func (b *testBlock) take(line string) {
	switch section := blockSection.Groups(line); {
	case blockStart.Matches(line):
		b.nested++
	case blockEnd.Matches(line):
		b.nested--
	case b.nested > 0:
	case line == "failures:" || line == "successes:":
		b.summarising, b.section = len(b.endings) >= b.announced, ""
		return
	case section != nil:
		b.section = section[1]
		b.outputs[b.section] = &results.Excerpt{}
		return
	case !b.summarising:
		if m := blockTest.Groups(line); m != nil {
			b.endings[rustMode.Compiled().ReplaceAllString(m[1]+m[2], "")] = m[3]
			if blockStart.Matches(m[3]) {
				b.nested++
			}
		}
	}
	if b.section != "" && !rustFrame.Matches(line) {
		b.outputs[b.section].Add(line + "\n")
	}
}

// closeBlock lists a block's tests. Totals is nil if it had no result line.
func (c *cargoText) closeBlock(totals []string) {
	b, target := c.block, c.target
	c.block, target.ran = nil, true
	failures := failureList(target.output.String())
	var count proof.Count
	for _, name := range slices.Sorted(maps.Keys(b.endings)) {
		t := c.describe(name)
		switch ending := b.endings[name]; {
		case strings.HasPrefix(ending, "ignored"):
			t.Status, t.Output = proof.TestSkipped, strings.TrimLeft(ending[len("ignored"):], ", ")
		case strings.HasPrefix(ending, "FAILED"), totals != nil && results.Number(totals[2]) > 0 && slices.Contains(failures, name):
			t.Status, t.Output = proof.TestFailed, cmp.Or(b.outputs[name].String(), target.output.String())
			count.Failed++
		case totals == nil && !strings.HasPrefix(ending, "ok"):
			t.Status, t.Output = proof.TestFailed, results.NeverEnded
		default:
			t.Status = proof.TestPassed
			count.Passed++
		}
		target.tests = append(target.tests, t)
	}
	if totals == nil {
		c.run.Doubt(target.suite + " ended before its tests had finished")
	} else if len(b.endings) != b.announced || count.Passed != results.Number(totals[1]) || count.Failed != results.Number(totals[2]) {
		c.run.Doubt(fmt.Sprintf("the results of %s do not add up to its %d tests", target.suite, b.announced))
	}
}

// failureList gives the names under the last "failures:".
func failureList(output string) (names []string) {
	for _, line := range results.SplitLines(output[max(0, strings.LastIndex(output, "\nfailures:\n")):]) {
		if name, ok := strings.CutPrefix(line, "    "); ok {
			names = append(names, name)
		}
	}
	return names
}

func (c *cargoText) describe(name string) rustTest {
	t := rustTest{Test: proof.Test{Suite: c.target.suite, Name: name, Doc: c.target.doc}}
	if m := doctestName.Groups(name); m != nil {
		t.Name, t.line = strings.TrimSuffix(m[1]+" - "+m[2], " - "), results.Number(m[3])
		if file := results.Abs(cmp.Or(c.space.Root, c.space.dir), m[1]); results.Exists(file) {
			t.File = file
		}
	} else {
		t.File = rustFile(c.target.suite, name)
	}
	return t
}

// finish ends the present target.
func (c *cargoText) finish() {
	if c.block != nil {
		c.closeBlock(nil)
	}
	target := c.target
	if target == nil {
		return
	}
	c.target = nil
	slices.SortFunc(target.tests, func(a, b rustTest) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.line-b.line) })
	own := &results.Run{}
	for _, t := range target.tests {
		own.Tests = append(own.Tests, t.Test)
	}
	file := rustFile(target.suite, "")
	if !target.ran {
		if name := c.space.ownHarness(target.suite); name != "" {
			own.Tests = []proof.Test{{Suite: target.suite, Name: name, File: file, Status: proof.TestPassed}}
			if target.failed {
				own.Tests[0].Status, own.Tests[0].Output = proof.TestFailed, target.output.String()
			}
		} else if !target.failed && c.space.Root != "" {
			c.run.Doubt("cargo started " + target.suite + ", but no results came from it")
		}
	}
	if target.failed && !own.Red() {
		c.run.Broken = append(c.run.Broken, proof.Broken{Suite: target.suite, Path: file, Output: target.output.String()})
	}
	c.run.Tests = append(c.run.Tests, own.Tests...)
}
