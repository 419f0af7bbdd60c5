package ecosystem_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func TestDetectNothing(t *testing.T) { ecotest.WantChecks(t, ecotest.Files{"README.md": ""}, "", "") }

func TestDetectNamesTheLineOfAMalformedManifest(t *testing.T) {
	for p, text := range map[string]string{
		"package.json": "{\n\"scripts\" {}}", "go.mod": "module m\nrequire (a)", "pyproject.toml": "[a]\nb = \n", "Cargo.toml": "[a]\n[a]\n",
	} {
		if _, err := all.Ecosystems.Detect(ecotest.Files{p: text}, ""); err == nil || !strings.HasPrefix(err.Error(), p+":2: ") {
			t.Errorf("%s: got %v", p, err)
		}
	}
}

func TestKindOf(t *testing.T) {
	for command, want := range map[string]proof.Kind{
		"go vet ./...": proof.KindLint, `test -z "$(gofmt -l .)"`: proof.KindLint, "pnpm lint": proof.KindLint,
		"pnpm -F web lint": proof.KindLint, "pnpm -F lint test": proof.KindTest,
		"pnpm tsc --noEmit": proof.KindTypecheck, "uv run mypy src": proof.KindTypecheck,
		"go vet ./... && go test ./...": proof.KindTest, "./lint.sh": proof.KindTest, "make lint test": proof.KindTest, "((": proof.KindTest,
	} {
		if got := all.Ecosystems.KindOf(command); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestSuppressions(t *testing.T) {
	base := ecotest.Files{"a.py": "x = 1  # noqa\n"}
	candidate := ecotest.Files{
		"b.py": "x = 1  # noqa\ns = '# type: ignore'\n", "a.ts": "// @ts-ignore\nf()\n", "a.rs": "\n#[allow(dead_code)]\nfn f() {}\n",
	}
	got := fmt.Sprint(all.Ecosystems.Suppressions(base, candidate, []string{"a.py", "a.rs", "a.ts", "b.py"}))
	if want := "[{a.rs 2 #[allow(dead_code)]} {a.ts 1 @ts-ignore}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
