package python_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

const withSubtests = `import unittest
class Lazy:
    def __repr__(self): raise SystemExit
class A(unittest.TestCase):
    def test_rows(self):
        for n in (1, 2, 3):
            with self.subTest(n=n):
                self.assertNotEqual(n, 2)
        self.fail("after the rows")
    def test_skip(self):
        with self.subTest("no"): self.skipTest("later")
    def test_nested(self):
        with self.subTest("a"), self.subTest(of=[Lazy()]): pass
    @unittest.expectedFailure
    def test_known(self):
        with self.subTest(): self.fail()
`

func TestSubtestsAreTests(t *testing.T) {
	t.Parallel()
	const alike = "~A::test_known, +A::test_nested, +A::test_nested['a', of=[Lazy]], +A::test_nested['a'], -A::test_rows, +A::test_rows[n=1], -A::test_rows[n=2], "
	for _, c := range []struct{ needs, command, tests, output string }{
		{"python3", "python3 -m unittest", alike + "+A::test_rows[n=3], +A::test_skip, ~A::test_skip['no']", "after the rows"},
		// Without its plugin for them, pytest ends a test at the first subtest that does not pass.
		{"pytest", "pytest -p no:subtests", alike + "~A::test_skip", "2 == 2"},
	} {
		t.Run(c.needs, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, c.needs)
			root := t.TempDir()
			ecotest.Files{"test_a.py": withSubtests, "test_b.py": "import unittest\nclass B(unittest.TestCase):\n    def test_b(self): pass\n"}.Write(t, root)
			// Asked for a list, it runs only what may have subtests.
			got := ecotest.Observe(t, probe.Setup{Check: proof.Check{Command: c.command}, Root: root, Only: proof.Select(proof.Test{File: "test_a.py"}, proof.Test{File: "test_b.py"})})
			ecotest.Scenario{Outcome: proof.Failed, Tests: c.tests + ", ~B::test_b"}.Verify(t, got)
			ecotest.Equal(t, "failures", got.Report.Count().Failed, 1)
			ecotest.Contains(t, "excerpt", got.Test(t, "test_a.py::A::test_rows[n=2]").Output, c.output)
		})
	}
}

func TestCasesWithOneIDAreToldApart(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3")
	root := t.TempDir()
	ecotest.Files{"test_a.py": `import unittest
def good(): pass
def load_tests(loader, tests, pattern):
    tests.addTests(unittest.FunctionTestCase(good, description=d) for d in ("km", None, None))
    return tests
`}.Write(t, root)
	ecotest.Scenario{Outcome: proof.Passed, Tests: "+good, +good #2, +good[km]"}.Verify(t, ecotest.Check(t, root, "python3 -m unittest"))
}
