package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/redact"
)

// inherit fills in what was not asked for from the run that --from names, so
// that going on from it loosens nothing and starts no other builder.
func (o Options) inherit(p loop.Plan) (Options, error) {
	o.Notify = cmp.Or(o.Notify, p.Notify)
	driver, err := o.driverFor(p)
	if err != nil {
		return o, err
	}
	if err := driver.CanContinue(p); err != nil {
		return o, err
	}
	if o.Builder.Exec == "" && o.Builder.Agent == "" {
		if p.Builder.Exec != "" && o.Builder.Model != "" {
			return o, fault.Invalid("plan_changed", "the builder of run %s is a command, which takes no --model\nLeave out --model, or name an agent with --agent.", p.RunID)
		}
		o.Builder = loop.Builder{Exec: p.Builder.Exec, Agent: p.Builder.Agent, Model: cmp.Or(o.Builder.Model, p.Builder.Model)}
	}
	if len(o.Flags.Checks) == 0 && !slices.ContainsFunc(p.Policy.Checks, func(c proof.Check) bool { return c.Origin != proof.FromFlag }) {
		o.Flags.Checks = commandsOf(p.Policy.Checks)
	}
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	o.Flags.Protect, o.Flags.Tolerate = union(o.Flags.Protect, p.Protected), union(o.Flags.Tolerate, p.Policy.Tolerate)
	o.Flags.AllowTestChanges = union(o.Flags.AllowTestChanges, p.Policy.AllowTestChanges)
	o.Flags.Refactor, o.Flags.Sandbox = config.Keep(o.Flags.Refactor, p.Policy.Refactor), config.Keep(o.Flags.Sandbox, p.Policy.Sandboxed())
	o.Flags.TolerateOld = config.Keep(o.Flags.TolerateOld, p.Policy.TolerateOld)
	o.Task, o.Scope, o.Holdout = cmp.Or(o.Task, p.Task), cmp.Or(o.Scope, p.Scope), cmp.Or(o.Holdout, p.HoldoutDir)
	o.Lists = loop.Lists{Failures: cmp.Or(o.Lists.Failures, p.Lists.Failures), Integrity: cmp.Or(o.Lists.Integrity, p.Lists.Integrity)}
	if meter := p.Limits.Meter; o.Money == nil && meter.Money > 0 {
		o.Money = &meter.Money
	}
	if meter := p.Limits.Meter; o.MaxTokens == nil && meter.Tokens > 0 {
		o.MaxTokens = new(int(meter.Tokens))
	}
	return o, nil
}

func commandsOf(checks []proof.Check) (commands []string) {
	for _, c := range checks {
		commands = append(commands, c.Command)
	}
	return commands
}

