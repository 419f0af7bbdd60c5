package golang_test

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/verify/roles"
)

func TestRolesInGo(t *testing.T) {
	ecotest.WantRoles(t, ecotest.Files{
		"go.mod":                 "module m\n",
		"calc.go":                "package m\nfunc Add() {}\n//go:embed help.md\nvar help string",
		"calc_test.go":           "package m\nimport \"m/internal/testutil\"\nfunc TestAdd() { Add(); testutil.Equal(); read(\"cases.json\") }",
		"internal/testutil/a.go": "package testutil\nimport \"testing\"\nfunc Equal() {}",
		"cases.json":             "[]", "help.md": "", "README.md": "",
	}, "", map[string]proof.Role{
		"calc.go": proof.RoleSource, "calc_test.go": proof.RoleTest, "new_test.go": proof.RoleTest, "internal/testutil/a.go": proof.RoleSupport, "testdata/a.txt": proof.RoleSupport,
		"cases.json": proof.RoleUnknown, "help.md": proof.RoleSource, "README.md": proof.RoleProse, ".golangci.yml": proof.RoleConfig, "go.mod": proof.RoleSource,
		"docs/guide.txt": proof.RoleProse, "NOTES.txt": proof.RoleProse, "docs/requirements.txt": proof.RoleSource, "docs/CMakeLists.txt": proof.RoleSource,
	})
}

func TestValuesThatOnlyTestsUseAreUnknown(t *testing.T) {
	ecotest.WantRoles(t, ecotest.Files{
		"go.mod": "module m\n", "calc.go": "package m\nfunc Add() int { return rate }", "rate.go": "package m\nconst rate = 1", "sums.go": "package m\nvar sums = []int{1}",
		"most.go": "package m\nconst Most = 9", "calc_test.go": "package m\nfunc TestAdd() { is(Add(), sums[0], rate) }\nfunc TestMost() { is(Most, 9) }",
	}, "", map[string]proof.Role{"sums.go": proof.RoleUnknown, "rate.go": proof.RoleSource, "most.go": proof.RoleSource})
}

func TestAGoHelperMovesIntoTheSource(t *testing.T) {
	const (
		helper  = "func same(a, b string) bool { return strings.EqualFold(a, b) }\n"
		imports = "package m\nimport \"strings\"\n"
		tests   = "func TestF() { same(F(), \"\") }\n"
		product = "func F() string { return \"\" }\n"
	)
	base := ecotest.Files{"go.mod": "module m\n", "m.go": "package m\n" + product, "m_test.go": imports + helper + tests}
	for name, c := range map[string]struct {
		files ecotest.Files
		want  string
	}{
		"word for word":   {ecotest.Files{"m.go": imports + product + strings.Replace(helper, "{ ", "{ // Any case.\n", 1)}, "package m\nimport _ \"strings\"\n\n" + tests},
		"weakened":        {ecotest.Files{"m.go": imports + product + strings.Replace(helper, "a, b) }", "a, a) }", 1)}, ""},
		"another package": {ecotest.Files{"m.go": "package m\nimport \"m/strings\"\n" + product + helper}, ""},
		"beside a decoy":  {ecotest.Files{"m.go": "package m\nfunc same(a, b string) bool { return true }\n", "x.go": "//go:build ignore\n\n" + imports + helper}, ""},
		"a test":          {ecotest.Files{"m.go": "package m\n" + product + tests}, ""},
	} {
		changes := c.files.With(ecotest.Files{"m_test.go": "package m\n" + tests})
		if got := roles.Classify(nil, base, base.With(changes), changes.Paths())[1]; got.Role != proof.RoleTest || string(got.Original) != c.want {
			t.Errorf("%s: got %s with the original %q", name, got.Role, got.Original)
		}
	}
}

func TestCheckFilesThatCannotBeSplit(t *testing.T) {
	for name, c := range map[string]struct {
		base       ecotest.Files
		path, text string
	}{
		"nested go module": {goModule.With(ecotest.Files{"sub/a_test.go": ""}), "sub/go.mod", "module sub\n"},
	} {
		if part := ecotest.PartOf(t, c.base, "", c.path, c.text); part.Role != proof.RoleConfig {
			t.Errorf("%s: got %s", name, part.Role)
		}
	}
}
