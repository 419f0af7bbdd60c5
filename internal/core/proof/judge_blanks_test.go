package proof

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

// A lab answers the judge's needs from a table. A run is named by its tree, with "!" if
// it is confined, and "?" if it is narrowed. An unlisted one passes as the candidate does.
type lab struct {
	rules     func() Rules
	functions string
	shows     map[string]string
	change    func(*Case)
	millis    int64
}

func (l lab) judge(t *testing.T) (v Verdict, ran string) {
	c := world{rules: l.rules, asked: true, claims: cite("test:new"), changes: files(source, testFile), probe: "own"}.open()
	for name := range strings.FieldsSeq(l.functions) {
		c.Functions = append(c.Functions, Function{Name: name, Path: source.Path, Line: 3, Blanked: TreeID(name)})
	}
	if l.change != nil {
		l.change(&c)
	}
	usual := map[string]string{"base": "+old", "original": "+old", "probe": "!s", "probe?": "!s"}
	for range 40 {
		if v = Judge(c); len(v.Needs) == 0 {
			return v, strings.TrimSpace(ran)
		}
		n := v.Needs[0]
		name, all := string(n.Tree), "+old +new@s"
		if n.Confined {
			name += "!"
		}
		if n.Only != "" {
			name, all = name+"?", "+new@s"
		}
		r := parse(cmp.Or(l.shows[name], usual[name], all))
		e := Evidence{ID: EvidenceID(len(c.Evidence) + 1), Outcome: r.Outcome(), Source: Ran, Tree: n.Tree, Check: "test", Key: n.Key(""), Result: r, Millis: l.millis}
		if e.timedOut() {
			e.Millis = n.Limit.Milliseconds()
		}
		if c.Evidence = append(c.Evidence, e); !n.Usual() {
			ran += " " + name
		}
	}
	t.Fatal("the judge never stops asking for evidence")
	return v, ran
}

