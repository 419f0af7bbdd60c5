package probe_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

func TestALinterDoesNotHideTheTests(t *testing.T) {
	t.Parallel()
	// The runners say that they ran, and only node's gives results that we read.
	project := ecotest.Files{
		"ruff.toml": "lint.select = ['F']\n", "old.py": "import os\n", "good.sh": "[ -f old.py ] && echo tested\n", "bad.sh": "[ -f absent ] || exit 3\n",
		"good.test.js": "require('node:test')('good', () => console.log('tested'))",
		"bad.js":       "require('node:test')('bad', () => { throw new Error('tested') })",
		"strict.sh":    "set -e\nruff check\nsh good.sh\n",
		"package.json": `{"name":"p","license":"MIT","scripts":{"lint":"ruff check && ruff format --check","test":"npm run lint && sh good.sh",` +
			`"preunit":"ruff check","unit":"node --test","direct":"ruff check && sh"}}`,
		"Makefile": "test: lint\n\t@sh good.sh\nlint:\n\truff check\nlenient:\n\t-ruff check\n\tsh good.sh\n",
		"own.mk":   "SHELL := /bin/sh\ntest:\n\truff check\n\tsh good.sh\n",
	}
	const finding = "old.py F401 (static)"
	for _, c := range []struct {
		command, findings, tests, stopped string
		exit                              int
		tested                            bool
	}{
		{command: "ruff check && sh good.sh", exit: 1, findings: finding, tested: true},
		{command: "ruff check && node --test", exit: 1, findings: finding, tests: "+good", tested: true},
		{command: "node --test bad.js && ruff check", exit: 1, findings: finding, tests: "-bad", tested: true},
		{command: "ruff check && sh bad.sh && true", exit: 3, findings: finding + ", the rest of the command exited 3"},
		{command: "npm test", exit: 1, findings: finding, tested: true},
		{command: "npm run unit", exit: 1, findings: finding, tests: "+good", tested: true},
		{command: "npm run direct -- 'good.sh'", exit: 1, findings: finding, tested: true},
		{command: "pnpm test", exit: 1, findings: finding, tested: true},
		{command: "yarn test", exit: 1, findings: finding, tested: true},
		{command: "make test", exit: 1, findings: finding, tested: true},

		// The command has its own use for the failure.
		{command: "make lenient", tested: true},
		{command: "! npm run lint && sh good.sh", tested: true},
		{command: "npm run lint; sh good.sh", tested: true},

		{command: "false && sh good.sh", exit: 1, stopped: "`false` failed"},
		{command: "sh strict.sh", exit: 1, findings: "old.py F401", stopped: "ruff failed"},
		{command: "make -s -f own.mk", exit: 2, findings: "old.py F401", stopped: "ruff failed"},
		{command: "bun run direct good.sh", exit: 1, findings: "old.py F401", stopped: "ruff failed"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, "ruff", "node", "npm", "pnpm", "yarn", "bun", "make")
			root := ecotest.OnDisk(t, t.TempDir(), project)
			got := ecotest.Observe(t, probe.Setup{Check: proof.Check{Command: c.command, Kind: proof.KindTest}, Root: root, Project: root, Temp: t.TempDir()})
			var findings []string
			for _, f := range got.Findings {
				switch {
				case f.Static:
					findings = append(findings, fmt.Sprintf("%s %s (static)", f.File, f.Rule))
				case f.File != "":
					findings = append(findings, f.File+" "+f.Rule)
				default:
					findings = append(findings, f.Text)
				}
			}
			ecotest.Equal(t, "exit", got.Exit, c.exit)
			ecotest.Equal(t, "findings", strings.Join(findings, ", "), c.findings)
			ecotest.Equal(t, "tests ran", strings.Contains(got.Output, "tested"), c.tested)
			ecotest.Equal(t, "has stopped", got.Stopped != "", c.stopped != "")
			ecotest.Contains(t, "stopped", got.Stopped, c.stopped)
			if c.tests != "" {
				ecotest.Equal(t, "tests", ecotest.Summary(got.Report), c.tests)
				ecotest.Equal(t, "incomplete", got.Report.Incomplete, "")
			}
		})
	}
}

func TestFailingTestsHideNothingAfterThem(t *testing.T) {
	t.Parallel()
	const bad, good = "node --test bad.js", "node --test good.js"
	project := ecotest.Files{
		"good.js": "require('node:test')('good', () => {})", "bad.js": "require('node:test')('bad', () => { throw 1 })", "smoke.js": "",
		"two.sh": "set -e\n" + bad + "\n" + good, "one.sh": "node --test $1",
		"package.json": `{"scripts":{"test":"` + bad + `","posttest":"node smoke.js"}}`,
	}
	for command, stopped := range map[string]string{
		"sh two.sh":                                   "`" + good + "` may not have run",
		"sh two.sh && " + good:                        "one of the commands that start",
		bad + " && node smoke.js":                     "`node smoke.js` did not start",
		"npm test":                                    "`node smoke.js` did not start",
		"set -e; " + bad + "; node smoke.js":          "`node smoke.js` may not have run",
		"set -e; sh one.sh bad.js; sh one.sh good.js": "`sh one.sh good.js` may not have run",
		"for f in bad good; do node --test $f.js || exit 1; done":       "the rest of the loop",
		"for f in bad good; do node --test $f.js || s=1; done; exit $s": "",
		bad + " || s=1; " + good + " || s=1; [ $s = 0 ]":                "",
		"set -e; node smoke.js; " + good + "; " + bad + "; echo done":   "",
		bad + " && " + good:            "",
		"node smoke.js && node bad.js": "",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, "node", "npm")
			got := ecotest.Check(t, ecotest.OnDisk(t, t.TempDir(), project), command)
			ecotest.Equal(t, "failed tests", got.Report.Count().Failed, 1)
			ecotest.Equal(t, "has stopped", got.Stopped != "", stopped != "")
			ecotest.Contains(t, "stopped", got.Stopped, stopped)
		})
	}
}
