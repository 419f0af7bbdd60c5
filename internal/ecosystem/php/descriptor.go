// Package php knows PHP's files by name. It detects no checks.
package php

import (
	"loopproof/internal/ecosystem"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "php",
	Languages: []ecosystem.Language{
		{
			Extensions:     ".php",
			Syntax:         &lex.Slashes,
			IsTest:         ecosystem.UsualTestName,
			ListedInBuilds: true,
		},
	},
	Layout:    ecosystem.Layout{Settings: match.Regexp(`phpunit\.xml(\.dist)?|phpstan.*\.neon(\.dist)?`)},
	ToolFiles: toolfiles.Names{Byproducts: []toolfiles.Byproduct{{Names: ".phpunit.cache .phpunit.result.cache"}}},
	Commands:  ecosystem.Commands{Interpreter: ecosystem.Interpreter{Names: "php", Valued: "-r"}},
	Roles:     ecosystem.Roles{Suppression: match.Regexp(`@phpstan-ignore`)},
}
