package node

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const bunTest = "bun test"

func startsBunTest(c shell.Command) bool { return c.Name() == "bun" && len(c) > 1 && c[1] == "test" }

var steersBun = match.Regexp(`\bBUN_OPTIONS\b|--reporter\b`)

// bunReached is false for a command that starts it twice, since both would write to one file.
func bunReached(l *ecosystem.Launch, _ shell.Call) bool {
	starts := match.Filter(l.Trace.Steps, func(s ecosystem.Step) bool { return startsBunTest(s.Args) })
	return len(starts) == 1 && !l.Mentions(steersBun)
}

func bunReport(l *ecosystem.Launch) string { return filepath.Join(l.Folders.Home, "bun.xml") }

var notPlain = match.Regexp(`[^\w|]`)

func askBunToReport(l *ecosystem.Launch, env results.Env) results.Env {
	if !bunReached(l, shell.Call{}) {
		return env
	}
	options := `--reporter=junit "--reporter-outfile=` + filepath.ToSlash(bunReport(l)) + `"`
	var titles []string
	for _, name := range l.Folders.Only() {
		parts := strings.Split(name, " > ")
		titles = append(titles, strings.ReplaceAll(parts[len(parts)-1], "|", "."))
	}
	if titles != nil {
		// Any character that would need escaping is left to a wildcard.
		options += " --pass-with-no-tests --test-name-pattern=" + notPlain.Compiled().ReplaceAllString(strings.Join(titles, "|"), ".")
	}
	return env.With("BUN_OPTIONS", options)
}

var (
	// Before 1.3, bun may not read BUN_OPTIONS.
	oldBun      = match.Regexp(`^bun test v(?:0\.|1\.[0-2]\.)`)
	bunFileLine = match.Regexp(`^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$`)
)

// collectBun reads the JUnit file. Which files did not load is only in the output.
func collectBun(l *ecosystem.Launch, lines func(func(string)), r *results.Run) {
	dir := l.Dir
	for _, s := range l.Trace.Steps {
		if startsBunTest(s.Args) {
			dir = filepath.FromSlash(s.Dir)
		}
	}
	file, old, unhandled := "", false, false
	var text results.Excerpt
	lines(func(line string) {
		old = old || oldBun.Matches(line)
		switch header := bunFileLine.Groups(line); {
		case header != nil:
			file, text = results.Abs(dir, header[1]), results.Excerpt{}
		case strings.HasPrefix(line, "Bailed out after "):
			r.Doubt("bun test stopped at a failure. Without --bail, it goes on")
		case line == "# Unhandled error between tests":
			unhandled, text = true, results.Excerpt{}
		case strings.HasPrefix(line, "-----"):
			if unhandled && text.String() != "" {
				r.Broken, unhandled = append(r.Broken, proof.Broken{Suite: file, Path: file, Output: text.String()}), false
			}
		default:
			text.Add(line + "\n")
		}
	})
	report, err := os.Open(bunReport(l))
	if err != nil {
		if old {
			r.StandDown("bun writes no report before version 1.3")
		} else if !r.Red() {
			r.Doubt("bun test ended before it reported")
		}
		return
	}
	defer report.Close()
	if err := results.ReadJUnit(report, r, func(name string) string { return results.Abs(dir, name) }); err != nil {
		r.Doubt("the report of bun test cannot be believed: " + err.Error())
	}
	for i, t := range r.Tests {
		// Its class is the test's groups, the innermost first, and else its file.
		if groups := strings.Split(strings.ReplaceAll(t.Suite, "&gt;", ">"), " > "); results.Abs(dir, t.Suite) != t.File {
			slices.Reverse(groups)
			r.Tests[i].Name = strings.Join(append(groups, t.Name), " > ")
		}
		r.Tests[i].Suite = t.File
	}
}
