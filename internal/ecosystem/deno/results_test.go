package deno_test

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

const quiet = "DENO_NO_UPDATE_CHECK=1"

func TestResults(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "deno")
	const steps = "import {describe, it} from 'node:test'\ndescribe('d', () => { it('x', () => {}); it('y', () => { throw 1 }) })"
	tasks := ecotest.Files{
		"deno.json": `{"tasks": {"unit": "cd . && deno test --no-check --watch", "test": {"command": "echo 'ran deno test' && sh more.sh", "dependencies": ["unit"]}}}`,
		"more.sh":   "deno test --no-check more.js", "more.js": "Deno.test('more', () => {})",
	}
	ecotest.Play(t, "deno test --no-check", ecotest.Files{"a_test.js": aTest}, nil, []ecotest.Scenario{
		{Name: "steps that a library declares, and a file that throws", Command: "deno test --no-check --parallel --fail-fast",
			Files: ecotest.Files{"b_test.js": steps, "c_test.js": "throw new Error('at once')"}, Env: []string{quiet},
			Outcome: proof.Failed, Tests: "+a, -d, +d > x, -d > y", Broken: "c_test.js",
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Equal(t, "group", o.Test(t, "b_test.js::d > y").Group, "b_test.js::d")
				ecotest.Equal(t, "count", o.Report.Count(), proof.Count{Passed: 2, Failed: 1})
				ecotest.Contains(t, "why", o.Report.Broken[0].Output, "at once")
			}},
		{Name: "its own report", Command: "deno test --no-check --reporter dot --junit-path out/own.xml && test -s out/own.xml", Env: []string{quiet}, Outcome: proof.Passed, Tests: "+a"},
		{Name: "tasks that depend on others", Command: "deno task test", Files: tasks, Env: []string{quiet}, Outcome: proof.Passed, Tests: "+a, +more", Prints: "\nran deno test\n"},
		{Name: "out of reach, with the hooks for Node", Command: "deno task 'te*'", Env: []string{quiet}, Outcome: proof.Passed, NoReport: true,
			Files: ecotest.Files{"deno.json": `{"tasks": {"test": "deno test --no-check"}}`}},
	})
}

func TestAnOldVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	root := ecotest.OnDisk(t, t.TempDir(), ecotest.Files{"bin/deno": "#!/bin/sh\necho \"given $*\"\n"})
	ecotest.Scenario{Outcome: proof.Passed, NoReport: true, Prints: "given test\n", Unread: "writes no JUnit report"}.
		Verify(t, ecotest.Check(t, root, "deno test", "PATH="+root+"/bin:/usr/bin:/bin"))
}

func TestFindings(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "deno")
	root := ecotest.OnDisk(t, t.TempDir(), ecotest.Files{"deno.json": "{}\n", "a.ts": "export const n: number = \"x\";\nexport var  m = 1;\n"})
	for command, want := range map[string]string{"deno check .": "a.ts TS2322", "deno lint": "a.ts no-var", "deno fmt --check": "a.ts format"} {
		got := ecotest.Observe(t, probe.Setup{Check: proof.Check{Command: command, Kind: proof.KindLint}, Root: root, Project: root, Env: []string{quiet}})
		var found []string
		for _, f := range got.Findings {
			found = append(found, f.File+" "+f.Rule)
		}
		ecotest.Equal(t, got.Output, strings.Join(found, ", "), want)
	}
}
