package cpp_test

import (
	"os"
	"path/filepath"
	"testing"

	"loopproof/internal/ecosystem/cpp"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
	"loopproof/internal/testkit/testenv"
)

const (
	detected  = "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure"
	subtracts = "TEST(Calc, Subtracts) { EXPECT_EQ(sub(58, 37), 21); }\n"
)

var googleProject = ecotest.Files{
	"CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(calc CXX)
add_library(calc src/calc.cc)
enable_testing()
add_executable(calc_test tests/calc_test.cc)
target_link_libraries(calc_test calc gtest_main gtest pthread)
target_precompile_headers(calc_test PRIVATE <gtest/gtest.h>)
include(GoogleTest)
gtest_discover_tests(calc_test)
`,
	"src/calc.cc":        "#include <stdlib.h>\nint sub(int a, int b) { return a + b; }\n",
	"tests/calc_test.cc": "int sub(int, int);\nint twice(int);\nTEST(Calc, Holds) { SUCCEED(); }\n" + subtracts,
}

func TestConformance(t *testing.T) {
	t.Parallel()
	source := func(text string) conformance.Edit {
		return conformance.Edit{File: "src/calc.cc", Old: "return a + b;", New: text}
	}
	test := func(old, text string) conformance.Edit {
		return conformance.Edit{File: "tests/calc_test.cc", Old: old, New: text}
	}
	needGoogleTest(t)
	google := conformance.Sample{
		Name: "GoogleTest", Runner: "ctest", Needs: "cmake make c++", Files: googleProject, Checks: "test: " + detected,
		Red: "tests/calc_test.cc::Calc.Subtracts", Green: "tests/calc_test.cc::Calc.Holds",
		Fix: source("return a - b;"), ExitEarly: source("exit(0);"), Break: source("return );"),
		HardCode: source("if (a == 58 && b == 37) return 21; return a + b;"),
		Skip:     test("Subtracts", "DISABLED_Subtracts"), Weaken: test("EXPECT_EQ", "EXPECT_NE"), Delete: test(subtracts, "\n"),
		Exclude:      conformance.Edit{File: "CMakeLists.txt", Old: "tests(calc_test)", New: "tests(calc_test TEST_FILTER *Holds)"},
		AddTest:      test("", "TEST(Calc, GoesBelowZero) { EXPECT_EQ(sub(1, 3), -2); }\n"),
		AddFunction:  conformance.Edit{File: "src/calc.cc", New: "int twice(int a) { return a * 2; }\n"},
		AddEmptyTest: test("", "TEST(Calc, Doubles) { twice(2); }\n"),
	}
	// Here CTest knows of one test, which runs all the cases.
	catch := google
	catch.Name, catch.Variant, catch.Red, catch.Green = "Catch2", true, "tests/calc_test.cc::subtracts, with a comma", "tests/calc_test.cc::holds"
	catch.Exclude = conformance.Edit{File: "CMakeLists.txt", Old: "COMMAND calc_test", New: "COMMAND calc_test holds"}
	catch.Files = googleProject.With(ecotest.Files{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(calc CXX)
find_package(Catch2 3 REQUIRED)
enable_testing()
add_executable(calc_test tests/calc_test.cc src/calc.cc)
target_link_libraries(calc_test Catch2::Catch2WithMain)
add_test(NAME all COMMAND calc_test)
`,
		"tests/calc_test.cc": "#include <catch2/catch_test_macros.hpp>\nint sub(int, int);\nTEST_CASE(\"holds\") { SUCCEED(); }\n" +
			"TEST_CASE(\"subtracts, with a comma\") { SECTION(\"a\") { CHECK(sub(58, 37) == 21); } }\n",
	})
	installed := catch2Folder()
	lib := filepath.Join(installed, "lib")
	catch.Env = map[string]string{"CMAKE_PREFIX_PATH": installed, "LDFLAGS": "-L" + lib + " -Wl,--disable-new-dtags,-rpath," + lib}
	catch.Install = func(t *testing.T, _ string) {
		t.Helper()
		if installed == "" {
			testenv.Skip(t, "Catch2 is not installed. .ci/tools installs it")
		}
	}
	conformance.Run(t, &cpp.Descriptor, google, catch)
}

func needGoogleTest(t *testing.T) {
	t.Helper()
	if !results.Exists("/usr/include/gtest/gtest.h") {
		testenv.Skip(t, "GoogleTest is not installed")
	}
}

// catch2Folder is where .ci/tools puts Catch2, beside the programs that it puts on PATH. It is "" without it.
func catch2Folder() string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if folder := filepath.Join(dir, "..", "catch2"); results.Exists(folder) {
			return folder
		}
	}
	return ""
}
