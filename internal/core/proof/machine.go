package proof

import (
	"slices"

	"loopproof/internal/sys/match"
)

// The signs of an outage change what is said, and whether a later pass counts.
// They never make a failure pass.

var outageWords = match.Regexp(`\b(?:ECONNREFUSED|EADDRINUSE|ENOTFOUND|EAI_AGAIN)\b|(?i)connection ?refused|address (?:already )?in use|port \S+ is (?:already )?in use|` +
	`could not connect|can't connect|name or service not known|no such host|name resolution|no space left`)

// outageQuote is what a failure printed about a refused connection or a busy port, or "".
func outageQuote(e *Evidence) string {
	for _, f := range failuresOf(e) {
		if words := outageWords.Compiled().FindString(f.text()); words != "" {
			return words
		}
	}
	return ""
}

func passedNone(e *Evidence) bool {
	n := e.report().Count()
	return n.Passed == 0 && n.Failed > 0
}

func looksLikeOutage(e *Evidence) bool { return passedNone(e) || outageQuote(e) != "" }

// machineAdvice says that the machine is the likely cause of a check's failures,
// or is "". A base that does better on the same machine rules that out.
func machineAdvice(t *trial) string {
	sign := ""
	switch quote := outageQuote(t.now); {
	case t.base != nil && !failsAlike(t.now, t.base):
		return ""
	case quote != "":
		sign = `the output says "` + quote + `"`
	case passedNone(t.now) && t.now.report().Count().Failed > 1:
		sign = "no test passed"
	default:
		return ""
	}
	return "the machine is the likely cause, since " + sign + ": see that the services are up. Leave running whatever has a port: it may be the owner's"
}

// failsAlike reports whether other has all of e's failures, in the same words.
func failsAlike(e, other *Evidence) bool {
	there := map[string]cause{}
	for _, f := range failuresOf(other) {
		there[unnumbered(f.key)] = causeOf(f.text()).plain()
	}
	return !slices.ContainsFunc(failuresOf(e), func(f failure) bool {
		c, failed := there[unnumbered(f.key)]
		return !failed || !slices.Equal(c, causeOf(f.text()).plain())
	})
}

// withoutOutage lists a check's results on a tree, but for the failures of one
// outage. Two passes must follow it, so that luck alone is not enough.
func (j *judge) withoutOutage(t *trial, tree TreeID) []*Evidence {
	results := j.results(t.Check, tree)
	if !j.Rules.ExcuseOld || len(j.Policy.Unsteady(t.Check, results)) == 0 {
		return results
	}
	start := slices.IndexFunc(results, func(e *Evidence) bool { return j.mayBeOutage(t, e) })
	if start < 0 {
		return results
	}
	end := start + 1
	for end < len(results) && j.mayBeOutage(t, results[end]) && failsAlike(results[start], results[end]) {
		end++
	}
	kept := slices.Concat(results[:start], results[end:])
	if end == len(results) || len(j.Policy.Unsteady(t.Check, kept)) > 0 {
		return results
	}
	// The base must have recovered too. If it has not, the change mends its failure only at times.
	switch later := j.since(results[end], j.results(t.Check, j.Trees.Base)); {
	case len(later) == 0 && !t.extra:
		j.need(Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase})
	case len(later) > 0 && failsAlike(results[start], later[0]):
		return results
	case end == len(results)-1:
		j.need(Need{Check: t.Check, Tree: tree, Purpose: results[end].Purpose})
	}
	j.note("the check %q failed earlier on these files (%s), most likely because of the machine", t.Name, results[start].ID)
	return kept
}

// mayBeOutage reports whether the base, run next, failed alike. Where it did not
// run, or is the same tree, the failure's own signs decide.
func (j *judge) mayBeOutage(t *trial, e *Evidence) bool {
	if e.Outcome != Failed {
		return false
	}
	next := j.since(e, j.results(t.Check, j.Trees.Base))
	if len(next) == 0 || next[0].ID == e.ID {
		return looksLikeOutage(e)
	}
	return failsAlike(e, next[0])
}
