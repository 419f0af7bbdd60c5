package cpp_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/cpp"
	"loopproof/internal/testkit/ecotest"
)

func TestDetect(t *testing.T) {
	t.Parallel()
	const lists = "CMakeLists.txt"
	in := func(folder string) string { return "test: " + strings.ReplaceAll(detected, " build", " "+folder) }
	for want, change := range map[string]ecotest.Files{
		"":                {lists: "project(a)\n# enable_testing()\nadd_test(a a)", "extern/b/" + lists: googleProject[lists]},
		in("build"):       {"build/.gitkeep": "", "tests/" + lists: "project(tests)\nenable_testing()\nadd_test(a a)"},
		in("cmake-build"): {"build/release.sh": ""},
		"test: make test": {"Makefile": ".PHONY: test\ntest:\n\tcmake -B out && cmake --build out\n\tcd out && ctest\n"},
		"test: " + strings.Replace(detected, "-dir build", "-dir build/tests", 1): {lists: "add_subdirectory(tests)", "tests/" + lists: "ENABLE_TESTING()\nADD_TEST(a a)"},
		"test: " + strings.Replace(detected, "-B build", "-B build -DCALC_BUILD_TESTS=ON", 1): {
			lists: "option(CALC_BUILD_TESTS \"\" OFF)\noption(CALC_FUZZ_TESTS \"\" OFF)\noption(CALC_NO_TESTS \"\")\n" + googleProject[lists],
		},
	} {
		ecotest.WantChecks(t, googleProject.With(change), "", want)
	}
	project := t.TempDir()
	ecotest.Files{"out/debug/CMakeCache.txt": "CMAKE_HOME_DIRECTORY:INTERNAL=" + project, "out/debug/CTestTestfile.cmake": ""}.Write(t, project)
	ecotest.WantChecks(t, googleProject, project, in("out/debug"))
}

const mixedLists = `project(calc C)
option(CALC_CHECKED "" ON)
set(SOURCES src/a.c)
set(NAMES add sub)
add_library(calc ${SOURCES})
if(UNIX)
  target_link_libraries(calc m)
endif()
if(CALC_CHECKED)
  enable_testing()
  add_executable(unit tests/main.c tests/sub.c src/a.c) # both
  target_link_libraries(unit calc)
  foreach(name ${NAMES})
    add_test(NAME ${name} COMMAND unit ${name})
  endforeach()
  add_subdirectory(tests/more)
endif()
`

func TestCheckPartsOfCMakesFiles(t *testing.T) {
	t.Parallel()
	base := ecotest.Files{"CMakeLists.txt": mixedLists, "tests/more/CMakeLists.txt": "add_executable(more a.c)\nadd_test(more more)\n"}
	products := [][2]string{
		{"SOURCES src/a.c", "SOURCES src/a.c src/b.c"},
		{"src/a.c) #", "src/a.c src/b.c) #"},
		{"(unit calc)", "(unit calc z)"},
		{"calc m)\n", "calc m z)\n"},
		{"project(calc C)\n", "project(calc C)\nfind_package(ZLIB)\n"},
	}
	checks := [][2]string{
		{`"" ON`, `"" OFF`},
		{"add sub", "add"},
		{"  add_subdirectory(tests/more)\n", ""},
		{"  endforeach()\n", "  endforeach()\n  set_tests_properties(sub PROPERTIES DISABLED TRUE)\n"},
		{"  enable_testing()\n", "  enable_testing()\n  return()\n"},
		{"if(UNIX)\n", "add_compile_definitions(NDEBUG)\nif(UNIX)\n"},
		{"if(CALC_CHECKED)", "if(FALSE)"},
		{"tests/main.c tests/sub.c", "tests/main.c"},
	}
	for _, product := range products {
		for _, check := range checks {
			t.Run(product[1]+" and "+check[1], func(t *testing.T) { ecotest.WantSplit(t, base, "CMakeLists.txt", product, check) })
		}
	}
	ecotest.WantSplit(t, base, "tests/more/CMakeLists.txt", [2]string{"a.c", "a.c ../../src/b.c"}, [2]string{"add_test(more more)", "add_test(more true)"})
	ecotest.Equal(t, "a new file that speaks of tests", ecotest.PartOf(t, base, "", "cmake/x.cmake", "set_tests_properties(a PROPERTIES WILL_FAIL 1)\n").Role, proof.RoleConfig)
}

const (
	cCode = `#ifndef A_H
#define A_H
#define OPEN do { \
  x();
static const int table[] = {1, 2};
struct point { int x; };
static struct point origin(void) { return p; }
API char *name(int (*f)(int)) { return "}"; }
point_t other(void) { return p; }
#ifdef _WIN32
void wait(void) { x(); }
#endif
#endif
`
	cppCode = `namespace a::b {
template <typename T = int> class Box : public Base<T> {
 public:
  Box() : size_{1}, name_("") { fill(); }
  [[nodiscard]] std::vector<T> all() const noexcept { return R"x(
  }")x"; }
  T& at(int i) { return items[i]; }
  bool operator==(const Box& o) const { return true; }
};
auto Cart::total() -> int { return 1; }
}
TEST_F(Cart, DISABLED_Off) { x(); }
#if HAS_NET
TEST_CASE("fetches", "[net]") { x(); }
#endif
`
)

func TestFunctionsAndDeclaredTests(t *testing.T) {
	t.Parallel()
	tree := all.Ecosystems.Open(ecotest.Files{"a.h": cCode, "a.cc": cppCode})
	for p, want := range map[string]string{
		"a.h":  "origin: return (struct point){0}; { name: return 0; { other: return (point_t){0}; { wait?: return; { ",
		"a.cc": "Box.Box: return; Box.all: return {}; Box.at:Box.operator==: return {}; Cart.total: return {}; ",
	} {
		got := ""
		for _, fn := range cpp.Descriptor.Blanking.Functions(tree, p) {
			got += fn.Name + map[bool]string{true: "?"}[fn.Conditional] + ":" + fn.Blank
		}
		ecotest.Equal(t, p, got, want)
	}
	ecotest.Equal(t, "tests", fmt.Sprint(cpp.Descriptor.Roles.Tests(tree, "a.cc")), "[{Off false true} {fetches true false}]")
}

func FuzzCode(f *testing.F) {
	for _, seed := range []string{cCode, cppCode, mixedLists} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tree := all.Ecosystems.Open(ecotest.Files{"a.cc": text, "a.c": text})
		for _, p := range tree.Paths {
			cpp.Descriptor.Roles.Tests(tree, p)
			for _, fn := range cpp.Descriptor.Blanking.Functions(tree, p) {
				if blanked := fn.Blanked(tree.Text(p)); !strings.Contains(blanked, fn.Blank) {
					t.Errorf("%s is not blanked", fn.Name)
				}
			}
		}
		ecotest.PartOf(t, ecotest.Files{"CMakeLists.txt": mixedLists}, "", "CMakeLists.txt", text)
	})
}
