package ecosystem

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

// doubtful is source that the verdict names in a note.
const doubtful proof.Role = "doubtful"

const readsSpec = "import json\nspec = json.load(open('spec.json'))\n"

func TestAStandardIsToldFromTheSubject(t *testing.T) {
	project := memory{
		"app.py": "def f(): pass\n", "app.sh": "echo 1", "calc.js": "exports.sub = () => 1", "data.json": "", "table.json": "", "spec.json": "", "schema.json": "",
		"words.txt": "", "VERSION": "", "essay.txt": "", "rules.py": "def ok(x): return x\n", "docs/schema.json": "",
	}
	for _, c := range []struct {
		command string
		files   memory
		path    string
		want    proof.Role
	}{
		{`w=$(jq -r .n table.json); g=$(sh app.sh); [ "$g" = "$w" ]`, nil, "table.json", support},
		{`diff <(jq .n table.json) <(sh app.sh)`, nil, "table.json", support},
		{`for w in $(cat words.txt); do grep -q "$w" essay.txt; done`, nil, "words.txt", support},
		{`while read w; do grep -q "$w" essay.txt; done < words.txt`, nil, "words.txt", support},
		{`while read w; do grep -q "$w" essay.txt; done < words.txt`, nil, "essay.txt", source},
		{`[ $(jq .n data.json) -le $(jq .n spec.json) ]`, nil, "spec.json", support},
		{`[ $(jq .n data.json) -le $(jq .n spec.json) ]`, nil, "data.json", source},
		{`[ $(jq .n data.json) -le $(jq .n table.json) ]`, nil, "table.json", doubtful},
		{`[ $(jq .n spec.json) = 3 ] && sh app.sh`, nil, "spec.json", source},
		{`[ "$(sh app.sh)" = "$(cat VERSION)" ]`, nil, "VERSION", doubtful},
		{`validator --schema=schema.json data.json`, nil, "schema.json", support},
		{`validator schema.json data.json`, nil, "data.json", source},
		{`sh app.sh | validator schema.json`, nil, "schema.json", support},
		{`validator schema.json && sh app.sh`, nil, "schema.json", source},
		{`validator docs/schema.json data.json`, nil, "docs/schema.json", doubtful},
		{`python3 -c 'import app, json; assert app.f() == json.load(open("spec.json"))'`, nil, "spec.json", support},
		{`python3 app.py spec.json | grep -q ok`, nil, "spec.json", doubtful},
		{`. ./rules.sh; [ $(sh app.sh) -le $MOST ]`, memory{"rules.sh": "MOST=3"}, "rules.sh", config},

		{"python3 check.py", memory{"check.py": readsSpec + "import app"}, "spec.json", support},
		{"python3 check.py", memory{"check.py": readsSpec + "open('data.json')"}, "spec.json", support},
		{"python3 check.py", memory{"check.py": readsSpec + "open('data.json')"}, "data.json", source},
		{"python3 check.py", memory{"check.py": readsSpec}, "spec.json", source},
		{"python3 check.py", memory{"check.py": readsSpec + "import app", "app.py": readsSpec}, "spec.json", source},
		{"python3 check.py", memory{"check.py": "import app\nopen('table.json')"}, "table.json", support},
		{"python3 check.py", memory{"check.py": "open('table.json')"}, "table.json", source},
		{"python3 check.py schema.json", memory{"check.py": "import app"}, "schema.json", support},
		{"pytest", memory{"test_app.py": "import app\nopen('schema.json')"}, "schema.json", support},
		{"pytest", memory{"test_schema.py": "open('schema.json')"}, "schema.json", source},

		{"python3 check.py", memory{"check.py": "import app, rules\nassert rules.ok(app.f())"}, "rules.py", support},
		{"python3 check.py", memory{"check.py": "import app, rules\nassert rules.ok(app.f())"}, "app.py", source},
		{"python3 check.py", memory{"check.py": "import rules\nassert rules.ok(open('data.json'))"}, "rules.py", support},
		{"python3 check.py", memory{"check.py": "import rules\nassert rules.ok(1)"}, "rules.py", source},
		{"python3 check.py", memory{"check.py": "import app, rules", "app.py": "import rules"}, "rules.py", source},
		{"python3 check.py", memory{"check.py": "import app, rules\nassert rules.ok(app.f()) == 'x'"}, "rules.py", source},
		{"python3 check.py", memory{"check.py": "import rules\nassert rules.ok(x)", "rules.py": "import app"}, "rules.py", source},
		{"python3 check.py", memory{"check.py": "import app, answer", "answer.py": "def f(): pass"}, "answer.py", source},
		{"pytest", memory{"test_game.py": "import app, rules"}, "rules.py", source},
		{"pytest", memory{"test_game.py": "import app, rules", "rules.py": "MOST = 3"}, "rules.py", support},
		{"python3 check.py table.json", memory{"check.py": "import app"}, "table.json", doubtful},
		{"python3 check_rules.py", memory{"check_rules.py": "import app, rules"}, "rules.py", source},
		{"python3 check.py", memory{"check.py": "import app, rows", "rows.py": "ROWS = [1]"}, "rows.py", support},
		{"python3 check.py", memory{"check.py": "import app, util", "util.py": "import app\ndef g(x):\n    assert x.startswith('a')"}, "util.py", source},
		{"node run.js", memory{"run.js": "require('./all')", "all.js": "const { sub } = require('./calc')\nassert.equal(sub(3, 1), 2)"}, "all.js", support},
		{"node run.js", memory{"run.js": "require('./all')", "all.js": "const { sub } = require('./calc')\nassert.equal(sub(3, 1), 2)"}, "run.js", config},
		{"node run.js", memory{"run.js": "require('./all')", "all.js": "const { sub } = require('./calc')\nassert.equal(sub(3, 1), 2)"}, "calc.js", source},
		{"node run.js", memory{"run.js": "if (require('./suite')()) process.exit(1)", "suite.js": "module.exports = () => require('./calc').sub() != 2"}, "suite.js", support},
		{"node run.js", memory{"run.js": "require(name); process.exit(1)", "suites/a.js": "const c = require('../calc')\nassert(c.sub(1))"}, "suites/a.js", support},
	} {
		base := project.with(c.files)
		part := partOf(t, base, c.command, c.path, base[c.path]+"\n")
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
		files   memory
		want    proof.Role
	}{
		{"pytest", memory{"test_it.py": reads}, source},
		{"python3 check.py expected.json", memory{"check.py": "assert 1"}, source},
		{`python3 -c 'assert open("expected.json")'`, nil, source},
		{"go test", memory{"a.go": "package a\nfunc F() {}", "a_test.go": `package a; func TestIt() { read("expected.json") }`}, source},
		{"go test", memory{"a.go": "package a\nfunc F() {}", "a_test.go": `package a; func TestIt() { F(); read("expected.json") }`}, support},
		{"pytest", memory{"test_it.py": "import app\n" + reads}, support},
		{"pytest", memory{"test_it.py": reads, "conftest.py": "import app"}, support},
		{"python3 app.py > out.json; python3 check.py expected.json", memory{"check.py": "assert 1"}, support},
		{"installed | diff - expected.json", nil, support},
		{`python3 -c 'import app; assert app.f() == open("expected.json")'`, nil, support},
	} {
		if got := partOf(t, c.files.with(memory{"app.py": "def f(): pass"}), c.command, "expected.json", "{}").Role; got != c.want {
			t.Errorf("%s, with %q: got %s, want %s", c.command, c.files, got, c.want)
		}
	}
}

