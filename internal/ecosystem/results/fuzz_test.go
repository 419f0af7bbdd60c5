package results

import (
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"loopproof/internal/core/proof"
)

func FuzzShimArguments(f *testing.F) {
	for _, seed := range []string{"-C a test -run=A -count 1 ./... -args -test.v", "test -run", "-C", "+nightly --config a test -p b -- --exact", "--config"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Fields(line)
		if _, isTest := parseGoCall(args, ""); isTest && !slices.Contains(args, "test") {
			t.Errorf("go %q was taken for a test", args)
		}
		c := parseCargoCall(args)
		if got := slices.Concat(c.global, strings.Fields(c.subcommand), c.own, c.harness); !slices.Equal(got, args) {
			t.Errorf("cargo %q became %q", args, got)
		}
	})
}

// FuzzReaders feeds every reader of text. Whatever they make of it, identities
// are unique and excerpts bounded.
func FuzzReaders(f *testing.F) {
	f.Add("     Running tests/a.rs (t/deps/a-1)\nrunning 1 test\ntest a ... FAILED\nfailures:\n---- a stdout ----\nx\ntest result: FAILED. 0 passed; 1 failed")
	f.Add(`<testsuite tests="1"><testcase name="a"><failure>x</failure></testcase></testsuite>`)
	f.Add("=== RUN   TestA/b\n--- FAIL: TestA/b (0s)\nFAIL\tm\t0s")
	f.Add("a.go:1:2: x\nerror[E1]: y\n --> a.rs:1:1\na.js\n  1:1  error  z  rule")
	f.Add("cd a && env -u X npx -p y jest || (make -C b; sh -c 'go -C d test -run')")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		place, r := site{Roots: []string{root}}, &run{runner: "r"}
		cargo, lint := &cargoText{space: &cargoWorkspace{dir: root}, run: r}, &diagnoser{site: place, dir: root, formats: true}
		events, show := newGoEvents(), newGoPrinter(goCall{}, io.Discard, io.Discard)
		for _, line := range splitLines(text) {
			cargo.take(line)
			lint.take(line)
			action, test, _ := strings.Cut(line, " ")
			e := goEvent{Action: action, Package: "m", Test: test, Output: line}
			events.take(e)
			show.event(e, nil)
		}
		cargo.finish()
		events.finish(r, nil, false)
		_ = readJUnit(strings.NewReader(text), r, strings.Clone)
		readPlan(text, root, nil).names(goTest)
		seen := map[string]bool{}
		for _, test := range merge([]*run{r}, place, 1).Tests {
			if seen[test.ID] || len(test.Output) > 2*maxExcerpt {
				t.Fatalf("repeated or unbounded: %+v", test)
			}
			seen[test.ID] = true
		}
	})
}

// FuzzAProbe puts one text in every file that a probe reads, in the options that
// it inherits, in a runner's record and in the output. A command that failed
// never passes.
func FuzzAProbe(f *testing.F) {
	f.Add("test: a\n\tgo test; npm t\n")
	f.Add(`{"scripts": {"test": "tsc"}, "files": [], "runner": "jest"} {"began": {"name": "a"}} {"crash": {}}`)
	f.Add("=== RUN   TestA\n--- PASS: TestA (0s)\nPASS\nok  \tm\t0s\nsh: 1: x: not found\nMissing script: \"a\"")
	f.Add(`-k "a b" --lf 'm': '/a/m' ../x`)
	f.Fuzz(func(t *testing.T, text string) {
		root := t.TempDir()
		files{"Makefile": text, "justfile": text, "package.json": text, "tsconfig.json": text, ".npmrc": text, "a.sh": text, "a.pth": text, "__editable__a.py": text, "a_test.go": text}.write(t, root)
		editableSources(root)
		readGoSource(root, []string{"a_test.go"})
		p, err := Prepare(Setup{
			Check: proof.Check{Command: "make; just; npm t; sh a.sh; /bin/go test; /bin/cargo test"}, Root: root, Temp: t.TempDir(),
			Env: []string{"PYTEST_ADDOPTS=" + text, "NODE_OPTIONS=" + text, "GOFLAGS=" + text},
		})
		must(t, err)
		files{"a.jsonl": text}.write(t, p.site.records())
		p.output.add([]byte(text))
		if result, _ := p.Finish(1, text); result.Outcome() == proof.Passed || !utf8.ValidString(result.Tail) {
			t.Errorf("got %+v", result)
		}
	})
}
