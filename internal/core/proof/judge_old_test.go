package proof

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const question = "old_failure_needs_approval"

var (
	buildCheck  = Check{Name: "build", Command: "run build", Kind: KindBuild}
	tolerateOld = Policy{TolerateOld: true}
)

func TestOldFailures(t *testing.T) {
	task := func(w world) world {
		w.rules, w.asked, w.claims = RunRules, true, cite("check:"+w.open().Policy.Checks[0].Name)
		return w
	}
	judgeAll(t, []judgement{
		{"the same cause", world{base: "-a=got4 +b", now: "-a=got4 +b"}, question},
		{"another cause", world{base: "-a=got,4 +b", now: "-a=got,7 +b"}, "test_failed"},
		{"a random id", world{base: "-a=no,user,x1 +b|-a=no,user,y2 +b", now: "-a=no,user,z3 +b"}, question},
		{"a random id, and another cause", world{base: "-a=no,user,x1 +b|-a=no,user,y2 +b", now: "-a=nil,z3 +b"}, "test_failed"},
		{"nothing passed", world{base: "-a -b", now: "-a -b"}, "test_failed"},
		{"an unfair base", world{unfair: "no lockfile", base: "-a +b", now: "-a +b"}, "test_failed"},
		{"named by the request", world{request: "Mend empty_cart, please", base: "-empty_cart +b", now: "-empty_cart +b"}, "test_failed"},
		{"an exit code alone", world{base: "red", now: "red"}, question},
		{"an exit code, and more output", world{base: ":one", now: ":one :two"}, question},
		{"an exit code, and other output", world{base: ":one", now: ":two"}, question},
		{"a build with other output", world{check: buildCheck, base: ":one", now: ":two"}, "check_failed"},
		{"a build", world{check: buildCheck, base: "a.go:E1", now: "a.go:E1"}, question},
		{"a build with a further error", world{check: buildCheck, base: "a.go:E1", now: "a.go:E1 a.go:E2"}, "check_failed"},
		{"a linter that named no file", world{check: lintCheck, base: ":crash", now: ":crash"}, question},
		{"lint, named by the request", world{request: "fix the lint errors", check: lintCheck, base: "a.go:R1", now: "a.go:R1"}, "check_failed"},

		{"tolerate_old", world{policy: tolerateOld, base: "-a +b", now: "-a +b"}, "qualified"},
		{"tolerate_old, another cause", world{policy: tolerateOld, base: "-a=one +b", now: "-a=two +b"}, "test_failed"},
		{"tolerate_old, more output", world{policy: tolerateOld, base: ":one", now: ":one :two"}, question},
		{"tolerate_old, nothing passed", world{policy: tolerateOld, base: "-a -b", now: "-a -b"}, "test_failed"},
		{"tolerate_old, an unfair base", world{policy: tolerateOld, unfair: "offline", base: "-a +b", now: "-a +b"}, "test_failed"},
		{"tolerate_old, a run", world{policy: tolerateOld, rules: RunRules, base: "-a +b", now: "-a +b"}, "qualified"},

		{"a task beside an old failure", task(world{base: "-a -b +c", now: "+a -b +c"}), question},
		{"a task that does nothing beside one", task(world{base: "-b +c", now: "-b +c"}), "nothing_fails_on_base " + question},
		{"a task on an unfair base", task(world{unfair: "offline", base: "-a +b", now: "+a +b"}), "nothing_fails_on_base"},
	})
}

// A word such as ":FAIL:a" is a line in which a runner that we cannot read announces a failure.
func TestARunnerThatOnlyAnnouncesItsFailures(t *testing.T) {
	whole, edited := Policy{Tolerate: []string{"test"}}, files(source, testFile)
	judgeAll(t, []judgement{
		{"one more", world{base: ":FAIL:a", now: ":FAIL:a :FAIL:b"}, "check_failed"},
		{"one more, in the same words", world{policy: tolerateOld, base: ":FAIL:a", now: ":FAIL:a :FAIL:a"}, "check_failed"},
		{"one more, in a tolerated check", world{policy: whole, base: ":FAIL:a", now: ":FAIL:a :FAIL:b"}, "check_failed"},
		{"other words, in a tolerated check", world{policy: whole, base: ":FAIL:a :one", now: ":FAIL:a2 :two"}, "qualified"},
		{"one more, hidden by an edit", world{policy: whole, changes: edited, base: ":FAIL:a", now: ":FAIL:a", original: ":FAIL:a :FAIL:b"}, "test_change_needs_approval"},
		{"a test added beside it", world{changes: edited, base: ":FAIL:a :ran2", now: ":FAIL:a :ran3", original: ":FAIL:a :ran2", policy: whole}, "qualified"},
		{"a test added beside it, with no answer yet", world{changes: edited, base: ":FAIL:a :2", now: ":FAIL:a :3", original: ":FAIL:a :2"}, question},
	})
}

