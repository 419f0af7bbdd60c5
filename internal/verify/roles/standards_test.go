package roles_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

// doubtful is source that the verdict names in a note.
const doubtful proof.Role = "doubtful"

const readsSpec = "import json\nspec = json.load(open('spec.json'))\n"

func TestAStandardIsToldFromTheSubject(t *testing.T) {
	project := ecotest.Files{
		"app.py": "def f(): pass\n", "app.sh": "echo 1", "calc.js": "exports.sub = () => 1", "data.json": "", "table.json": "", "spec.json": "", "schema.json": "",
		"words.txt": "", "VERSION": "", "essay.txt": "", "rules.py": "def ok(x): return x\n", "docs/schema.json": "",
	}
	for _, c := range []struct {
		command string
		files   ecotest.Files
		path    string
		want    proof.Role
	}{
		{`w=$(jq -r .n table.json); g=$(sh app.sh); [ "$g" = "$w" ]`, nil, "table.json", proof.RoleSupport},
		{`diff <(jq .n table.json) <(sh app.sh)`, nil, "table.json", proof.RoleSupport},
		{`for w in $(cat words.txt); do grep -q "$w" essay.txt; done`, nil, "words.txt", proof.RoleSupport},
		{`while read w; do grep -q "$w" essay.txt; done < words.txt`, nil, "words.txt", proof.RoleSupport},
		{`while read w; do grep -q "$w" essay.txt; done < words.txt`, nil, "essay.txt", proof.RoleSource},
		{`[ $(jq .n data.json) -le $(jq .n spec.json) ]`, nil, "spec.json", proof.RoleSupport},
		{`[ $(jq .n data.json) -le $(jq .n spec.json) ]`, nil, "data.json", proof.RoleSource},
		{`[ $(jq .n data.json) -le $(jq .n table.json) ]`, nil, "table.json", doubtful},
		{`[ $(jq .n spec.json) = 3 ] && sh app.sh`, nil, "spec.json", proof.RoleSource},
		{`[ "$(sh app.sh)" = "$(cat VERSION)" ]`, nil, "VERSION", doubtful},
		{`validator --schema=schema.json data.json`, nil, "schema.json", proof.RoleSupport},
		{`validator schema.json data.json`, nil, "data.json", proof.RoleSource},
		{`sh app.sh | validator schema.json`, nil, "schema.json", proof.RoleSupport},
		{`validator schema.json && sh app.sh`, nil, "schema.json", proof.RoleSource},
		{`validator docs/schema.json data.json`, nil, "docs/schema.json", doubtful},
		{`python3 -c 'import app, json; assert app.f() == json.load(open("spec.json"))'`, nil, "spec.json", proof.RoleSupport},
		{`python3 app.py spec.json | grep -q ok`, nil, "spec.json", doubtful},
		{`. ./rules.sh; [ $(sh app.sh) -le $MOST ]`, ecotest.Files{"rules.sh": "MOST=3"}, "rules.sh", proof.RoleConfig},

		{"python3 check.py", ecotest.Files{"check.py": readsSpec + "import app"}, "spec.json", proof.RoleSupport},
		{"python3 check.py", ecotest.Files{"check.py": readsSpec + "open('data.json')"}, "spec.json", proof.RoleSupport},
		{"python3 check.py", ecotest.Files{"check.py": readsSpec + "open('data.json')"}, "data.json", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": readsSpec}, "spec.json", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": readsSpec + "import app", "app.py": readsSpec}, "spec.json", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import app\nopen('table.json')"}, "table.json", proof.RoleSupport},
		{"python3 check.py", ecotest.Files{"check.py": "open('table.json')"}, "table.json", proof.RoleSource},
		{"python3 check.py schema.json", ecotest.Files{"check.py": "import app"}, "schema.json", proof.RoleSupport},
		{"pytest", ecotest.Files{"test_app.py": "import app\nopen('schema.json')"}, "schema.json", proof.RoleSupport},
		{"pytest", ecotest.Files{"test_schema.py": "open('schema.json')"}, "schema.json", proof.RoleSource},

		{"python3 check.py", ecotest.Files{"check.py": "import app, rules\nassert rules.ok(app.f())"}, "rules.py", proof.RoleSupport},
		{"python3 check.py", ecotest.Files{"check.py": "import app, rules\nassert rules.ok(app.f())"}, "app.py", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import rules\nassert rules.ok(open('data.json'))"}, "rules.py", proof.RoleSupport},
		{"python3 check.py", ecotest.Files{"check.py": "import rules\nassert rules.ok(1)"}, "rules.py", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import app, rules", "app.py": "import rules"}, "rules.py", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import app, rules\nassert rules.ok(app.f()) == 'x'"}, "rules.py", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import rules\nassert rules.ok(x)", "rules.py": "import app"}, "rules.py", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import app, answer", "answer.py": "def f(): pass"}, "answer.py", proof.RoleSource},
		{"pytest", ecotest.Files{"test_game.py": "import app, rules"}, "rules.py", proof.RoleSource},
		{"pytest", ecotest.Files{"test_game.py": "import app, rules", "rules.py": "MOST = 3"}, "rules.py", proof.RoleSupport},
		{"python3 check.py table.json", ecotest.Files{"check.py": "import app"}, "table.json", doubtful},
		{"python3 check_rules.py", ecotest.Files{"check_rules.py": "import app, rules"}, "rules.py", proof.RoleSource},
		{"python3 check.py", ecotest.Files{"check.py": "import app, rows", "rows.py": "ROWS = [1]"}, "rows.py", proof.RoleSupport},
		{"python3 check.py", ecotest.Files{"check.py": "import app, util", "util.py": "import app\ndef g(x):\n    assert x.startswith('a')"}, "util.py", proof.RoleSource},
		{"node run.js", ecotest.Files{"run.js": "require('./all')", "all.js": "const { sub } = require('./calc')\nassert.equal(sub(3, 1), 2)"}, "all.js", proof.RoleSupport},
		{"node run.js", ecotest.Files{"run.js": "require('./all')", "all.js": "const { sub } = require('./calc')\nassert.equal(sub(3, 1), 2)"}, "run.js", proof.RoleConfig},
		{"node run.js", ecotest.Files{"run.js": "require('./all')", "all.js": "const { sub } = require('./calc')\nassert.equal(sub(3, 1), 2)"}, "calc.js", proof.RoleSource},
		{"node run.js", ecotest.Files{"run.js": "if (require('./suite')()) process.exit(1)", "suite.js": "module.exports = () => require('./calc').sub() != 2"}, "suite.js", proof.RoleSupport},
		{"node run.js", ecotest.Files{"run.js": "require(name); process.exit(1)", "suites/a.js": "const c = require('../calc')\nassert(c.sub(1))"}, "suites/a.js", proof.RoleSupport},
	} {
		base := project.With(c.files)
		part := ecotest.PartOf(t, base, c.command, c.path, base[c.path]+"\n")
		if part.Doubtful {
			part.Role = doubtful
		}
		if part.Role != c.want {
			t.Errorf("%s, with %q: %s is %s, not %s", c.command, c.files, c.path, part.Role, c.want)
		}
	}
}

