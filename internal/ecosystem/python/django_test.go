package python_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/disk"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

// site makes a folder of unittest's tests a site of Django's.
var site = ecotest.Files{
	"Makefile":    ecotest.Removed,
	"manage.py":   "import os\nfrom django.core.management import execute_from_command_line\n\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nif __name__ == '__main__':\n    execute_from_command_line()\n",
	"settings.py": "SECRET_KEY = 'k'\n",
	"picky.py": "from django.test.runner import DiscoverRunner\n\n\nclass Runner(DiscoverRunner):\n" +
		"    def build_suite(self, *args, **options):\n        return super().build_suite(['test_a'])\n",
}

// withDjango puts first on PATH the Python that has Django.
func withDjango() map[string]string {
	admin, _ := exec.LookPath("django-admin") // Without it, the test is skipped.
	return map[string]string{"PATH": filepath.Dir(disk.Resolved(admin)) + string(os.PathListSeparator) + os.Getenv("PATH")}
}

func TestDjango(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "django-admin")
	env := []string{"PATH=" + withDjango()["PATH"]}
	tests := ecotest.Files{"test_a.py": "from django.test import SimpleTestCase\n\n\nclass A(SimpleTestCase):\n    def test_a(self):\n        pass\n\n\n" +
		"class B(SimpleTestCase):\n    def test_b(self):\n        with self.subTest(n=1):\n            self.assertEqual(1, 2)\n"}
	ecotest.Play(t, "python3 manage.py test", tests.With(site), nil, []ecotest.Scenario{
		{Name: "in parallel", Command: "python3 manage.py test --parallel 2", Env: env, Outcome: proof.Failed, Tests: "+A::test_a, -B::test_b"},
		{Name: "fail fast", Command: "python3 manage.py test --failfast --reverse", Env: env, Outcome: proof.Failed, Tests: "+A::test_a, -B::test_b, -B::test_b[n=1]"},
		{Name: "a runner that is not unittest's", Env: env, Outcome: proof.Passed, NoReport: true, Unread: "own.Runner did not start it",
			Files: ecotest.Files{
				"settings.py": "TEST_RUNNER = 'own.Runner'\n",
				"own.py":      "class Runner:\n    def __init__(self, **options):\n        pass\n\n    def run_tests(self, labels):\n        return 0\n",
			}},
	})
}

func TestDjangoIsDetected(t *testing.T) {
	t.Parallel()
	const tests = "from .base import Base\n\n\nclass A(Base):\n    def test_a(self):\n        pass\n"
	nested := ecotest.Files{"requirements.txt": "django\n", "web/manage.py": site["manage.py"], "web/shop/tests.py": tests}
	ecotest.WantChecks(t, nested, "", "test@web: python3 manage.py test")
	ecotest.WantChecks(t, nested.With(ecotest.Files{"pytest.ini": "[pytest]\npython_files = tests.py\npythonpath = web\n"}), "", "test: pytest")
}

func TestDjangoRoles(t *testing.T) {
	t.Parallel()
	base := ecotest.Files{"test_a.py": "class A:\n    def test_a(self):\n        pass\n"}.With(site)
	ecotest.WantRoles(t, base, "", map[string]proof.Role{
		"manage.py": proof.RoleConfig, "picky.py": proof.RoleConfig, "shop/management/commands/test.py": proof.RoleConfig,
	})
}

func TestToxRunsCheckScripts(t *testing.T) {
	t.Parallel()
	base := ecotest.Files{
		"tox.ini":  "[tox]\nenvlist = py{311,312}, style\n[testenv]\ncommands =\n  py311: sh \\\n    {toxinidir}/check.sh {posargs:{envtmpdir}}\n[testenv:style]\ncommands = ruff check --config rules.toml\n",
		"check.sh": "pytest\n", "rules.toml": "",
	}
	ecotest.WantRoles(t, base, "tox", map[string]proof.Role{"check.sh": proof.RoleConfig, "rules.toml": proof.RoleConfig})
}
