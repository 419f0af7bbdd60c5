package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"loopproof/internal/sys/halt"

	"github.com/spf13/cobra"

	"loopproof/internal/config"
	"loopproof/internal/core/budget"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/allowance"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/fault"
)

// accountFlags say whose allowance is meant: a scope of the project's settings,
// or that of an adapter's policy file.
type accountFlags struct {
	cmd                         *cobra.Command
	scope, policyFile, storeDir string
}

func newAccountFlags(cmd *cobra.Command) *accountFlags {
	f := &accountFlags{cmd: cmd}
	cmd.Flags().StringVar(&f.scope, "scope", "", "the scope's `name` (default: the settings', else the project's)")
	cmd.Flags().StringVar(&f.policyFile, "policy", "", "a policy `file` in LoopExec's format, in place of the settings")
	cmd.Flags().StringVar(&f.storeDir, "store-dir", "", "with --policy, the absolute `folder` of a store in LoopExec's format")
	cmd.MarkFlagsMutuallyExclusive("scope", "policy")
	judgedLater(cmd, "policy", "store-dir")
	return f
}

// policy is nil without an adapter's flags. A flag that is given and empty is an
// error, since an adapter's unset variable must not select another allowance.
func (f *accountFlags) policy(needsStore bool) (*budget.Policy, error) {
	given := f.cmd.Flags().Changed
	switch {
	case given("scope") && !engine.ValidName(f.scope):
		return nil, usagef("--scope may hold letters, digits and . _ - only")
	case !given("policy") && !given("store-dir"):
		return nil, nil
	case f.policyFile == "":
		return nil, fault.New(halt.InvariantFailed, "bad_policy", "no policy file is named\nGive both --policy and --store-dir, or neither to use the settings.")
	}
	p, err := config.ReadAllowance(f.policyFile)
	if err != nil {
		return nil, fault.New(halt.InvariantFailed, "bad_policy", "the policy cannot be used: %w", err)
	}
	if f.storeDir == "" && (needsStore || given("store-dir")) {
		return nil, fault.Invalid("bad_store_dir", "no store folder is named\nGive both --policy and --store-dir, or neither to use the settings.")
	}
	if p.File, err = filepath.Abs(p.File); err != nil {
		return nil, err
	}
	p.StoreDir = f.storeDir
	p.File, err = filepath.EvalSymlinks(p.File)
	return &p, err
}

// account opens the state, and the account of a policy or else of the settings.
func (a *app) account(ctx context.Context, scope string, policy *budget.Policy) (allowance.Account, error) {
	if policy != nil {
		// An adapter may call from any folder, so there is no project to look for.
		dir, err := home.Locate()
		if err != nil {
			return allowance.Account{}, err
		}
		if err := a.openHome(ctx, dir, false); err != nil {
			return allowance.Account{}, allowance.Damaged(err)
		}
		return allowance.Account{Home: a.home}.Under(*policy, "")
	}
	project, err := a.open(ctx)
	if err != nil {
		return allowance.Account{}, allowance.Damaged(err)
	}
	settings, _, err := config.Load(project)
	if err != nil {
		return allowance.Account{}, fault.Invalid("bad_settings", "%w", err)
	}
	scope = cmp.Or(scope, settings.Scope, engine.DefaultScope(a.home, project))
	return allowance.Account{Home: a.home, Project: project, Scope: scope, Allowance: settings.AllowanceFor(scope)}, nil
}

func (a *app) ownersAccount(ctx context.Context, flags *accountFlags, what string) (allowance.Account, error) {
	if err := ownerOnly(what); err != nil {
		return allowance.Account{}, err
	}
	policy, err := flags.policy(false)
	if err != nil {
		return allowance.Account{}, err
	}
	return a.account(ctx, flags.scope, policy)
}

// importAccount reads a ledger, and finds the account that it goes to. A LoopExec
// store keeps its own scope, unless the owner has named one or set an allowance.
func (a *app) importAccount(ctx context.Context, flags *accountFlags, from string) (allowance.Account, allowance.Ledger, error) {
	account, err := a.ownersAccount(ctx, flags, "importing calls")
	if err != nil {
		return account, allowance.Ledger{}, err
	}
	ledger, err := allowance.ReadLedger(from, account.Scope)
	if ledger.Policy != nil && account.Allowance == nil && account.Scope == engine.DefaultScope(a.home, account.Project) {
		account = allowance.Account{Home: a.home, Scope: ledger.Policy.Scope}
	}
	return account, ledger, err
}
