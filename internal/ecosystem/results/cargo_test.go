package results

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/testenv"
)

func manifest(name string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
}

var crate = files{"Cargo.toml": manifest("c"), "src/lib.rs": "#[test] fn a() { assert_eq!(1, 1) }\n"}

func TestCargo(t *testing.T) {
	t.Parallel()
	lib := func(body string) files { return files{"src/lib.rs": body} }
	play(t, "cargo test", crate, func(t *testing.T, _ string) { testenv.Need(t, "cargo") }, []scenario{
		{name: "statuses", outcome: failed, tests: "+later, -m::tests::b, ~m::tests::c, +m::tests::d, +src/lib.rs - f, -src/lib.rs - f #2",
			files: files{
				"src/lib.rs":  "mod m;\n/// ```\n/// c::f();\n/// ```\n///\n///\n///\n///\n///\n/// ```\n/// panic!();\n/// ```\npub fn f() {}\n",
				"src/m.rs":    `mod tests { #[test] fn b() { panic!("wrong sum") } #[test] #[ignore] fn c() {} #[test] #[should_panic] fn d() { panic!() } }`,
				"tests/it.rs": "#[test] fn later() {}"},
			more: func(t *testing.T, o observed) {
				b := o.test(t, "src/lib.rs::m::tests::b")
				equal(t, "file", b.File, "src/m.rs")
				contains(t, "excerpt", b.Output, "wrong sum")
				equal(t, "doc", o.test(t, "doc:c::src/lib.rs - f").Doc, true)
			}},
		{name: "workspace", command: "cargo test -q --workspace --tests 2>/dev/null | grep 'test result'", outcome: passed, tests: "+a, +it, +it", prints: "1 passed",
			files: files{"Cargo.toml": manifest("c") + "[workspace]\nmembers = [\"d\"]\n", "d/Cargo.toml": manifest("d"), "d/src/lib.rs": "",
				"tests/it.rs": "#[test] fn it() {}", "d/tests/it.rs": "#[test] fn it() {}"},
			more: func(t *testing.T, o observed) { equal(t, "file", o.test(t, "d/tests/it.rs::it").File, "d/tests/it.rs") }},
		{name: "uncaptured", command: "cargo test -v --lib -- --nocapture --test-threads 1", outcome: failed, tests: "+a, -b",
			files: lib(`#[test] fn a() { println!("running 1 test\ntest x ... FAILED\ntest result: FAILED. 0 passed; 1 failed") } #[test] fn b() { println!("ok"); panic!() }`)},
		{name: "compile error", files: lib("fn f() { nope() }"), command: "cargo test --lib", outcome: failed, broken: "src/lib.rs", incomplete: "build failed",
			more: func(t *testing.T, o observed) {
				contains(t, "excerpt", o.Report.Broken[0].Output, "cannot find function `nope`")
			}},
		{name: "nothing selected", command: "cargo test --no-run && cargo test --lib none", outcome: failed},
		{name: "exit", command: "cargo test -- --test-threads=1", files: lib("#[test] fn a() { std::process::exit(0) }"), outcome: failed, tests: "-a", incomplete: "ended before"},
		{name: "tests off", files: files{"Cargo.toml": manifest("c") + "[lib]\ntest = false\n"}, outcome: failed},
		{name: "runner replaced", command: "cargo test --lib", files: files{".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n"}, outcome: failed, incomplete: "no results came"},
		{name: "own harness", command: "cargo test --tests", outcome: passed, tests: "+a, +it",
			files: files{"Cargo.toml": manifest("c") + "[[test]]\nname = \"it\"\nharness = false\n", "tests/it.rs": "fn main() {}"}},
		{name: "unknown command", command: "cargo tset", outcome: errored, cause: proof.BadArguments},
		{name: "unknown harness option", command: "cargo test --lib -- --bogus", outcome: errored, cause: proof.BadArguments},
		{name: "missing toolchain", needs: "rustup", command: "cargo +absent test", outcome: errored, cause: proof.MissingTool},
	})
}

func TestCargoRebuildsOnlyTheProject(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "cargo")
	root := t.TempDir()
	crate.write(t, root)
	files{
		"Cargo.toml":                      manifest("c") + "[dependencies]\ndep = \"0.1\"\n",
		".cargo/config.toml":              "[source.crates-io]\nreplace-with = \"v\"\n[source.v]\ndirectory = \"vendor\"\n",
		"vendor/dep/Cargo.toml":           manifest("dep"),
		"vendor/dep/src/lib.rs":           "",
		"vendor/dep/.cargo-checksum.json": `{"files":{}}`,
	}.write(t, root)
	scenario{outcome: passed, tests: "+a", prints: "Compiling dep"}.verify(t, check(t, root, "cargo test --lib"))
	disguise(t, filepath.Join(root, "src/lib.rs"), "1", "2")
	again := check(t, root, "cargo test --lib")
	scenario{outcome: failed, tests: "-a"}.verify(t, again)
	equal(t, "dependency rebuilt", strings.Contains(again.output, "Compiling dep"), false)
}

func TestRunnersPastTheShims(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "cargo")
	path := func(tool string) string {
		found, err := exec.LookPath(tool)
		must(t, err)
		return found
	}
	play(t, "", nil, nil, []scenario{
		{name: "cargo", command: path("cargo") + " test --lib", files: crate, outcome: passed, tests: "+a"},
		{name: "go", command: path("go") + " test || true", outcome: failed, tests: "+TestA, -TestB", incomplete: "exited 0",
			files: files{"go.mod": "module m\n", "a_test.go": goFile("", "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { t.Fail() }")}},
	})
}
