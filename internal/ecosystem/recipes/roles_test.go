package recipes_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

func TestRolesUnderMake(t *testing.T) {
	ecotest.WantRoles(t, ecotest.Files{"Makefile": "test:\n\tsh ci.sh\n", "ci.sh": "go test ./..."}, "", map[string]proof.Role{
		"Makefile": proof.RoleSource, "GNUmakefile": proof.RoleConfig, "test": proof.RoleConfig, "ci.sh": proof.RoleConfig,
	})
}

func TestMixedFiles(t *testing.T) {
	const makefile = "SRCS = a.c\nFLAGS = -v\n.PHONY: test\n\napp: $(SRCS)\n\tcc -o app $(SRCS)\n\ntest: app $(SRCS)\n\t./check.sh $(FLAGS)\n"
	for name, c := range map[string]struct {
		others         ecotest.Files
		path, text     string
		product, check [2]string
	}{
		"make recipe":   {nil, "Makefile", makefile, [2]string{"cc -o", "cc -O2 -o"}, [2]string{"./check.sh", "-./check.sh"}},
		"make variable": {nil, "Makefile", makefile, [2]string{"a.c", "a.c b.c"}, [2]string{"-v", "--dry-run"}},
		"make shell":    {nil, "Makefile", makefile, [2]string{"app: ", "clean:\n\trm app\napp: "}, [2]string{"$(FLAGS)\n", "$(FLAGS)\nSHELL = /bin/true\n"}},
		"make override": {nil, "Makefile", makefile, [2]string{"a.c", "b.c"}, [2]string{"$(FLAGS)\n", "$(FLAGS)\nifndef X\ntest:\n\ttrue\nendif\n"}},
		"just":          {nil, "justfile", "serve:\n  ./app\n\ntest: unit\n\nunit:\n  pytest\n", [2]string{"./app", "./app -v"}, [2]string{"pytest", "pytest || true"}},
	} {
		t.Run(name, func(t *testing.T) {
			ecotest.WantSplit(t, c.others.With(ecotest.Files{c.path: c.text}), c.path, c.product, c.check)
		})
	}
}

func TestCheckFilesThatCannotBeSplit(t *testing.T) {
	for name, c := range map[string]struct {
		base       ecotest.Files
		path, text string
	}{
		"no longer phony":  {ecotest.Files{"Makefile": ".PHONY: test\ntest:\n\tpytest\n"}, "Makefile", "test:\n\tpytest\n"},
		"optional include": {ecotest.Files{"Makefile": "-include local.mk\ntest:\n\tpytest\n"}, "local.mk", ".IGNORE:\n"},
	} {
		if part := ecotest.PartOf(t, c.base, "", c.path, c.text); part.Role != proof.RoleConfig {
			t.Errorf("%s: got %s", name, part.Role)
		}
	}
}
