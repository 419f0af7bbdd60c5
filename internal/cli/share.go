package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/team"
)

type shareReply struct {
	envelope
	team.Shared
}

func (a *app) shareCommand() command {
	var scope string
	cmd := &cobra.Command{
		Use:   "share",
		Short: "As the owner, copy a local scope into the shared store",
		Long: "Copy this project's scope from the local state to the shared store: its limits, the calls that it has spent, and " +
			"its runs, decisions and promotions. No allowance is refilled. Sharing again copies only what is new.",
		Example:     "  loopproof share\n  loopproof share --scope lighthouse",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	cmd.Flags().StringVar(&scope, "scope", "", "the scope's `name` (default: the settings', else the project's)")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if err := cmp.Or(gate.OwnerOnly("sharing a scope"), a.openTeam(ctx, false)); err != nil {
			return nil, err
		}
		to, err := a.account(ctx, scope, nil)
		if err != nil {
			return nil, err
		}
		local := &app{workdir: a.workdir}
		from, err := local.account(ctx, scope, nil)
		if err != nil {
			return nil, err
		}
		a.searchForSecrets(from.Project)
		done, err := team.Share(ctx, from, to, owner())
		if err := errors.Join(err, local.home.Close()); err != nil {
			return nil, err
		}
		out := &shareReply{Shared: done}
		out.text = func(p *text.Page) {
			(&budgetReply{Standing: done.Standing}).page(fmt.Sprintf("Carried %s; the shared store has %s of the local scope %s.",
				proof.Plural(done.Calls, "new call"), proof.Plural(len(done.Runs), "run"), from.Scope))(p)
			if len(done.Clashes) > 0 {
				p.Line("These runs stay local, since others there have their ids. Their calls are counted: %s", strings.Join(done.Clashes, ", "))
			}
			if len(done.Withheld) > 0 {
				p.Line("These runs stay local, since a secret is on their record. Their calls are counted, and `loopproof export` gives a copy without it: %s", strings.Join(done.Withheld, ", "))
			}
		}
		return out, nil
	}}
}
