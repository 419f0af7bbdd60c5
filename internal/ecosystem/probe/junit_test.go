package probe_test

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/testkit/ecotest"
)

func TestJUnit(t *testing.T) {
	t.Parallel()
	const one = `<testsuite name="s" tests="1"><testcase classname="C" name="a"/></testsuite>`
	for _, c := range []struct {
		glob, xml, written string
		ecotest.Scenario
	}{
		{"", one, "mod/target/surefire-reports/TEST-C.xml", ecotest.Scenario{Name: "usual place", Outcome: proof.Passed, Tests: "+a",
			Command: "d=mod/target/surefire-reports; mkdir -p $d; cp in $d/TEST-C.xml"}},
		{"", one, "", ecotest.Scenario{Name: "out folder", Command: `cp in "$LOOPPROOF_OUT/x.xml"`, Outcome: proof.Passed, Tests: "+a"}},
		{"", one, "odd.xml", ecotest.Scenario{Name: "named", Command: "cp in odd.xml", Outcome: proof.Passed, Tests: "+a"}},
		{"", one, "", ecotest.Scenario{Name: "old file", Command: "true", Files: ecotest.Files{"junit.xml": one}, Outcome: proof.Passed, NoReport: true}},
		{"r/*.xml", one, "", ecotest.Scenario{Name: "old file, required", Command: "true", Files: ecotest.Files{"r/a.xml": one}, Outcome: proof.Failed, Incomplete: "wrote no JUnit report"}},
		{"", "<coverage/>", "", ecotest.Scenario{Name: "other XML", Outcome: proof.Passed, NoReport: true}},
		{"*.xml", "<coverage/>", "report.xml", ecotest.Scenario{Name: "other XML, required", Outcome: proof.Failed, Incomplete: "not JUnit"}},
		{"", strings.TrimSuffix(one, "</testsuite>"), "report.xml", ecotest.Scenario{Name: "cut off", Outcome: proof.Failed, Tests: "+a", Incomplete: "unexpected EOF"}},
		{"", strings.Replace(one, `"1"`, `"2"`, 1), "report.xml", ecotest.Scenario{Name: "cases missing", Outcome: proof.Failed, Tests: "+a", Incomplete: "declares 2 tests"}},
		{"", strings.Replace(one, `tests=`, `failures=`, 1), "report.xml", ecotest.Scenario{Name: "failure missing", Outcome: proof.Failed, Tests: "+a", Incomplete: "1 failures"}},
		{"", "<?xml version='1.0' encoding='ISO-8859-1'?><testsuites tests='3'><testsuite><testcase name='\xe9'><failure>\x1b[1mno</failure></testcase>" +
			"<testcase name='b'><skipped/></testcase><testcase name='b'/></testsuite></testsuites>", "report.xml",
			ecotest.Scenario{Name: "statuses", Outcome: proof.Failed, Tests: "~b, +b #2, -é", Incomplete: "exited 0"}},
	} {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			root, out := t.TempDir(), t.TempDir()
			ecotest.Files{"in": c.xml}.Write(t, root)
			c.Files.Write(t, root)
			if c.Command == "" {
				c.Command = "cp in report.xml"
			}
			got := ecotest.Observe(t, probe.Setup{Check: proof.Check{Command: c.Command, JUnit: c.glob}, Root: root, Out: out, Env: []string{"LOOPPROOF_OUT=" + out}})
			c.Verify(t, got)
			ecotest.Equal(t, "written", strings.Join(got.Written, " "), c.written)
		})
	}
}
