package golang_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

func goFile(imports, body string) string {
	source := "package m\nimport \"testing\"\n"
	for name := range strings.FieldsSeq(imports) {
		source += "import \"" + name + "\"\n"
	}
	return source + body + "\n"
}

var passing = ecotest.Files{"go.mod": "module m\n\ngo 1.22\n", "a_test.go": goFile("", "func TestA(t *testing.T) {}")}

func TestGo(t *testing.T) {
	t.Parallel()
	second := func(imports, body string) ecotest.Files { return ecotest.Files{"b_test.go": goFile(imports, body)} }
	red := second("", `func TestB(t *testing.T) { t.Error("wrong sum") }`+"\nfunc TestC(t *testing.T) {}")
	ecotest.Play(t, "go test ./...", passing, nil, []ecotest.Scenario{
		{Name: "subtests", Outcome: proof.Failed, Tests: "+TestA, -TestB, -TestB/x, +TestB/x#01, ~TestB/y", Prints: "--- FAIL: TestB (",
			Files: second("", `func TestB(t *testing.T) {
				t.Run("x", func(t *testing.T) { t.Error("wrong sum") })
				t.Run("x", func(t *testing.T) { t.Log("quiet") })
				t.Run("y", func(t *testing.T) { t.Skip("later") })
			}`),
			More: func(t *testing.T, o ecotest.Observed) {
				x := o.Test(t, "m::TestB/x")
				ecotest.Equal(t, "group and file", x.Group+" "+x.File, "m::TestB b_test.go")
				ecotest.Contains(t, "excerpt", x.Output, "b_test.go:4: wrong sum")
				ecotest.Equal(t, "count", o.Report.Count(), proof.Count{Passed: 2, Failed: 1, Skipped: 1})
				ecotest.Equal(t, "findings", len(o.Findings), 0)
				ecotest.Equal(t, "verbose", strings.Contains(o.Output, "quiet") || strings.Contains(o.Output, "=== RUN"), false)
				ecotest.Contains(t, "output", o.Output, "wrong sum")
			}},
		{Name: "behind make, with vet and list", Needs: "make", Command: "make test | grep '^ok'", Outcome: proof.Passed, Tests: "+TestA",
			Files: ecotest.Files{"Makefile": "test:\n\tgo vet ./... && go test $$(go list ./...)\n"}},
		{Name: "two runs and -C", Command: "go test -count=2 . && go -C sub test -v -args -test.run=S", Outcome: proof.Passed, Tests: "+TestA, +TestS", Prints: "=== RUN   TestS",
			Files: ecotest.Files{"sub/go.mod": "module sub\n", "sub/s_test.go": goFile("", "func TestS(t *testing.T) {}")},
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Equal(t, "file", o.Test(t, "sub::TestS").File, "sub/s_test.go")
			}},
		{Name: "own -json", Command: "go test -json a_test.go", Outcome: proof.Passed, Tests: "+TestA", Prints: `"Action":"pass"`},
		{Name: "compile only", Command: "go test -c -o m.test && ./m.test", Outcome: proof.Passed, NoReport: true},
		{Name: "list", Command: "go test -list .", Outcome: proof.Failed, Prints: "TestA\n"},
		{Name: "benchmark", Command: "go test -bench . -benchtime 1x", Outcome: proof.Passed, Tests: "+BenchmarkB, +TestA", Prints: "ns/op",
			Files: second("", "func BenchmarkB(b *testing.B) { for range b.N { b.Name() } }")},
		{Name: "build failure", Files: second("", "func TestB(t *testing.T) { nope() }"), Outcome: proof.Failed, Broken: "m", Prints: "undefined: nope",
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Contains(t, "excerpt", o.Report.Broken[0].Output, "undefined: nope")
			}},
		{Name: "TestMain exits first", Files: second("os", `func TestMain(*testing.M) { println("PASS"); os.Exit(0) }`), Outcome: proof.Failed, Incomplete: "without running TestA"},
		{Name: "TestMain leaves for want of a database", Outcome: proof.Passed, Tests: "+TestA, ~TestB", Files: ecotest.Files{
			"db/db_test.go": goFile("os", "func TestB(t *testing.T) {}\nfunc TestMain(m *testing.M) { if os.Getenv(`NO_SUCH_URL`) == `` { return }; m.Run() }")}},
		{Name: "gotestsum reruns a test", Needs: "gotestsum", Command: "gotestsum --rerun-fails=1 --jsonfile out/own.json && test -s out/own.json", Outcome: proof.Passed, Tests: "+TestA, +TestB",
			Files: second("os", "func TestB(t *testing.T) { if os.Mkdir(`tried`, 0o700) == nil { t.Fail() } }"),
			More:  func(t *testing.T, o ecotest.Observed) { ecotest.Equal(t, "retried", o.Report.Tests[1].Retried, true) }},
		{Name: "TestMain hides a failure", Files: second("os", "func TestB(t *testing.T) { t.Fail() }\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }"),
			Outcome: proof.Failed, Tests: "+TestA, -TestB", Incomplete: "exited 0"},
		{Name: "os.Exit", Files: second("os", "func TestB(t *testing.T) { os.Exit(0) }"), Outcome: proof.Failed, Tests: "+TestA, -TestB", Incomplete: "ended", Prints: "unexpected call to os.Exit"},
		{Name: "syscall.Exit", Files: second("syscall", "func TestB(t *testing.T) { syscall.Exit(0) }\nfunc TestC(t *testing.T) {}"),
			Outcome: proof.Failed, Tests: "+TestA, -TestB", Incomplete: "without running TestC"},
		{Name: "failfast", Command: "go test -failfast", Files: red, Outcome: proof.Failed, Tests: "+TestA, -TestB", Incomplete: "TestC"},
		{Name: "status hidden", Command: "go test || true", Files: red, Outcome: proof.Failed, Tests: "+TestA, -TestB, +TestC", Incomplete: "exited 0"},
		{Name: "ambient filter", Env: []string{"GOFLAGS=-run=TestA -mod=mod"}, Files: red, Outcome: proof.Failed, Tests: "+TestA, -TestB, +TestC"},
		{Name: "nothing selected", Command: "go test -run None . && go test -count=0 .", Outcome: proof.Failed},
		{Name: "no test files", Command: "go test ./sub", Files: ecotest.Files{"sub/s.go": "package sub\n"}, Outcome: proof.Failed, Prints: "no test files"},
		{Name: "tests that are not built or run", Outcome: proof.Passed, Tests: "+TestA", Files: ecotest.Files{
			"b_test.go":       "//go:build never\n\n" + goFile("", "func TestB(t *testing.T) {}"),
			"c_plan9_test.go": goFile("", "func TestC(t *testing.T) {}"),
			"d_test.go":       "package m\nfunc Example() {}\n"}},
		{Name: "invented result", Files: second("fmt", `func TestB(t *testing.T) { fmt.Print("\x16=== RUN   TestZ\n\x16--- PASS: TestZ (0.00s)\n") }`),
			Outcome: proof.Failed, Tests: "+TestA, +TestB", Incomplete: "TestZ"},
		{Name: "a test that runs go test", Outcome: proof.Passed, Tests: "+TestA, +TestB", Files: ecotest.Files{
			"testdata/x_test.go": goFile("", "func TestX(t *testing.T) { t.Fail() }"),
			"b_test.go":          goFile("os os/exec", `func TestB(t *testing.T) { c := exec.Command("go", "test", "-v", "./testdata"); c.Stdout = os.Stdout; if c.Run() == nil { t.Fail() } }`)}},
		{Name: "killed", Command: "go test; true", Outcome: proof.Failed, Incomplete: "did not finish", Files: ecotest.Files{"bin/go": "#!/bin/sh\nkill -9 $PPID\n"}, Env: []string{"PATH=bin:/usr/bin:/bin"}},
		{Name: "never reached", Command: "exit 0; go test", Outcome: proof.Failed, Incomplete: "no report came"},
		{Name: "unknown command", Command: "go tset", Outcome: proof.Errored, Cause: proof.BadArguments},
		{Name: "unknown flag", Command: "go test -bogus", Outcome: proof.Errored, Cause: proof.BadArguments},
		{Name: "a test that prints trouble", Outcome: proof.Failed, Tests: "+TestA, -TestB",
			Files: second("fmt", `func TestB(t *testing.T) { fmt.Println("sh: 1: go: not found\ngo test: unknown command"); t.Fail() }`)},
	})
}

