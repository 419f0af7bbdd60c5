package promote

import (
	"context"
	"fmt"
	"strings"

	"loopproof/internal/sys/halt"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// checkTogether refuses a combined tree that fails anything which the
// candidate alone did not.
func (s *target) checkTogether(ctx context.Context, r Request, merged *tree.Tree) error {
	candidate, err := s.home.Tree(r.Candidate)
	if err != nil {
		return err
	}
	plan := r.Run.Plan
	policy := proof.Policy{Checks: plan.Policy.Checks, Inputs: plan.Policy.Inputs, Sandbox: plan.Policy.Sandbox}
	x, err := gate.InCheckout(s.home, s.project, s.rules, policy, config.Settings{})
	if err != nil {
		return err
	}
	x.Live, x.Starting, x.Timeout, x.Grace = false, r.Starting, plan.Limits.CommandTimeout, plan.Limits.Grace
	var v proof.Verdict
	err = gate.Hold(ctx, x, func() (err error) {
		v, err = x.Prove(ctx, check.Work{Door: proof.Turn, Base: candidate, Candidate: merged, Approved: func(string, string) bool { return true }})
		return err
	})
	if err != nil || v.Holds() {
		return err
	}
	if err := s.needSubmodules(tree.Diff(merged, candidate)); err != nil {
		return err
	}
	var problems []string
	for _, g := range v.Gaps[:min(len(v.Gaps), 5)] {
		problems = append(problems, fmt.Sprintf("%s (%s)", g.Subject, g.Code))
	}
	return fault.New(halt.ObjectiveUnverified, "combined_tree_fails", "the project has been edited since the run, and the checks fail on the two changes together: %s\n"+
		"Nothing was changed. Set your edits aside and promote again, or apply it regardless with --skip-checks.", strings.Join(problems, ", "))
}
