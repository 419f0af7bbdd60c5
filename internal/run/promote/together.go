package promote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/check"
)

// togetherRules ask only whether the owner's later edits break anything.
var togetherRules = proof.Rules{ExcuseOld: true, TrustGreen: true, SkipNewTests: true, OnlyReached: true}

// checkTogether refuses a combined tree that fails anything which the
// candidate alone did not, or a check that the owner has added or changed since.
func (s *target) checkTogether(ctx context.Context, r Request, now, merged *tree.Tree) error {
	candidate, err := s.home.Tree(r.Candidate)
	if err := cmp.Or(err, r.Run.CheckRunnable()); err != nil {
		return err
	}
	withheld, err := r.Run.Withheld(ctx, s.home)
	if err != nil {
		return err
	}
	if len(withheld) > 0 {
		candidate = candidate.Without(withheld)
		if err := s.home.Blobs.SaveBeside(candidate, candidate); err != nil {
			return err
		}
	}
	plan := r.Run.Plan
	policy, err := s.presentPolicy(plan, merged)
	if err != nil {
		return err
	}
	// What the candidate alone fails was tolerated or accepted with it.
	all := policy
	all.TolerateOld = true
	gaps, err := s.gapsOf(ctx, r, all, candidate, now, merged)
	if err != nil {
		return err
	}
	// That cannot be said of a check which the run never had. Only the project as it is can excuse its failures.
	verdict := r.Run.VerdictOn(r.Candidate)
	policy.Checks = slices.DeleteFunc(slices.Clone(policy.Checks), func(c proof.Check) bool {
		same := func(had proof.Check) bool { return had.Command == c.Command && had.Dir == c.Dir }
		return slices.ContainsFunc(plan.Policy.Checks, same) || slices.ContainsFunc(verdict.Checks, func(had proof.JudgedCheck) bool { return same(had.Check) })
	})
	policy.Consents = slices.Concat(plan.Policy.Consents, r.Run.OldFailures.Tolerated, verdict.Consents())
	if len(gaps) == 0 && len(policy.Checks) > 0 {
		gaps, err = s.gapsOf(ctx, r, policy, now, now, merged)
		// None of them may apply to this change.
		gaps = slices.DeleteFunc(gaps, func(g proof.Gap) bool { return g.Code == proof.NoChecks })
	}
	if err != nil || len(gaps) == 0 {
		return err
	}
	if err := s.needSubmodules(tree.Diff(merged, candidate)); err != nil {
		return err
	}
	var problems []string
	for _, g := range gaps[:min(len(gaps), 5)] {
		problems = append(problems, fmt.Sprintf("%s (%s)", g.Subject, g.Code))
	}
	return fault.New(halt.ObjectiveUnverified, "combined_tree_fails", "the project has been edited since the run, and the checks fail on the two changes together: %s\n"+
		"Nothing was changed. Set your edits aside and promote again, or apply it regardless with --skip-checks.", strings.Join(problems, ", "))
}

// gapsOf judges the merged files against a base. now is the project as it is.
func (s *target) gapsOf(ctx context.Context, r Request, policy proof.Policy, base, now, merged *tree.Tree) ([]proof.Gap, error) {
	inputs, err := check.DigestInputs(s.project, policy)
	if err != nil {
		return nil, err
	}
	limits := r.Run.Plan.Limits
	x := check.New(check.Setup{
		Home: s.home, Project: s.project, Ignore: s.rules, Policy: policy, Inputs: inputs, Starting: r.Starting,
		Evidence: journal.Checkout{Events: s.home.Events, Project: s.project}, Timeout: limits.CommandTimeout, Grace: limits.Grace,
	}, togetherRules, check.BesideCheckout{Installed: now})
	// The later edits are the owner's own, and the change has been judged, so neither needs approval.
	v, err := x.Prove(ctx, check.Work{Base: base, Candidate: merged, Approved: func(string, string) bool { return true }})
	return v.Gaps, err
}

// presentPolicy has the checks that the project's settings name now, unless the run was given its own.
// It keeps the run's sandbox, since the candidate's code is no more to be trusted than it was.
func (s *target) presentPolicy(plan loop.Plan, merged *tree.Tree) (proof.Policy, error) {
	p := plan.Policy
	if !slices.ContainsFunc(p.Checks, func(c proof.Check) bool { return c.Origin == proof.FromFlag }) && !plan.Traits().JudgedInWorkspace {
		terms, err := check.LoadTerms(s.project, config.Flags{Tolerate: p.Tolerate, TolerateOld: config.Keep(nil, p.TolerateOld)}, "")
		if err != nil {
			return p, err
		}
		present, err := config.Resolve(terms.Settings, terms.Flags, s.home.Blobs.Files(merged), s.project)
		if err != nil {
			return p, fault.Invalid("bad_settings", "%w", err)
		}
		if present.Sandbox = cmp.Or(p.Sandbox, present.Sandbox); len(present.Checks) > 0 {
			p = present
		}
	}
	return proof.Policy{Checks: p.Checks, Building: p.Building, Inputs: p.Inputs, Sandbox: p.Sandbox, Tolerate: p.Tolerate, TolerateOld: p.TolerateOld}, nil
}