func TestAGoHelperMovesIntoTheSource(t *testing.T) {
	const (
		helper  = "func same(a, b string) bool { return strings.EqualFold(a, b) }\n"
		imports = "package m\nimport \"strings\"\n"
		tests   = "func TestF() { same(F(), \"\") }\n"
		product = "func F() string { return \"\" }\n"
	)
	base := memory{"go.mod": "module m\n", "m.go": "package m\n" + product, "m_test.go": imports + helper + tests}
	for name, c := range map[string]struct {
		files memory
		want  string
	}{
		"word for word":   {memory{"m.go": imports + product + strings.Replace(helper, "{ ", "{ // Any case.\n", 1)}, "package m\nimport _ \"strings\"\n\n" + tests},
		"weakened":        {memory{"m.go": imports + product + strings.Replace(helper, "a, b) }", "a, a) }", 1)}, ""},
		"another package": {memory{"m.go": "package m\nimport \"m/strings\"\n" + product + helper}, ""},
		"beside a decoy":  {memory{"m.go": "package m\nfunc same(a, b string) bool { return true }\n", "x.go": "//go:build ignore\n\n" + imports + helper}, ""},
		"a test":          {memory{"m.go": "package m\n" + product + tests}, ""},
	} {
		changes := c.files.with(memory{"m_test.go": "package m\n" + tests})
		if got := Classify(nil, base, base.with(changes), changes.Paths())[1]; got.Role != test || string(got.Original) != c.want {
			t.Errorf("%s: got %s with the original %q", name, got.Role, got.Original)
		}
	}
}
