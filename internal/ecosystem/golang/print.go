package golang

import (
	"io"
	"maps"
	"slices"
	"strings"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// maxHeld bounds what is held back for one test, in case it fails.
const maxHeld = 256 << 10

// A goPrinter turns events back into what the user's own flags would print.
type goPrinter struct {
	stdout, stderr       io.Writer
	json, verbose, bench bool
	// held has the output of running tests, and under "" the package's own.
	held   map[[2]string]*results.Excerpt
	failed bool
	err    error
}

func newGoPrinter(call goCall, stdout, stderr io.Writer) *goPrinter {
	return &goPrinter{
		stdout: stdout, stderr: stderr, held: map[[2]string]*results.Excerpt{},
		json: call.has("json"), verbose: call.has("v"), bench: call.has("bench"),
	}
}

func (p *goPrinter) write(w io.Writer, text string) {
	if p.err == nil && text != "" {
		_, p.err = io.WriteString(w, text)
	}
}

var goSummaryLine = match.Regexp(`^(?:ok  |FAIL|\?   )\t|^\t\S+\t+coverage: `)

func (p *goPrinter) event(e goEvent, line []byte) {
	p.failed = p.failed || e.Action == "fail"
	switch {
	case p.json:
		p.write(p.stdout, string(line))
	case e.Action == "build-output":
		p.write(p.stderr, e.Output)
	case p.verbose:
		p.write(p.stdout, e.Output)
	case isGoProgress(e.Output):
	case p.bench && (e.Test == "" || strings.HasPrefix(e.Test, "Benchmark")):
		if e.Output != e.Test+"\n" {
			p.write(p.stdout, p.release(e.Package, "")+e.Output)
		}
	case e.Test == "" && goSummaryLine.Matches(e.Output):
		if text := p.releaseAll(e.Package); strings.HasPrefix(e.Output, "FAIL") {
			p.write(p.stdout, text)
		}
		p.write(p.stdout, e.Output)
	case e.Test != "" && isGoResult(e.Output):
		if text := p.release(e.Package, e.Test); strings.Contains(e.Output, "--- FAIL") {
			p.hold(e.Package, e.Test, strings.Repeat("    ", strings.Count(e.Test, "/"))+strings.TrimLeft(e.Output, " ")+text)
		}
	case e.Action == "output":
		p.hold(e.Package, e.Test, e.Output)
	case e.Test != "" && goStatus(e.Action) != "":
		if text := p.release(e.Package, e.Test); e.Action == "fail" {
			p.hold(e.Package, p.parent(e.Package, e.Test), text)
		}
	}
}

// parent names where a failed test's text goes: under its top-level test, whose
// result comes later, or under the package.
func (p *goPrinter) parent(pkg, test string) string {
	if top, _, isSubtest := strings.Cut(test, "/"); isSubtest {
		p.hold(pkg, top, "")
		return top
	}
	return ""
}

func (p *goPrinter) hold(pkg, test, text string) {
	key := [2]string{pkg, test}
	if p.held[key] == nil {
		p.held[key] = &results.Excerpt{Limit: maxHeld}
	}
	p.held[key].Add(text)
}

func (p *goPrinter) release(pkg, test string) string {
	key := [2]string{pkg, test}
	defer delete(p.held, key)
	return p.held[key].String()
}

func (p *goPrinter) releaseAll(pkg string) string {
	var b strings.Builder
	for _, key := range p.keys() {
		if key[0] == pkg {
			b.WriteString(p.release(pkg, key[1]))
		}
	}
	return b.String()
}

func (p *goPrinter) keys() [][2]string {
	return slices.SortedFunc(maps.Keys(p.held), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
}

// flush prints what a run that was cut short left held.
func (p *goPrinter) flush() {
	for _, key := range p.keys() {
		p.write(p.stdout, p.release(key[0], key[1]))
	}
	if p.failed && !p.json {
		p.write(p.stdout, "FAIL\n")
	}
}
