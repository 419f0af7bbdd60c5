package check

import (
	"context"
	"errors"
	"slices"
	"time"

	"loopproof/internal/core/proof"
)

// Recorded lists the latest recorded result of each check on the candidate's
// source: as it is, under the original check files, and under the held-out
// tests. Then come the confined runs among the work's Evidence. It runs nothing.
// Each comes with what would run it again.
func (x *Examiner) Recorded(ctx context.Context, w Work) (needs []proof.Need, evidence []proof.Evidence, err error) {
	f, err := x.frameWithSigns(w)
	if err != nil {
		return nil, nil, err
	}
	if f.Evidence, err = x.load(ctx, f, func(proof.Evidence) bool { return true }); err != nil {
		return nil, nil, err
	}
	var seen []proof.TreeID
	for _, on := range []proof.Need{
		{Tree: f.Trees.Candidate, Purpose: proof.OnCandidate}, {Tree: f.Trees.Original, Purpose: proof.OnOriginal},
		{Tree: f.Trees.OriginalConfig, Purpose: proof.OnOriginal}, {Tree: f.Trees.Holdout, Purpose: proof.OnHoldout},
	} {
		if slices.Contains(seen, on.Tree) {
			continue
		}
		seen = append(seen, on.Tree)
		for _, on.Check = range f.checks() {
			if e, found := f.latest(on.Check.Key(on.Tree, x.Inputs)); found {
				needs, evidence = append(needs, on), append(evidence, e)
			}
		}
	}
	for _, e := range w.Evidence {
		i := slices.IndexFunc(f.checks(), func(c proof.Check) bool { return c.Name == e.Check })
		if !e.Confined || e.Outcome == proof.Unknown || i < 0 || f.trees[e.Tree] == nil || !x.readResult(&e) {
			continue
		}
		n := proof.Need{Check: f.checks()[i], Tree: e.Tree, Purpose: e.Purpose, Manner: e.Manner, Limit: f.Rules.BlankingTime}
		if trouble := e.Result.Trouble; trouble != nil && trouble.Cause == proof.TimedOut {
			if e.Purpose == proof.OnControl {
				continue // It showed nothing.
			}
			n.Limit = time.Duration(e.Millis) * time.Millisecond
		}
		needs, evidence = append(needs, n), append(evidence, e)
	}
	return needs, evidence, nil
}

// Rerun runs what Recorded listed, in clean checkouts, and returns a result for
// each need in its order. It records nothing. A tree whose dependencies cannot
// be installed gives unknown outcomes, with no Result.
func (x *Examiner) Rerun(ctx context.Context, w Work, needs []proof.Need) ([]proof.Evidence, error) {
	f, err := x.frameWithSigns(w)
	if err != nil {
		return nil, err
	}
	var evidence []proof.Evidence
	for len(evidence) < len(needs) {
		together := needs[len(evidence):]
		if end := slices.IndexFunc(together, func(n proof.Need) bool { return n.Tree != together[0].Tree || !n.Usual() }); end >= 0 {
			together = together[:max(end, 1)]
		}
		r, err := x.round(ctx, f, together)
		blocked, isBlocked := errors.AsType[*obstacle](err)
		if err != nil && !isBlocked {
			return nil, err
		}
		for _, n := range together {
			if isBlocked {
				evidence = append(evidence, proof.Evidence{Outcome: proof.Unknown, Reason: blocked.Message})
			} else {
				r.voidIfRewritten()
				evidence = append(evidence, r.evidence[slices.Index(r.checks, n.Check)])
			}
		}
	}
	return evidence, nil
}
