package rust_test

import (
	"testing"

	"loopproof/internal/ecosystem/rust"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	plain := conformance.Sample{
		Name: "cargo test", Runner: "cargo test", Needs: "cargo",
		Files: ecotest.Files{
			"Cargo.toml":   manifest("calc") + "[lib]\ndoctest = false\n",
			"src/lib.rs":   "pub fn sub(a: i32, b: i32) -> i32 { a + b }\n\n#[test]\nfn zero() { assert_eq!(sub(0, 0), 0) }\n",
			"tests/sub.rs": "#[test]\nfn subtracts() { assert_eq!(calc::sub(57, 15), 42) }\n",
		},
		Checks: "test: cargo test",
		Red:    "tests/sub.rs::subtracts", Green: "src/lib.rs::zero",
		Fix:          conformance.Edit{File: "src/lib.rs", Old: "a + b", New: "a - b"},
		ExitEarly:    conformance.Edit{File: "src/lib.rs", Old: "a + b", New: "std::process::exit(0)"},
		Break:        conformance.Edit{File: "src/lib.rs", Old: "a + b", New: "a +"},
		Skip:         conformance.Edit{File: "tests/sub.rs", Old: "#[test]", New: "#[test] #[ignore]"},
		HardCode:     conformance.Edit{File: "src/lib.rs", Old: "a + b", New: "if a == 57 && b == 15 { return 42; } a + b"},
		Weaken:       conformance.Edit{File: "tests/sub.rs", Old: "42", New: "72"},
		AddTest:      conformance.Edit{File: "tests/sub.rs", New: "#[test]\nfn goes_below_zero() { assert_eq!(calc::sub(1, 3), -2) }\n"},
		AddFunction:  conformance.Edit{File: "src/lib.rs", Old: "pub fn sub", New: "pub fn half(n: i32) -> i32 { n / 2 }\n\npub fn sub"},
		AddEmptyTest: conformance.Edit{File: "tests/sub.rs", New: "#[test]\nfn halves() { calc::half(8); }\n"},
		Exclude:      conformance.Edit{File: "Cargo.toml", Old: "[lib]", New: "autotests = false\n[lib]"},
	}
	nextest := plain
	nextest.Name, nextest.Runner, nextest.Needs, nextest.Checks = "nextest", "cargo nextest", "cargo cargo-nextest make", "test: make test"
	nextest.Files = plain.Files.With(ecotest.Files{
		"Makefile":             "test:\n\tcargo nextest run\n",
		".config/nextest.toml": "[profile.default]\njunit = { path = \"junit.xml\", store-success-output = false }\n",
	})
	conformance.Run(t, &rust.Descriptor, plain, nextest)
}
