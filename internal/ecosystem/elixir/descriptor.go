// Package elixir knows the files of Elixir and its kin by name. It detects no checks.
package elixir

import (
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "elixir",
	Languages: []ecosystem.Language{
		{
			Extensions:     ".ex .exs",
			Syntax:         formats.Syntax{HashComments: true, TripleQuotes: true},
			IsTest:         ecosystem.UsualTestName,
			ListedInBuilds: true,
		},
		{
			Extensions:     ".erl .hrl .gleam",
			Syntax:         formats.Syntax{TripleQuotes: true},
			IsTest:         ecosystem.UsualTestName,
			ListedInBuilds: true,
		},
	},
}
