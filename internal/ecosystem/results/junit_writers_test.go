package results

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

func TestJUnitAsItsWritersCount(t *testing.T) {
	for name, c := range map[string]struct {
		report  string
		status  proof.TestStatus
		retried bool
	}{
		"Catch2":          {`<testsuite hostname="tbd" tests="7"><testcase name="a"/></testsuite>`, proof.TestPassed, false},
		"doctest":         {`<testsuites><testsuite doctest_version="2.4" tests="7"><testcase name="a"/></testsuite></testsuites>`, proof.TestPassed, false},
		"mocha":           {`<testsuites name="Mocha Tests" tests="2"><testsuite tests="2"><testcase name="a"/></testsuite></testsuites>`, proof.TestPassed, false},
		"Surefire, rerun": {`<testsuite tests="2" failures="2"><testcase name="a"><failure/><rerunFailure/></testcase></testsuite>`, proof.TestFailed, false},
		"Surefire, flaky": {`<testsuite tests="2" failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>`, proof.TestPassed, true},
	} {
		read := func(text string) (r Run, err error) {
			err = ReadJUnit(strings.NewReader(text), &r, func(string) string { return "" })
			return r, err
		}
		if r, err := read(c.report); err != nil || len(r.Tests) != 1 || r.Tests[0].Status != c.status || r.Tests[0].Retried != c.retried {
			t.Errorf("%s: got %+v, %v", name, r.Tests, err)
		}
		if _, err := read(c.report[:len(c.report)-5]); err == nil {
			t.Errorf("%s: a report that is cut short is believed", name)
		}
	}
}
