package proof

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func outline(path string, fixed bool, tests ...string) Outline {
	o := Outline{Path: path, Ecosystem: "one", Fixed: fixed}
	for _, name := range tests {
		o.Tests = append(o.Tests, DeclaredTest{Name: name})
	}
	return o
}

// runsOf lists the trees that checks ran on. A star marks a run of only some tests.
func runsOf(c *Case) string {
	var runs []string
	for _, e := range c.Evidence {
		if runs = append(runs, string(e.Tree)); e.Only != "" {
			runs[len(runs)-1] += "*"
		}
	}
	return strings.Join(runs, " ")
}

func TestTheBaseRunsOnlyWhatItCouldShow(t *testing.T) {
	plain := []Outline{outline(testFile.Path, true, "a", "b"), outline("s", true, "c")}
	looped := []Outline{plain[0], outline("s", false, "c")}
	generated := []Outline{outline(testFile.Path, false, "a", "b"), looped[1]}
	oneOff := []Outline{{testFile.Path, "one", []DeclaredTest{{Name: "a"}, {Name: "b", Off: true}}, true, false}, plain[1]}
	inFolder := func(paths ...string) (outlines []Outline) {
		for _, path := range paths {
			outlines = append(outlines, Outline{path, "one", []DeclaredTest{{Name: "c"}}, true, true})
		}
		return append(outlines, plain[0])
	}
	const all, more = "+a +b +c@s", "+a +b +c@s +new"
	both := files(source, testFile)
	for name, c := range map[string]struct {
		world
		runs, want string
	}{
		"fixed tests":                    {world{outlines: plain, now: all}, "now", "proven"},
		"no outline":                     {world{outlines: plain[:1], base: all, now: all}, "now base", "proven"},
		"generated tests":                {world{outlines: looped, base: all, now: all}, "now base*", "proven"},
		"a case is gained":               {world{outlines: looped, base: all, now: all + " +c2@s"}, "now base* base", "proven"},
		"a case is lost":                 {world{outlines: looped, base: all + " +c2@s", now: all}, "now base* base", "fewer_tests"},
		"a file is lost":                 {world{outlines: plain, base: all, now: "+a +b"}, "now base* base", "fewer_tests"},
		"a red test is lost":             {world{outlines: plain, base: "-a +b +c@s", now: "+b +x +c@s"}, "now base* base base", string(TargetMissing)},
		"a file never runs":              {world{outlines: plain, base: "+a +b", now: "+a +b"}, "now base*", "proven"},
		"a file is for another platform": {world{outlines: inFolder("s", "t"), now: all}, "now", "proven"},
		"a folder is lost":               {world{outlines: inFolder("s", "d/t"), base: all + " +c@d/t", now: all}, "now base* base", "fewer_tests"},
		"an old skip":                    {world{outlines: plain, base: "+a ~b +c@s", now: "+a ~b +c@s"}, "now base*", "proven"},
		"a test is off":                  {world{outlines: []Outline{plain[0], {"s", "one", []DeclaredTest{{Name: "c", Off: true}}, true, false}}, now: "+a +b ~c@s"}, "now", "proven"},
		"a new skip":                     {world{outlines: plain, base: all, now: "+a ~b +c@s"}, "now base* base", string(NewlySkipped)},
		"most are generated":             {world{outlines: generated, base: all, now: all}, "now base", "proven"},
		"they can be listed":             {world{outlines: generated, lists: true, base: all, now: all}, "now base*", "proven"},
		"a listed one is lost":           {world{outlines: generated, lists: true, base: all + " +c2@s", now: all}, "now base* base", "fewer_tests"},
		"a listed one skips":             {world{outlines: generated, lists: true, base: all, now: "+a +b ~c@s"}, "now base* base", string(NewlySkipped)},
		"a listed one skipped before":    {world{outlines: generated, lists: true, base: "+a +b ~c@s", now: "+a +b ~c@s"}, "now base*", "proven"},
		"a test is added":                {world{outlines: plain, changes: both, now: more, original: all, probe: all + " -new"}, "now original probe* now*", "proven"},
		"a test is removed":              {world{outlines: plain, changes: both, now: "+a +c@s", original: all, probe: all}, "now original", "fewer_tests"},
		"a test is skipped":              {world{outlines: plain, changes: both, now: "+a ~b +c@s", original: all, probe: all}, "now original", string(NewlySkipped)},
		"a new test props one":           {world{outlines: plain, changes: both, base: all, now: more, original: "-a +b +c@s", probe: all}, "now original base", string(TestChange)},
		"a turn, fixed tests":            {world{rules: TurnRules, outlines: plain, now: all}, "now", "proven"},
		"a turn, generated tests":        {world{rules: TurnRules, outlines: looped, base: all, now: all}, "now base*", "proven"},
		"a turn loses a case":            {world{rules: TurnRules, outlines: looped, base: all + " +c2@s", now: all}, "now base* base", "fewer_tests"},
		"a turn loses a listed one":      {world{rules: TurnRules, outlines: generated, lists: true, base: all + " +c2@s", now: all}, "now base* base", "fewer_tests"},
		"a turn gains a case":            {world{rules: TurnRules, outlines: looped, base: all, now: all + " +c2@s"}, "now base* base", "proven"},
		"a turn, most are generated":     {world{rules: TurnRules, outlines: generated, now: all}, "now", "proven"},
		"a skip takes the place of one that was off": {
			world{outlines: []Outline{{testFile.Path, "one", []DeclaredTest{{Name: "a", Off: true}, {Name: "b"}}, true, false}, plain[1]}, base: "~a +b +c@s", now: "+a ~b +c@s"},
			"now base* base", string(NewlySkipped),
		},
		"one of two runners finds nothing": {
			world{outlines: []Outline{plain[0], {"s", "two", []DeclaredTest{{Name: "c"}}, true, false}}, base: all + " twofold", now: "+a +b twofold"},
			"now base", "fewer_tests",
		},
		"a cited fix does not load beside a new test": {
			world{outlines: plain, changes: both, rules: TurnRules, asked: true, claims: cite("test:c"), base: "+a +b -c@s", now: more, original: all, probe: "!s"},
			"now original probe* now* base", "proven",
		},
		"a cited fix makes its file load": {
			world{outlines: oneOff, rules: TurnRules, asked: true, claims: cite("test:c"), base: "+a ~b !s", now: "+a ~b +c@s"},
			"now base* now* base", "proven",
		},
		"a cited old test does not load beside a new test": {
			world{outlines: plain, changes: both, rules: TurnRules, asked: true, claims: cite("test:c"), base: all, now: more, original: all, probe: "!s"},
			"now original probe* now* base", string(NothingFailsOnBase),
		},
	} {
		t.Run(name, func(t *testing.T) {
			opened := c.open()
			wantSummary(t, c.prove(t, &opened), c.want)
			if got := runsOf(&opened); got != c.runs {
				t.Errorf("ran %s, want %s", got, c.runs)
			}
		})
	}
}

