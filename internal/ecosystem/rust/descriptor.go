// Package rust describes Rust: cargo's packages and workspaces, the tests inside
// source files, cargo test, whose text a shim reads, and nextest, which it asks for a report.
package rust

import (
	"path"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "rust",
	Languages: []ecosystem.Language{{
		Extensions:  ".rs",
		Syntax:      &syntax,
		Suppression: match.Regexp(`#!?\[\s*(?:cfg_attr\([^\]]*?,\s*)?(?:allow|expect|coverage)\s*\([^\]]*\]`),
	}},
	Layout: ecosystem.Layout{
		Manifests:         "Cargo.toml",
		Lockfiles:         "Cargo.lock",
		SupportFolders:    "proptest-regressions",
		Settings:          match.Regexp(`\.?clippy\.toml|\.?rustfmt\.toml|nextest\.toml|rust-toolchain(\.toml)?`),
		SettingsInFolders: ".cargo/config",
		TestLibraries:     "pretty_assertions",
	},
	ToolFiles: toolfiles.Names{
		BuildFolders:   "target",
		BuildManifests: "Cargo.toml",
		BuildMarks:     "CACHEDIR.TAG .rustc_info.json",
		BuildContents:  "debug release",
	},
	Detect: detect,
	Commands: ecosystem.Commands{
		Inspectors: match.Regexp(`^cargo (?:clippy|check|fmt .*--check)\b`),
		Tools: []ecosystem.Tools{
			{Kind: proof.KindTest, Names: "cargo:test cargo:t cargo:nextest"},
			{Kind: proof.KindTypecheck, Names: "cargo:check cargo:build"},
			{Kind: proof.KindLint, Names: "cargo:clippy cargo:fmt rustfmt"},
		},
		Valued:      "-C --manifest-path --color",
		FolderFlags: "--manifest-path",
		Covers:      cargoCovers,
		SingleTest:  singleTest,
	},
	Idioms: ecosystem.Idioms{
		AsksIfTested: match.Regexp(`cfg!\((?:not\()?test\)+|cfg\(not\(test\)\)|(?:thread::current\(\)|env::current_exe\(\))` + ecosystem.NamesTests),
		Public:       match.Regexp(`^\s*pub (?:\w+ )*fn \w+$`),
	},
	Blanking: ecosystem.Blanking{
		Functions: functions,
		Idle:      match.Regexp(`^(?:Ok \( \( \) \)|None|false|0|""|(?:todo|unimplemented|unreachable) ! \([^()]*\)|(?:Self|Default) :: default \( \)|(?:Vec|String) :: new \( \))?(?: ;)?$`),
		Unbuilt:   match.Regexp(`could not compile`),
	},
	Roles: ecosystem.Roles{
		Tests:         declaredTests,
		Classify:      classify,
		InlineTest:    inlineTest,
		LoadsExamples: match.Regexp(`doc = include_str!|doc=include_str!`),
	},
	Packages:     ecosystem.Packages{Name: crateName},
	Dependencies: ecosystem.Dependencies{Fetches: fetches, Local: localCrates},
	Machine: ecosystem.Machine{
		BuildCaches: []ecosystem.Cache{{Variable: "CARGO_TARGET_DIR", InProject: true}},
		Downloads:   []ecosystem.Cache{{Variable: "CARGO_HOME", Usual: "~/.cargo"}},
		Homes:       "CARGO_HOME RUSTUP_HOME",
		// Without a lockfile, cargo would ask.
		Offline: "CARGO_NET_OFFLINE=true",
	},
	Results: ecosystem.Results{
		Runners: []ecosystem.Runner{
			{Name: cargoTestRunner, Starts: startsCargoTest, Reached: (*ecosystem.Launch).MeetsShim, ReadOutput: readCargoText},
			{Name: nextestRunner, Starts: startsNextest, Reached: (*ecosystem.Launch).MeetsShim, NoTestsExit: 4},
		},
		Steering:      match.Regexp(`CARGO_TARGET_\w+_RUNNER|RUST_TEST_NOCAPTURE|NEXTEST_(?:RETRIES|NO_TESTS|MESSAGE_FORMAT)|INSTA_(?:UPDATE|FORCE_PASS)|UPDATE_EXPECT`),
		WantedShims:   wantedShims,
		Shim:          shimFor,
		ReportFolders: "target/nextest",
	},
	Diagnostics: ecosystem.Diagnostics{
		Readable:    readable,
		Shortfalls:  shortfalls,
		Builds:      builds,
		Unformatted: match.Regexp(`^Diff in (.+?)(?::\d+| at line \d+):$`),
		Noise: match.Regexp(`\s+(?:Compiling|Checking|Finished|Downloaded|Downloading|Locking|Updating|Blocking) |` +
			`error: (?:could not compile|aborting due to)|warning: (?:build failed|.* generated \d+ warning)|For more information about|Some errors have detailed`),
		Chatter: match.Regexp(`test .* \.\.\. (?:ok|ignored)|test result: ok|running \d+ tests?$|\s+(?:Running|Doc-tests) `),
	},
	Trouble: ecosystem.Trouble{
		Refusals: []ecosystem.Refusal{
			{Tools: "cargo", Form: match.Regexp("^error: no such (?:sub)?command: `(clippy|fmt|nextest|audit|deny|llvm-cov|tarpaulin|hack|insta|machete)`"), Missing: "cargo-$1"},
			{Tools: "cargo", Form: match.Regexp(`^error: 'cargo-(\w+)(?:\.exe)?' is not installed for the toolchain`), Missing: "cargo-$1"},
			{Tools: "cargo", Missing: "toolchain", Form: match.Regexp(`^error: (?:toolchain '.*' is not install|override toolchain '.*' is not installed|` +
				`rustup could not choose a version|could not download file from .*channel-rust|custom toolchain '.*' .*is not installed)`)},
			{Tools: "cargo", Form: match.Regexp("^error: linker `.*` not found"), Missing: "cc"},
			{Tools: "cargo", Form: match.Regexp(`^error: (?:could not find .Cargo\.toml.|no (?:test|bin|example) target named|package ID specification .* did not match)`)},
		},
		OptionTools:   "cargo",
		HandsOn:       handsOn,
		MissingModule: []string{"no matching package named ", "failed to download "},
		Remedy:        remedy,
	},
}

var syntax = lex.Syntax{
	Comments: "//", Block: [2]string{"/*", "*/"}, Nested: true, Quotes: "'", LongQuotes: `"`, Prefixes: "b c", Fenced: "r br cr", Lifetimes: true,
}

func isRust(p string) bool { return strings.EqualFold(path.Ext(p), ".rs") }
