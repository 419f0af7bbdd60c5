package proof

import (
	"slices"
	"testing"
)

type judgement struct {
	name string
	world
	want string
}

func judgeAll(t *testing.T, cases []judgement) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { wantSummary(t, c.judge(t), c.want) })
	}
}

func TestResults(t *testing.T) {
	tolerate := func(names ...string) Policy { return Policy{Tolerate: names} }
	waiver := Claims{Waivers: []Waiver{{Check: "test", Reason: "no database"}}}
	judgeAll(t, []judgement{
		{"fixed", world{base: "-a +b", now: "+a +b"}, "proven"},
		{"regression", world{base: "+a +b", now: "+a -b"}, "test_failed"},
		{"exit code alone", world{base: "red", now: "ok"}, "proven"},
		{"red exit beside a green report", world{base: "+a", now: "+a red"}, "check_failed"},
		{"no tests, as before", world{base: "none", now: "none"}, "check_incomplete"},
		{"cut short, as before", world{base: "+a cut", now: "+a cut"}, "check_incomplete"},
		{"old failure", world{base: "-a +b", now: "-a +b"}, "old_failure_needs_approval"},
		{"old failure in a run", world{rules: RunRules, base: "-a +b", now: "-a +b"}, "test_failed"},
		{"one failure for another", world{base: "-a +b", now: "+a -b"}, "test_failed"},
		{"old failure with a random name", world{base: "+a -r[xy]|+a -r[xz]", now: "+a -r[q]"}, "old_failure_needs_approval"},
		{"one more like it", world{base: "+a -r[xy]|+a -r[xz]", now: "+a -r[q] -r[s]"}, "old_failure_needs_approval test_failed"},
		{"a steady test named like it", world{base: "+r[a] -r[x]|+r[a] -r[y]", now: "-r[a] +r[z]"}, "test_failed"},
		{"a name that only the change alters", world{base: "+a -r[x]", now: "+a -r[y]"}, "target_missing test_failed"},
		{"a random name, mended", world{rules: RunRules, base: "-r1|-r2", now: "+r3|+r4"}, "proven"},
		{"a random name, tolerated", world{rules: RunRules, policy: tolerate("r"), base: "-a -r[x]|-a -r[y]", now: "+a -r[z]"}, "qualified"},
		{"old broken suite elsewhere", world{base: "+a !x", now: "+a !x"}, "old_failure_needs_approval"},
		{"old broken suite that the change is in", world{base: "+a !a.go", now: "+a !a.go"}, "check_failed"},
		{"old finding", world{check: lintCheck, base: "a.go:R1", now: "a.go:R1"}, "qualified"},
		{"the same finding once more", world{check: lintCheck, base: "a.go:R1", now: "a.go:R1 a.go:R1"}, "check_failed"},
		{"old finding moved", world{check: lintCheck, changes: files(source, otherSource), base: "a.go:R1", now: "b.go:R1"}, "qualified"},
		{"old finding copied", world{check: lintCheck, changes: files(source, otherSource), base: "a.go:R1", now: "a.go:R1 b.go:R1"}, "check_failed"},
		{"tolerated test", world{rules: RunRules, policy: tolerate("a"), base: "-a -b", now: "-a +b"}, "qualified"},
		{"tolerated test that was green", world{rules: RunRules, policy: tolerate("a"), base: "+a -b", now: "-a +b"}, "test_failed"},
		{"tolerated finding", world{rules: RunRules, check: lintCheck, policy: tolerate("R1"), base: "a.go:R1 a.go:R2", now: "a.go:R1"}, "qualified"},
		{"tolerated check with a new failure", world{rules: RunRules, policy: tolerate("test"), base: "-a +b", now: "-a -b"}, "test_failed"},
		{"tolerated check that prints other words", world{rules: RunRules, policy: tolerate("test"), base: ":one", now: ":two"}, "qualified"},
		{"missing tool", world{base: "missing_tool", now: "missing_tool"}, "check_error"},
		{"missing tool, waived", world{claims: waiver, base: "missing_tool", now: "missing_tool"}, "qualified"},
		{"a waiver is never proven", world{claims: waiver, base: "+a", now: "+a"}, "qualified"},
		{"a waiver covers no failure", world{claims: waiver, base: "+a", now: "-a"}, "test_failed"},
		{"a waiver covers no hang that is new", world{claims: waiver, base: "+a", now: "timeout"}, "check_error"},
		{"a fix that does not repeat", world{rules: RunRules, base: "-a", now: "+a|-a"}, "check_flaky"},
		{"a failure that does not repeat", world{rules: RunRules, base: "-a|+a|-a", now: "+a"}, "check_flaky"},
		{"retried by the runner", world{base: "+a", now: "+a retried"}, "check_flaky"},
		{"retried and tolerated", world{policy: tolerate("a"), base: "+a", now: "+a retried"}, "proven"},
		{"a flake beside a steady failure", world{rules: RunRules, base: "+a +b", now: "+a retried -b"}, "check_flaky test_failed"},
		{"held out and red", world{base: "-a", now: "+a", holdout: "+a -h"}, "holdout_failed"},
		{"held out and broken", world{base: "-a", now: "+a", holdout: "!h"}, "holdout_failed"},
		{"held out and not found", world{base: "-a", now: "+a", holdout: "+a"}, "holdout_not_run"},
		{"held out and green", world{base: "-a", now: "+a", holdout: "+a +h"}, "proven"},
	})
}

