package probe_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/testkit/ecotest"
)

var goModule = ecotest.Files{"go.mod": "module m\n\ngo 1.22\n", "a_test.go": "package m\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n"}

func TestProbeInsideAProbe(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	ecotest.Files{"sub/go.mod": goModule["go.mod"], "sub/a_test.go": goModule["a_test.go"]}.Write(t, root)
	outer, err := probe.Prepare(&all.Ecosystems, probe.Setup{Check: proof.Check{Command: "loopproof verify"}, Root: root, Temp: t.TempDir(), Env: os.Environ()})
	ecotest.Must(t, err)
	inner := ecotest.Observe(t, probe.Setup{Check: proof.Check{Command: "go test", Dir: "sub"}, Root: root, Env: outer.Env()})
	ecotest.Equal(t, "file", inner.Test(t, "m::TestA").File, "sub/a_test.go")
	result, _ := outer.Finish(0, "")
	ecotest.Equal(t, "the outer report", result.Report, nil)
}

func TestRunInTheOriginalProject(t *testing.T) {
	t.Parallel()
	project := t.TempDir()
	goModule.Write(t, project)
	got := ecotest.Observe(t, probe.Setup{Check: proof.Check{Command: "cd " + project + " && go test"}, Root: t.TempDir(), Project: project})
	ecotest.Scenario{Outcome: proof.Failed, Tests: "+TestA", Incomplete: "another checkout"}.Verify(t, got)
}

func TestExpectedRunners(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	ecotest.Files{
		"package.json": `{"scripts":{"test":"npm run unit","unit":"cross-env A=1 vitest run","loop":"npm run loop"}}`,
		"Makefile":     "PY ?= python3\n.PHONY: all unit\nall: unit\nunit:\n\t@$(PY) -m \\\n\t  pytest\nmaybe:\nifdef X\n\tpytest\nendif\n",
		"t.sh":         "#!/bin/sh\nif [ \"$1\" = lint ]; then exit 0; fi\npytest\n",
	}.Write(t, root)
	for command, want := range map[string]string{
		"npm test":                              "vitest",
		"timeout -k 1 5m npx -y jest | tee log": "jest",
		"make":                                  "pytest",
		"bash -ec 'uv run --extra x pytest'":    "pytest",
		"npm run loop":                          "",
		"make maybe":                            "",
		"./t.sh":                                "",
		"bun test":                              "bun test",
		"echo pytest":                           "",
		"pytest --version":                      "",
		"true || pytest":                        "",
		"test -d t && pytest || true":           "",
		"env -i pytest":                         "",
		"NODE_OPTIONS=-x yarn jest":             "",
		"docker run image pytest":               "",
	} {
		p, err := probe.Prepare(&all.Ecosystems, probe.Setup{Check: proof.Check{Command: command}, Root: root, Temp: t.TempDir()})
		ecotest.Must(t, err)
		ecotest.Equal(t, command, strings.Join(probe.Expected(p), " "), want)
	}
}

func TestAmbientVariables(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	ecotest.Files{"goenv": "GOFLAGS=-tags=x -run=None -json\n"}.Write(t, root)
	p, err := probe.Prepare(&all.Ecosystems, probe.Setup{Root: root, Temp: t.TempDir(), Env: []string{
		"GOENV=" + filepath.Join(root, "goenv"), "MAKEFLAGS=-i -j4", "CI=false", "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=true",
		`PYTEST_ADDOPTS=-m slow --deselect=a.py -o "a=b c" --lf`,
	}})
	ecotest.Must(t, err)
	for name, want := range map[string]string{
		"GOFLAGS": "-tags=x -count=1", "MAKEFLAGS": "-j4", "CI": "true", "PYTEST_ADDOPTS": `-o "a=b c"`, "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER": "",
	} {
		ecotest.Equal(t, name, results.Env(p.Env()).Get(name), want)
	}
}

func TestRedirectSearchPaths(t *testing.T) {
	t.Parallel()
	project, root := t.TempDir(), t.TempDir()
	ecotest.Files{"bin/tool": ""}.Write(t, root)
	env := results.Env(probe.Redirect(&all.Ecosystems, []string{"PATH=" + project + "/bin:" + project + "/uncopied:/bin", "PYTHONPATH=" + project + "/src:" + project + "2"}, project, root))
	ecotest.Equal(t, "PATH", env.Get("PATH"), root+"/bin:"+project+"/uncopied:/bin")
	ecotest.Equal(t, "PYTHONPATH", env.Get("PYTHONPATH"), root+"/src:"+project+"2")
}

func TestTrouble(t *testing.T) {
	t.Parallel()
	project := ecotest.Files{
		"inner.sh": "#!/bin/sh\nabsent-tool\n",
		"words":    "sh: 1: pytest: not found\ngo tset: unknown command\n/usr/bin/python3: No module named pytest\nerror: unexpected argument '--x'\n",
	}
	const missing, bad = proof.MissingTool, proof.BadArguments
	for _, c := range []struct {
		needs, command string
		cause          proof.Cause
		says           string
	}{
		{"", "absent-tool --all", missing, "Install absent-tool"},
		{"", "absent-tool | cat", missing, "absent-tool"},
		{"", "env absent-tool", missing, "absent-tool"},
		{"", "./check.sh", missing, "./check.sh exists"},
		{"", "sh check.sh", missing, "check.sh"},
		{"", "./inner.sh", missing, "absent-tool"},
		{"bash", "bash check.sh", missing, "check.sh"},
		{"", "if true; then", bad, "yntax error"},
		{"", "grep -q ok missing.txt", "", ""},
		{"", "test -f x", "", ""},
		{"", "exit 127", "", ""},
		{"", "absent-tool || false", "", ""},
		{"", "cat words; exit 1", "", ""},
	} {
		ecotest.WantTrouble(t, c.needs, c.command, project, c.cause, c.says)
	}
}