// agreesWith refuses flags that would change a run's frozen plan. Repeating
// the original ones is fine.
func (o Options) agreesWith(p loop.Plan, driver Driver) error {
	limits := o.overLimits(p.Limits)
	limits.FixedDeadline = p.Limits.FixedDeadline
	within := func(asked, frozen []string) bool {
		return !slices.ContainsFunc(asked, func(s string) bool { return !slices.Contains(frozen, s) })
	}
	same := func(typed *bool, frozen bool) bool { return config.On(typed, frozen) == frozen }
	agrees := map[string]bool{
		"task":  redact.Text(cmp.Or(o.Task, p.Task)) == redact.Text(p.Task),
		"scope": cmp.Or(o.Scope, p.Scope) == p.Scope,
		"builder": p.Builder == loop.Builder{
			Agent: cmp.Or(o.Builder.Agent, p.Builder.Agent), Model: cmp.Or(o.Builder.Model, p.Builder.Model), Exec: cmp.Or(o.Builder.Exec, p.Builder.Exec),
		},
		"checks":    len(o.Flags.Checks) == 0 || slices.Equal(o.Flags.Checks, commandsOf(p.Policy.Checks)),
		"notifier":  cmp.Or(o.Notify, p.Notify) == p.Notify,
		"lists":     p.Lists == loop.Lists{Failures: cmp.Or(o.Lists.Failures, p.Lists.Failures), Integrity: cmp.Or(o.Lists.Integrity, p.Lists.Integrity)},
		"limits":    limits == p.Limits,
		"sandbox":   same(o.Flags.Sandbox, p.Policy.Sandboxed()),
		"tolerance": same(o.Flags.TolerateOld, p.Policy.TolerateOld),
		"workspace": same(o.InPlace, p.InPlace()),
		"policy": within(o.Flags.Protect, p.Policy.Protect) && within(o.Flags.AllowTestChanges, p.Policy.AllowTestChanges) &&
			within(o.Flags.Tolerate, p.Policy.Tolerate) && same(o.Flags.Refactor, p.Policy.Refactor),
	}
	agrees["challenger"] = same(o.Challenge, p.Challenger != nil)
	agrees["held-out tests"] = o.Holdout == "" || p.HoldoutDir != "" && disk.Resolved(o.Holdout) == disk.Resolved(p.HoldoutDir)
	var differs []string
	if o.Planner != nil {
		if what, err := o.Planner.Changes(p); err != nil {
			return err
		} else if what != "" {
			differs = append(differs, what)
		}
	}
	for what, agreed := range agrees {
		if !agreed {
			differs = append(differs, what)
		}
	}
	if differs == nil {
		return nil
	}
	slices.Sort(differs)
	next := "Leave them out, or start a new run from its work: loopproof run --from " + p.RunID
	if driver.CanContinue(p) != nil {
		next = "Leave them out, or start a new run."
	}
	return fault.Invalid("plan_changed", "a run resumes as it started, and these flags would change its %s\n%s", strings.Join(differs, " and "), next)
}

// startFrom starts from another run's work, laid over the project as it is now, and returns
// the tree to judge against. If that run converged, other text is a new task on top of its
// work. Otherwise it is an answer, and the task stays.
func (e *engine) startFrom(ctx context.Context, p *loop.Plan, earlier *journal.Run, base *tree.Tree) (*tree.Tree, error) {
	work, errWork := e.latestWork(ctx, earlier, earlier.WithChallenge(earlier.Outcome()))
	promoted, errPromoted := earlier.PromotedTo(ctx, e.home, p.Project)
	if err := cmp.Or(errWork, errPromoted); err != nil {
		return nil, err
	}
	first, err := e.layOver(ctx, earlier, promoted, work, base)
	if err != nil {
		return nil, err
	}
	p.First = home.IDOf(first)
	otherText := redact.Text(p.Task) != redact.Text(earlier.Plan.Task)
	accepted, err := e.wasAccepted(ctx, earlier)
	switch newPlan := otherText && p.Checklist != nil; {
	case err != nil:
		return nil, err
	case otherText && earlier.Converged(earlier.Outcome()), newPlan && accepted && work == earlier.WithChallenge(earlier.Outcome()):
		p.Against = p.First
		return first, nil
	case newPlan:
		return nil, fault.Invalid("not_converged", "run %s has not converged, so another plan cannot build on its work\n"+
			"Leave out --task-file to go on with its own task, or first: loopproof accept --run-id %[1]s --reason TEXT", earlier.Plan.RunID)
	}
	if p.Earlier, err = e.handedOn(ctx, earlier); err != nil {
		return nil, err
	}
	if otherText {
		p.Earlier.Advice = append(p.Earlier.Advice, loop.Told{Text: p.Task, Asked: cmp.Or(earlier.Halt, &loop.Halted{}).Summary()})
		p.Task = earlier.Plan.Task
	}
	if p.Checklist = nil; earlier.Items != nil {
		return e.continuePlan(ctx, p, earlier, base, first, accepted)
	}
	if earlier.Plan.Against == "" {
		return base, nil
	}
	// That run's task was itself on top of finished work, and is still judged against it.
	against, err := e.partOver(ctx, earlier, earlier.Plan.Against, base, base)
	if err == nil {
		p.Against = home.IDOf(against)
	}
	return against, err
}

// latestWork is outcome or, if the run was cut off in an attempt, what its workspace holds.
func (e *engine) latestWork(ctx context.Context, run *journal.Run, outcome proof.TreeID) (proof.TreeID, error) {
	its := &engine{home: e.home, run: run, dir: e.home.RunDir(run.Plan.RunID)}
	if last := run.Last(); last == nil || last.Tree != "" || run.Plan.InPlace() || !its.hasWorkspace() {
		return outcome, nil
	}
	var err error
	if its.rules, err = e.home.Rules(run.Plan.Rules); err != nil {
		return "", err
	}
	held, err := its.snapshot(ctx)
	if err != nil {
		return "", err
	}
	return home.IDOf(held), nil
}

