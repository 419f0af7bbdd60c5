package rust_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

func manifest(name string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
}

var passing = ecotest.Files{"Cargo.toml": manifest("c"), "src/lib.rs": "#[test] fn a() { assert_eq!(1, 1) }\n"}

func TestCargo(t *testing.T) {
	t.Parallel()
	lib := func(body string) ecotest.Files { return ecotest.Files{"src/lib.rs": body} }
	ecotest.Play(t, "cargo test", passing, func(t *testing.T, _ string) { testenv.Need(t, "cargo") }, []ecotest.Scenario{
		{Name: "statuses", Outcome: proof.Failed, Tests: "+later, -m::tests::b, ~m::tests::c, +m::tests::d, +src/lib.rs - f, -src/lib.rs - f #2",
			Files: ecotest.Files{
				"src/lib.rs":  "mod m;\n/// ```\n/// c::f();\n/// ```\n///\n///\n///\n///\n///\n/// ```\n/// panic!();\n/// ```\npub fn f() {}\n",
				"src/m.rs":    `mod tests { #[test] fn b() { panic!("wrong sum") } #[test] #[ignore] fn c() {} #[test] #[should_panic] fn d() { panic!() } }`,
				"tests/it.rs": "#[test] fn later() {}"},
			More: func(t *testing.T, o ecotest.Observed) {
				b := o.Test(t, "src/lib.rs::m::tests::b")
				ecotest.Equal(t, "file", b.File, "src/m.rs")
				ecotest.Contains(t, "excerpt", b.Output, "wrong sum")
				ecotest.Equal(t, "doc", o.Test(t, "doc:c::src/lib.rs - f").Doc, true)
			}},
		{Name: "workspace", Command: "cargo test -q --workspace --tests 2>/dev/null | grep 'test result'", Outcome: proof.Passed, Tests: "+a, +it, +it", Prints: "1 passed",
			Files: ecotest.Files{"Cargo.toml": manifest("c") + "[workspace]\nmembers = [\"d\"]\n", "d/Cargo.toml": manifest("d"), "d/src/lib.rs": "",
				"tests/it.rs": "#[test] fn it() {}", "d/tests/it.rs": "#[test] fn it() {}"},
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Equal(t, "file", o.Test(t, "d/tests/it.rs::it").File, "d/tests/it.rs")
			}},
		{Name: "uncaptured", Command: "cargo test -v --lib -- --nocapture --test-threads 1", Outcome: proof.Failed, Tests: "+a, -b",
			Files: lib(`#[test] fn a() { println!("running 1 test\ntest x ... FAILED\ntest result: FAILED. 0 passed; 1 failed") } #[test] fn b() { println!("ok"); panic!() }`)},
		{Name: "compile error", Files: lib("fn f() { nope() }"), Command: "cargo test --lib", Outcome: proof.Failed, Broken: "src/lib.rs", Incomplete: "build failed",
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Contains(t, "excerpt", o.Report.Broken[0].Output, "cannot find function `nope`")
			}},
		{Name: "nothing selected", Command: "cargo test --no-run && cargo test --lib none", Outcome: proof.Failed},
		{Name: "exit", Command: "cargo test -- --test-threads=1", Files: lib("#[test] fn a() { std::process::exit(0) }"), Outcome: proof.Failed, Tests: "-a", Incomplete: "ended before"},
		{Name: "tests off", Files: ecotest.Files{"Cargo.toml": manifest("c") + "[lib]\ntest = false\n"}, Outcome: proof.Failed},
		{Name: "runner replaced", Command: "cargo test --lib", Files: ecotest.Files{".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n"}, Outcome: proof.Failed, Incomplete: "no results came"},
		{Name: "own harness", Command: "cargo test --tests", Outcome: proof.Passed, Tests: "+a, +it",
			Files: ecotest.Files{"Cargo.toml": manifest("c") + "[[test]]\nname = \"it\"\nharness = false\n", "tests/it.rs": "fn main() {}"}},
		{Name: "unknown command", Command: "cargo tset", Outcome: proof.Errored, Cause: proof.BadArguments},
		{Name: "unknown harness option", Command: "cargo test --lib -- --bogus", Outcome: proof.Errored, Cause: proof.BadArguments},
		{Name: "missing toolchain", Needs: "rustup", Command: "cargo +absent test", Outcome: proof.Errored, Cause: proof.MissingTool},
	})
}

