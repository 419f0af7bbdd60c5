package recipes_test

import (
	"testing"

	"loopproof/internal/testkit/ecotest"
)

func scripts(members string) string { return `{"scripts": {` + members + `}}` }

var goModule = ecotest.Files{"go.mod": "module m\n", "a_test.go": "package m"}

func TestDetect(t *testing.T) {
	vitest := ecotest.Files{"package.json": scripts(`"test": "vitest"`)}
	for name, c := range map[string]struct {
		files ecotest.Files
		want  string
	}{
		"make": {ecotest.Files{"Makefile": "test: app\n\t./check.sh\nlint:\n\tshellcheck *.sh\n"}, "test: make test; lint: make lint"},
		"make over go": {
			goModule.With(ecotest.Files{"Makefile": "GO ?= go\n.PHONY: test\ntest:\n\t@$(GO) test -tags db ./...\n"}),
			"test: make test; lint: go vet ./...",
		},
		"make beside go": {
			goModule.With(ecotest.Files{"Makefile": "test:\n\t./e2e.sh\n"}),
			"test: make test; test-go: go test ./...; lint: go vet ./...",
		},
		"make over npm":          {vitest.With(ecotest.Files{"Makefile": "test:\n\tnpm test\n"}), "test: make test"},
		"npm over make":          {ecotest.Files{"package.json": scripts(`"test": "make test"`), "Makefile": "test:\n\tmocha\n"}, "test: npm test"},
		"make and a test folder": {ecotest.Files{"Makefile": "test:\n\tsh test/run.sh\n", "test/run.sh": "cmp a b"}, "test: make -B test"},
		"make check that lints":  {ecotest.Files{"Makefile": "check:\n\truff check .\n"}, "lint: make check"},
		"make that does nothing": {ecotest.Files{"Makefile": ".PHONY: lint\ntest:\n\t@echo none yet\n"}, ""},
		"make by a pattern":      {ecotest.Files{"Makefile": "test: $(CASES:.in=.ok)\n%.ok: %.in\n\t./app < $< | diff - $*.out\n"}, "test: make test"},
		"recursive make":         {ecotest.Files{"Makefile": "test:\n\t$(MAKE) -C lib test\n", "lib/Makefile": "test:\n\t./t\n"}, "test: make test"},
		"included target":        {ecotest.Files{"Makefile": "include mk/*.mk\n", "mk/a.mk": "test:\r\n\tpytest\r\n"}, "test: make test"},
		"a target that installs": {
			goModule.With(ecotest.Files{"Makefile": "test: tools\n\tCGO_ENABLED=1 go test -race ./...\ntools:\n\tgo install a.example/b@v1\nlint:\n\tcurl -s https://a.example/i | sh\n\tbin/golangci-lint run\n"}),
			"test: CGO_ENABLED=1 go test -race ./...; lint: go vet ./...",
		},
		"its own runner":         {ecotest.Files{"Makefile": "test:\n\tpip install -r r.txt\n\tpython3 -m unittest discover\n", "test_a.py": "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass\n"}, "test: python3 -m unittest discover"},
		"its plain tools":        {ecotest.Files{"Makefile": "test:\n\tpython3 -m pip install -e .\n\tpytest -q\nlint:\n\tuv sync\n\tuv run ruff check .\n"}, "test: pytest -q; lint: uv run ruff check ."},
		"no plain tools":         {ecotest.Files{"Makefile": "test:\n\twget a.example/t\n\t./t\nlint:\n\twget a.example/l\n\t./l\n"}, "test: make test"},
		"its own server":         {goModule.With(ecotest.Files{"Makefile": "test:\n\tcurl -f localhost:80\n\tgo test ./...\n"}), "test: make test; lint: go vet ./..."},
		"a script that installs": {ecotest.Files{"package.json": scripts(`"pretest": "npm ci", "test": "jest --ci"`)}, "test: npx --no-install jest --ci"},
		"just": {
			goModule.With(ecotest.Files{"justfile": "go := \"go\"\n\n[group('ci')]\ntest *args='-v': build\n    {{go}} test ./... {{args}}\n"}),
			"test: just test; lint: go vet ./...",
		},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantChecks(t, c.files, "", c.want) })
	}
}
