// Package cpp describes C, C++ and their kin: CMake's projects and build folders, and
// CTest, within whose tests it finds the cases of GoogleTest and Catch2.
package cpp

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

const (
	headerExtensions = match.Words(".h .hh .hpp .hxx")
	unitExtensions   = match.Words(".c .cc .cpp .cxx .cu")
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "cpp",
	Languages: []ecosystem.Language{
		{Extensions: unitExtensions + " " + headerExtensions + " .m .mm .s .asm", Syntax: &syntax, IsTest: ecosystem.UsualTestName, ListedInBuilds: true},
		{Extensions: ".cmake", Syntax: &cmakeSyntax},
	},
	Layout: ecosystem.Layout{
		Manifests:     listsFile,
		Settings:      match.Regexp(`\.clang-tidy|CMake(?:User)?Presets\.json|CTestCustom\.cmake(\.in)?`),
		TestLibraries: "googletest gtest catch2 Catch2 unity",
	},
	ToolFiles: toolfiles.Names{Byproducts: []toolfiles.Byproduct{
		{Names: toolfiles.AnyName, Kind: toolfiles.Output, Mark: cacheFile, Under: listsFile},
		// These are left out of a folder that holds source too.
		{Names: cacheFile + " CMakeFiles cmake_install.cmake " + testsFile, Kind: toolfiles.Output},
		{Names: "Temporary", Kind: toolfiles.Output, In: "/Testing", OnlyFolders: true},
	}},
	Detect: detect,
	Commands: ecosystem.Commands{
		Tools: []ecosystem.Tools{
			{Kind: proof.KindTest, Names: ctest},
			{Kind: proof.KindLint, Names: "clang-tidy clang-format"},
			{Kind: proof.KindBuild, Names: cmake},
		},
		Covers:     covers,
		SingleTest: singleTest,
	},
	Idioms: ecosystem.Idioms{
		AsksIfTested: match.Regexp(`UnitTest::GetInstance\(|Catch::getResultCapture\(|getenv\("CTEST_|` +
			`# *(?:undef +(?:(?:EXPECT|ASSERT)_\w+|REQUIRE|CHECK|assert)\b|define +(?:EXPECT_(?:EQ|NE|TRUE|FALSE)\b|assert\b|NDEBUG\b))|\b(?:program_invocation_(?:short_)?name|__progname|getprogname)\b` + ecosystem.NamesTests),
	},
	Blanking: ecosystem.Blanking{
		Functions: functions,
		Idle:      match.Regexp(`^(?:\( void \) \w+ ; ?)*(?:return(?: 0| false| NULL| nullptr| ""| \{ \})? ;|throw [^;]*(?i:not (?:yet )?implemented)[^;]*;)?$`),
		Unbuilt:   match.Regexp(`: (?:fatal )?error[: ]|undefined reference to`),
	},
	Builds: ecosystem.Builds{Compilers: "cc c++ gcc g++ clang clang++ ar ranlib ld strip cmake ninja"},
	Roles:  ecosystem.Roles{Classify: classify, Tests: declaredTests, HasOtherTests: mayBeProgram, Suppression: match.Regexp(`NOLINT`)},
	Machine: ecosystem.Machine{
		BuildCaches: []ecosystem.Cache{{Variable: "CCACHE_DIR", Usual: "~/.cache/ccache"}},
	},
	Results: ecosystem.Results{
		Runners: []ecosystem.Runner{
			{Name: ctest, Starts: startsCTest, Reached: (*ecosystem.Launch).MeetsShim, MayRunUnseen: mayRunUnseen, ReadOutput: readOutput},
		},
		Steering:    match.Regexp(`GTEST_(?:FILTER|REPEAT|BRIEF|FAIL_FAST|LIST_TESTS|TOTAL_SHARDS|SHARD_INDEX)|TESTBRIDGE_TEST_ONLY|CTEST_PROGRESS_OUTPUT`),
		Prepare:     prepare,
		Prelude:     prelude,
		StrayFolder: strayFolder,
		WantedShims: wantedShims,
		Shim:        shimFor,
	},
	Trouble: ecosystem.Trouble{
		Refusals: []ecosystem.Refusal{
			{Tools: cmake, Form: match.Regexp(`^\s*No CMAKE_\w+_COMPILER could be found`), Missing: "c++"},
			{Tools: cmake, Form: match.Regexp(`^CMake Error: CMake was unable to find a build program`), Missing: "ninja"},
			{Tools: cmake + " " + ctest, Form: match.Regexp(`^CMake Error: (?:Unknown argument:?|No such (?:\w+ )?preset in .*:) "?([\w-]+)`)},
		},
		MissingModule: []string{"Could NOT find ", "Could not find a package configuration file"},
		Remedy:        remedy,
	},
}

var syntax = lex.Syntax{Comments: "//", Block: [2]string{"/*", "*/"}, Quotes: `" '`, Bracketed: "R LR uR UR u8R"}

// covers is true for CMake's programs, which work in a build folder and not beside the source.
func covers(_ *ecosystem.Tree, c shell.Call, p string) bool {
	return c.Is(cmake+" "+ctest) || slash.Within(p, c.Dir)
}

func singleTest(tool string, c proof.Check) string {
	if tool != ctest {
		return ""
	}
	dir := usualFolder
	if m := testFolderOption.Groups(c.Command); m != nil {
		dir = m[1]
	}
	return "cmake --build " + dir + " && ctest --test-dir " + dir + " -R TestName"
}

var testFolderOption = match.Regexp(`--build +([^\s-]\S*)`)

func remedy(_ *ecosystem.Launch, name string) string {
	switch name {
	case "cc":
		return "Install a C compiler; for Go, also set CGO_ENABLED=1."
	case "c++":
		return "Install a compiler for C and C++, such as gcc and g++."
	case cmake, ctest:
		return "Install CMake 3.20 or later with your system's package manager."
	case "ninja":
		return "Install the program that CMake builds with, make or ninja."
	}
	return ""
}
