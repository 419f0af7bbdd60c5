package proof

import (
	"cmp"
	"slices"
	"strings"
)

// inferCriteria lets the checks that were red stand as the criteria, once all are green.
func (j *judge) inferCriteria() {
	stillRed := slices.ContainsFunc(j.questions, func(g Gap) bool { return g.Code == OldFailureWaits })
	if !j.Rules.InferCriteria || !j.Asked || len(j.Claims.Criteria) > 0 || !j.clear() || stillRed {
		return
	}
	var criteria []Criterion
	for _, t := range j.trials {
		if t.holds && !t.old && j.checkFailsOnBase(t) && len(beyond(t.base, t.now)) > 0 {
			criteria = append(criteria, Criterion{Text: "what was red now passes: " + list(failureNames(beyond(t.base, t.now))), Cites: []string{"check:" + t.Name}})
		}
	}
	if j.Claims.Criteria = criteria; criteria != nil {
		j.note("the builder claimed nothing, so the checks that it turned green stand as its criteria")
	}
}

// referTestChanges sends changed tests straight to the owner, where the agent says
// that the request asks for them.
func (j *judge) referTestChanges() {
	if j.Claims.ChangesTests == "" {
		return
	}
	for _, gaps := range [][]Gap{j.v.Gaps, j.questions} {
		for i, g := range gaps {
			if g.Code.ChangesChecks() && g.Code != PolicyChange {
				gaps[i].For, gaps[i].Declared = Owner, true
				reason := ". The agent says that the request asks for this: " + strings.TrimRight(j.Claims.ChangesTests, ".")
				finding := FirstSentence(g.Message)
				gaps[i].Message, gaps[i].Question = finding+reason, cmp.Or(g.Question, finding)+reason
			}
		}
	}
}