func TestOriginals(t *testing.T) {
	both := files(source, testFile)
	const approval = "test_change_needs_approval"
	judgeAll(t, []judgement{
		{"added", world{changes: both, base: "-a", now: "+a +b", original: "+a"}, "proven"},
		{"renamed", world{changes: both, base: "+a", now: "+b", original: "+a"}, "proven"},
		{"first tests", world{changes: both, base: "none", now: "+a", original: "none"}, "proven"},
		{"weakened", world{changes: both, base: "-a", now: "+a", original: "-a"}, approval},
		{"red test replaced", world{changes: both, base: "-a +b", now: "+b +c", original: "-a +b"}, approval},
		{"originals do not build", world{changes: both, base: "+a", now: "+a", original: "!s"}, approval},
		{"originals hang", world{changes: both, base: "+a", now: "+a", original: "timeout"}, approval},
		{"unreadable check weakened", world{changes: both, base: "red", now: "ok", original: "red"}, approval},
		{"lint loosened", world{check: lintCheck, changes: files(source, lintConfig), base: "ok", now: "ok", original: "a.go:R1"}, approval},
		{"a new test hangs", world{changes: both, base: "+a", now: "timeout", original: "+a"}, "check_error"},
		{"green test deleted", world{changes: both, base: "+a +b", now: "+a", original: "+a +b"}, "fewer_tests"},
		{"deleted from a suite that did not build", world{changes: both, base: "!s", now: "+a@s", original: "+a@s +b@s"}, "fewer_tests"},
		{"report lost", world{changes: both, base: "+a", now: "ok", original: "+a"}, "fewer_tests"},
		{"skipped", world{changes: both, base: "+a +b", now: "+a ~b +c", original: "+a +b"}, "test_skipped"},
		{"moved and skipped", world{changes: both, base: "+a +b", now: "+a ~b@s +c", original: "+a +b"}, "test_skipped"},
		{"old skip", world{base: "+a ~b", now: "+a ~b"}, "proven"},
		{"old skip shifted", world{changes: both, base: "+a0 ~a1", now: "+a0 ~a2 +a1", original: "+a0 ~a1"}, "proven"},
		{"new skip beside a rename", world{changes: both, base: "+a", now: "+b ~c", original: "+a"}, "proven"},
		{"old failure moved", world{changes: both, base: "-a +b", now: "-a@s +b", original: "-a +b"}, "old_failure_needs_approval"},
		{"the source breaks the next row", world{changes: both, base: "-a0 +a1", now: "+a0 -a1", original: "+a0 -a1"}, "test_failed"},
		{"the source skips the red test", world{base: "-a +b", now: "~a +b"}, "target_missing"},
		{"the source renames the red test", world{base: "-a +b", now: "+c +b"}, "target_missing"},
		{"the source replaces the red case", world{base: "+a/km -a/mi", now: "+a/km +a/ft"}, "fewer_tests"},
		{"the owner lets it", world{changes: files(allowed(source)), base: "+a/km -a/mi", now: "+a/km +a/ft"}, "proven"},
		{"the source drops the red case", world{base: "+a/km -a/mi", now: "+a/km"}, "target_missing"},
		{"the source skips the red case and adds one", world{base: "+a/km -a/mi", now: "+a/km ~a/mi +a/ft"}, "target_missing"},
		{"a red case with a random name is mended", world{base: "+a/km -a/r1|+a/km -a/r2", now: "+a/km +a/r3"}, "proven"},
		{"the source renames a green case", world{base: "+a/km +a/mi", now: "+a/km +a/ft"}, "proven"},
		{"the source renames a green test", world{base: "+a +b", now: "+c +b"}, "proven"},
		{"the source drops a test behind a new one", world{changes: both, base: "+a +b", now: "+a +c", original: "+a"}, "fewer_tests"},
		{"the source skips a suite that did not load", world{base: "+a !s", now: "+a ~b@s"}, "test_skipped"},
		{"allowed", world{changes: files(source, allowed(testFile)), base: "-a +b", now: "+b"}, "proven"},
		{"allowed source", world{changes: files(allowed(source)), base: "+a +b", now: "+a"}, "proven"},
		{"one allowance covers no other file", world{changes: files(allowed(golden), testFile), base: "+a +b", now: "+a", original: "+a +b"}, "fewer_tests"},
		{"policy", world{changes: files(ChangedFile{Path: PolicyFile, Role: RoleSource}), base: "+a", now: "+a"}, "policy_change_needs_approval"},
		{"protected", world{changes: files(ChangedFile{Path: "x", Protected: true}), base: "+a", now: "+a"}, "protected_path_changed"},
	})
}

