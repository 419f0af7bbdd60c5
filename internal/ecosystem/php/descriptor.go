// Package php describes PHP: PHPUnit, behind Composer's scripts and vendor/bin. Every
// PHP process of a check loads our hook by way of PHP_INI_SCAN_DIR.
package php

import (
	"embed"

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
	Name: "php",
	Languages: []ecosystem.Language{
		{Extensions: ".php", Syntax: &syntax, IsTest: ecosystem.UsualTestName, EitherQuote: match.Regexp(`^[^\\$\n]*$`), ListedInBuilds: true},
	},
	Layout: ecosystem.Layout{
		Manifests:        manifest,
		Lockfiles:        lockfile,
		Settings:         match.Regexp(`phpunit[\w.-]*\.xml(\.dist)?|phpstan.*\.neon(\.dist)?`),
		TestLibraryPaths: match.Regexp(`(?:^|/)vendor/(?:phpunit/|sebastian/comparator/|bin/phpunit$)`),
	},
	ToolFiles: toolfiles.Names{Byproducts: []toolfiles.Byproduct{{Names: ".phpunit.cache .phpunit.result.cache"}}},
	Detect:    detect,
	Commands: ecosystem.Commands{
		Tools:       []ecosystem.Tools{{Kind: proof.KindTest, Names: phpunit + " pest paratest"}},
		LoaderFlags: "--bootstrap",
		Launchers:   []shell.Launcher{{Length: beforePHPUnit, Direct: true}, {Names: "composer:exec", Direct: true}},
		Interpreter: ecosystem.Interpreter{Names: "php", Valued: phpValued, Extensions: ".php"},
		Installers:  "composer:update composer:require",
		TaskRunners: composer,
		KindOfTask:  kindOfScript,
		Follow:      followComposer,
		SingleTest:  singleTest,
	},
	Idioms: ecosystem.Idioms{
		AsksIfTested: match.Regexp(`defined\( *["']_*PHPUNIT_|class_exists\( *["']?\\*PHPUnit\b|(?:\bdebug_backtrace\(|\$_SERVER\[["'](?:argv|SCRIPT_NAME))` + ecosystem.NamesTests),
		Public:       match.Regexp(`^\s*(?:(?:final|public|static) )*function &?\w+$`),
	},
	Blanking: ecosystem.Blanking{
		Functions: functions,
		Idle:      match.Regexp(`^(?:return(?: null| false| 0| ''| ""| \[ \]| \$this)? ;|throw new [^;]*(?i:not ?(?:yet )?implemented)[^;]*;)?$`),
		Unbuilt:   match.Regexp(`Parse error|syntax error|with return type must return a value`),
	},
	Roles: ecosystem.Roles{
		Classify:    classify,
		Tests:       declaredTests,
		Suppression: match.Regexp(`@phpstan-ignore|@psalm-suppress|phpcs:(?:ignore|disable)`),
	},
	Packages:     ecosystem.Packages{Name: packageName},
	Dependencies: ecosystem.Dependencies{Installs: installs, Local: localPackages},
	Machine: ecosystem.Machine{
		Downloads: []ecosystem.Cache{{Variable: "COMPOSER_CACHE_DIR", Usual: "~/.cache/composer"}},
		Homes:     "COMPOSER_HOME",
	},
	Results: ecosystem.Results{
		Runners:  []ecosystem.Runner{{Name: "PHPUnit", Starts: startsPHPUnit, Reached: hookLoads}},
		Steering: match.Regexp(`COMPOSER_SKIP_SCRIPTS`),
		Prepare:  prepare,
		Hooks:    &hooks,
		Carriers: []results.Carrier{{Variable: scanVariable}},
	},
	Trouble: ecosystem.Trouble{
		Refusals: []ecosystem.Refusal{
			{Tools: phpunit, Missing: "packages", Form: match.Regexp(
				`^Cannot open (?:file|bootstrap script) ".*vendor/autoload\.php"|^You need to set up the project dependencies using Composer`)},
			{Tools: phpunit, Missing: "php", Form: match.Regexp(`^This version of PHPUnit requires PHP|^PHPUnit requires the .* extensions`)},
			{Tools: phpunit, Form: match.Regexp(`^Unknown option "(\S+?)"`)},
			{Tools: composer, Form: match.Regexp(`^\s*(?:Command|Script) "(\S+)" is not defined`)},
		},
		MissingModule: []string{"Failed opening required"},
		Remedy:        remedy,
	},
}

var syntax = lex.Syntax{
	Comments: "// #", NotComments: "#[", Block: [2]string{"/*", "*/"}, LongQuotes: `" '`, NameBytes: "$",
	Heredoc: match.Regexp(`^<<< *["']?(\w+)["']?`), CodeAfterHeredoc: true,
}

func singleTest(tool string, c proof.Check) string {
	switch {
	case !phpunit.Has(tool):
		return ""
	case match.HasAnyPrefix(c.Command, "phpunit"):
		return "phpunit --filter testName FILE"
	}
	return "vendor/bin/phpunit --filter testName FILE"
}

func remedy(_ *ecosystem.Launch, name string) string {
	switch name {
	case "php":
		return "Install the version of PHP that the project asks for, with its dom, mbstring and xml extensions."
	case "composer":
		return "Install Composer from https://getcomposer.org."
	case "packages", "pest", "paratest":
		return "Install the project's packages with `composer install`."
	case "phpunit":
		return "Run `composer install`. If composer.json lacks PHPUnit, add it with `composer require --dev phpunit/phpunit`."
	}
	return ""
}
