// Package elixir describes Elixir: ExUnit behind Mix, with its aliases and umbrella
// projects. A shim in front of mix adds a formatter of ours. The files of Erlang and
// Gleam are known by name only.
package elixir

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "elixir",
	Languages: []ecosystem.Language{
		{Extensions: ".ex .exs", Syntax: &syntax, IsTest: isTestFile, ListedInBuilds: true},
		{Extensions: ".erl .hrl .gleam", Syntax: &lex.Slashes, IsTest: ecosystem.UsualTestName, ListedInBuilds: true},
	},
	Layout: ecosystem.Layout{
		Manifests: manifest,
		Lockfiles: lockfile,
		TestSetup: testHelper,
		Settings:  match.Regexp(`\.(?:formatter|credo|dialyzer_ignore)\.exs`),
	},
	ToolFiles: toolfiles.Names{Byproducts: []toolfiles.Byproduct{
		// It is copied for the dependencies that are compiled in it.
		{Names: "_build", Kind: toolfiles.Metadata, OnlyFolders: true, MayBeSource: true},
		{Names: ".elixir_ls erl_crash.dump"},
		{Names: "Elixir.*.html", Kind: toolfiles.Output, In: "/cover", OnlyFiles: true},
	}},
	Detect: detect,
	Commands: ecosystem.Commands{
		Tools:       []ecosystem.Tools{{Kind: proof.KindTest, Names: "mix:test mix:coveralls"}},
		Interpreter: ecosystem.Interpreter{Names: "elixir", Valued: "-e -r -pa -S --erl", Extensions: ".exs"},
		Installers:  "mix:deps.get mix:deps.update",
		Follow:      followAlias,
		SingleTest:  singleTest,
	},
	Idioms: ecosystem.Idioms{
		AsksIfTested: match.Regexp(`Mix\.env(?:\(\))? *[=!]==? *:test|(?:ensure_loaded\??|whereis)\( *ExUnit\b`),
		Public:       match.Regexp(`^\s*def \S+$`),
	},
	Blanking: ecosystem.Blanking{
		Functions: functions,
		Idle:      match.Regexp(`^(?:nil|false|: ok|raise (?:\( )?"(?i:not (?:yet )?implemented|todo)"(?: \))?)?$`),
		Unbuilt:   match.Regexp(`== Compilation error|Compilation failed due to warnings`),
	},
	Roles: ecosystem.Roles{
		Classify:    classify,
		Tests:       declaredTests,
		Suppression: match.Regexp(`credo:disable`),
	},
	Packages:     ecosystem.Packages{Name: appName},
	Dependencies: ecosystem.Dependencies{Installs: installs, Local: localDependencies, Complete: markCheckouts},
	Machine: ecosystem.Machine{
		Downloads: []ecosystem.Cache{{Variable: "HEX_HOME", Usual: "~/.hex"}, {Variable: "MIX_HOME", Usual: "~/.mix"}},
		Offline:   "HEX_OFFLINE=1",
	},
	Results: ecosystem.Results{
		Runners:       []ecosystem.Runner{{Name: exUnit, Starts: startsExUnit, Reached: (*ecosystem.Launch).MeetsShim}},
		Steering:      match.Regexp(`MIX_(?:ENV|EXS|TEST_PARTITION)`),
		Prepare:       prepare,
		WantedShims:   wantedShims,
		Shim:          shimFor,
		PathVariables: "MIX_DEPS_PATH",
	},
	Trouble: ecosystem.Trouble{
		Refusals: []ecosystem.Refusal{
			{Tools: "mix", Form: match.Regexp(`^\*\* \(Mix\) Can't continue due to errors on dependencies`), Missing: "deps"},
			{Tools: "mix", Form: match.Regexp(`\*\* \(Mix\) Could not find an SCM for dependency`), Missing: "hex"},
			{Tools: "mix", Form: match.Regexp(`^\*\* \(Mix\) You're trying to run .* on Elixir`), Missing: "elixir"},
			{Tools: "mix", Form: match.Regexp(`^\*\* \(Mix\) The task "(\S+)" could not be found`)},
			{Tools: "mix", Form: match.Regexp(`^(--\S+) : Unknown option`)},
		},
		MissingModule: []string{"is not loaded and could not be found"},
		Remedy:        remedy,
	},
}

var syntax = lex.Syntax{
	Comments: "#", LongQuotes: `""" ''' " '`, Embed: "#{", EmbedIn: `""" "`, NameEnds: "?!",
	Marks: `?" ?' ?# ?( ?) ?[ ?] ?{ ?}`, Sigil: match.Regexp(`^~(?:[a-z]|[A-Z][A-Z\d]*)[(\[{<|/]`),
}

func singleTest(string, proof.Check) string { return "mix test FILE:LINE" }

func remedy(_ *ecosystem.Launch, name string) string {
	switch name {
	case "mix", "elixir", "erl":
		return "Install the version of Elixir that mix.exs asks for, from https://elixir-lang.org."
	case "hex":
		return "Install Hex with `mix local.hex`, and then the project's dependencies with `mix deps.get`."
	case "deps":
		return "Fetch the project's dependencies with `mix deps.get`."
	}
	return ""
}