func TestANewTestMakesUpForNoCaseThatLeftWithItsData(t *testing.T) {
	data := ChangedFile{Path: "units.py", Edit: Modified, Role: RoleUnknown}
	gained, altered := Rewrite{Path: testFile.Path, Now: "new"}, Rewrite{Path: testFile.Path, Was: "old", Now: "new"}
	for name, c := range map[string]struct {
		beside    ChangedFile
		edit      Rewrite
		now, want string
	}{
		"dropped":               {data, gained, "+a/km +b +new", "fewer_tests"},
		"renamed by its data":   {data, gained, "+a/km +a/mile +b +new", "proven"},
		"moved":                 {data, gained, "+a/km +a/mi@s +b +new", "proven"},
		"a test is renamed":     {data, altered, "+a/km +a/mi +new", "proven"},
		"a row becomes a test":  {golden, gained, "+a/km +b +new", "proven"},
		"the owner has said so": {allowed(data), gained, "+a/km +b +new", "proven"},
	} {
		t.Run(name, func(t *testing.T) {
			const all = "+a/km +a/mi +b"
			w := world{changes: files(c.beside, testFile), base: all, original: all, now: c.now}
			opened := w.open()
			opened.Rewrites, opened.TestFiles = []Rewrite{c.edit}, []TestFile{{Path: testFile.Path, Added: []DeclaredTest{{Name: "new"}}}}
			wantSummary(t, w.prove(t, &opened), c.want)
		})
	}
}

