// Package cpp knows the files of C, C++ and their kin by name. It detects no checks.
package cpp

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "cpp",
	Languages: []ecosystem.Language{
		{
			Extensions:     ".c .h .cc .cpp .cxx .hh .hpp .hxx .m .mm .s .asm .cu",
			Syntax:         &lex.Slashes,
			IsTest:         ecosystem.UsualTestName,
			ListedInBuilds: true,
		},
	},
	Layout:   ecosystem.Layout{Settings: match.Regexp(`\.clang-tidy`), TestLibraries: "googletest gtest catch2 Catch2 unity"},
	Commands: ecosystem.Commands{Tools: []ecosystem.Tools{{Kind: proof.KindLint, Names: "clang-tidy clang-format"}}},
	Builds:   ecosystem.Builds{Compilers: "cc c++ gcc g++ clang clang++ ar ranlib ld strip cmake ninja"},
	Roles:    ecosystem.Roles{Suppression: match.Regexp(`NOLINT`)},
	Machine: ecosystem.Machine{
		BuildCaches: []ecosystem.Cache{{Variable: "CCACHE_DIR", Usual: "~/.cache/ccache"}},
	},
	Trouble: ecosystem.Trouble{Remedy: remedy},
}

func remedy(_ *ecosystem.Launch, name string) string {
	if name == "cc" {
		return "Install a C compiler; for Go, also set CGO_ENABLED=1."
	}
	return ""
}
