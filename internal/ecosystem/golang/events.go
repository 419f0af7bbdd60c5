package golang

import (
	"cmp"
	"fmt"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// A goEvent is one line of `go test -json`.
type goEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
}

// goEvents folds events into the state of each package.
type goEvents struct {
	packages map[string]*packageRun
	order    []string
	builds   map[string]*results.Excerpt
}

type packageRun struct {
	tests  map[string]*goCase
	order  []*goCase
	output results.Excerpt
	// result is the package's last action, and closed says that its binary
	// printed the verdict that follows the last test.
	result      string
	closed      bool
	failedBuild string
	// again means that the package was started anew, as gotestsum does for its failed tests.
	again bool
}

type goCase struct {
	name   string
	status proof.TestStatus
	output results.Excerpt
	// running lasts until the test's own result line. An event is not enough:
	// go passes the test during which the process exits 0.
	running bool
	retried bool
}

func newGoEvents() *goEvents {
	return &goEvents{packages: map[string]*packageRun{}, builds: map[string]*results.Excerpt{}}
}

func (g *goEvents) take(e goEvent) {
	if e.Action == "build-output" {
		if g.builds[e.ImportPath] == nil {
			g.builds[e.ImportPath] = &results.Excerpt{}
		}
		g.builds[e.ImportPath].Add(e.Output)
	}
	if e.Package == "" {
		return
	}
	pkg := g.packages[e.Package]
	if pkg == nil {
		pkg = &packageRun{tests: map[string]*goCase{}}
		g.packages[e.Package], g.order = pkg, append(g.order, e.Package)
	}
	switch {
	case e.Test != "":
		pkg.takeTest(e)
	case e.Action == "start" && pkg.result != "":
		pkg.again, pkg.result, pkg.closed = true, "", false
	case e.Action == "output":
		pkg.output.Add(e.Output)
		pkg.closed = pkg.closed || strings.HasSuffix(e.Output, "PASS\n") || strings.HasSuffix(e.Output, "FAIL\n")
	case goStatus(e.Action) != "":
		pkg.result, pkg.failedBuild = e.Action, cmp.Or(e.FailedBuild, pkg.failedBuild)
	}
}

var goUnbuilt = match.Regexp(`^FAIL\s+(\S+) \[(?:build|setup) failed\]`)

// takeUnframed reads the plain line with which go before 1.24 reports a
// package that does not build.
func (g *goEvents) takeUnframed(line string) {
	if m := goUnbuilt.Groups(line); m != nil {
		g.take(goEvent{Action: "output", Package: m[1], Output: line})
		g.take(goEvent{Action: "fail", Package: m[1], FailedBuild: m[1]})
	}
}

// goStatus is the ending that an event's action stands for, if any.
func goStatus(action string) proof.TestStatus {
	switch action {
	case "pass":
		return proof.TestPassed
	case "fail":
		return proof.TestFailed
	case "skip":
		return proof.TestSkipped
	}
	return ""
}

func (p *packageRun) takeTest(e goEvent) {
	t := p.tests[e.Test]
	if t == nil {
		t = &goCase{name: e.Test}
		p.tests[e.Test], p.order = t, append(p.order, t)
	}
	switch status := goStatus(e.Action); {
	case e.Action == "run":
		if t.running = true; p.again && t.status == proof.TestFailed {
			t.status, t.retried = "", true
		}
	case e.Action == "output" && isGoResult(e.Output):
		t.running = false
	case e.Action == "output" && !isGoProgress(e.Output):
		t.output.Add(e.Output)
	case status != "":
		if t.status == "" || results.Weight(status) > results.Weight(t.status) {
			t.status = status
		}
		if t.status == proof.TestPassed && !t.running {
			t.output = results.Excerpt{}
		}
	}
}

var (
	goResultLine   = match.Regexp(`^\s*--- (PASS|FAIL|SKIP): (\S+)`)
	goProgressLine = match.Regexp(`^=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) +(\S*)`)
)

func isGoResult(line string) bool {
	return strings.Contains(line, "--- ") && goResultLine.Matches(line)
}

func isGoProgress(line string) bool {
	return strings.HasPrefix(line, "=== ") && goProgressLine.Matches(line)
}

// finish fills r. Filtered says that the command line selects among the tests.
func (g *goEvents) finish(r *results.Run, sources map[string]*goSource, filtered bool) {
	for _, name := range g.order {
		pkg, src := g.packages[name], sources[name]
		if src == nil {
			src = &goSource{partial: true}
		}
		if pkg.failedBuild != "" {
			output := cmp.Or(g.builds[pkg.failedBuild].String(), pkg.output.String())
			r.Broken = append(r.Broken, proof.Broken{Suite: name, Path: src.dir, Output: output})
			continue
		}
		if src.optional && pkg.result == "pass" && len(pkg.order) == 0 && !pkg.closed {
			for _, test := range src.tests {
				r.Tests = append(r.Tests, proof.Test{Suite: name, Name: test, File: src.files[test], Status: proof.TestSkipped, Output: "TestMain left without running it"})
			}
			continue
		}
		own := &results.Run{}
		pkg.list(own, name, src)
		if pkg.result == "fail" && !own.Red() {
			own.Broken = []proof.Broken{{Suite: name, Path: src.dir, Output: pkg.output.String()}}
		}
		if why := pkg.shortfall(src, filtered); why != "" && (len(own.Broken) == 0 || len(own.Tests) > 0) {
			own.Doubt(name + " " + why)
		}
		r.Tests, r.Broken, r.Doubts = append(r.Tests, own.Tests...), append(r.Broken, own.Broken...), append(r.Doubts, own.Doubts...)
	}
}

func (p *packageRun) list(r *results.Run, suite string, src *goSource) {
	parents := map[string]bool{}
	for _, c := range p.order {
		for i := range len(c.name) {
			if c.name[i] == '/' {
				parents[c.name[:i]] = true
			}
		}
	}
	for _, c := range p.order {
		top, _, isSubtest := strings.Cut(c.name, "/")
		t := proof.Test{Suite: suite, Name: c.name, File: src.files[top], Parent: parents[c.name], Status: c.status, Output: c.output.String()}
		t.Retried = c.retried && c.status == proof.TestPassed
		if isSubtest {
			t.Group = top
		}
		switch benchmark := strings.HasPrefix(top, "Benchmark"); {
		case benchmark && c.status == "" && p.closed:
			t.Status, t.Output = proof.TestPassed, ""
		case c.running || c.status == "":
			t.Status, t.Output = proof.TestFailed, t.Output+results.NeverEnded
		case t.Status == proof.TestPassed && t.File == "" && !src.partial:
			r.Doubt(fmt.Sprintf("%s reported %s as passed, but none of its test files declares it", suite, top))
			continue
		}
		r.Tests = append(r.Tests, t)
	}
}

// shortfall says how the package's run fell short of its tests, if it did.
func (p *packageRun) shortfall(src *goSource, filtered bool) string {
	var unrun []string
	for _, name := range src.tests {
		if p.tests[name] == nil {
			unrun = append(unrun, name)
		}
	}
	switch {
	case len(unrun) > 0 && !filtered:
		return "ended without running " + results.Listed(unrun, ", ")
	case p.result == "", !p.closed && len(p.order)+len(unrun) > 0:
		return "ended before its tests had finished"
	}
	return ""
}
