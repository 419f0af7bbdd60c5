// Package ruby describes Ruby: RSpec and minitest, behind rake, Bundler and Rails. Every
// Ruby process of a check loads our hook by way of RUBYLIB.
package ruby

import (
	"embed"
	"fmt"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

//go:embed hooks
var hooks embed.FS

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "ruby",
	Languages: []ecosystem.Language{
		{Extensions: ".rb .rake", Syntax: &syntax, IsTest: ecosystem.UsualTestName, EitherQuote: match.Regexp(`^[^\\#\n]*$`)},
	},
	Layout: ecosystem.Layout{
		Manifests: "Gemfile",
		Lockfiles: "Gemfile.lock",
		TestSetup: "spec_helper.rb rails_helper.rb test_helper.rb",
		Settings:  match.Regexp(`\.rspec(-local)?|\.rubocop(_todo)?\.yml|\.simplecov`),
	},
	ToolFiles: toolfiles.Names{Byproducts: []toolfiles.Byproduct{
		{Names: ".bundle", Kind: toolfiles.Metadata, OnlyFolders: true, MayBeSource: true},
		{Names: "bundle", Kind: toolfiles.Dependencies, In: "/vendor", OnlyFolders: true, MayBeSource: true},
		// RSpec's record of the last run, under the names that its own and Bundler's templates give it.
		{Names: "examples.txt", Kind: toolfiles.Output, In: "/spec", OnlyFiles: true},
		{Names: ".rspec_status", Kind: toolfiles.Output, OnlyFiles: true},
		// What Rails writes as it starts in the test environment.
		{Names: "test.log", Kind: toolfiles.Output, In: "/log", OnlyFiles: true},
		{Names: "development_secret.txt local_secret.txt", Kind: toolfiles.Output, In: "/tmp", OnlyFiles: true},
		{Names: "bootsnap", In: "/cache", OnlyFolders: true},
		{Names: "test.sqlite3 test.sqlite3[-_]*", Kind: toolfiles.Output, In: "/db", OnlyFiles: true},
		{Names: "test.sqlite3 test.sqlite3[-_]*", Kind: toolfiles.Output, In: "/storage", OnlyFiles: true},
		// SimpleCov's folder, and its own files in one that also holds source.
		{Names: "coverage", Kind: toolfiles.Output, Mark: ".resultset.json", MayBeSource: true},
		{Names: ".resultset.json .resultset.json.lock .last_run.json", Kind: toolfiles.Output, In: "/coverage", OnlyFiles: true},
	}},
	Detect: detect,
	Commands: ecosystem.Commands{
		Tools: []ecosystem.Tools{
			{Kind: proof.KindTest, Names: "rspec minitest rails:test rails:t"},
			{Kind: proof.KindLint, Names: "rubocop"},
		},
		SettingsFlags: "-O --options",
		LoaderFlags:   "-r --require",
		Launchers:     []shell.Launcher{{Names: "bundle:exec", Direct: true}, {Length: railsLauncher}},
		Interpreter:   ecosystem.Interpreter{Names: "ruby", Valued: "-r -I", Extensions: ".rb"},
		TaskRunners:   "rake",
		Follow:        follow,
		SingleTest:    singleTest,
	},
	Idioms: ecosystem.Idioms{
		AsksIfTested: match.Regexp(`defined\?[( ]+(?:::)?(?:RSpec|Minitest)\b|Rails\.env\.test\?|(?:\bcaller(?:_locations)?\b|\$0|\$PROGRAM_NAME)` + ecosystem.NamesTests),
		Private:      match.Regexp(`(?m)^\s*(?:private|protected)\s*$`),
		AnyType:      match.Regexp(`\bT\.unsafe\(`),
		Public:       match.Regexp(`^\s*def (?:self\.)?[a-z]\S*$`),
	},
	Blanking: ecosystem.Blanking{
		Functions: functions,
		Idle:      match.Regexp(`^(?:(?:return ?)?(?:nil|false)?|(?:raise|fail) (?:\( )?NotImplementedError\b.*)(?: ;)?$`),
		Unbuilt:   match.Regexp(`SyntaxError|syntax error`),
	},
	Roles: ecosystem.Roles{
		Classify:    classify,
		Repoint:     repoint,
		Suppression: match.Regexp(`rubocop:(?:disable|todo)`),
	},
	Dependencies: ecosystem.Dependencies{Installs: installs, Local: localGems},
	Machine:      ecosystem.Machine{Homes: "GEM_HOME RBENV_ROOT"},
	Results: ecosystem.Results{
		Runners: []ecosystem.Runner{
			{Name: "rspec", Starts: startsRSpec, Reached: hookLoads},
			{Name: "minitest", Starts: startsMinitest, Reached: minitestReached},
		},
		Prepare:       prepare,
		Hooks:         &hooks,
		Carriers:      []results.Carrier{{Variable: "RUBYLIB"}},
		ReportFiles:   "rspec.xml",
		PathVariables: "RUBYLIB BUNDLE_GEMFILE",
	},
	Trouble: ecosystem.Trouble{
		Pins: []ecosystem.Pin{
			{Files: ".ruby-version", Programs: "ruby bundle rake rspec", Load: "Run `rbenv install`, and `eval \"$(rbenv init -)\"`"},
		},
		Refusals: []ecosystem.Refusal{
			{Tools: "bundle rails", Form: match.Regexp(`^(?:.*: )?Could not find (?:gem '.+' |.+ in (?:locally installed gems|any of the sources))`), Missing: "gems"},
			{Tools: "bundle", Form: match.Regexp(`can't find executable (\S+) for gem \S+ .* is not currently included in the bundle`), Missing: "$1"},
			{Tools: "rspec", Form: match.Regexp(`^\S*/rspec:\d+:in .*cannot load such file -- rspec/core`), Missing: "rspec"},
			{Tools: "rake", Form: match.Regexp(`^Don't know how to build task '(.+?)'`)},
			{Tools: "rake", Form: match.Regexp(`^No Rakefile found`)},
			{Tools: "rake rspec", Form: match.Regexp(`^invalid option: (\S+)`)},
		},
		NotFound:      match.Regexp(`^bundler: command not found: (\S+)$`),
		MissingModule: []string{"cannot load such file -- "},
		Remedy:        remedy,
	},
}

