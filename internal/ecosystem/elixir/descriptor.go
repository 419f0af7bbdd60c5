// Package elixir knows the files of Elixir and its kin by name. It detects no checks.
package elixir

import (
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "elixir",
	Languages: []ecosystem.Language{
		{
			Extensions:     ".ex .exs",
			Syntax:         &lex.Hashes,
			IsTest:         ecosystem.UsualTestName,
			ListedInBuilds: true,
		},
		{
			Extensions:     ".erl .hrl .gleam",
			Syntax:         &lex.Slashes,
			IsTest:         ecosystem.UsualTestName,
			ListedInBuilds: true,
		},
	},
}