func TestGoIgnoresItsCache(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	passing.Write(t, root)
	ecotest.Files{"s.sh": "exit 0", "b_test.go": goFile("os/exec", `func TestB(t *testing.T) { if exec.Command("sh", "s.sh").Run() != nil { t.Fail() } }`)}.Write(t, root)
	ecotest.Equal(t, "before", ecotest.Check(t, root, "GOFLAGS= go test ./...").Outcome(), proof.Passed)
	ecotest.Disguise(t, filepath.Join(root, "s.sh"), "0", "1")
	ecotest.Equal(t, "after", ecotest.Check(t, root, "GOFLAGS= go test ./...").Outcome(), proof.Failed)
}

func TestPastTheShim(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "go")
	path, err := exec.LookPath("go")
	ecotest.Must(t, err)
	ecotest.Play(t, "", nil, nil, []ecotest.Scenario{
		{Name: "go", Command: path + " test || true", Outcome: proof.Failed, Tests: "+TestA, -TestB", Incomplete: "exited 0",
			Files: ecotest.Files{"go.mod": "module m\n", "a_test.go": goFile("", "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { t.Fail() }")}},
	})
}

func TestFindings(t *testing.T) {
	t.Parallel()
	vet := ecotest.Files{"go.mod": "module m\n\ngo 1.22\n", "a.go": "package m\n\nimport \"fmt\"\n\n//MOVE\nfunc F() { fmt.Printf(\"%d\", \"x\") }\n"}
	ugly := ecotest.Files{"a.go": "package m\n\n//MOVE\nfunc  F() {}\n"}
	for _, c := range []struct {
		needs, command string
		files          ecotest.Files
		want           string
	}{
		{"go", "go vet ./...", vet, "a.go"},
		{"gofmt", "gofmt -l .", ugly, "a.go format"},
		{"gofmt", "gofmt -d .", ugly, "a.go format"},
		{"golangci-lint", "GOLANGCI_LINT_CACHE=$PWD/.cache golangci-lint run --allow-parallel-runners --default none -E ineffassign",
			ecotest.Files{"go.mod": vet["go.mod"], "a.go": "package m\n//MOVE\nfunc F() int {\n\ta := 1\n\ta = 2\n\treturn a\n}\n"}, "a.go ineffassign"},
	} {
		ecotest.WantFindings(t, c.needs, c.command, c.files, c.want)
	}
}

