package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopproof/internal/core/proof"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/testenv"
)

var realProjects = flag.String("projects", "", "real projects, each as `CHECKOUT,SOURCE,TESTS`, with spaces between them: a git checkout whose "+
	"dependencies are installed, and a source file and a test file in it, to which code may be appended. The checkout is copied")

// A language gives the code that is appended to a real project.
type language struct {
	name string
	// function takes a number for its name, and a factor. test takes that number and the function's module, and wants the factor 2.
	function, test, testName string
	module                   func(source, tests string) string
}

var languages = map[string]language{
	".go": {
		"Go", "\n// Scale%[1]d scales n.\nfunc Scale%[1]d(n int) int {\n\treturn n * %[2]d\n}\n",
		"\nfunc TestScale%[1]d(t *testing.T) {\n\tif Scale%[1]d(3) != 6 {\n\t\tt.Error(%[2]q)\n\t}\n}\n", "TestScale%d",
		func(source, _ string) string { return source },
	},
	".js": {
		"JavaScript", "\nfunction scale%[1]d (n) {\n  return n * %[2]d\n}\n\nmodule.exports.scale%[1]d = scale%[1]d\n",
		"\nit('scales %[1]d', function () {\n  require('node:assert').strictEqual(require('./%[2]s').scale%[1]d(3), 6)\n})\n", "scales %d",
		func(source, tests string) string { return strings.Repeat("../", strings.Count(tests, "/")) + source },
	},
	".py": {
		"Python", "\n\ndef scale%[1]d(n: int) -> int:\n    return n * %[2]d\n",
		"\n\ndef test_scale%[1]d() -> None:\n    from %[2]s import scale%[1]d\n\n    assert scale%[1]d(3) == 6\n", "test_scale%d",
		func(source, _ string) string {
			return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(source, "src/"), ".py"), "/", ".")
		},
	},
}

// A realProject is a copy of a user's checkout, with the user's own caches.
type realProject struct {
	*project
	language
	source, tests string
	checks        []proof.Check
	// number names the latest function. It differs in each run, so that no compiler has seen the code.
	number int64
}

// BenchmarkVerdict times the verdict on a change, beside each of the project's checks run once
// on a change of the same kind. Every change has a new base, on which no check has ever run.
func BenchmarkVerdict(b *testing.B) {
	if *realProjects == "" {
		testenv.Skip(b, "name some real projects with -projects")
	}
	for spec := range strings.FieldsSeq(*realProjects) {
		parts := strings.Split(spec, ",")
		if len(parts) != 3 || languages[filepath.Ext(parts[1])].name == "" {
			b.Fatalf("-projects: want CHECKOUT,SOURCE,TESTS with a .go, .js or .py source, got %q", spec)
		}
		name := filepath.Base(parts[0])
		b.Run(name, func(b *testing.B) {
			p := copyProject(b, parts[0], parts[1], parts[2])
			p.verify(p.feature) // This makes the copy, and warms every cache.
			for b.Loop() {
				p.compare(fmt.Sprintf("%s, in %s: source changed", name, p.name), 1.25, p.fix)
				p.compare(name+": a test added and a function blanked", 2.5, p.feature)
			}
		})
	}
}

func copyProject(b *testing.B, checkout, source, tests string) *realProject {
	p := &realProject{project: newProject(b), language: languages[filepath.Ext(source)], source: source, tests: tests, number: time.Now().Unix()}
	p.env = []string{"HOME=" + os.Getenv("HOME")}
	p.timed(exec.Command("cp", "-Rp", checkout+"/.", p.dir), 0, "")
	var status struct{ Proof proof.Verdict }
	jt.Check(b, json.Unmarshal(jt.Must(p.command(program(b), "status", "--json").Output())(b), &status))
	for _, c := range status.Proof.Checks {
		p.checks = append(p.checks, c.Check)
		b.Logf("%s: %s", c.Name, c.Command)
	}
	return p
}

// A change readies a new base, and returns the edit to make to it and words that its verdict must have.
type change func() (edit func(), want string)

// fix mends a function whose test is red.
func (p *realProject) fix() (func(), string) {
	p.number++
	before := p.read(p.source)
	p.addFunction(before, 3)
	p.addTest()
	p.newBase()
	return func() { p.addFunction(before, 2) }, "proven"
}

// feature adds a function and its test.
func (p *realProject) feature() (func(), string) {
	p.number++
	p.newBase()
	return func() {
		p.addFunction(p.read(p.source), 2)
		p.addTest()
	}, "blanked"
}

func (p *realProject) read(name string) string {
	return string(jt.Must(os.ReadFile(filepath.Join(p.dir, name)))(p.b))
}

func (p *realProject) addFunction(to string, factor int) {
	p.write(p.source, to+fmt.Sprintf(p.function, p.number, factor))
}

func (p *realProject) addTest() {
	p.write(p.tests, p.read(p.tests)+fmt.Sprintf(p.test, p.number, p.module(p.source, p.tests)))
}

func (p *realProject) newBase() {
	p.write("bench.txt", fmt.Sprintln(p.number))
	p.sh("git add -A; git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qnm base")
}

// A cost is the time that a person waits, and the processor time of all the processes.
type cost struct{ wall, cpu time.Duration }

func (p *realProject) costOf(do func() time.Duration) cost {
	before := p.cpu.Load()
	wall := do()
	return cost{wall, time.Duration(p.cpu.Load() - before)}
}

// byHand has Go run every test, as the other languages' runners do.
func (p *realProject) byHand(c change) cost {
	edit, _ := c()
	edit()
	return p.costOf(func() (took time.Duration) {
		for _, check := range p.checks {
			took += p.sh(fmt.Sprintf("cd './%s'; export GOFLAGS=-count=1; %s", check.Dir, check.Command))
		}
		return took
	})
}

func (p *realProject) verify(c change) cost {
	edit, want := c()
	edit()
	return p.costOf(func() time.Duration { return p.loopproof(0, want, "verify", "--base", "HEAD") })
}

// stop plays a turn whose agent cites the test, and leaves the checks to loopproof.
func (p *realProject) stop(c change) cost {
	edit, _ := c()
	p.prompt()
	call := fields{"tool_name": "Bash", "tool_use_id": p.nextCall(), "tool_input": fields{"command": "edit"}}
	p.hook("PreToolUse", "{}", call)
	edit()
	p.loopproof(0, "", "claim", "it scales", "--cite", "test:"+fmt.Sprintf(p.testName, p.number))
	p.hook("PostToolUse", "", call)
	return p.costOf(func() time.Duration { return p.hook("Stop", "loopproof: proven", nil) })
}

func (p *realProject) compare(work string, target float64, c change) {
	var hand, verify, stop [2][]time.Duration
	take := func(times *[2][]time.Duration, c cost) {
		times[0], times[1] = append(times[0], c.wall), append(times[1], c.cpu)
	}
	for range roundsOf(3) {
		take(&hand, p.byHand(c))
		take(&verify, p.verify(c))
		take(&stop, p.stop(c))
	}
	show := func(times [2][]time.Duration) string {
		return fmt.Sprintf("%s (CPU %s)", brief(median(times[0])), brief(median(times[1])))
	}
	for i, ours := range [][2][]time.Duration{verify, stop} {
		record(p.b, row{
			work: work + []string{", `verify`", ", a stop"}[i], ours: show(ours), baseline: "Its checks, " + show(hand), target: target,
			ratio: over(median(ours[0]), median(hand[0])), cpuRatio: over(median(ours[1]), median(hand[1])),
		})
	}
}
