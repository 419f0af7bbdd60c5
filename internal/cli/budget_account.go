package cli

import (
	"context"

	"github.com/spf13/cobra"

	"loopproof/internal/core/budget"
	"loopproof/internal/gate"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/allowance"
	"loopproof/internal/storage/home"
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

// policy is nil without an adapter's flags. One that is given counts, even if it is empty.
func (f *accountFlags) policy(needsStore bool) (*budget.Policy, error) {
	given := f.cmd.Flags().Changed
	switch {
	case given("scope") && !engine.ValidName(f.scope):
		return nil, usagef("--scope may hold letters, digits and . _ - only")
	case !given("policy") && !given("store-dir"):
		return nil, nil
	}
	return allowance.LoadPolicy(f.policyFile, f.storeDir, needsStore || given("store-dir"))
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
		return allowance.Account{Home: a.home}.ForPolicy(*policy, "")
	}
	project, err := a.open(ctx)
	if err != nil {
		return allowance.Account{}, allowance.Damaged(err)
	}
	return engine.LoadAccount(a.home, project, scope)
}

func (a *app) ownersAccount(ctx context.Context, flags *accountFlags, what string) (allowance.Account, error) {
	if err := gate.OwnerOnly(what); err != nil {
		return allowance.Account{}, err
	}
	policy, err := flags.policy(false)
	if err != nil {
		return allowance.Account{}, err
	}
	return a.account(ctx, flags.scope, policy)
}
