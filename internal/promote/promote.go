// Package promote applies a run's candidate to the project, and takes it back.
//
// Both directions follow one order: store the project as it is, record the
// intent, replace files one by one, record the result. Replacing a file is
// atomic and can be repeated, so whatever is cut short can be finished or
// undone, and no file is overwritten unless its content is in the store.
package promote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"loopproof/internal/check"
	"loopproof/internal/config"
	"loopproof/internal/fault"
	"loopproof/internal/gate"
	"loopproof/internal/home"
	"loopproof/internal/journal"
	"loopproof/internal/loop"
	"loopproof/internal/proof"
	"loopproof/internal/tree"
)

// A Request asks for a candidate to be applied.
type Request struct {
	Run       *journal.Run
	Candidate proof.TreeID
	Project   string
	By        string
	// SkipChecks applies the candidate over later edits without checking the
	// two together.
	SkipChecks bool
	// Confirm sees what would be written, and returns an error to stop.
	Confirm  func([]tree.Change) error
	Starting func(proof.Need)
}

// A Result is what was done to the project.
type Result struct {
	// Promotion is nil if the project already had the change.
	Promotion *journal.Promotion
	Changes   []tree.Change
}

// A site is a project, locked, with the rules of the run that concerns it.
type site struct {
	home    *home.Home
	project string
	rules   *tree.Rules
	scope   journal.Scope
	lock    *os.File
}

func enter(ctx context.Context, h *home.Home, project string, plan loop.Plan) (*site, error) {
	rules, err := h.Rules(plan.Rules)
	if err != nil {
		return nil, err
	}
	lock, err := h.LockProject(ctx, project, time.Second)
	if errors.Is(err, home.ErrBusy) {
		return nil, fault.Invalid("project_busy", "another loopproof is writing to %s\nWait for it to end.", project)
	}
	return &site{h, project, rules, journal.Scope{Events: h.Events, Name: plan.Scope}, lock}, err
}

// merge lays the change between two trees over the project as it is now. The
// stat cache is not trusted with what may be overwritten.
func (s *site) merge(ctx context.Context, from, to proof.TreeID, advice string) (now, merged *tree.Tree, err error) {
	changes, err := s.home.Changes(from, to)
	if err != nil {
		return nil, nil, err
	}
	if now, err = s.home.Blobs.Rehash(ctx, s.project, s.rules); err != nil {
		return nil, nil, check.Unreadable(err)
	}
	merged, conflicts := home.Merge(now, changes)
	if len(conflicts) > 0 {
		return nil, nil, fault.ForOwner("conflict", "these files have been edited since, so nothing was changed: %s\n%s", strings.Join(conflicts, ", "), advice)
	}
	return now, merged, s.home.Blobs.Save(merged)
}

// write carries out a recorded intent.
func (s *site) write(ctx context.Context, p *journal.Promotion, changes []tree.Change, during, after journal.PromotionState) error {
	p.State, p.At = during, time.Now()
	if err := s.scope.Record(ctx, p); err != nil {
		return err
	}
	if err := s.home.Blobs.ApplyDurable(context.WithoutCancel(ctx), s.project, changes); err != nil {
		return fault.Invalid("promotion_incomplete", "%w\nNothing is lost. Mend that, then finish with `loopproof promote` or go back with `loopproof promote --undo`.", err)
	}
	p.State = after
	return s.scope.Record(ctx, p)
}

// Apply writes a converged or accepted candidate into the project.
func Apply(ctx context.Context, h *home.Home, r Request) (Result, error) {
	plan := r.Run.Plan
	if err := authorised(ctx, h, r); err != nil {
		return Result{}, err
	}
	s, err := enter(ctx, h, r.Project, plan)
	if err != nil {
		return Result{}, err
	}
	defer s.lock.Close()
	advice := fmt.Sprintf("Set those edits aside and promote again, or merge by hand from `loopproof diff --run-id %s`.", plan.RunID)
	now, merged, err := s.merge(ctx, plan.Base, r.Candidate, advice)
	if err != nil {
		return Result{}, err
	}
	changes := tree.Diff(now, merged)
	p, err := s.intent(ctx, r, now, merged)
	if p == nil || err != nil {
		return Result{}, err
	}
	if p.N == 0 && len(changes) > 0 {
		if err := s.vet(ctx, r, now, merged); err != nil {
			return Result{}, err
		}
	}
	return Result{p, changes}, s.write(ctx, p, changes, journal.Applying, journal.Applied)
}

