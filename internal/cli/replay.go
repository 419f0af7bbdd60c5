package cli

import (
	"context"

	"github.com/spf13/cobra"

	"loopproof/internal/core/loop"
	"loopproof/internal/loopexec"
	"loopproof/internal/report/text"
	"loopproof/internal/run/replay"
	"loopproof/internal/sys/halt"
)

type replayReply struct {
	verification
	DryRun bool           `json:"dry_run"`
	Replay *replay.Result `json:"replay,omitempty"`
}

func (a *app) replayCommand() command {
	request := replay.Request{Drivers: map[string]replay.Driver{loop.WorkflowDriver: loopexec.Replay}}
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Run a run's checks again, and compare with its record",
		Long: "Run the recorded checks again, in a throw-away copy of the candidate, and compare their outcomes with the " +
			"record. No builder, renderer or critic is started, but the checks and a score command are executed, so it is " +
			"free only if they are. --dry-run shows them first.\n\n" +
			"Exits 13 if anything comes out differently.",
		Example: "  loopproof replay --dry-run\n  loopproof replay --run-id nightly-7",
		Args:    cobra.NoArgs,
	}
	ref := candidateFlag(cmd)
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "show what would be executed, and execute nothing")
	cmd.Flags().BoolVar(&request.Sandbox, "sandbox", false, "confine the commands, as is always done for a run that was confined")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		out := &replayReply{DryRun: request.DryRun}
		r, candidate, err := a.wholeRun(ctx, *ref)
		if err != nil {
			return out, out.refuse(err)
		}
		watch := newProgress()
		defer watch.close()
		request.Run, request.Candidate, request.Doing = r.Run, candidate, watch.Doing
		if request.Project, err = r.Run.ProjectFor(ctx, a.home, a.workdir); err != nil {
			return out, err
		}
		result, err := replay.Replay(ctx, a.home, request)
		if err != nil {
			return out, err
		}
		out.Replay, out.Verified, out.text = &result, result.Verified(), func(p *text.Page) { p.Replay(result.View(request)) }
		out.Problems = result.Problems()
		if !out.Verified && !request.DryRun {
			out.halt(halt.ObjectiveUnverified, "replay_mismatch")
		}
		return out, nil
	}}
}
