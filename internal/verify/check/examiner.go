// Package check produces the evidence that the judge asks for: it builds the
// trees, runs the project's checks on them, and records what they showed.
package check

import (
	"context"
	"errors"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
)

// Work is what is put before the judge. Both trees must be stored.
type Work struct {
	Asked, Baseless bool
	// These are as in proof.Case.
	Request             string
	MendOld, LastChance bool
	OwnRed              []string
	SentBack            []proof.Code

	Base, Candidate *tree.Tree
	// Unfair says why Base is not as git would check it out, or is "".
	Unfair string
	Claims proof.Claims
	// Evidence is what else may be cited or shown.
	Evidence []proof.Evidence
	// Approved reports whether the owner has approved this content at this
	// path. The content of a removed file is "".
	Approved func(path, sha256 string) bool
	// Again picks the candidate's results that are to be run once more.
	Again func(latest proof.Evidence) bool
	// Challenges are the challenger's tests that the candidate must keep and pass.
	Challenges []proof.Challenge
	// Ignored is what FindIgnoredSource found.
	Ignored []proof.IgnoredFile
	// Gaps and Notes join the verdict.
	Gaps  []proof.Gap
	Notes []string
}

// JudgeRecorded judges the evidence that there is. It runs nothing.
func (x *Examiner) JudgeRecorded(ctx context.Context, w Work) (proof.Verdict, error) {
	f, err := x.frameWithSigns(w)
	if err != nil {
		return proof.Verdict{}, err
	}
	if f.Evidence, err = x.load(ctx, f, func(proof.Evidence) bool { return true }); err != nil {
		return proof.Verdict{}, err
	}
	for {
		v := proof.Judge(f.Case)
		if found, err := x.recall(ctx, f, v.Needs, func(proof.Evidence) bool { return true }); err != nil || !found {
			return v, err
		}
	}
}

// Prove runs what the judge needs, then judges. If the checks rewrite the
// candidate, as a formatter does, it may settle once: the verdict's tree is
// then the settled one.
func (x *Examiner) Prove(ctx context.Context, w Work) (v proof.Verdict, err error) {
	s := &session{Examiner: x, ran: map[string]bool{}, settled: x.discardsRewrites()}
	err = x.exclusively(ctx, func() (err error) {
		v, err = s.prove(ctx, w)
		return err
	})
	return v, err
}

// A Repetition is several results for each check.
type Repetition struct {
	Checks   []proof.Check
	Evidence []proof.Evidence
}

// Repeat runs every check on the candidate that many times, whatever is known
// of it, and whether or not it applies to the change.
func (x *Examiner) Repeat(ctx context.Context, w Work, times int) (all Repetition, err error) {
	f, err := x.frameEveryCheck(w)
	if err != nil {
		return all, err
	}
	err = x.exclusively(ctx, func() error {
		for range times {
			r, err := x.round(ctx, f, f.allNeeds())
			if err != nil {
				return err
			}
			r.voidIfRewritten()
			evidence, err := x.record(ctx, f, r, w.Candidate)
			if err != nil {
				return err
			}
			all.Checks, all.Evidence = r.checks, append(all.Evidence, evidence...)
		}
		return nil
	})
	return all, err
}

// A session is one call of Prove.
type session struct {
	*Examiner
	f *frame
	// ran holds the ids of the evidence that this session produced.
	ran map[string]bool
	// settled is set once the checks have rewritten the candidate, and moved
	// once they have changed its digest in any way.
	settled, moved bool
}

func (s *session) prove(ctx context.Context, w Work) (proof.Verdict, error) {
	if err := s.open(ctx, w); err != nil {
		return proof.Verdict{}, err
	}
	for needs := s.again(); ; needs = nil {
		v := proof.Judge(s.f.Case)
		if needs == nil {
			needs = v.Needs
		}
		if len(needs) == 0 || s.f.Obstacle != nil {
			return v, nil
		}
		found, err := s.recall(ctx, s.f, needs, s.counts)
		if err == nil && !found {
			err = s.supply(ctx, needs)
		}
		if err != nil {
			return v, err
		}
	}
}

