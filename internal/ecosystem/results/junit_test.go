package results

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

func TestJUnit(t *testing.T) {
	t.Parallel()
	const one = `<testsuite name="s" tests="1"><testcase classname="C" name="a"/></testsuite>`
	for _, c := range []struct {
		glob, xml, written string
		scenario
	}{
		{"", one, "mod/target/surefire-reports/TEST-C.xml", scenario{name: "usual place", outcome: passed, tests: "+a",
			command: "d=mod/target/surefire-reports; mkdir -p $d; cp in $d/TEST-C.xml"}},
		{"", one, "", scenario{name: "out folder", command: `cp in "$LOOPPROOF_OUT/x.xml"`, outcome: passed, tests: "+a"}},
		{"", one, "odd.xml", scenario{name: "named", command: "cp in odd.xml", outcome: passed, tests: "+a"}},
		{"", one, "", scenario{name: "old file", command: "true", files: files{"junit.xml": one}, outcome: passed, noReport: true}},
		{"r/*.xml", one, "", scenario{name: "old file, required", command: "true", files: files{"r/a.xml": one}, outcome: failed, incomplete: "wrote no JUnit report"}},
		{"", "<coverage/>", "", scenario{name: "other XML", outcome: passed, noReport: true}},
		{"*.xml", "<coverage/>", "report.xml", scenario{name: "other XML, required", outcome: failed, incomplete: "not JUnit"}},
		{"", strings.TrimSuffix(one, "</testsuite>"), "report.xml", scenario{name: "cut off", outcome: failed, tests: "+a", incomplete: "unexpected EOF"}},
		{"", strings.Replace(one, `"1"`, `"2"`, 1), "report.xml", scenario{name: "cases missing", outcome: failed, tests: "+a", incomplete: "declares 2 tests"}},
		{"", strings.Replace(one, `tests=`, `failures=`, 1), "report.xml", scenario{name: "failure missing", outcome: failed, tests: "+a", incomplete: "1 failures"}},
		{"", "<?xml version='1.0' encoding='ISO-8859-1'?><testsuites tests='3'><testsuite><testcase name='\xe9'><failure>\x1b[1mno</failure></testcase>" +
			"<testcase name='b'><skipped/></testcase><testcase name='b'/></testsuite></testsuites>", "report.xml",
			scenario{name: "statuses", outcome: failed, tests: "~b, +b #2, -é", incomplete: "exited 0"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			root, out := t.TempDir(), t.TempDir()
			files{"in": c.xml}.write(t, root)
			c.files.write(t, root)
			if c.command == "" {
				c.command = "cp in report.xml"
			}
			got := observe(t, Setup{Check: proof.Check{Command: c.command, JUnit: c.glob}, Root: root, Out: out, Env: []string{"LOOPPROOF_OUT=" + out}})
			c.verify(t, got)
			equal(t, "written", strings.Join(got.written, " "), c.written)
		})
	}
}

func TestJUnitFromPytest(t *testing.T) {
	t.Parallel()
	python, root := pytestPython(t), t.TempDir()
	files{"test_a.py": "def test_a(): pass\ndef test_b(): assert False\n"}.write(t, root)
	for _, isolation := range []string{"", " -E"} {
		got := observe(t, Setup{Check: proof.Check{Command: python + isolation + " -m pytest --junitxml r.xml", JUnit: "r.xml"}, Root: root})
		scenario{outcome: failed, tests: "+test_a, -test_b"}.verify(t, got)
	}
}
