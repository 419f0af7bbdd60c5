// Package other knows, by name alone, the languages that have no folder of their
// own. It detects no checks. A language that gets a folder leaves these lists.
package other

import (
	"path"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "other",
	Languages: []ecosystem.Language{
		{
			Extensions:     ".cs .swift .dart .zig .d .v .sv .sol .proto .glsl .wgsl",
			Syntax:         &lex.Slashes,
			IsTest:         ecosystem.UsualTestName,
			Suppression:    match.Regexp(`#pragma warning disable.*`),
			ListedInBuilds: true,
		},
		{
			// In these, // may be an operator, or indentation may matter, so all of their text is taken for code.
			Extensions:     ".fs .vb .lua .hs .ml .mli .elm .vhd .sql .bat .cmd .fish .tcl .awk .f90 .lisp .el .scm .rkt .gd",
			Syntax:         &lex.Syntax{Quotes: `" '`, LongQuotes: `"""`},
			IsTest:         ecosystem.UsualTestName,
			ListedInBuilds: true,
		},
		{
			Extensions:     ".pl .pm .t .r .jl .cr .nim .ps1 .tf .pyx",
			Syntax:         &lex.Hashes,
			IsTest:         isTestFile,
			ListedInBuilds: true,
		},
	},
	Layout: ecosystem.Layout{Settings: match.Regexp(`\.swiftlint\.yml`)},
	Commands: ecosystem.Commands{
		Tools:       []ecosystem.Tools{{Kind: proof.KindLint, Names: "swiftlint"}},
		Interpreter: ecosystem.Interpreter{Names: "perl lua Rscript pwsh awk", Valued: "-I"},
	},
	Idioms:  ecosystem.Idioms{AsksIfTested: match.Regexp(`\bTest(?:2::|::(?:More|Builder)\b)|\bHARNESS_ACTIVE\b`)},
	Roles:   ecosystem.Roles{Suppression: match.Regexp(`swiftlint:disable`)},
	Results: ecosystem.Results{ReportFolders: "TestResults"},
}

func isTestFile(p string) bool { return path.Ext(p) == ".t" || ecosystem.UsualTestName(p) }