// open frames the work, with the evidence that still counts.
func (s *session) open(ctx context.Context, w Work) (err error) {
	if s.f, err = s.frameWithSigns(w); err != nil {
		return err
	}
	s.f.Evidence, err = s.load(ctx, s.f, s.counts)
	return err
}

// counts leaves out an earlier error or unknown result, so that its check runs again, and so an
// outdated failure of another tree. The candidate's failures all stay, to show flakiness. So does
// whatever came of blanked code, which often hangs or does not build.
func (s *session) counts(e proof.Evidence) bool {
	blanked := e.Purpose == proof.OnBlanked && e.Millis > 0
	return s.ran[e.ID] || blanked || e.Outcome == proof.Passed || e.Outcome == proof.Failed && (e.Tree == s.f.Trees.Candidate || !s.outdated(e))
}

// outdated reports whether a check failed for want of a module, in a checkout
// where that may since have been installed.
func (s *session) outdated(e proof.Evidence) bool {
	return (s.live || s.Policy.Sandboxed() && !s.scratch.reinstall) && e.Result != nil && e.Result.MissingModule
}

// again lists the candidate's checks that are to run whatever the judge asks.
func (s *session) again() []proof.Need {
	var needs []proof.Need
	for _, n := range s.f.allNeeds() {
		latest, found := s.f.latest(n.Check.Key(n.Tree, s.Inputs))
		if found && s.outdated(latest) || s.f.work.Again != nil && (!found || s.f.work.Again(latest)) {
			needs = append(needs, n)
		}
	}
	return needs
}

// supply runs the needs that concern the first need's tree.
func (s *session) supply(ctx context.Context, needs []proof.Need) error {
	first := needs[0]
	needs = slices.DeleteFunc(slices.Clone(needs), func(n proof.Need) bool { return n.Tree != first.Tree || n.Manner != first.Manner })
	own := s.f.isOwn(first)
	if own && s.moved {
		needs = s.f.allNeeds()
	}
	r, err := s.round(ctx, s.f, needs)
	if blocked, ok := errors.AsType[*obstacle](err); ok {
		s.f.Obstacle = &blocked.Gap
		return nil
	} else if err != nil {
		return err
	}
	w, subject := s.f.work, s.f.trees[first.Tree]
	if own {
		if (len(r.rewritten) > 0 || r.doubtful) && !s.settled {
			s.settled, w.Candidate = true, r.after
			return s.open(ctx, w)
		}
		r.voidIfRewritten()
		if s.live && r.after.ID() != subject.ID() {
			s.moved, w.Candidate, subject = true, r.after, r.after
		}
	}
	recorded, err := s.record(ctx, s.f, r, subject)
	if err != nil {
		return err
	}
	for _, e := range recorded {
		s.ran[e.ID] = true
	}
	if w.Candidate != s.f.work.Candidate {
		return s.open(ctx, w)
	}
	s.f.Evidence = append(s.f.Evidence, recorded...)
	return nil
}

// record binds a round's results to a tree. Each result's blob is durable
// before the event that names it.
func (x *Examiner) record(ctx context.Context, f *frame, r *round, t *tree.Tree) ([]proof.Evidence, error) {
	id := home.IDOf(t)
	if id != f.Trees.Base {
		if err := x.Home.Blobs.Save(t); err != nil {
			return nil, err
		}
	}
	var recorded []proof.Evidence
	for i, e := range r.evidence {
		var err error
		e.Tree, e.Key, e.Sandboxed = id, e.Bind(r.checks[i].Key(id, x.Inputs)), x.Policy.Sandboxed()
		if e.Blob, err = x.Home.PutJSON(e.Result); err != nil {
			return nil, err
		}
		kept, err := x.Evidence.Record(ctx, e)
		if err != nil {
			return nil, err
		}
		kept.Result = e.Result
		recorded = append(recorded, kept)
	}
	return recorded, nil
}
