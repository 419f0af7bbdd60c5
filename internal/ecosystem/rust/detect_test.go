package rust_test

import (
	"testing"

	"loopproof/internal/testkit/ecotest"
)

const (
	crate    = "[package]\nname = \"a\"\n"
	rustTest = "#[test]\nfn a() {}\n"
)

func TestDetect(t *testing.T) {
	for name, c := range map[string]struct {
		files ecotest.Files
		want  string
	}{
		"cargo":               {ecotest.Files{"Cargo.toml": crate, "src/lib.rs": rustTest}, "test: cargo test"},
		"cargo without tests": {ecotest.Files{"Cargo.toml": crate, "src/lib.rs": "", "clippy.toml": ""}, "typecheck: cargo check; lint: cargo clippy"},
		"cargo workspace": {
			ecotest.Files{"Cargo.toml": "[workspace]\nmembers = [\"crates/*\"]\n", "crates/a/Cargo.toml": crate, "crates/a/src/lib.rs": rustTest},
			"test: cargo test --workspace",
		},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantChecks(t, c.files, "", c.want) })
	}
}
