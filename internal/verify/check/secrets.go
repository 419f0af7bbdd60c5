package check

import (
	"fmt"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/redact"
)

// The judge matches results, citations and tolerated failures by name. All of
// them lose their secrets in the same way here, so that they still match.

// redactResult takes the secrets out of a result, whether it is new or an older version stored it.
func redactResult(r *proof.Result) {
	if r == nil {
		return
	}
	r.Tail, r.Stopped = redact.Text(r.Tail), redact.Text(r.Stopped)
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Key, f.Text = redact.Name(f.Key), redact.Name(f.Text)
	}
	if r.Browsed != nil {
		for i := range r.Browsed.Played {
			p := &r.Browsed.Played[i]
			p.Fault, p.Output = redact.Text(p.Fault), redact.Text(p.Output)
		}
	}
	if r.Report == nil {
		return
	}
	for i := range r.Report.Broken {
		r.Report.Broken[i].Output = redact.Text(r.Report.Broken[i].Output)
	}
	redacted := map[string]int{}
	for i := range r.Report.Tests {
		t := &r.Report.Tests[i]
		t.Name, t.Group, t.Output = redact.Name(t.Name), redact.Name(t.Group), redact.Text(t.Output)
		if id := redact.Name(t.ID); id != t.ID {
			// Two secrets may by chance have one mark.
			if t.ID, redacted[id] = id, redacted[id]+1; redacted[id] > 1 {
				t.ID = fmt.Sprintf("%s #%d", id, redacted[id])
			}
		}
	}
}

// redactCase spells the names that people and agents typed as the results spell them.
func redactCase(c *proof.Case) {
	c.Policy.Tolerate = slices.Clone(c.Policy.Tolerate)
	for i, name := range c.Policy.Tolerate {
		if !slices.ContainsFunc(c.Policy.Checks, func(check proof.Check) bool { return check.Command == name }) {
			c.Policy.Tolerate[i] = redact.Name(name)
		}
	}
	c.Claims.Criteria = slices.Clone(c.Claims.Criteria)
	for i, criterion := range c.Claims.Criteria {
		c.Claims.Criteria[i] = redactCriterion(criterion)
	}
}

// RedactStatement gives a statement as the record will have it, so that it can be
// compared with earlier ones.
func RedactStatement(s proof.Statement) proof.Statement {
	if s.Blocked = redact.Text(s.Blocked); s.Criterion != nil {
		s.Criterion = new(redactCriterion(*s.Criterion))
	}
	if s.Waiver != nil {
		s.Waiver = new(*s.Waiver)
		s.Waiver.Reason = redact.Text(s.Waiver.Reason)
	}
	return s
}

func redactCriterion(c proof.Criterion) proof.Criterion {
	c.Text, c.Unverifiable, c.Cites = redact.Text(c.Text), redact.Text(c.Unverifiable), slices.Clone(c.Cites)
	for i, ref := range c.Cites {
		c.Cites[i] = redact.Name(ref)
	}
	return c
}
