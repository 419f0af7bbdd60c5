package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/shell"
	"loopproof/internal/verify/channel"
)

// exitNotStarted is what a shell gives for a command that it cannot find.
const exitNotStarted = 127

type execReply struct {
	envelope
	Exit     int             `json:"exit_code"`
	Evidence *proof.Evidence `json:"evidence"`
}

func newExecReply(result proof.Result, evidence *proof.Evidence) *execReply {
	out := &execReply{envelope{exit: result.Exit}, result.Exit, evidence}
	if t := result.Trouble; t != nil {
		out.Status, out.Errors = "error", []string{t.Message}
	}
	return out
}

func (a *app) execCommand() command {
	cmd := &cobra.Command{
		Use:   "exec -- CMD...",
		Short: "Run a command, and keep its result as evidence",
		Long: "Run a command, without a shell, and keep its result as evidence that a criterion can cite. It never stands in " +
			"for one of the project's checks.\n\n" +
			"Exits as the command did, or 127 if that could not be started.",
		Example:     "  loopproof exec -- ./smoke-test.sh --quick",
		Annotations: refuses("run-id"),
		Args:        cobra.MinimumNArgs(1),
	}
	cmd.Flags().SetInterspersed(false)
	return command{Command: cmd, run: func(ctx context.Context, argv []string) (reply, error) {
		if stateOutOfReach() {
			// The host's hook keeps the result, as it does any command's.
			out := newExecReply(a.execute(ctx, argv).Result, nil)
			fmt.Fprintln(stderr, "loopproof: the state cannot be written from here, so only a hook can keep this result")
			return out, ctx.Err()
		}
		before, err := a.ask(ctx, gate.Options{}, channel.Request{Digest: true})
		if err != nil {
			return nil, err
		}
		ran := a.execute(ctx, argv)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		ran.Before = before.Tree
		after, err := a.ask(ctx, gate.Options{}, channel.Request{Ran: &ran})
		if err != nil {
			return nil, err
		}
		e := after.Evidence
		fmt.Fprintln(stderr, strings.TrimSuffix(fmt.Sprintf("loopproof: %s %s: %s", e.ID, e.Outcome, e.Reason), ": "))
		return newExecReply(ran.Result, e), nil
	}}
}

func (a *app) execute(ctx context.Context, argv []string) channel.Command {
	out, errOut := stdout.relay(), stderr.relay()
	if a.json {
		out = errOut
	}
	spec := proc.Spec{Argv: argv, Dir: a.workdir, Env: os.Environ(), Stdout: out, Stderr: errOut, Grace: loop.DefaultLimits().Grace}
	if !isTerminal(os.Stdin) {
		spec.Stdin = os.Stdin
	}
	ended, err := proc.Run(ctx, spec)
	err = cmp.Or(err, out.Flush(), errOut.Flush())
	result := proof.Result{Exit: ended.Exit, Tail: ended.Tail}
	if err != nil {
		fmt.Fprintln(stderr, "loopproof:", err)
		result.Exit, result.Trouble = exitNotStarted, &proof.Trouble{Cause: proof.MissingTool, Message: err.Error()}
	}
	return channel.Command{Line: shell.Join(argv), Result: result, Millis: ended.Duration.Milliseconds()}
}