func authorised(ctx context.Context, h *home.Home, r Request) error {
	if r.Run.Converged(r.Candidate) {
		return nil
	}
	decisions, err := journal.Scope{Events: h.Events, Name: r.Run.Plan.Scope}.Decisions(ctx)
	if err != nil || slices.ContainsFunc(decisions, func(d journal.Decision) bool {
		return d.RunID == r.Run.Plan.RunID && d.Candidate == r.Candidate
	}) {
		return err
	}
	return fault.ForOwner("not_converged", "the candidate %[1]s of run %[2]s has neither converged nor been accepted, so nothing was changed\n"+
		"To take it as it is: loopproof accept --run-id %[2]s --candidate %[1]s --reason TEXT", r.Candidate.Short(), r.Run.Plan.RunID)
}

// intent returns the promotion to carry out: one that was cut short, whose
// backup must be kept, else a new one, else nil if there is nothing to do.
func (s *site) intent(ctx context.Context, r Request, now, merged *tree.Tree) (*journal.Promotion, error) {
	promotions, err := s.scope.Promotions(ctx)
	if err != nil {
		return nil, err
	}
	applied := false
	for _, p := range slices.Backward(promotions) {
		if p.Project != s.project || p.RunID != r.Run.Plan.RunID || p.Candidate != r.Candidate {
			continue
		}
		if p.State == journal.Applying || p.State == journal.Undoing {
			return &p, nil
		}
		applied = p.State == journal.Applied
		break
	}
	p := &journal.Promotion{RunID: r.Run.Plan.RunID, Candidate: r.Candidate, Project: s.project, By: r.By, Backup: home.IDOf(now), Result: home.IDOf(merged)}
	switch {
	case now.ID() != merged.ID():
	case r.Run.Plan.InPlace() && !applied && r.Candidate != r.Run.Plan.Base:
		// The run wrote the change itself. Recording that lets it be undone.
		p.Backup, p.Result = r.Run.Plan.Base, r.Candidate
	default:
		return nil, nil
	}
	return p, nil
}

// vet checks the candidate together with any later edits, asks the owner, and
// makes sure that the project did not move meanwhile.
func (s *site) vet(ctx context.Context, r Request, now, merged *tree.Tree) error {
	if home.IDOf(merged) != r.Candidate && !r.SkipChecks {
		if err := s.checkTogether(ctx, r, merged); err != nil {
			return err
		}
	}
	if err := r.Confirm(tree.Diff(now, merged)); err != nil {
		return err
	}
	again, err := s.home.Blobs.Scan(ctx, s.project, s.rules)
	if err == nil && again.ID() != now.ID() {
		return fault.ForOwner("project_changed", "the project changed while the promotion was being prepared, so nothing was written\nPromote again.")
	}
	return check.Unreadable(err)
}

// checkTogether refuses a combined tree that fails anything which the
// candidate alone did not.
func (s *site) checkTogether(ctx context.Context, r Request, merged *tree.Tree) error {
	candidate, err := s.home.Tree(r.Candidate)
	if err != nil {
		return err
	}
	plan := r.Run.Plan
	policy := proof.Policy{Checks: plan.Policy.Checks, Inputs: plan.Policy.Inputs}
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
	var problems []string
	for _, g := range v.Gaps[:min(len(v.Gaps), 5)] {
		problems = append(problems, fmt.Sprintf("%s (%s)", g.Subject, g.Code))
	}
	return fault.New(loop.ObjectiveUnverified, "combined_tree_fails", "the project has been edited since the run, and the checks fail on the two changes together: %s\n"+
		"Nothing was changed. Set your edits aside and promote again, or apply it regardless with --skip-checks.", strings.Join(problems, ", "))
}