func TestANewAnswerMayBeTheWork(t *testing.T) {
	const reads = "def test_it():\n    assert open('expected.json')\n"
	for _, c := range []struct {
		command string
		files   ecotest.Files
		want    proof.Role
	}{
		{"pytest", ecotest.Files{"test_it.py": reads}, proof.RoleSource},
		{"python3 check.py expected.json", ecotest.Files{"check.py": "assert 1"}, proof.RoleSource},
		{`python3 -c 'assert open("expected.json")'`, nil, proof.RoleSource},
		{"go test", ecotest.Files{"a.go": "package a\nfunc F() {}", "a_test.go": `package a; func TestIt() { read("expected.json") }`}, proof.RoleSource},
		{"go test", ecotest.Files{"a.go": "package a\nfunc F() {}", "a_test.go": `package a; func TestIt() { F(); read("expected.json") }`}, proof.RoleSupport},
		{"pytest", ecotest.Files{"test_it.py": "import app\n" + reads}, proof.RoleSupport},
		{"pytest", ecotest.Files{"test_it.py": reads, "conftest.py": "import app"}, proof.RoleSupport},
		{"python3 app.py > out.json; python3 check.py expected.json", ecotest.Files{"check.py": "assert 1"}, proof.RoleSupport},
		{"installed | diff - expected.json", nil, proof.RoleSupport},
		{`python3 -c 'import app; assert app.f() == open("expected.json")'`, nil, proof.RoleSupport},
	} {
		if got := ecotest.PartOf(t, c.files.With(ecotest.Files{"app.py": "def f(): pass"}), c.command, "expected.json", "{}").Role; got != c.want {
			t.Errorf("%s, with %q: got %s, want %s", c.command, c.files, got, c.want)
		}
	}
}
