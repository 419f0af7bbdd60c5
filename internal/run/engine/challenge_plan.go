package engine

import (
	"cmp"
	"errors"

	"loopproof/internal/config"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
)

// planChallenger picks the settings' challenger, else that of the run which this one goes on
// from, else the builder's agent if the flag asks for one. earlier may be nil.
func (p pinner) planChallenger(asked *bool, s *config.ChallengeSettings, earlier *journal.Run) error {
	plan := p.plan
	inherited := earlier != nil && earlier.Plan.Challenger != nil
	if !config.On(asked, s != nil || inherited) {
		return nil
	}
	var c loop.Challenger
	switch {
	case s != nil:
		c = loop.Challenger{Command: s.Command, Agent: s.Agent, Model: s.Model}
	case inherited:
		c = *earlier.Plan.Challenger
	}
	if c.Inherited = nil; earlier != nil && plan.Against != plan.First {
		c.Inherited = earlier.Challenges()
	}
	if c.Command == "" {
		if c.Agent = cmp.Or(c.Agent, plan.Builder.Agent); c.Agent == "" {
			return fault.Invalid("no_challenger", "the run has no agent that could be its challenger\n"+
				`Name one in %s, as in "challenge": {"agent": NAME} or {"command": COMMAND}.`, proof.PolicyFile)
		}
		if c.Agent == plan.Builder.Agent {
			c.Model = cmp.Or(c.Model, plan.Builder.Model)
		}
	}
	if err := cmp.Or(installed(c.Agent), checkMetering(c.Agent, plan.Limits)); err != nil {
		return err
	}
	plan.Challenger = &c
	// The builder must not be able to rewrite its own challenger.
	_, err := p.scripts(all.Ecosystems.Scripts, c.Command)
	return err
}

// challengerAgent is "" for a plan whose challenger is no agent.
func challengerAgent(p loop.Plan) string { return cmp.Or(p.Challenger, &loop.Challenger{}).Agent }

// refuseUnlistedChallenger refuses a run whose challenger could never be called.
func refuseUnlistedChallenger(p loop.Plan, standing budget.Standing) error {
	if err := budget.Admit(standing, loop.ChallengerPhase); p.Challenger != nil && errors.Is(err, budget.ErrUnlisted) {
		return fault.Invalid("bad_phase", "%w, so the work could not be challenged\n"+
			"List it there in %s, and run `loopproof budget amend` if the scope is already in use. Or run without a challenger.", err, proof.PolicyFile)
	}
	return nil
}