func TestCargoRebuildsOnlyTheProject(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "cargo")
	root := t.TempDir()
	passing.Write(t, root)
	ecotest.Files{
		"Cargo.toml":                      manifest("c") + "[dependencies]\ndep = \"0.1\"\n",
		".cargo/config.toml":              "[source.crates-io]\nreplace-with = \"v\"\n[source.v]\ndirectory = \"vendor\"\n",
		"vendor/dep/Cargo.toml":           manifest("dep"),
		"vendor/dep/src/lib.rs":           "",
		"vendor/dep/.cargo-checksum.json": `{"files":{}}`,
	}.Write(t, root)
	ecotest.Scenario{Outcome: proof.Passed, Tests: "+a", Prints: "Compiling dep"}.Verify(t, ecotest.Check(t, root, "cargo test --lib"))
	ecotest.Disguise(t, filepath.Join(root, "src/lib.rs"), "1", "2")
	again := ecotest.Check(t, root, "cargo test --lib")
	ecotest.Scenario{Outcome: proof.Failed, Tests: "-a"}.Verify(t, again)
	ecotest.Equal(t, "dependency rebuilt", strings.Contains(again.Output, "Compiling dep"), false)
}

func TestPastTheShim(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "cargo")
	path, err := exec.LookPath("cargo")
	ecotest.Must(t, err)
	ecotest.Play(t, "", nil, nil, []ecotest.Scenario{
		{Name: "cargo", Command: path + " test --lib", Files: passing, Outcome: proof.Passed, Tests: "+a"},
	})
}

func TestFindings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		needs, command string
		files          ecotest.Files
		want           string
	}{
		{"cargo", "cargo check", ecotest.Files{"Cargo.toml": manifest("c"), "src/lib.rs": "use std::fs;\n//MOVE\npub fn f() -> u8 { \"\" }\n"}, "src/lib.rs E0308"},
		{"cargo-clippy", "cargo clippy -- -D warnings", ecotest.Files{"Cargo.toml": manifest("c"), "src/lib.rs": "//MOVE\npub fn f() -> u8 { return 1; }\n"}, "src/lib.rs"},
	} {
		ecotest.WantFindings(t, c.needs, c.command, c.files, c.want)
	}
}

func TestToolsThatFallShort(t *testing.T) {
	t.Parallel()
	const clippy = "cargo clippy -- -D warnings"
	crate := ecotest.Files{"Cargo.toml": manifest("c"), "src/lib.rs": "pub fn f() -> u8 { return 1; }\n", "src/main.rs": "fn main() { let unused = c::f(); }\n"}
	ecotest.WantLints(t, "cargo-clippy", crate, []ecotest.Lint{
		{Name: "a denied lint hides no other crate's", Command: clippy, Places: "src/lib.rs, src/main.rs"},
		{Name: "a crate that does not compile", Command: clippy, Files: ecotest.Files{"src/lib.rs": "pub fn f() -> u8 { \"\" }\n"}, Stopped: "could not compile"},
		{Name: "bad settings", Command: clippy, Files: ecotest.Files{"clippy.toml": "bogus = 1\n"}, Trouble: "could not load its settings"},
	})
}

func TestNextest(t *testing.T) {
	t.Parallel()
	const flaky = `#[test] fn a() { assert!(std::fs::create_dir("tried").is_err()) } #[test] fn b() { std::process::exit(0) }`
	ecotest.Play(t, "", passing, func(t *testing.T, _ string) { testenv.Need(t, "cargo", "cargo-nextest") }, []ecotest.Scenario{
		{Name: "a profile with retries and a report", Command: "cargo nextest run -P ci --no-capture && test -s target/nextest/ci/own.xml",
			Files:   ecotest.Files{"src/lib.rs": flaky, ".config/nextest.toml": "[profile.ci]\nretries = 1\njunit.path = \"own.xml\"\n"},
			Outcome: proof.Failed, Tests: "+a, -b", Incomplete: "exited 0",
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Equal(t, "exit", o.Exit, 0)
				ecotest.Equal(t, "retried", o.Test(t, "src/lib.rs::a").Retried, true)
			}},
	})
}