var syntax = lex.Syntax{
	Comments: "#", Block: [2]string{"=begin", "\n=end"}, LongQuotes: "\" ' `", Embed: "#{", EmbedIn: "\" `", Regexps: true, NameEnds: "?!",
	Marks:   "$' $\" $` $/ ?' ?\" ?/ ?# :/ :`",
	Heredoc: match.Regexp(`^<<(?:[~-]["']?|["'])?([A-Z_]\w*)["']?`), Percent: match.Regexp(`^%[qQwWiIrsx]?[(\[{<|!/]`),
}

func singleTest(tool string, c proof.Check) string {
	bundled := strings.HasPrefix(c.Command, bundleExec)
	switch {
	case strings.HasPrefix(tool, "rails:"):
		return railsStub + " test FILE -n test_name"
	case tool == "rspec" && bundled:
		return bundleExec + "rspec FILE -e 'example name'"
	case tool == "rspec":
		return "rspec FILE -e 'example name'"
	case tool == "minitest" && bundled:
		return bundleExec + "ruby -Ilib -Itest FILE -n test_name"
	case tool == "minitest":
		return "ruby -Ilib -Itest FILE -n test_name"
	}
	return ""
}

func remedy(_ *ecosystem.Launch, name string) string {
	switch name {
	case "ruby":
		return "Install Ruby from https://www.ruby-lang.org."
	case "bundle":
		return "Install Ruby, and then Bundler with `gem install bundler`."
	case "gems":
		return "Install the project's gems with `bundle install`."
	case "rspec", "rake", "rails", "rubocop":
		return fmt.Sprintf("Install %s with `gem install %[1]s`, or add it to the Gemfile and run `bundle install`.", name)
	}
	return ""
}
