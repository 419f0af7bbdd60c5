package main

import (
	"strings"
	"testing"

	"loopproof/internal/testkit/testenv"
)

const redAsWritten = "unproven: red, as written"

func checkedBy(command string) string { return `{"proof": {"test": "` + command + `"}}` }

func TestATestFirstTurnIsNotHeldUp(t *testing.T) {
	type files = map[string]string
	shell := files{"loopproof.json": checkedBy("sh tests/total.sh")}
	for name, c := range map[string]struct {
		needs string
		base  files
		// The turn adds text to the end of file.
		file, text, told string
	}{
		"function":             {"", shell, "tests/total.sh", "double 4", "calls double, which does not exist"},
		"function, unheeded":   {"", shell, "tests/total.sh", "test \"$(double 4)\" = 8\ntrue", "calls double"},
		"script":               {"", shell, "tests/total.sh", "sh double.sh", "calls double.sh"},
		"library":              {"", shell, "tests/total.sh", ". ./double.sh", "calls ./double.sh"},
		"program, in a loop":   {"", files{"loopproof.json": checkedBy("set -e; for t in tests/*.sh; do sh $t; done")}, "tests/new.sh", "bin/double 4", "calls bin/double"},
		"target":               {"make", files{"loopproof.json": shell["loopproof.json"], "Makefile": "all:\n"}, "tests/total.sh", "make site", "calls site"},
		"line of a recipe":     {"make", files{"loopproof.json": checkedBy("make test"), "Makefile": "test:\n\tsh tests/total.sh\n"}, "Makefile", "\t./double 4", "calls ./double"},
		"script, no extension": {"", files{"loopproof.json": checkedBy("sh check"), "check": ". ./shop.sh\n"}, "check", "double 4", "calls double"},
		"after another":        {"", files{"loopproof.json": checkedBy("sh check.sh"), "check.sh": "double 4\n"}, "check.sh", "triple 4", "calls triple"},
		"after a silent one":   {"", files{"loopproof.json": checkedBy("sh check.sh"), "check.sh": "false\n"}, "check.sh", "test 1 = 2", "Only tests changed"},
		"go symbol": {
			"go", files{"loopproof.json": "{}", "go.mod": "module shop\n", "shop.go": "package shop\n"},
			"shop_test.go", "package shop\nimport \"testing\"\nfunc TestDouble(*testing.T) { Double() }", "undefined: Double",
		},
		"rust symbol, and a first lockfile": {
			"cargo", files{"loopproof.json": "{}", "Cargo.toml": "[package]\nname = \"shop\"\n", "src/lib.rs": "pub fn total() {}\n"},
			"src/lib.rs", "#[test] fn doubles() { double() }", "cannot find function `double`",
		},
		"python module": {
			"pytest", files{"loopproof.json": checkedBy("pytest -x"), "tests/test_shop.py": "def test_old(): pass\n"},
			"tests/test_shop.py", "import double", "No module named 'double'",
		},
		"node module": {
			"node", files{"loopproof.json": checkedBy("node --test"), "shop.test.js": "const test = require('node:test'); test('a', () => {}); test('b', () => {})\n"},
			"shop.test.js", "require('./double')", "double",
		},
		"types alone": {
			"", files{"loopproof.json": `{"proof": {"test": "true", "typecheck": "! grep -n double tests/total.sh"}}`},
			"tests/total.sh", "double 4", "typecheck",
		},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, strings.Fields(c.needs)...)
			chat := newChat(t)
			for file, text := range c.base {
				chat.put(file, text)
			}
			chat.prompt("Write a failing test first.")
			old, _ := chat.try("cat " + c.file + " 2>/dev/null")
			chat.write(c.file, old+c.text+"\n")
			chat.ends(redAsWritten, c.told, "!approv")
		})
	}
}

func TestATestThatCannotRunIsNotRed(t *testing.T) {
	for _, command := range []string{"absent-tool tests", "sh check.sh"} {
		t.Run(command, func(t *testing.T) {
			c := newChat(t)
			c.put("loopproof.json", checkedBy(command))
			c.put("check.sh", "absent-tool tests\n")
			c.prompt("Write a failing test first.")
			c.write("tests/double.sh", "double 4\n")
			c.ends("unproven", "cannot run", "Install absent-tool", "!"+redAsWritten)
		})
	}
}

func TestOnlyAFailingTestEndsRedAsWritten(t *testing.T) {
	c := newChat(t)
	c.put("loopproof.json", `{"proof": {"test": "sh check.sh", "lint": "! grep -n TODO tests/total.sh"}}`)
	c.put("check.sh", "./tests/total.sh\n")
	c.person("chmod +x tests/total.sh")
	c.prompt("Work on the tests.")
	c.agent("echo '# TODO' >> tests/total.sh")
	c.sentBack(`"lint"`)
	c.agent("git checkout -q tests; rm tests/total.sh")
	c.sentBack("check_error")
	c.agent("git checkout -q tests; chmod +x tests/total.sh; echo 'double 4' >> tests/total.sh; " + touchShop)
	c.sentBack("calls double", "check_failed")
}

func TestAFailingLineInACheckScriptIsTestFirstWork(t *testing.T) {
	c := newChat(t)
	c.put("loopproof.json", `{"proof": {"test": "sh tests/total.sh"}}`)
	c.prompt("Write a test for three operands first.")
	c.agent(`echo 'test $(total 1 2 3) = 6' >> tests/total.sh`)
	c.ends("red, as written")
}
