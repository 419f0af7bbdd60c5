package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/check"
)

// Answer serves the requests that a run's channel serves inside a run.
func (c *Change) Answer(ctx context.Context, r channel.Request) (channel.Reply, error) {
	reply := channel.Reply{Tree: home.IDOf(c.work.Candidate)}
	if r.Digest {
		return reply, nil
	}
	if err := c.recall(ctx); err != nil {
		return reply, err
	}
	var v proof.Verdict
	var err error
	switch {
	case r.Say != nil:
		return reply, c.say(ctx, *r.Say)
	case r.Ran != nil:
		e, err := check.CommandEvidence(c.home, r.Ran.Line, r.Ran.Result, r.Ran.Millis, r.Ran.Before, reply.Tree)
		if err == nil {
			e, err = c.record.RecordCommand(ctx, e)
		}
		return channel.Reply{Evidence: &e}, err
	case r.Verify:
		// A failure may have been the machine's fault, so it gets another run.
		// Should that pass, the two answers together are a flaky check.
		c.work.Again = func(latest proof.Evidence) bool { return latest.Outcome != proof.Passed }
		if v, err = c.examiner.Prove(ctx, c.work); err == nil {
			reply.ApprovalCode, err = c.show(ctx, v, !c.forAgent)
		}
	default:
		v, err = c.examiner.JudgeRecorded(ctx, c.work)
	}
	v.Notes = append(v.Notes, c.idleGlobs(v)...)
	reply.Verdict = &v
	return reply, err
}

// idleGlobs says why --allow-test-changes did not help, if the verdict still asks about tests.
func (c *Change) idleGlobs(v proof.Verdict) (notes []string) {
	if v.Gap(proof.TestChange, proof.FewerTests, proof.NewlySkipped, proof.CheckRemoved, proof.TestNotRun) == nil {
		return nil
	}
	for _, glob := range c.allowedByFlag {
		if !slices.ContainsFunc(v.Changes, func(f proof.ChangedFile) bool { return config.Match([]string{glob}, f.Path) }) {
			notes = append(notes, fmt.Sprintf("the pattern %q of --allow-test-changes matches no changed file", glob))
		}
	}
	return notes
}

func (c *Change) recall(ctx context.Context) error {
	recent, errRecent := c.checkout.Recent(ctx)
	claims, commands, errSaid := c.record.Said(ctx)
	c.work.Claims = claims
	c.work.Evidence = append(slices.DeleteFunc(recent, func(e proof.Evidence) bool { return e.Key == "" }), commands...)
	return errors.Join(errRecent, errSaid)
}

func (c *Change) say(ctx context.Context, s proof.Statement) error {
	s = check.RedactStatement(s)
	if err := cmp.Or(c.work.Claims.Admit(s, c.examiner.Policy, c.examiner.Policy.Checks, c.work.Evidence), c.citesStale(s)); err != nil {
		return fault.New(halt.ObjectiveUnverified, "statement_refused", "%w", err)
	}
	return c.record.Say(ctx, s)
}

// citesStale tells the agent now what would otherwise send it back at the stop.
func (c *Change) citesStale(s proof.Statement) error {
	for _, e := range c.work.Evidence {
		switch {
		case s.Criterion == nil || !slices.Contains(s.Criterion.Cites, e.ID):
		case !c.examiner.Policy.Admits(e):
			return fmt.Errorf("%s cannot be cited: it ran outside the sandbox that the settings ask for. Cite test:NAME or check:NAME", e.ID)
		case e.Tree != home.IDOf(c.work.Candidate):
			return fmt.Errorf("%s cannot be cited: it is stale, since it ran on other files. Run it again, or cite test:NAME or check:NAME", e.ID)
		}
	}
	return nil
}

// HaltFor gives the reason and the cause with which `verify` ends. Both are empty
// for a verdict that holds. A project without checks is an error.
func HaltFor(v proof.Verdict) (reason halt.Reason, cause string, err error) {
	switch {
	case v.Holds():
		return "", "", nil
	case v.Gap(proof.NoChecks) != nil:
		return "", "", check.NoChecks("this project")
	case v.NeedsApproval():
		return halt.HumanRequired, string(v.Gaps[0].Code), nil
	}
	return halt.ObjectiveUnverified, string(v.Gaps[0].Code), nil
}