func TestATurnCountsTheTestsOfAnEarlierRedBase(t *testing.T) {
	for now, want := range map[string]string{"+a +b": "base now: proven", "+b": "base now base: target_missing"} {
		w := world{rules: TurnRules, base: "-a +b", now: now}
		c := w.open()
		w.run(&c, "base")
		if v := w.prove(t, &c); runsOf(&c)+": "+summary(v) != want {
			t.Errorf("got %s: %s, want %s", runsOf(&c), summary(v), want)
		}
	}
}

func TestATurnRunsNothingAfterVerify(t *testing.T) {
	forAll(t, func(t *rapid.T, w world) {
		w.rules, w.lists = ChangeRules, rapid.Bool().Draw(t, "lists")
		w.outlines = []Outline{outline(testFile.Path, true, "a", "b"), outline("s", false, "c")}
		c := w.open()
		w.prove(t, &c)
		c.Rules = TurnRules()
		if needs := Judge(c).Needs; len(needs) > 0 {
			t.Fatalf("after %s, it needs %+v", runsOf(&c), needs)
		}
	})
}

func TestAFileIsLeftOnlyToACheckThatRunsItsTests(t *testing.T) {
	w := world{outlines: []Outline{outline(testFile.Path, true, "a", "b"), outline("s", true, "c", "d")}, base: "+a +b +c@s +d@s", now: "+a +b"}
	for other, want := range map[string]string{"+c@s +d@s": "proven", "+c@s ~d@s": "fewer_tests", "+c@s": "fewer_tests"} {
		t.Run(other, func(t *testing.T) {
			c := w.open()
			w.addCheck(&c, other)
			wantSummary(t, w.prove(t, &c), want)
		})
	}
}

func TestAFileMayMoveBesideACheckWithNoReport(t *testing.T) {
	w := world{
		outlines: []Outline{outline(testFile.Path, true, "a"), outline("from", true, "b")},
		changes:  files(ChangedFile{Path: "from", Edit: Removed, Role: RoleTest}, ChangedFile{Path: "to", Edit: Added, Role: RoleTest}),
		original: "+a +b@from", now: "+a +b@to",
	}
	c := w.open()
	c.Unread.Counts = []TestCount{{Path: "from", Before: 1}, {Path: "to", After: 1}}
	w.addCheck(&c, "ok")
	wantSummary(t, w.prove(t, &c), "proven")
}

func TestACheckOwnsTheFilesThatItRuns(t *testing.T) {
	w := world{changes: files(source, testFile), base: "+a", now: "+a", original: "-a"}
	c := w.open()
	c.Unconcerned = map[Check]bool{testCheck: true}
	wantSummary(t, w.prove(t, &c), string(TestChange))
}

func TestSparingTheBasePassesNothingMore(t *testing.T) {
	forAll(t, func(t *rapid.T, w world) {
		w.outlines = []Outline{outline(testFile.Path, true, "a", "b"), outline("s", false, "c")}
		w.lists = rapid.Bool().Draw(t, "lists")
		if !w.judge(t).Holds() {
			return
		}
		c := w.open()
		c.Outlines = nil
		// A base that lacks a test which its files always have does not exist.
		if v := w.prove(t, &c); !v.Holds() && strings.Contains(w.base, "a ") && strings.Contains(w.base, "b ") {
			t.Fatalf("the whole base shows %s", summary(v))
		}
	})
}