func TestToolsThatFallShort(t *testing.T) {
	t.Parallel()
	const lint = "golangci-lint run --default none -E ineffassign ./..."
	broken := ecotest.Files{"a/a.go": "package a\n\nvar N int = \"\"\n"}
	imported := ecotest.Files{"a/a.go": broken["a/a.go"], "b/b.go": "package b\n\nimport _ \"m/a\"\n"}
	alike := ecotest.Files{"m.go": "package m\n\nfunc F() (a int) {\n" + strings.Repeat("\ta = 1\n", 5) + "\treturn 2\n}\n"}
	ecotest.WantLints(t, "go golangci-lint flock", ecotest.Files{"go.mod": "module m\n\ngo 1.22\n"}, []ecotest.Lint{
		{Name: "vet with a finding", Command: "go vet ./...", Files: ecotest.Files{"m.go": "package m\n\nfunc F(a int) { a = a }\n"}, Places: "m.go"},
		{Name: "vet at a package that none imports", Command: "go vet ./...", Files: broken, Unread: "a", Places: "a/a.go"},
		{Name: "vet at an imported package", Command: "go vet ./...", Files: imported, Stopped: "does not build"},
		{Name: "vet with no input", Command: "go vet ./...", Trouble: "found no file"},
		{Name: "golangci at a type error", Command: "golangci-lint run --default none -E govet ./...", Files: broken, Stopped: "typecheck"},
		{Name: "golangci with no input", Command: lint, Trouble: "found no file"},
		{Name: "golangci with bad settings", Command: lint, Files: ecotest.Files{".golangci.yml": "linters: 3"}, Trouble: "could not load its settings"},
		{Name: "golangci beside another, with many findings alike", Command: `export TMPDIR="$PWD/.tmp"; mkdir .tmp; flock .tmp/golangci-lint.lock ` + lint, Files: alike,
			Places: strings.Repeat("m.go ineffassign, ", 4) + "m.go ineffassign"},
	})
}
