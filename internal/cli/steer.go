package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

type steerReply struct {
	envelope
	Life journal.Life `json:"life"`
}

func (a *app) tellCommand() command {
	cmd := &cobra.Command{
		Use:   "tell TEXT",
		Short: "As the owner, advise a live run, or answer one that has halted",
		Long: "A live run's next prompt gets the text. For a run that has halted it is the answer, and `loopproof run --resume` " +
			"then goes on. In a plan, an answer goes to the item that --run-id names, or else to those that asked. " +
			"It is refused from inside an agent.",
		Example: "  loopproof tell \"round half up\" && loopproof run --resume",
		Args:    cobra.MatchAll(cobra.MinimumNArgs(1), atMostOne("text")),
	}
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		if strings.TrimSpace(args[0]) == "" {
			return nil, usagef("the text is empty")
		}
		id, err := a.ownersRun(ctx, "what a run is told")
		if err != nil {
			return nil, err
		}
		run, err := engine.Tell(ctx, a.home, id, args[0])
		if err != nil {
			return nil, err
		}
		out := &steerReply{Life: run.Life(ctx, a.home)}
		out.RunID, out.text = run.Plan.RunID, func(p *text.Page) {
			switch {
			case out.Life == journal.Alive:
				p.Line("Run %s will have that in its next prompt.", out.RunID)
			case run.AtItsLimit():
				p.Offer("Noted. To go on, with new limits", "loopproof run --from "+out.RunID)
			default:
				p.Offer("Noted. To go on", "loopproof run --resume --run-id "+out.RunID)
			}
		}
		return out, nil
	}}
}

func (a *app) stopCommand() command {
	var now bool
	cmd := &cobra.Command{
		Use:     "stop",
		Short:   "As the owner, end a live run after its attempt",
		Long:    "Ask a live run to end, and return when it has. That run exits 40 with its work kept, and can be resumed.",
		Example: "  loopproof stop\n  loopproof stop --now",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&now, "now", false, "end the attempt under way too")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		id, err := a.ownersRun(ctx, "stopping a run")
		if err != nil {
			return nil, err
		}
		watch := newProgress()
		defer watch.close()
		watch.Doing("waiting for the run to stop")
		run, was, err := engine.Stop(ctx, a.home, id, now)
		if err != nil {
			return nil, err
		}
		out := &steerReply{Life: run.Life(ctx, a.home)}
		out.RunID, out.text = run.Plan.RunID, func(p *text.Page) {
			switch {
			case run.Halt == nil:
				p.Line("Run %s %s, so there is nothing to stop.", out.RunID, view.LifeWords(out.Life))
			case was == journal.Ended:
				p.Line("Run %s had ended already: %s.", out.RunID, run.Halt.Summary())
			default:
				p.Line("Run %s has ended: %s.", out.RunID, run.Halt.Summary())
			}
			if run.WorthResuming() {
				p.Offer("To go on", "loopproof run --resume --run-id "+out.RunID)
			}
		}
		return out, nil
	}}
}

func (a *app) ownersRun(ctx context.Context, what string) (string, error) {
	if err := gate.OwnerOnly(what); err != nil {
		return "", err
	}
	return a.findRun(ctx, true)
}

type unhaltedRun struct {
	RunID string       `json:"run_id"`
	Life  journal.Life `json:"life"`
}

// unhaltedRun is the project's latest run if that has not halted. It is only a remark, so any fault makes it nil.
func (a *app) unhaltedRun(ctx context.Context) *unhaltedRun {
	project, err := home.FindProject(a.workdir)
	if err != nil || a.home == nil {
		return nil
	}
	id, err := journal.LatestRun(ctx, a.home, project)
	if err != nil {
		return nil
	}
	run, err := journal.OpenRun(ctx, a.home, id)
	if err != nil || run.Halt != nil {
		return nil
	}
	return &unhaltedRun{id, run.Life(ctx, a.home)}
}