// layOver stores base with the changes that lead to one of a run's trees, merged as promote would merge them.
// promoted is an earlier tree of the run's that base has been given already, or "".
func (e *engine) layOver(ctx context.Context, run *journal.Run, promoted, work proof.TreeID, base *tree.Tree) (*tree.Tree, error) {
	from, errFrom := run.BaseAfter(ctx, e.home, cmp.Or(promoted, run.Plan.Base), base)
	start, errStart := e.home.Tree(run.Plan.Base)
	changes, errChanges := run.Changes(ctx, e.home, work)
	if err := cmp.Or(errFrom, errStart, errChanges); err != nil {
		return nil, err
	}
	changes = tree.Diff(from, start.Changed(changes))
	if _, err := e.home.MergeLines(ctx, base, changes, run.Plan.TickedFile()); err != nil {
		return nil, err
	}
	merged, conflicts := home.Merge(base, changes)
	if len(conflicts) > 0 {
		return nil, fault.Invalid("conflict", "run %s changed lines that have since changed in the project too: %s\nSet those edits aside, or leave out --from to start afresh.",
			run.Plan.RunID, strings.Join(conflicts, ", "))
	}
	return merged, e.home.Blobs.Save(merged)
}

// partOver is layOver for a part of the work, of which the whole was seen to fit. It gives
// otherwise if base already has a later version of one of the files.
func (e *engine) partOver(ctx context.Context, run *journal.Run, part proof.TreeID, base, otherwise *tree.Tree) (*tree.Tree, error) {
	merged, err := e.layOver(ctx, run, "", part, base)
	if err != nil && fault.Of(err).Cause == "conflict" {
		return otherwise, nil
	}
	return merged, err
}

// wasAccepted reports whether the owner has accepted a run's outcome.
func (e *engine) wasAccepted(ctx context.Context, run *journal.Run) (bool, error) {
	decisions, err := journal.Scope{Events: e.home.Events, Name: run.Plan.Scope}.Decisions(ctx)
	return slices.ContainsFunc(decisions, func(d journal.Decision) bool { return d.RunID == run.Plan.RunID && d.Candidate == run.Outcome() }), err
}

// handedOn is what a run that continues another is told of it: its questions and answers,
// its attempts, and the changes to check files that the owner accepted.
func (e *engine) handedOn(ctx context.Context, earlier *journal.Run) (loop.Earlier, error) {
	attempts, errAttempts := e.recaps(earlier.Attempts)
	unheard, errMail := journal.Mail{Events: e.home.Events, RunID: earlier.Plan.RunID}.Told(ctx, earlier.Heard)
	accepted, errDecisions := e.wasAccepted(ctx, earlier)
	outcome, errTree := e.home.Tree(earlier.Outcome())
	if err := errors.Join(errAttempts, errMail, errDecisions, errTree); err != nil {
		return loop.Earlier{}, err
	}
	attempts = slices.Concat(earlier.Plan.Earlier.Attempts, attempts)
	on := loop.Earlier{Advice: slices.Concat(earlier.Advice, unheard), Attempts: attempts[max(0, len(attempts)-shownAttempts):], Approved: map[string]string{}}
	maps.Copy(on.Approved, earlier.Plan.Earlier.Approved)
	if accepted {
		for _, path := range earlier.VerdictOn(earlier.Outcome()).Awaiting() {
			on.Approved[path] = ""
			if entry, exists := outcome.Lookup(path); exists {
				on.Approved[path] = entry.Sum.String()
			}
		}
	}
	return on, nil
}

// refuseDiscarded refuses a run whose files gc has discarded.
func (e *engine) refuseDiscarded(ctx context.Context, run *journal.Run) error {
	return journal.Scope{Events: e.home.Events, Name: run.Plan.Scope}.CheckNotDiscarded(ctx, run.Plan.RunID)
}
