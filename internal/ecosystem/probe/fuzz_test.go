package probe_test

import (
	"path/filepath"
	"testing"
	"unicode/utf8"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/testkit/ecotest"
)

// FuzzAProbe puts one text in every file that a probe reads, in the options that
// it inherits, in a runner's record and in the output. A command that failed
// never passes.
func FuzzAProbe(f *testing.F) {
	f.Add("test: a\n\tgo test; npm t\n")
	f.Add(`{"scripts": {"test": "tsc"}, "files": [], "runner": "jest"} {"began": {"name": "a"}} {"crash": {}}`)
	f.Add("=== RUN   TestA\n--- PASS: TestA (0s)\nPASS\nok  \tm\t0s\nsh: 1: x: not found\nMissing script: \"a\"")
	f.Add(`-k "a b" --lf 'm': '/a/m' ../x`)
	f.Add("a.go:1:2: x\nerror[E1]: y\n --> a.rs:1:1\na.js\n  1:1  error  z  rule")
	f.Add("cd a && env -u X npx -p y jest || (make -C b; sh -c 'go -C d test -run')")
	f.Fuzz(func(t *testing.T, text string) {
		root, temp := t.TempDir(), t.TempDir()
		ecotest.Files{"Makefile": text, "justfile": text, "package.json": text, "tsconfig.json": text, ".npmrc": text, "a.sh": text}.Write(t, root)
		p, err := probe.Prepare(&all.Ecosystems, probe.Setup{
			Check: proof.Check{Command: "gofmt -l .; make; just; npm t; sh a.sh; /bin/go test; /bin/cargo test"}, Root: root, Temp: temp,
			Env: []string{"PYTEST_ADDOPTS=" + text, "NODE_OPTIONS=" + text, "GOFLAGS=" + text},
		})
		ecotest.Must(t, err)
		ecotest.Files{"a.jsonl": text}.Write(t, filepath.Join(temp, results.HomeName, "records"))
		_, _ = p.Write([]byte(text))
		if result, _ := p.Finish(1, text); result.Outcome() == proof.Passed || !utf8.ValidString(result.Tail) {
			t.Errorf("got %+v", result)
		}
	})
}
