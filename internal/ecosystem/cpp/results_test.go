package cpp_test

import (
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/testkit/ecotest"
)

// scripted has CTest run scripts that print what the frameworks print, so that nothing is compiled.
func scripted(more string, scripts map[string]string) ecotest.Files {
	files := ecotest.Files{"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nenable_testing()\n"}
	for name, text := range scripts {
		files[name+".sh"] = "#!/bin/sh\n" + text
		files["CMakeLists.txt"] += "add_test(NAME " + name + " COMMAND ${CMAKE_SOURCE_DIR}/" + name + ".sh)\n"
	}
	files["CMakeLists.txt"] += more
	return files
}

func prints(lines ...string) string { return "cat <<'E'\n" + strings.Join(lines, "\n") + "\nE\n" }

func TestResults(t *testing.T) {
	t.Parallel()
	const (
		begins, ends = "[==========] Running 3 tests from 1 test suite.", "[==========] 3 tests from 1 test suite ran. (0 ms total)"
		configure    = "cmake -S . -B build && "
	)
	passes := prints("[ RUN      ] A.Ok", "no line break[       OK ] A.Ok (0 ms)")
	whole := prints(begins) + passes + prints("[ RUN      ] I/P.V/1", "why", "[  FAILED  ] I/P.V/1, where GetParam() = 2 (0 ms)",
		"[ DISABLED ] A.DISABLED_Off", ends, "[  FAILED  ] I/P.V/1, where GetParam() = 2")
	const cases = "~A.Off, +A.Ok, -I/P.V/1"
	plain := scripted("set_tests_properties(off PROPERTIES DISABLED TRUE)\nset_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)\nadd_test(gone nowhere)\n",
		map[string]string{"fine": "", "off": "", "skips": "exit 77", "crashes": "kill -SEGV $$"})
	const statuses = "-crashes, +fine, -gone, ~off, ~skips"
	catch2 := "case $1 in --list-test-names-only) printf 'a\\nab\\n'; exit 2;; esac\n" + prints(
		"t is a Catch v2.13.10 host application.", strings.Repeat("-", 79), "ab", "  a section", strings.Repeat("-", 79), "t.cc:3: FAILED:",
		strings.Repeat("=", 79), "test cases: 2 | 1 passed | 1 failed") + "exit 1"
	scenarios := []ecotest.Scenario{
		{Name: "plain programs", Command: configure + "ctest --test-dir build -Q -j2", Files: plain, Outcome: proof.Failed, Tests: statuses},
		{Name: "the target named test", Command: configure + "make -C build test", Files: plain, Outcome: proof.Failed, Tests: statuses},
		{Name: "all cases in one test", Files: scripted("", map[string]string{"all": whole + "exit 1"}), Outcome: proof.Failed, Tests: cases},
		{Name: "a status that the program resets", Files: scripted("", map[string]string{"all": whole}), Outcome: proof.Failed, Tests: cases, Incomplete: "exited 0"},
		{Name: "a program run by itself", Command: "./all.sh", Files: scripted("", map[string]string{"all": whole + "exit 1"}), Outcome: proof.Failed, Tests: cases},
		{
			Name: "a program that must fail", Outcome: proof.Passed, Tests: "+all",
			Files: scripted("set_tests_properties(all PROPERTIES WILL_FAIL TRUE)", map[string]string{"all": whole + "exit 1"}),
		},
		{
			Name: "an exit between cases", Files: scripted("", map[string]string{"all": prints(begins) + passes}),
			Outcome: proof.Failed, Tests: "+A.Ok", Incomplete: "ended before it had run all its cases",
		},
		{
			Name: "cases skipped after a failure", Command: "./all.sh", Outcome: proof.Failed, Tests: "-A.Bad, ~A.Next", Incomplete: "fail_fast",
			Files: scripted("", map[string]string{"all": prints(begins, "[ RUN      ] A.Bad", "[  FAILED  ] A.Bad", "[ RUN      ] A.Next", "[  SKIPPED ] A.Next", ends) + "exit 1"}),
		},
		{Name: "Catch2's version 2", Files: scripted("", map[string]string{"all": catch2}), Outcome: proof.Failed, Tests: "+a, -ab"},
		{Name: "a stop at the first failure", Command: configure + "ctest --test-dir build --stop-on-failure", Outcome: proof.Failed, Tests: "-a", Incomplete: "after 1 of 2",
			Files: scripted("add_test(b true)", map[string]string{"a": "exit 1"})},
		{Name: "tests that are no longer enabled", Files: plain, Outcome: proof.Failed,
			Command: configure + "sed -i.old /enable_testing/d CMakeLists.txt && " + detected},
		{Name: "settings that do not load", Files: scripted("nonsense()", nil), Outcome: proof.Failed, Broken: "(the build)"},
	}
	for i := range scenarios {
		scenarios[i].Needs = "cmake make"
	}
	ecotest.Play(t, detected, nil, nil, scenarios)
}

func TestAFolderOutsideACopyIsNotBuilt(t *testing.T) {
	t.Parallel()
	files := scripted("", nil)
	project := ecotest.OnDisk(t, t.TempDir(), files)
	outside := ecotest.OnDisk(t, t.TempDir(), ecotest.Files{"CMakeCache.txt": "CMAKE_HOME_DIRECTORY:INTERNAL=" + project + "\n"})
	p, err := probe.Prepare(&all.Ecosystems, probe.Setup{
		Check: proof.Check{Kind: proof.KindTest, Command: "make -C out test"}, Project: project, Temp: t.TempDir(),
		Root: ecotest.OnDisk(t, filepath.Join(t.TempDir(), "copy"), files.With(ecotest.Files{"out": "-> " + outside})),
	})
	ecotest.Must(t, err)
	defer p.Finish(-1, "")
	if trouble := p.Refusal(); trouble == nil || trouble.Cause != proof.OtherCheckout {
		t.Errorf("got %+v", trouble)
	}
}
