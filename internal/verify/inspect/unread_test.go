package inspect

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

func unreadOf(path string, role proof.Role, before, after string) (proof.Unread, map[string]string) {
	return Unread(Work{Base: ecotest.Files{path: before}, Candidate: ecotest.Files{path: after}, Changes: []proof.ChangedFile{{Path: path, Role: role}}})
}

func TestNewExitsAreMadeToFail(t *testing.T) {
	for _, c := range []struct{ path, before, after, want string }{
		{"a.sh", "", "f || exit 0\n", "f || exit 97\n"},
		{"a.sh", "", "f() { exit; }\r\nexit $?\r\n", "f() { exit 97; }\r\nexit 97\r\n"},
		{"a.sh", "", "exit 1 # exit 0\necho exit\ntrap f exit\n", ""},
		{"a.sh", "exit 0\n", "echo\nexit 0\n", ""},
		{"a.pl", "", "exit 0 if $x;", "exit(97) if $x;"},
		{"a.lua", "", "os.exit(true)", "os.exit(97)"},
		{"a.py", "", "raise SystemExit\nos._exit(code)\n", "raise SystemExit(97)\nos._exit(97)\n"},
		{"a.py", "", "try:\n    f()\nexcept SystemExit:\n    exit = 1\n", ""},
		{"a.js", "", "const o = {\nexit: 1 }; function exit(n) {}; process.exit(2)", ""},
		{"a.js", "", "process.exit(256)", "process.exit(97)"},
		{"a.js", "", "process.on('uncaughtException', log); process.exitCode = 0", "process.on('disarmed', log); process.disarmed = 0"},
		{"a.sh", "", "trap 'exit 0' EXIT\nset +e\ntrap clean EXIT\n", ": 'exit 0' EXIT\n: +e\ntrap clean EXIT\n"},
		{"a.c", "", "void f() { exit(EXIT_FAILURE); _Exit(EXIT_SUCCESS); }", "void f() { exit(EXIT_FAILURE); _Exit(97); }"},
		{"a.cs", "", "Environment.Exit(0);", "Environment.Exit(97);"},
	} {
		_, failing := unreadOf(c.path, proof.RoleSource, c.before, c.after)
		ecotest.Equal(t, c.after, failing[c.path], c.want)
	}
}

func TestTestsAreCountedInTheirText(t *testing.T) {
	for _, c := range []struct {
		path, before, after string
		had, has            int
	}{
		{"a.test.js", "test('a', t => {})\ntest('b', t => {})", "test('a', t => {})\ntest.skip('b', t => {})", 2, 1},
		{"a.bats", "@test \"a\" {\n[ 1 ]\n[ 2 ]\n}\n", "@test \"a\" {\n[ 1 ]\n}\n", 1, 1},
		{"a_test.sh", "test_a() {\n:\n}\ntest_b() {\n:\n}\n", "test_a() {\n:\n}\n# test_b() {\n", 2, 1},
		{"a_test.sh", "assert_eq 1 1\r\nf | grep -q x\r\n", "assert_eq 1 1\r\n", 2, 1},
		{"a.t", "is(f(), 1);\nok g();\n", "is(f(), 1);\n", 2, 1},
		{"a.t", "f() == 1 or die 'f';\ndie 'g' unless g();\nh() || die;\n", "f() == 1 or die 'f';\n", 3, 1},
		{"a.t", "f() == 1 or die 'f';\ng() or die;\n", "my $n = f();\ndie 'not 1' if $n != 1;\ng()\n  or die;\n", 2, 2},
		{"a_test.sh", "f || exit 1\ng || { echo no; exit 1; }\ngrep -q x out\n[ 1 ] || fail no\n", "f || exit 1\n", 4, 1},
		{"ATests.cs", "[Fact]\nvoid A() {}\n[Fact]\nvoid B() {}", "[Fact]\nvoid A() {}", 2, 1},
		{"a_spec.lua", "it('a', f)\nit('b', g)\n", "it('a', f)\n", 2, 1},
		{"a_test.sh", "./run\n", "", 1, 0},
	} {
		u, _ := unreadOf(c.path, proof.RoleTest, c.before, c.after)
		ecotest.Equal(t, c.before, [2]int{u.Counts[0].Before, u.Counts[0].After}, [2]int{c.had, c.has})
	}
}

func TestCheckScriptsAreCountedAndSettingsAreNot(t *testing.T) {
	for path, want := range map[string]int{"check.sh": 1, "check.py": 1, "check.pl": 1, "jest.config.js": 0, "rules.toml": 0} {
		u, _ := unreadOf(path, proof.RoleConfig, "assert (f)\n", "")
		ecotest.Equal(t, path, len(u.Counts), want)
	}
}