func TestCriteria(t *testing.T) {
	task := func(w world, claims Claims) world {
		w.rules, w.asked, w.claims = RunRules, true, claims
		return w
	}
	fix, green := world{base: "-a +b ~c", now: "+a +b ~c"}, world{base: "+a", now: "+a"}
	feature := world{changes: files(source, testFile), base: "+a", now: "+a +b +c", original: "+a", probe: "+a -b +c"}
	idle := world{changes: files(source, testFile), base: "+a", now: "+a ~b", original: "+a", probe: "!s"}
	refactor := green
	refactor.policy.Refactor = true
	judgeAll(t, []judgement{
		{"none", task(fix, Claims{}), "criteria_missing"},
		{"a fixed test", task(fix, cite("test:a")), "proven"},
		{"the check", task(fix, cite("check:test")), "proven"},
		{"its evidence", task(fix, cite("ev_1")), "proven"},
		{"the base's evidence", task(green, cite("ev_2")), "criterion_unproven"},
		{"a test that was green", task(fix, cite("test:b")), "nothing_fails_on_base"},
		{"a skipped test", task(fix, cite("test:c")), "criterion_unproven"},
		{"no such test", task(fix, cite("test:z")), "criterion_unproven"},
		{"a telling new test", task(feature, cite("test:b")), "proven"},
		{"a vacuous new test", task(feature, cite("test:c")), "nothing_fails_on_base"},
		{"a new test that is skipped", task(idle, cite("check:test")), "nothing_fails_on_base"},
		{"an old test in its file", task(idle, cite("test:a")), "nothing_fails_on_base"},
		{"a refactor", task(refactor, cite("check:test")), "proven"},
		{"blocked", task(green, Claims{Blocked: "no key"}), "blocked"},
		{"unverifiable", world{claims: Claims{Criteria: []Criterion{{Text: "x", Unverifiable: "no screen"}}}, base: "+a", now: "+a"}, "qualified"},
	})
}

func TestAToolThatWentMissingIsNotTheAgentsFault(t *testing.T) {
	for base, want := range map[string]Party{"+a|missing_tool": Owner, "+a": Agent} {
		w := world{base: base, now: "missing_tool"}
		c := w.open()
		w.run(&c, "base")
		if g := w.prove(t, &c).Gap(CheckErrored); g == nil || g.For != want {
			t.Errorf("with the base %s, the gap is %+v, and not for the %s", base, g, want)
		}
	}
}

func TestInstallingAModuleIsNoFlakiness(t *testing.T) {
	for now, want := range map[string]string{"!s unready|+a": "proven", "!s|+a": "check_flaky", "-a !s unready|+a !s unready": "check_flaky"} {
		w := world{base: "+a", now: now}
		c := w.open()
		w.run(&c, "now")
		w.run(&c, "now")
		wantSummary(t, w.prove(t, &c), want)
	}
}

func TestAGreenTurnRunsOnlyItsOwnChecks(t *testing.T) {
	w := world{rules: TurnRules, now: "+a"}
	if v := w.judge(t); len(v.Evidence) != 1 || v.Status != Proven {
		t.Errorf("%s, from %d runs", v.Status, len(v.Evidence))
	}
}

func TestOnlyGuiltyFilesArePutBack(t *testing.T) {
	added := ChangedFile{Path: "new_test.go", Edit: Added, Role: RoleTest}
	bent := world{changes: files(source, testFile, added), base: "-a", now: "+a +b", original: "-a"}.judge(t)
	if got := bent.PutBack(); !slices.Equal(got, []string{testFile.Path}) {
		t.Errorf("put back %q", got)
	}
	silenced := world{base: "+a +b", now: "+a"}.judge(t)
	if len(silenced.PutBack()) > 0 || !silenced.NeedsApproval() || !slices.Equal(silenced.Awaiting(), []string{source.Path}) {
		t.Errorf("put back %q, with %q awaiting approval", silenced.PutBack(), silenced.Awaiting())
	}
}

func TestTally(t *testing.T) {
	got := world{rules: RunRules, base: "-a -b +c +d", now: "+a -b -c +d"}.judge(t).Tally
	if want := (Tally{Regressions: 1, Fixed: 1, Targets: 2, Failures: 2, Tests: Count{Passed: 2, Failed: 2}}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := (world{base: "-a +b", now: "-a +b"}).judge(t).Tally; got.Fixed != 0 {
		t.Errorf("an old failure counts as fixed: %+v", got)
	}
}

func TestTheZeroCaseIsUnproven(t *testing.T) {
	wantSummary(t, Judge(Case{}), "no_checks")
	if (Verdict{}).Holds() || (*Result)(nil).Outcome() == Passed {
		t.Error("a zero value passes")
	}
}