func TestAnExcerptShowsTheFailure(t *testing.T) {
	for output, want := range map[string]string{
		"ok 1|not ok 2 sum|got 4|ok 3|ok 4":      "not ok 2 sum|got 4",
		"not ok 1 # TODO|ok 2|ok 3":              "ok 2|ok 3",
		"1) sum|1 failing|1) sum:|got 4|at a.js": "1) sum:|got 4",
		"one|got 4|FAIL":                         "got 4|FAIL",
	} {
		if got := strings.Join(Excerpt(strings.Split(output, "|"), 2), "|"); got != want {
			t.Errorf("%s: got %s", output, got)
		}
	}
	e := &Evidence{Outcome: Failed, Result: &Result{Exit: 1, Tail: "ok 900", Findings: []Finding{{Key: "a", Text: "# sums"}, {Key: "b", Text: "not ok 2 sum"}}}}
	if got := failingOutput(e); got != "not ok 2 sum" {
		t.Errorf("a failure that scrolled away is shown as %q", got)
	}
}

func TestAMissingFileIsNoOutage(t *testing.T) {
	v := world{base: "-a=FileNotFoundError +b", now: "-a=FileNotFoundError +b"}.judge(t)
	if strings.Contains(v.Gaps[0].Message, "machine") {
		t.Error(v.Gaps[0].Message)
	}
}

// accepted returns the policy under which the owner has answered w's questions.
func accepted(t *testing.T, w world) Policy {
	t.Helper()
	v := w.judge(t)
	if !v.NeedsApproval() {
		t.Fatalf("nothing to accept: %s", summary(v))
	}
	return Policy{Consents: v.Consents()}
}

func TestConsentIsForOneTestAndOneCause(t *testing.T) {
	p := accepted(t, world{base: "-a=one +b", now: "-a=one +b"})
	judgeAll(t, []judgement{
		{"again", world{policy: p, base: "-a=one +b", now: "-a=one +b +c"}, "qualified"},
		{"another cause, by the change", world{policy: p, base: "-a=one +b", now: "-a=two +b"}, "test_failed"},
		{"another cause, on the base too", world{policy: p, base: "-a=two +b", now: "-a=two +b"}, question},
		{"another test", world{policy: p, base: "+a -b=one", now: "+a -b=one"}, question},
		{"mended on the base", world{policy: p, base: "+a +b", now: "-a=one +b"}, "test_failed"},
		{"a run with no task", world{policy: p, rules: RunRules, base: "-a=one +b", now: "-a=one +b"}, "test_failed"},
	})
	for now, want := range map[string]int{"+a +b": 1, "+a -b": 1, "-a=one +b": 0, "~a +b": 0} {
		if got := (world{policy: p, base: "-a=one +b", now: now}).judge(t).Lapsed; len(got) != want {
			t.Errorf("after %s, %v lapsed", now, got)
		}
	}
}

func TestABasesFailureIsSeenAfresh(t *testing.T) {
	for _, rules := range []func() Rules{ChangeRules, TurnRules} {
		w := world{rules: rules, policy: tolerateOld, base: "-a +b|+a +b", now: "-a +b"}
		c := w.open()
		w.run(&c, "base")
		wantSummary(t, w.prove(t, &c), "test_failed")
	}
}

func TestABaseThatPassesOnlyAfterTheCandidate(t *testing.T) {
	for base, want := range map[string]string{"-a|+a": "shared_state", "-a|+a|-a": "check_flaky"} {
		w := world{rules: RunRules, base: base, now: "+a"}
		c := w.open()
		w.run(&c, "base")
		wantSummary(t, w.prove(t, &c), want)
	}
}

func TestACauseOutlastsUnrelatedEdits(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"a_test.go:3: got 4 (0.01s)", "a_test.go:19: got 4 (1.2s)", true},
		{"not 5\n    at add (calc.js:1:9)", "not 5\n    at sum (math.js:7:2)\n    at add (calc.js:2:9)", true},
		{"no file /tmp/x1/a at 0xc000123456", "no file /tmp/y7/a at 0xc000999000", true},
		{"got 4", "got -4", false},
		{"got 4.5", "got 5.4", false},
		{"expected 5", "connection refused", false},
	} {
		if slices.Equal(causeOf(c.a), causeOf(c.b)) != c.same {
			t.Errorf("%q and %q", causeOf(c.a), causeOf(c.b))
		}
	}
}

func TestAFailureIsToldBeforeTheBaseHasRun(t *testing.T) {
	w := world{now: "-a +b"}
	c := w.open()
	w.run(&c, "now")
	wantSummary(t, Judge(c), "evidence_missing test_failed")
}

