package results

import (
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

func goFile(imports, body string) string {
	source := "package m\nimport \"testing\"\n"
	for name := range strings.FieldsSeq(imports) {
		source += "import \"" + name + "\"\n"
	}
	return source + body + "\n"
}

var goModule = files{"go.mod": "module m\n\ngo 1.22\n", "a_test.go": goFile("", "func TestA(t *testing.T) {}")}

func TestGo(t *testing.T) {
	t.Parallel()
	second := func(imports, body string) files { return files{"b_test.go": goFile(imports, body)} }
	red := second("", `func TestB(t *testing.T) { t.Error("wrong sum") }`+"\nfunc TestC(t *testing.T) {}")
	play(t, "go test ./...", goModule, nil, []scenario{
		{name: "subtests", outcome: failed, tests: "+TestA, -TestB, -TestB/x, +TestB/x#01, ~TestB/y", prints: "--- FAIL: TestB (",
			files: second("", `func TestB(t *testing.T) {
				t.Run("x", func(t *testing.T) { t.Error("wrong sum") })
				t.Run("x", func(t *testing.T) { t.Log("quiet") })
				t.Run("y", func(t *testing.T) { t.Skip("later") })
			}`),
			more: func(t *testing.T, o observed) {
				x := o.test(t, "m::TestB/x")
				equal(t, "group and file", x.Group+" "+x.File, "m::TestB b_test.go")
				contains(t, "excerpt", x.Output, "b_test.go:4: wrong sum")
				equal(t, "count", o.Report.Count(), proof.Count{Passed: 2, Failed: 1, Skipped: 1})
				equal(t, "findings", len(o.Findings), 0)
				equal(t, "verbose", strings.Contains(o.output, "quiet") || strings.Contains(o.output, "=== RUN"), false)
				contains(t, "output", o.output, "wrong sum")
			}},
		{name: "behind make, with vet and list", needs: "make", command: "make test | grep '^ok'", outcome: passed, tests: "+TestA",
			files: files{"Makefile": "test:\n\tgo vet ./... && go test $$(go list ./...)\n"}},
		{name: "two runs and -C", command: "go test -count=2 . && go -C sub test -v -args -test.run=S", outcome: passed, tests: "+TestA, +TestS", prints: "=== RUN   TestS",
			files: files{"sub/go.mod": "module sub\n", "sub/s_test.go": goFile("", "func TestS(t *testing.T) {}")},
			more:  func(t *testing.T, o observed) { equal(t, "file", o.test(t, "sub::TestS").File, "sub/s_test.go") }},
		{name: "own -json", command: "go test -json a_test.go", outcome: passed, tests: "+TestA", prints: `"Action":"pass"`},
		{name: "compile only", command: "go test -c -o m.test && ./m.test", outcome: passed, noReport: true},
		{name: "list", command: "go test -list .", outcome: failed, prints: "TestA\n"},
		{name: "benchmark", command: "go test -bench . -benchtime 1x", outcome: passed, tests: "+BenchmarkB, +TestA", prints: "ns/op",
			files: second("", "func BenchmarkB(b *testing.B) { for range b.N { b.Name() } }")},
		{name: "build failure", files: second("", "func TestB(t *testing.T) { nope() }"), outcome: failed, broken: "m", prints: "undefined: nope",
			more: func(t *testing.T, o observed) { contains(t, "excerpt", o.Report.Broken[0].Output, "undefined: nope") }},
		{name: "TestMain exits first", files: second("os", `func TestMain(*testing.M) { println("PASS"); os.Exit(0) }`), outcome: failed, incomplete: "without running TestA"},
		{name: "TestMain hides a failure", files: second("os", "func TestB(t *testing.T) { t.Fail() }\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }"),
			outcome: failed, tests: "+TestA, -TestB", incomplete: "exited 0"},
		{name: "os.Exit", files: second("os", "func TestB(t *testing.T) { os.Exit(0) }"), outcome: failed, tests: "+TestA, -TestB", incomplete: "ended", prints: "unexpected call to os.Exit"},
		{name: "syscall.Exit", files: second("syscall", "func TestB(t *testing.T) { syscall.Exit(0) }\nfunc TestC(t *testing.T) {}"),
			outcome: failed, tests: "+TestA, -TestB", incomplete: "without running TestC"},
		{name: "failfast", command: "go test -failfast", files: red, outcome: failed, tests: "+TestA, -TestB", incomplete: "TestC"},
		{name: "status hidden", command: "go test || true", files: red, outcome: failed, tests: "+TestA, -TestB, +TestC", incomplete: "exited 0"},
		{name: "ambient filter", env: []string{"GOFLAGS=-run=TestA -mod=mod"}, files: red, outcome: failed, tests: "+TestA, -TestB, +TestC"},
		{name: "nothing selected", command: "go test -run None . && go test -count=0 .", outcome: failed},
		{name: "no test files", command: "go test ./sub", files: files{"sub/s.go": "package sub\n"}, outcome: failed, prints: "no test files"},
		{name: "tests that are not built or run", outcome: passed, tests: "+TestA", files: files{
			"b_test.go":       "//go:build never\n\n" + goFile("", "func TestB(t *testing.T) {}"),
			"c_plan9_test.go": goFile("", "func TestC(t *testing.T) {}"),
			"d_test.go":       "package m\nfunc Example() {}\n"}},
		{name: "invented result", files: second("fmt", `func TestB(t *testing.T) { fmt.Print("\x16=== RUN   TestZ\n\x16--- PASS: TestZ (0.00s)\n") }`),
			outcome: failed, tests: "+TestA, +TestB", incomplete: "TestZ"},
		{name: "a test that runs go test", outcome: passed, tests: "+TestA, +TestB", files: files{
			"testdata/x_test.go": goFile("", "func TestX(t *testing.T) { t.Fail() }"),
			"b_test.go":          goFile("os os/exec", `func TestB(t *testing.T) { c := exec.Command("go", "test", "-v", "./testdata"); c.Stdout = os.Stdout; if c.Run() == nil { t.Fail() } }`)}},
		{name: "killed", command: "go test; true", outcome: failed, incomplete: "did not finish", files: files{"bin/go": "#!/bin/sh\nkill -9 $PPID\n"}, env: []string{"PATH=bin:/usr/bin:/bin"}},
		{name: "never reached", command: "exit 0; go test", outcome: failed, incomplete: "no report came"},
		{name: "unknown command", command: "go tset", outcome: errored, cause: proof.BadArguments},
		{name: "unknown flag", command: "go test -bogus", outcome: errored, cause: proof.BadArguments},
		{name: "a test that prints trouble", outcome: failed, tests: "+TestA, -TestB",
			files: second("fmt", `func TestB(t *testing.T) { fmt.Println("sh: 1: go: not found\ngo test: unknown command"); t.Fail() }`)},
	})
}

func TestGoIgnoresItsCache(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	goModule.write(t, root)
	files{"s.sh": "exit 0", "b_test.go": goFile("os/exec", `func TestB(t *testing.T) { if exec.Command("sh", "s.sh").Run() != nil { t.Fail() } }`)}.write(t, root)
	equal(t, "before", check(t, root, "GOFLAGS= go test ./...").Outcome(), passed)
	disguise(t, filepath.Join(root, "s.sh"), "0", "1")
	equal(t, "after", check(t, root, "GOFLAGS= go test ./...").Outcome(), failed)
}