func TestBlanking(t *testing.T) {
	type shows = map[string]string
	fNoticed, stub := shows{"f!?": "-new@s"}, func(c *Case) { c.Signs = []Sign{{Kind: Stub, Path: source.Path, Line: 9}} }
	told := func(c *Case) { c.SentBack = []Code{CodeUnnoticed, NothingFailsOnBase} }
	refactor := func(c *Case) { c.Claims = Claims{Criteria: []Criterion{{Text: SameBehaviour, Refactor: true}}} }
	for name, c := range map[string]struct {
		lab
		want, results, ran string
	}{
		"noticed by the cited test":    {lab{RunRules, "f", fNoticed, nil, 0}, "proven", "noticed", "probe? now!? f!?"},
		"noticed by an old test":       {lab{RunRules, "f", shows{"f!": "-old +new@s"}, nil, 0}, "proven", "noticed", "probe? now!? f!? now! f!"},
		"a selection finds nothing":    {lab{RunRules, "f", shows{"now!?": "none", "f!?": "none"}, nil, 0}, "nothing_fails_on_base", "unnoticed", "probe? now!? now? now! f!"},
		"a hang":                       {lab{RunRules, "f", shows{"f!?": "timeout"}, nil, 0}, "proven", "noticed", "probe? now!? f!?"},
		"nothing is noticed":           {lab{RunRules, "f g", nil, nil, 0}, "nothing_fails_on_base", "unnoticed unnoticed", ""},
		"and the run was told":         {lab{RunRules, "f", nil, told, 0}, "nothing_fails_on_base", "unnoticed", ""},
		"and the turn was told":        {lab{TurnRules, "f", nil, told, 0}, "qualified untested_change", "unnoticed", ""},
		"a test lacks only its name":   {lab{RunRules, "f", shows{"probe?": "-new@s=f.undefined"}, nil, 0}, "nothing_fails_on_base", "unnoticed", ""},
		"a test fails for more":        {lab{RunRules, "f", shows{"probe?": "-new@s=wrong"}, nil, 0}, "untested_code", "unnoticed", ""},
		"old functions changed too":    {lab{RunRules, "f", nil, func(c *Case) { c.EditsOldFunctions = true }, 0}, "untested_code", "unnoticed", ""},
		"a part, in a run":             {lab{RunRules, "f g", fNoticed, nil, 0}, "untested_code", "noticed unnoticed", "probe? now!? f!? g!? now! g!"},
		"a part, once told":            {lab{RunRules, "f g", fNoticed, told, 0}, "qualified untested_code", "noticed unnoticed", ""},
		"a part, in a turn":            {lab{TurnRules, "f g", fNoticed, nil, 0}, "qualified untested_code", "noticed unnoticed", ""},
		"no request":                   {lab{ChangeRules, "f", nil, func(c *Case) { stub(c); c.Asked = false }, 0}, "proven", "unnoticed", ""},
		"tests fail when confined":     {lab{RunRules, "f", shows{"now!?": "-new@s", "now!": "+old -new@s", "f!": "+old -new@s"}, nil, 0}, "proven", "not_tried", ""},
		"tests skip when confined":     {lab{RunRules, "f", shows{"now!": "~old +new@s", "f!": "~old +new@s"}, nil, 0}, "proven", "not_tried", ""},
		"a failure of no test":         {lab{RunRules, "f", shows{"f!": "+old +new@s red"}, nil, 0}, "proven", "not_tried", ""},
		"a slow suite":                 {lab{TurnRules, "f", nil, nil, time.Minute.Milliseconds()}, "proven", "not_tried", "probe? now!? f!?"},
		"a red check blanks nothing":   {lab{RunRules, "f", shows{"now": "+old -new@s"}, nil, 0}, "criterion_unproven test_failed", "", ""},
		"a stub, in a run":             {lab{RunRules, "f", fNoticed, stub, 0}, "not_implemented", "noticed", ""},
		"a stub, in a turn":            {lab{TurnRules, "f", fNoticed, stub, 0}, "qualified untested_code", "noticed", ""},
		"a refactor that is noticed":   {lab{TurnRules, "f", fNoticed, refactor, 0}, "proven", "noticed", "now!? f!?"},
		"a refactor that is not":       {lab{TurnRules, "f", nil, refactor, 0}, "qualified untested_change", "unnoticed", ""},
		"a refactor with no function":  {lab{TurnRules, "", nil, refactor, 0}, "qualified untested_change", "", ""},
		"a cited test is red alone":    {lab{TurnRules, "", shows{"probe?": "-new@s", "now?": "-new@s", "probe": "+old +new@s"}, nil, 0}, "nothing_fails_on_base", "", "probe? now?"},
		"a cited test is not found":    {lab{TurnRules, "", shows{"probe?": "cut", "now?": "none", "probe": "+old +new@s"}, nil, 0}, "nothing_fails_on_base", "", "probe? now?"},
		"a cited test fails on a base": {lab{TurnRules, "", shows{"probe?": "-new@s", "probe": "+old +new@s"}, nil, 0}, "proven", "", "probe? now?"},
	} {
		t.Run(name, func(t *testing.T) {
			v, ran := c.judge(t)
			got, results := summary(v), ""
			for _, e := range v.Exceptions {
				got += " " + string(e.Code)
			}
			for _, f := range v.Strength.Functions {
				results += " " + string(f.Result)
			}
			if results = strings.TrimSpace(results); got != c.want || results != c.results || c.ran != "" && ran != c.ran {
				t.Errorf("got %q with %q, after %q\n%+v\n%q", got, results, ran, v.Gaps, v.Notes)
			}
		})
	}
}

func TestAnUnusualRunHasAKeyOfItsOwn(t *testing.T) {
	keys := map[Key]bool{}
	for _, m := range []Manner{{}, {Confined: true}, {Only: "a"}, {Only: "b"}, {Confined: true, Only: "a"}} {
		keys[Need{Check: testCheck, Tree: "now", Manner: m}.Key("")] = true
	}
	if len(keys) != 5 || !keys[testCheck.Key("now", "")] {
		t.Errorf("got %v", keys)
	}
}
