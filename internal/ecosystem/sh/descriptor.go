// Package sh knows shell scripts by name, and the tools that test and lint them.
// It detects no checks.
package sh

import (
	"path"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "sh",
	Languages: []ecosystem.Language{{
		Extensions: ".sh .bash .zsh .ksh .bats",
		Syntax:     &syntax,
		IsTest:     isTestFile,
		PathLines:  ecosystem.Uncommented,
		Shell:      true,
	}},
	Layout: ecosystem.Layout{
		Settings:      match.Regexp(`\.shellcheckrc(\..+)?`),
		TestLibraries: "bats bats-core bats-assert bats-support shunit2",
	},
	Commands: ecosystem.Commands{
		Tools:       []ecosystem.Tools{{Kind: proof.KindLint, Names: "shellcheck shfmt"}},
		Interpreter: ecosystem.Interpreter{Names: "bats", Extensions: ".sh"},
	},
	Idioms: ecosystem.Idioms{HidesFailure: match.Regexp(`\btrap( +['"].*\bexit\b)|\bset( +\+e)`), Disarmed: ":$1$2"},
	Roles:  ecosystem.Roles{Suppression: match.Regexp(`shellcheck +disable`)},
}

var syntax = lex.Syntax{
	Comments: "#", AfterSpace: true, LongQuotes: `"`, RawQuotes: "'", Heredoc: match.Regexp(`^<<-? ?\\?["']?([A-Z_a-z]\w*)["']?`),
}

func isTestFile(p string) bool { return path.Ext(p) == ".bats" || ecosystem.UsualTestName(p) }
