package rust

import (
	"cmp"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const nextestRunner = "cargo nextest"

// nextestVerb is the index of "run" among a call's own arguments, or -1 if it is no run of nextest's.
func (c cargoCall) nextestVerb() int {
	operands := append(shell.Command{""}, c.own...).Operands("--manifest-path --color --config-file --tool-config-file --user-config-file -P --profile")
	if c.subcommand != "nextest" || len(operands) == 0 || operands[0] != "run" && operands[0] != "r" {
		return -1
	}
	return slices.Index(c.own, operands[0])
}

func startsNextest(c shell.Command) bool {
	return c.Name() == "cargo" && parseCargoCall(c[1:]).nextestVerb() >= 0
}

// A nextestRun is one start of nextest, with a copy of its settings that asks for a report.
type nextestRun struct {
	space            *cargoWorkspace
	settings, report string
	// wanted is where the project's own settings put the report, or "".
	wanted  string
	skipped []proof.Test
}

var (
	nextestVersion = match.Regexp(`^cargo-nextest\S* 0\.9\.`)
	nextestSkip    = match.Regexp(`^ +SKIP \[ *\] (?:\(.*?\) +)?(\S+) +(\S.*)$`)
)

func nextest(s *results.Shim, call cargoCall, space *cargoWorkspace, r *results.Run) error {
	version, err := s.Ask(slices.Concat(call.global, []string{"nextest", "--version"})...)
	n := &nextestRun{space: space}
	switch {
	// Where it is missing, or the workspace cannot be read, cargo says so itself.
	case err != nil || space.Root == "" || slices.ContainsFunc(call.own, cargoAside.Matches):
		r.Aside = true
	case !nextestVersion.Matches(string(version)):
		r.StandDown("loopproof does not know this version")
	default:
		if err := n.configure(s, call); err != nil {
			r.StandDown("its settings cannot be read: " + err.Error())
		}
	}
	if r.Aside {
		r.Exit, err = results.Wait(s.Command(s.Args...))
		return err
	}
	building := &cargoText{space: space, run: r}
	cmd := s.Command(n.arguments(call, s.Folders.Only())...)
	started := false
	// It reports on standard error, and prints nothing else unless it is asked to.
	r.Exit, err = results.Stream(cmd, true, func(piece []byte, start bool) {
		_, _ = os.Stderr.Write(piece) // A reader that has gone changes no result.
		line := results.Uncoloured(strings.TrimRight(string(piece), "\r\n"))
		if started = started || strings.HasPrefix(line, "    Starting "); !started {
			building.building(line)
		} else if m := nextestSkip.Groups(line); m != nil && start {
			n.skipped = append(n.skipped, n.describe(m[1], proof.Test{Name: m[2], Status: proof.TestSkipped}))
		}
	})
	if n.wanted != "" {
		err = errors.Join(err, s.Deliver(n.report, n.wanted))
	}
	return errors.Join(err, n.read(r))
}

// configure writes the project's settings anew, with a report that keeps each test's output.
func (n *nextestRun) configure(s *results.Shim, call cargoCall) error {
	own := filepath.Join(n.space.Root, ".config", "nextest.toml")
	if named := call.option("--config-file"); named != "" {
		own = results.Abs(s.Dir, named)
		if _, err := os.Stat(own); err != nil {
			return err
		}
	}
	doc, err := formats.DecodeTOML(results.ReadText(own))
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp(s.Folders.Home, "nextest-")
	if err != nil {
		return err
	}
	n.settings, n.report = filepath.Join(folder, "nextest.toml"), filepath.Join(folder, "junit.xml")
	profile := cmp.Or(call.option("--profile"), call.option("-P"), s.Env.Get("NEXTEST_PROFILE"), "default")
	for _, name := range []string{"default", profile} {
		if path, ok := doc.At("profile", name, "junit", "path").(string); ok {
			store := results.Abs(n.space.Root, cmp.Or(doc.Text("store.dir"), "target/nextest"))
			n.wanted = results.Abs(filepath.Join(store, profile), path)
		}
	}
	profiles := subtable(doc, "profile")
	subtable(profiles, "default")
	for name := range profiles {
		settings := subtable(profiles, name)
		junit := subtable(settings, "junit")
		junit["path"], junit["store-success-output"], junit["store-failure-output"] = n.report, true, true
		overrides, _ := settings["overrides"].([]any)
		for _, override := range overrides {
			delete(formats.AsTable(override), "junit")
		}
	}
	data, err := toml.Marshal(doc)
	return errors.Join(err, os.WriteFile(n.settings, data, 0o600))
}

// subtable gives the table under a key, which it makes if there is none.
func subtable(doc map[string]any, key string) map[string]any {
	table, ok := doc[key].(map[string]any)
	if !ok {
		table = map[string]any{}
		doc[key] = table
	}
	return table
}

// arguments have every test run, with its output kept, and the skipped ones named.
func (n *nextestRun) arguments(call cargoCall, only []string) []string {
	const uncaptured = match.Words("--no-capture --nocapture")
	own := results.WithoutArguments(call.own, "--config-file --status-level --max-fail", uncaptured+" --fail-fast --ff --no-fail-fast --nff")
	added := []string{"--config-file=" + n.settings, "--status-level=skip", "--no-fail-fast"}
	if uncaptured.Any(slices.Concat(call.own, call.harness)) {
		own = results.WithoutArguments(own, "-j --jobs --test-threads", "")
		added = append(added, "--test-threads=1", "--success-output=immediate")
	}
	if len(only) > 0 && call.option("--no-tests") == "" {
		added = append(added, "--no-tests=pass")
	}
	return slices.Concat(call.global, []string{call.subcommand}, own, added, only, results.WithoutArguments(call.harness, "", uncaptured))
}

// read fills r from the report. Nextest passes a test whose process exits 0
// midway, so a pass counts only if the test's own harness went on to its end.
func (n *nextestRun) read(r *results.Run) error {
	data, err := os.ReadFile(n.report)
	if err != nil {
		if r.Exit == 0 {
			r.Doubt("nextest ended before it reported")
		}
		return nil // The status tells of a failure.
	}
	var report struct {
		Cases []struct {
			Output string `xml:"system-out"`
			Errors string `xml:"system-err"`
		} `xml:"testsuite>testcase"`
	}
	if err := errors.Join(xml.Unmarshal(data, &report), results.ReadJUnit(strings.NewReader(string(data)), r, func(string) string { return "" })); err != nil {
		return err
	}
	for i, t := range r.Tests[:min(len(r.Tests), len(report.Cases))] {
		printed := report.Cases[i].Output
		if t.Status == proof.TestPassed && strings.Count(printed, "running 1 test\n") > strings.Count(printed, "test result: ") {
			t.Status, t.Output = proof.TestFailed, results.NeverEnded
		} else if t.Status == proof.TestFailed {
			lines := results.SplitLines(cmp.Or(report.Cases[i].Errors, t.Output))
			t.Output = strings.Join(slices.DeleteFunc(lines, rustFrame.Matches), "\n")
		}
		r.Tests[i] = n.describe(t.Suite, t)
	}
	for _, t := range n.skipped {
		if !slices.ContainsFunc(r.Tests, func(ran proof.Test) bool { return ran.Suite == t.Suite && ran.Name == t.Name }) {
			r.Tests = append(r.Tests, t)
		}
	}
	return nil
}

// describe names a test as cargo test would. Nextest calls a binary "package",
// "package::test" or "package::kind/name".
func (n *nextestRun) describe(binary string, t proof.Test) proof.Test {
	pkg, target, _ := strings.Cut(binary, "::")
	what := "lib"
	if kind, name, other := strings.Cut(target, "/"); other {
		what = kind + ` "` + name + `"`
	} else if target != "" {
		what = `test "` + target + `"`
	}
	t.Suite = cmp.Or(n.space.source(pkg, what), binary)
	t.File = rustFile(t.Suite, t.Name)
	return t
}
