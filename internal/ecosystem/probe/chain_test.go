package probe_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

func TestALinterDoesNotHideTheNext(t *testing.T) {
	t.Parallel()
	const both, second = "old.py F401, ugly.py format", "ugly.py format"
	project := ecotest.Files{
		"ruff.toml": "lint.select = ['F']\n", "old.py": "import os\n", "ugly.py": "n=1\n", "good.py": "", "a.js": "",
		"lint.sh":      "#!/bin/sh -e\nruff check $1\nruff format --check ugly.py\n",
		"glob.sh":      "set -e\ncd \"$(dirname \"$0\")\"\nruff check\nruff format --check u*.py\n",
		"lenient.sh":   "set -e\nruff check\nruff format --check ugly.py || true\n",
		"unspelled.sh": "set -e\nruff check\nruff format --check $(ls u*.py)\n",
		"or.sh":        "ruff check || exit 1\nif ! ruff format --check ugly.py; then exit 1; fi\n",
		"own.sh":       "set -e\nruff check $1\npython3 own.py\n", "own.py": "print('ugly.py:1:1: own'); exit(1)\n",
		"good.sh": "set -e\nruff check good.py\npython3 own.py\n", "prepared.sh": "set -e\npython3 good.py\npython3 -c pass\nruff check\n",
		"grep.sh":      "set -e\nruff check\nif grep -n n ugly.py; then exit 1; fi\n",
		"prefix.sh":    "set -e\n${PREFIX}ruff check\n${PREFIX}ruff format --check\n",
		"loop.sh":      "set -e\nfor f in old.py good.py; do ruff check $f; done\n",
		"Makefile":     "lint:\n\truff check\n\tpython3 own.py\n",
		"fixer.sh":     "set -e\nruff check\n[ \"$1\" = fix ] || exit 0\nruff check --fix\n",
		"wider.sh":     "set -e\nruff check old.py\nruff check --extend-select T201 old.py own.py\n",
		"justfile":     "lint:\n  @ruff check\n  @ruff format --check ugly.py\n",
		"package.json": `{"scripts":{"lint":"sh -e lint.sh .","local":"ruff check && eslint a.js"}}`,
	}
	for _, c := range []struct{ command, findings, stopped string }{
		{command: "sh -e lint.sh .", findings: both},
		{command: "sh -e lint.sh good.py", findings: second},
		{command: "sh lint.sh .", findings: both},
		{command: "sh glob.sh", findings: both},
		{command: "npm run lint", findings: both},
		{command: "just lint", findings: both},
		{command: "bun run local", findings: "old.py F401, a.js"},
		{command: "sh lenient.sh", findings: "old.py F401"},
		{command: "sh unspelled.sh", findings: "old.py F401", stopped: "`ruff format --check ...` may not have run"},
		{command: "make -s lint", findings: "ugly.py, old.py F401"},
		{command: "sh wider.sh", findings: "old.py F401, own.py T201"},
		{command: "sh fixer.sh", findings: "old.py F401", stopped: "`ruff check --fix` may not have run"},
		{command: "sh or.sh", findings: both},
		{command: "sh good.sh", findings: "ugly.py"},
		{command: "sh prepared.sh", findings: "old.py F401"},
		{command: "sh own.sh old.py", findings: "old.py F401", stopped: "`python3 own.py` may not have run"},
		{command: "sh grep.sh", findings: "old.py F401", stopped: "`grep -n n ugly.py` may not have run"},
		{command: "sh prefix.sh", findings: "old.py F401", stopped: "format --check` may not have run"},
		{command: "sh loop.sh", findings: "old.py F401", stopped: "the rest of the loop"},
		{command: "set -e; ruff check; ruff format --check ugly.py", findings: "old.py F401", stopped: "`ruff format --check ugly.py` may not have run"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, "ruff", "npm", "bun", "just", "make", "python3")
			root := ecotest.OnDisk(t, t.TempDir(), project)
			local := filepath.Join(root, "node_modules", ".bin")
			if err := errors.Join(os.MkdirAll(local, 0o700), os.WriteFile(filepath.Join(local, "eslint"), []byte("#!/bin/sh\necho a.js:1:1: bad; exit 1"), 0o700)); err != nil {
				t.Fatal(err)
			}
			got := ecotest.Observe(t, probe.Setup{Check: proof.Check{Command: c.command, Kind: proof.KindLint}, Root: root, Project: root, Temp: t.TempDir()})
			var findings []string
			for _, f := range got.Findings {
				if f.File != "" {
					findings = append(findings, strings.TrimSpace(f.File+" "+f.Rule))
				}
			}
			ecotest.Equal(t, "findings", strings.Join(findings, ", "), c.findings)
			ecotest.Equal(t, "has stopped", got.Stopped != "", c.stopped != "")
			ecotest.Contains(t, "stopped", got.Stopped, c.stopped)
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
