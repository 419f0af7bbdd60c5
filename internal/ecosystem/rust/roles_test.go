package rust_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

func TestRolesInRust(t *testing.T) {
	ecotest.WantRoles(t, ecotest.Files{
		"Cargo.toml": crate, "src/lib.rs": "mod ops;\n#[cfg(test)]\nmod checks;\n", "src/ops.rs": "", "src/checks.rs": rustTest, "tests/it.rs": rustTest,
	}, "", map[string]proof.Role{
		"src/lib.rs": proof.RoleSource, "src/ops.rs": proof.RoleSource, "Cargo.toml": proof.RoleSource, "src/checks.rs": proof.RoleTest, "tests/it.rs": proof.RoleTest,
		"tests/common/mod.rs": proof.RoleSupport, ".cargo/config.toml": proof.RoleConfig,
	})
}

func TestMixedFiles(t *testing.T) {
	const library = "/// ```\n/// assert_eq!(a::f(), 1);\n/// ```\npub fn f() -> u8 { 0 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert!(super::f() > 0); }\n}\n"
	cargo := ecotest.Files{"Cargo.toml": crate}
	for name, c := range map[string]struct {
		others         ecotest.Files
		path, text     string
		product, check [2]string
	}{
		"inline rust test": {cargo, "src/lib.rs", library, [2]string{"{ 0 }", "{ 2 }"}, [2]string{"super::f() > 0", "true"}},
		"rust doctest":     {cargo, "src/lib.rs", library, [2]string{"{ 0 }", "{ 2 }"}, [2]string{"f(), 1", "f(), 2"}},
		"cargo":            {nil, "Cargo.toml", crate + "[lib]\ntest = true\n", [2]string{`"a"`, `"b"`}, [2]string{"true", "false"}},
	} {
		t.Run(name, func(t *testing.T) {
			ecotest.WantSplit(t, c.others.With(ecotest.Files{c.path: c.text}), c.path, c.product, c.check)
		})
	}
}