func TestAnOutageLeavesNoMark(t *testing.T) {
	const down = "-a=ECONNREFUSED +b"
	for name, c := range map[string]struct{ base, now, want string }{
		"it is over":                 {down + "|+a +b", down + "|+a +b", "proven"},
		"it is over, under a fix":    {down + "|-a=wrong +b", down + "|+a +b", "proven"},
		"the base was fine":          {"+a +b", down + "|+a +b", "check_flaky"},
		"a fix that works at times":  {"-a +b", "-a +b|+a +b", "check_flaky"},
		"it fails again once passed": {down + "|+a +b", down + "|+a +b|" + down, "check_flaky"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world{base: c.base, now: c.now}
			then := w.open()
			first := w.prove(t, &then)
			if blamesMachine := strings.Contains(first.Gaps[0].Message, "machine"); blamesMachine != strings.HasPrefix(c.base, down) {
				t.Errorf("it says: %s", first.Gaps[0].Message)
			}
			w.run(&then, "now")
			wantSummary(t, w.prove(t, &then), c.want)
		})
	}
}

// Whatever the base shows and whatever the agent says, red holds only on the owner's word.
func TestRedIsNeverGreen(t *testing.T) {
	causes := rapid.SampledFrom([]string{"", "=one", "=two", "=ECONNREFUSED"})
	forAll(t, func(t *rapid.T, w world) {
		w.check = rapid.SampledFrom([]Check{testCheck, buildCheck, lintCheck}).Draw(t, "check")
		red := " -z" + causes.Draw(t, "cause")
		w.now, w.original = w.now+red, w.original+red
		w.base += rapid.SampledFrom([]string{red, red, " +z", " -z=other", ""}).Draw(t, "on the base")
		if w.asked = rapid.Bool().Draw(t, "asked"); w.asked {
			w.claims, w.policy.Refactor = cite("test:a"), true
			w.claims.Waivers = []Waiver{{Check: w.check.Name, Reason: "please"}}
		}
		if rapid.Bool().Draw(t, "approved") {
			w.changes = files(allowed(source), allowed(testFile))
		}
		w.policy.Tolerate = rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c", "x"})).Draw(t, "tolerate")
		if parse(w.now).Trouble != nil {
			return
		}
		v := w.judge(t)
		if v.Holds() {
			t.Fatalf("it holds while z fails")
		}
		w.policy.Consents = slices.DeleteFunc(v.Consents(), func(c Consent) bool { return c.Test == "z" })
		if w.judge(t).Holds() {
			t.Fatalf("it holds on consents to other failures")
		}
		w.policy.Consents, w.policy.TolerateOld = nil, true
		if w.judge(t).Holds() && !strings.HasSuffix(w.base, red) {
			t.Fatalf("tolerate_old covers a failure that the base lacks")
		}
	})
}

func TestAnAnswerClearsEveryQuestion(t *testing.T) {
	forAll(t, func(t *rapid.T, w world) {
		w.base, w.changes = w.now, files(source)
		v := w.judge(t)
		if w.policy.Consents = v.Consents(); summary(v) == question && !w.judge(t).Holds() {
			t.Fatalf("after the answer it is %s", summary(w.judge(t)))
		}
	})
}

func TestWhatARequestNames(t *testing.T) {
	test := failure{kind: failedTest, test: Test{Name: "cart > empty cart ships free", File: "test/cart.test.js"}}
	sub := failure{kind: failedTest, test: Test{Name: "TestParse/ok"}}
	finding := failure{kind: failedFinding, finding: Finding{File: "a.py", Rule: "F401"}}
	for _, c := range []struct {
		text  string
		check Check
		failure
		want bool
	}{
		{`make "Empty cart ships free" pass`, testCheck, test, true},
		{"mend cart.test.js", testCheck, test, true},
		{"add a coupon to the cart, with a test", testCheck, test, false},
		{"fix TestParse", testCheck, sub, true},
		{"is it ok to parse dates?", testCheck, sub, false},
		{"make e2e pass", Check{Name: "e2e", Kind: KindTest}, test, true},
		{"build a cart", buildCheck, failure{}, false},
		{"the build is broken", buildCheck, failure{}, true},
		{"get ruff clean", lintCheck, finding, true},
		{"remove each F401", lintCheck, finding, true},
		{"add a function to a.py", lintCheck, finding, false},
	} {
		if got := requestOf(c.text).names(c.check, []string{"ruff"}, c.failure); got != c.want {
			t.Errorf("%q: got %t", c.text, got)
		}
	}
}

func FuzzCause(f *testing.F) {
	f.Add("expected 5, got -4\n    at add (/tmp/x/calc.js:3:9)", "a_test.go:12: took 3ms")
	f.Fuzz(func(t *testing.T, a, b string) {
		x, y := causeOf(a), causeOf(b)
		if _, alike := x.steadyPart(x, y); !alike || !slices.IsSorted(x) {
			t.Errorf("%q is unlike itself beside %q", x, y)
		}
	})
}
