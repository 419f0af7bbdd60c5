package engine

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// plan freezes the project's tree, its policy and the limits.
func (e *engine) plan(ctx context.Context, o Options) (p loop.Plan, err error) {
	if err := e.home.CheckOutside(o.Project); err != nil {
		return p, err
	}
	var earlier *journal.Run
	if o.From != "" {
		if earlier, err = journal.OpenRun(ctx, e.home, o.From); err != nil {
			return p, err
		}
		if err := cmp.Or(e.refuseDiscarded(ctx, earlier), earlier.CheckRunnable()); err != nil {
			return p, err
		}
		if o, err = o.inherit(earlier.Plan); err != nil {
			return p, err
		}
	}
	terms, err := check.LoadTerms(o.Project, o.Flags, o.Holdout)
	if err != nil {
		return p, err
	}
	account := accountFor(e.home, o.Project, o.Scope, terms.Settings)
	standing, err := account.Standing(ctx)
	if err != nil {
		return p, err
	}
	p = loop.Plan{
		RunID: o.RunID, Project: o.Project, Workspace: o.Project, Task: o.Task, Lists: o.Lists, HoldoutDir: o.Holdout,
		Scope: account.Scope, Allowance: account.Allowance, Limits: o.Limits(terms.Settings), Notify: cmp.Or(o.Notify, terms.Settings.Notify),
	}
	var rules *tree.Rules
	if o.Planner != nil {
		rules, err = o.Planner.Plan(ctx, e.home, &p, terms)
	} else {
		rules, err = e.planChecks(ctx, &p, o, terms, earlier)
	}
	if err != nil {
		return p, err
	}
	if err := refuseUnlistedChallenger(p, standing); err != nil {
		return p, err
	}
	if e.driver, err = o.driverFor(p); err != nil {
		return p, err
	}
	if err := e.baseSandbox(p).Try(ctx); err != nil {
		return p, err
	}
	// A project need have no repository.
	p.Commit, _ = git.Resolve(ctx, o.Project, "HEAD")
	base, err := e.home.Tree(p.Base)
	if err != nil {
		return p, err
	}
	var errs [4]error
	p.Instructions, errs[0] = config.Instructions(o.Project)
	p.Inputs, errs[1] = check.DigestInputs(o.Project, p.Policy)
	p.Rules, errs[2] = e.home.PutRules(rules)
	p.Unsent, errs[3] = e.listUnsent(ctx, o.Project, base.Entries())
	return p, errors.Join(errs[:]...)
}

// agentRetries is the default for an agent's CLI, whose failures are mostly its provider's.
const agentRetries = 3

// planChecks plans an ordinary run, from the settings and the flags.
func (e *engine) planChecks(ctx context.Context, p *loop.Plan, o Options, terms check.Terms, earlier *journal.Run) (*tree.Rules, error) {
	if _, p.NoHistory = disk.Within(o.Project, terms.HoldoutDir(o.Project)); p.NoHistory && o.inPlace() {
		return nil, fault.Invalid("bad_holdout", "the held-out tests are inside the project, where a builder working in place would see them\nMove them outside it, or leave out --in-place.")
	}
	base, rules, err := terms.Snapshot(ctx, e.home, o.Project)
	if err != nil {
		return nil, err
	}
	p.Base, p.First = home.IDOf(base), home.IDOf(base)
	if !o.inPlace() {
		p.Workspace = check.CopyRoot(filepath.Join(e.home.RunDir(o.RunID), "workspace"), o.Project, e.home.Blobs.Files(base))
	}
	if p.Checklist, err = e.checklistOf(o, base); err != nil {
		return nil, err
	}
	if earlier != nil {
		if base, err = e.startFrom(ctx, p, earlier, base); err != nil {
			return nil, err
		}
	}
	if p.Policy, err = terms.Policy(ctx, e.home, o.Project, base); err != nil {
		return nil, err
	}
	if p.Policy.Consents, err = e.rememberedConsents(ctx, o.Project); err != nil {
		return nil, err
	}
	p.NoHistory, p.Protected = p.NoHistory || p.Policy.HidesHistory(), slices.Clone(p.Policy.Protect)
	if len(p.Policy.Checks) == 0 {
		return nil, check.NoChecks(o.Project)
	}
	// A dry run is also how one looks at the checks before installing an agent.
	if p.Builder, err = o.builder(terms.Settings); err != nil && (!e.dry || p.Builder.Agent != "") {
		return nil, err
	}
	if p.Builder.Exec == "" {
		p.Limits.Retries = agentRetries
	}
	p.Limits.Retries = *cmp.Or(o.Retries, terms.Settings.Retries, &p.Limits.Retries)
	if p.AgentArgs, err = agentArgs(p.Builder.Agent, terms.Settings); err != nil {
		return nil, err
	}
	if err := checkMetering(p.Builder.Agent, p.Limits); err != nil {
		return nil, err
	}
	if err := (pinner{e.home, p, base}).planMeasure(terms.Settings); err != nil {
		return nil, err
	}
	if err := (pinner{e.home, p, base}).planChallenger(o.Challenge, terms.Settings.Challenge, earlier); err != nil {
		return nil, err
	}
	return rules, e.refuseWaysBack(p, base)
}

// checkMetering refuses a money limit that an agent's reports could not keep.
func checkMetering(name string, l loop.Limits) error {
	if cli, err := agents.Builder(name); err == nil && l.Meter.Money > 0 && !cli.Launcher.ReportsMoney {
		return fault.Invalid("unmetered_builder", "%s cannot be relied on to report money, so the limit of %s could not be kept\n"+
			"Use --max-tokens or an allowance in place of the money limit.", name, l.Meter.Money)
	}
	return nil
}
