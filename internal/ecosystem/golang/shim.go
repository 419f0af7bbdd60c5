package golang

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A goCall is a `go test` command line, taken apart.
type goCall struct {
	// at is the index at which flags can be added.
	at    int
	chdir string
	flags map[string]string
	files []string
	// everything is the index of the package pattern "./...", or 0.
	everything int
}

var valuedTestFlag = match.Regexp(`^(?:C|run|skip|count|list|bench|benchtime|fuzz|fuzztime|fuzzminimizetime|cpu|parallel|timeout|shuffle|vet|exec|o|p|` +
	`tags|mod|modfile|overlay|pgo|pkgdir|toolexec|buildmode|compiler|installsuffix|outputdir|trace|covermode|coverpkg|\w+flags|\w+profile(?:rate|fraction)?)$`)

// parseGoCall reports false for every subcommand but test.
func parseGoCall(args []string, goflags string) (goCall, bool) {
	c := goCall{flags: map[string]string{}}
	c.skipChdir(args)
	if c.at >= len(args) || args[c.at] != "test" {
		return c, false
	}
	c.at++
	c.skipChdir(args)
	words := slices.Concat(strings.Fields(goflags), args[c.at:])
	forBinary := false
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		name, prefixed := strings.CutPrefix(name, "test.")
		switch {
		case !strings.HasPrefix(words[i], "-"):
			if strings.HasSuffix(words[i], ".go") && !forBinary {
				c.files = append(c.files, words[i])
			} else if words[i] == "./..." && !forBinary {
				c.everything = len(args) - len(words) + i
			}
		case name == "args" || words[i] == "--":
			forBinary = true
		case forBinary && !prefixed:
		case joined:
			c.flags[name] = value
		case valuedTestFlag.Matches(name) && i+1 < len(words):
			i++
			c.flags[name] = words[i]
		default:
			c.flags[name] = "true"
		}
	}
	return c, true
}

// skipChdir steps over -C, which go wants before every other flag.
func (c *goCall) skipChdir(args []string) {
	if c.at >= len(args) {
		return
	}
	switch name, value, joined := strings.Cut(args[c.at], "="); {
	case name != "-C" && name != "--C":
	case joined:
		c.chdir, c.at = value, c.at+1
	case c.at+1 < len(args):
		c.chdir, c.at = args[c.at+1], c.at+2
	}
}

func (c goCall) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c.flags[name] != "" && c.flags[name] != "false" })
}

func goCommand(s *results.Shim) (int, error) {
	call, isTest := parseGoCall(s.Args, s.Env.Get("GOFLAGS"))
	if call.at < len(s.Args) && s.Args[call.at] == "vet" && !isTest {
		return goVet(s, call)
	}
	if at := gotestsumAt(append(shell.Command{"go"}, s.Args...)); at > 0 {
		return runGotestsum(s, at)
	}
	if !isTest {
		return s.HandOver()
	}
	return s.Record(goTestRunner, results.Abs(s.Dir, call.chdir), func(r *results.Run) (err error) {
		if call.has("c", "n", "list", "fuzz", "h", "help") {
			r.Aside = call.has("c", "fuzz")
			r.Exit, err = results.Wait(s.Command(s.Args...))
			return err
		}
		return goTest(s, call, r)
	})
}

func goTest(s *results.Shim, call goCall, r *results.Run) (err error) {
	if call.flags["json"] == "false" {
		s.Args = slices.DeleteFunc(s.Args, func(arg string) bool { return strings.TrimLeft(arg, "-") == "json=false" })
	}
	added := []string{"-json"}
	if call.flags["count"] == "" {
		added = append(added, "-count=1")
	}
	if only := s.Folders.Selection().Tests(); len(only) > 0 && !call.has("run") {
		s.Args = withPackagesOf(s, only)
		call.flags["run"] = runPattern(s.Folders.Roots[0], only)
		added = append(added, "-run="+call.flags["run"])
		if call.flags["vet"] == "" {
			added = append(added, "-vet=off") // Only the tests' own results are wanted.
		}
	}
	events := newGoEvents()
	show := newGoPrinter(call, os.Stdout, os.Stderr)
	cmd := s.Command(slices.Insert(slices.Clone(s.Args), call.at, added...)...)
	r.Exit, err = results.Stream(cmd, false, func(piece []byte, start bool) {
		var e goEvent
		if !start || json.Unmarshal(piece, &e) != nil || e.Action == "" {
			events.takeUnframed(string(piece))
			show.write(show.stdout, string(piece))
			return
		}
		events.take(e)
		show.event(e, piece)
	})
	show.flush()
	if err != nil {
		return err
	}
	conclude(s, call, events, r)
	return show.err
}

// conclude fills r, once all the events are in.
func conclude(s *results.Shim, call goCall, events *goEvents, r *results.Run) {
	events.finish(r, goSources(s, call, events.order), call.has("run", "skip") || call.flags["count"] == "0")
	if r.Red() && call.has("failfast") {
		r.Doubt("-failfast stopped go test at the first failure")
	}
}

// listing begins a `go list` that sees the same packages as the call.
func (c goCall) listing() []string {
	args := []string{"list"}
	if c.chdir != "" {
		args = append(args, "-C", c.chdir)
	}
	args = append(args, "-e", "-find")
	for _, name := range []string{"tags", "race", "msan", "asan", "mod", "modfile", "overlay"} {
		if c.has(name) {
			args = append(args, fmt.Sprintf("-%s=%s", name, c.flags[name]))
		}
	}
	return args
}

// goSources asks go which test files it built for each package.
func goSources(s *results.Shim, call goCall, packages []string) map[string]*goSource {
	args := append(call.listing(), "-json")
	if len(call.files) > 0 {
		packages = call.files
	}
	sources := map[string]*goSource{}
	for batch := range slices.Chunk(packages, 200) {
		// A package that cannot be listed is judged by its events alone.
		listing, _ := s.Ask(slices.Concat(args, batch)...)
		for in := json.NewDecoder(bytes.NewReader(listing)); ; {
			var pkg struct {
				ImportPath, Dir           string
				TestGoFiles, XTestGoFiles []string
			}
			if in.Decode(&pkg) != nil {
				break
			}
			if pkg.Dir != "" {
				sources[pkg.ImportPath] = readGoSource(pkg.Dir, append(pkg.TestGoFiles, pkg.XTestGoFiles...))
			}
		}
	}
	return sources
}
