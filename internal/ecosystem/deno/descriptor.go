// Package deno describes Deno: deno.json with its tasks and workspaces, and deno test,
// which a shim asks for a JUnit file. The languages are those of package node.
package deno

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/node"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name:    "deno",
	Borrows: &node.Descriptor,
	Layout:  ecosystem.Layout{Manifests: manifests, Lockfiles: "deno.lock", TestLibraryPaths: match.Regexp(`jsr\.io/@std/(?:assert|expect|testing)/`)},
	ToolFiles: toolfiles.Names{Byproducts: []toolfiles.Byproduct{
		{Names: "coverage cov_profile", Kind: toolfiles.Output, Mark: "html", MayBeSource: true},
	}},
	Detect: detect,
	Commands: ecosystem.Commands{
		Tools: []ecosystem.Tools{
			{Kind: proof.KindTest, Names: "deno:test"},
			{Kind: proof.KindTypecheck, Names: "deno:check"},
			{Kind: proof.KindLint, Names: "deno:lint deno:fmt"},
		},
		SettingsFlags: "--import-map",
		LoaderFlags:   "--preload --import --require",
		Interpreter:   ecosystem.Interpreter{Names: "deno", Valued: "-c --config --import-map --preload"},
		TaskRunners:   "deno",
		KindOfTask:    kindOfTask,
		Follow:        follow,
		SingleTest:    singleTest,
	},
	Roles:        ecosystem.Roles{Classify: classify},
	Packages:     ecosystem.Packages{Name: packageName},
	Dependencies: ecosystem.Dependencies{Fetches: fetches, Local: localPackages},
	Machine: ecosystem.Machine{
		Downloads: []ecosystem.Cache{{Variable: "DENO_DIR", Usual: "~/.cache/deno"}},
		Homes:     "DENO_DIR",
		Offline:   "DENO_NO_UPDATE_CHECK=1",
	},
	Results: ecosystem.Results{
		Runners:     []ecosystem.Runner{{Name: runner, Starts: startsTest, Reached: reached}},
		WantedShims: wantedShims,
		Shim:        shimFor,
	},
	Diagnostics: ecosystem.Diagnostics{
		Readable:    readable,
		Heading:     match.Regexp(`^(?:error: )?(TS\d+|SyntaxError)(?: \[ERROR\])?: (.+)`),
		Unformatted: match.Regexp(`^from (\S+\.\w+):$`),
		Noise: match.Regexp(`Task [\w:.-]+ \S|Check \S+\.\w+$|Checked \d+ files?$|Download https?://|error: (?:Type checking failed|Found \d+ not formatted|Test failed$)|` +
			`Stack backtrace:$|\s+\d+: (?:<unknown>|__libc_\w+)$|\s+at \./csu/`),
		Chatter: match.Regexp(`running \d+ tests? from |.* \.\.\.(?: (?:ok|ignored) \(\w+\))?$|ok \| \d+ passed`),
		Shortfalls: []ecosystem.Shortfall{
			{Tools: examiners, Lapse: ecosystem.NoInput, Form: match.Regexp(`^error: No target files found|^Warning No matching files found`)},
			{Tools: examiners, Lapse: ecosystem.BadSettings, Form: match.Regexp(`^error: (?:(?:Unable to|Failed to) (?:parse|deserialize)|Failed (?:deserializing|reading)|Error reading) .*config`)},
			{Tools: examiners, Lapse: ecosystem.Crashed, Form: match.Regexp(`^Deno has panicked`)},
			{Tools: examiners, Form: match.Regexp(`^error: (?:SyntaxError: |The module's source code could not be parsed|Module not found )|^Error (?:linting|checking): `)},
		},
	},
	Trouble: ecosystem.Trouble{
		Refusals: []ecosystem.Refusal{
			{Tools: "deno", Form: match.Regexp(`^Task not found: (\S+)`)},
			{Tools: "deno", Form: match.Regexp(`^error: deno task couldn't find deno\.json`)},
		},
		OptionTools:   "deno",
		HandsOn:       handsOn,
		MissingModule: []string{"Module not found ", "not a dependency and not in import map"},
		Remedy:        remedy,
	},
}

const (
	// manifests are in the order in which Deno looks for them.
	manifests = match.Words("deno.json deno.jsonc")
	examiners = match.Words("deno:check deno:lint deno:fmt")
)

// verb is the subcommand of a call of deno, and at its index. It is "" for any other program.
func verb(c shell.Command) (name string, at int) {
	for i := 1; i < len(c) && c.Name() == "deno"; i++ {
		if shell.IsOperand(c[i]) {
			return c[i], i
		}
	}
	return "", 0
}

func readable(c shell.Command) bool {
	name, _ := verb(c)
	return examiners.Has("deno:" + name)
}

// handsOn knows that the arguments after "run" may be a program's.
func handsOn(c shell.Command) int {
	if name, at := verb(c); name == "run" {
		return at
	}
	return -1
}

func singleTest(tool string, _ proof.Check) string {
	if tool == "deno:test" {
		return "deno test FILE --filter 'test name'"
	}
	return ""
}

func remedy(_ *ecosystem.Launch, name string) string {
	if name == "deno" {
		return "Install Deno from https://deno.com."
	}
	return ""
}
