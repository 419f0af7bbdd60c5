package results

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

func TestProbeInsideAProbe(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	files{"sub/go.mod": goModule["go.mod"], "sub/a_test.go": goModule["a_test.go"]}.write(t, root)
	outer, err := Prepare(Setup{Check: proof.Check{Command: "loopproof verify"}, Root: root, Temp: t.TempDir(), Env: os.Environ()})
	must(t, err)
	inner := observe(t, Setup{Check: proof.Check{Command: "go test", Dir: "sub"}, Root: root, Env: outer.Env()})
	equal(t, "file", inner.test(t, "m::TestA").File, "sub/a_test.go")
	result, _ := outer.Finish(0, "")
	equal(t, "the outer report", result.Report, nil)
}

func TestRunInTheOriginalProject(t *testing.T) {
	t.Parallel()
	project := t.TempDir()
	goModule.write(t, project)
	got := observe(t, Setup{Check: proof.Check{Command: "cd " + project + " && go test"}, Root: t.TempDir(), Project: project})
	scenario{outcome: failed, tests: "+TestA", incomplete: "original project"}.verify(t, got)
}

func TestExpectedRunners(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	files{
		"package.json": `{"scripts":{"test":"npm run unit","unit":"cross-env A=1 vitest run","loop":"npm run loop"}}`,
		"Makefile":     "PY ?= python3\n.PHONY: all unit\nall: unit\nunit:\n\t@$(PY) -m \\\n\t  pytest\nmaybe:\nifdef X\n\tpytest\nendif\n",
		"t.sh":         "#!/bin/sh\nif [ \"$1\" = lint ]; then exit 0; fi\npytest\n",
	}.write(t, root)
	for command, want := range map[string]string{
		"npm test":                              vitest,
		"timeout -k 1 5m npx -y jest | tee log": jest,
		"make":                                  pytest,
		"bash -ec 'uv run --extra x pytest'":    pytest,
		"npm run loop":                          "",
		"make maybe":                            "",
		"./t.sh":                                "",
		"bun test":                              "",
		"echo pytest":                           "",
		"pytest --version":                      "",
		"true || pytest":                        "",
		"test -d t && pytest || true":           "",
		"env -i pytest":                         "",
		"NODE_OPTIONS=-x yarn jest":             "",
		"docker run image pytest":               "",
	} {
		probe, err := Prepare(Setup{Check: proof.Check{Command: command}, Root: root, Temp: t.TempDir()})
		must(t, err)
		equal(t, command, strings.Join(probe.expected(), " "), want)
	}
}

func TestAmbientVariables(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	files{"goenv": "GOFLAGS=-tags=x -run=None -json\n"}.write(t, root)
	probe, err := Prepare(Setup{Root: root, Temp: t.TempDir(), Env: []string{
		"GOENV=" + filepath.Join(root, "goenv"), "MAKEFLAGS=-i -j4", "CI=false", "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=true",
		`PYTEST_ADDOPTS=-m slow --deselect=a.py -o "a=b c" --lf`,
	}})
	must(t, err)
	for name, want := range map[string]string{
		"GOFLAGS": "-tags=x -count=1", "MAKEFLAGS": "-j4", "CI": "true", "PYTEST_ADDOPTS": `-o "a=b c"`, "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER": "",
	} {
		equal(t, name, environ(probe.Env()).get(name), want)
	}
}

func TestRedirectSearchPaths(t *testing.T) {
	t.Parallel()
	project, root := t.TempDir(), t.TempDir()
	files{"bin/tool": ""}.write(t, root)
	env := environ(Redirect([]string{"PATH=" + project + "/bin:" + project + "/uncopied:/bin", "PYTHONPATH=" + project + "/src:" + project + "2"}, project, root))
	equal(t, "PATH", env.get("PATH"), root+"/bin:"+project+"/uncopied:/bin")
	equal(t, "PYTHONPATH", env.get("PYTHONPATH"), root+"/src:"+project+"2")
}

func TestScrub(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\x1b[31m/app/a.go:1\x1b[0m\r\n": "a.go:1\n",
		"(file:///app/a.js)":             "(a.js)",
		"in /app.":                       "in ..",
		"/app2/a /src/app/a /app.old":    "/app2/a /src/app/a /app.old",
	} {
		equal(t, text, site{Roots: []string{"/app"}}.scrub(text), want)
	}
}
