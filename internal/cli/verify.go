package cli

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/report/markdown"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/channel"
)

type verdictReply struct {
	envelope
	Proof proof.Verdict `json:"proof"`
	// ApprovalCode is left out inside an agent.
	ApprovalCode string `json:"approval_code,omitempty"`
	// Run is the project's latest, if that has not halted.
	Run *unhaltedRun `json:"run,omitempty"`
}

func (a *app) statusCommand() command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the checks, evidence and gaps for the present files",
		Long: "Judge the checkout from the evidence that there is. It runs no check: `loopproof verify` does.\n\n" +
			"Exits 0 whatever the verdict, and 30 on bad settings.",
		Example:     "  loopproof status\n  loopproof status --base origin/main --json",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	flags, asMarkdown := newChangeFlags(cmd), markdownFlag(cmd)
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if inSandboxedAgent() {
			out := &envelope{}
			return out, a.post(out, gate.InboxRequest{Status: true})
		}
		// A scan keeps nearly all that it allocates, and this process ends with it.
		debug.SetGCPercent(1600)
		out, err := a.judge(ctx, flags, channel.Request{Status: true}, *asMarkdown, false)
		if err != nil {
			return nil, err
		}
		unhalted := a.unhaltedRun(ctx)
		if verdict := out.text; unhalted != nil && verdict != nil {
			out.Run, out.text = unhalted, func(p *text.Page) { p.Line("Run %s %s.\n", unhalted.RunID, view.LifeWords(unhalted.Life)); verdict(p) }
		}
		return out, nil
	}}
}

func (a *app) verifyCommand() command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Run the checks that lack fresh evidence, then judge the change",
		Long: "Judge the checkout against the start of the latest turn, or a commit. If the change touches tests or their " +
			"configuration, the originals judge the new code too, in a scratch copy.\n\n" +
			"Exits 0 if it is proven or qualified, 11 if it needs the owner's approval, and 13 if it is unproven.",
		Example:     "  loopproof verify\n  loopproof verify --base origin/main --github",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	flags, asMarkdown := newChangeFlags(cmd).timed(), markdownFlag(cmd)
	forGitHub := cmd.Flags().Bool("github", false, "in GitHub Actions, also annotate the lines concerned, and write the step's summary")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		var summary string
		if *forGitHub {
			if a.json || channel.Inside() {
				return nil, usagef("--github prints workflow commands, so it works neither with --json nor inside a run")
			}
			summary = takeStepSummary()
		}
		if inSandboxedAgent() {
			return nil, fault.Invalid("home_unwritable", "the state cannot be written from inside this sandbox, so no check was run\n"+
				"State your criteria with `loopproof claim`, and finish: the checks are then run for you.")
		}
		out, err := a.judge(ctx, flags, channel.Request{Verify: true}, *asMarkdown, *forGitHub)
		if err != nil {
			return nil, err
		}
		reason, cause, err := gate.HaltFor(out.Proof)
		if err != nil {
			out.text, out.raw = nil, ""
			return out, err
		}
		if reason != "" {
			out.halt(reason, cause)
		}
		if *forGitHub {
			// The verdict decides the exit code, even if it cannot be shown in full.
			if err := a.tellGitHub(out, summary); err != nil {
				fmt.Fprintln(stderr, "loopproof: "+view.CleanLines(err.Error()))
			}
		}
		return out, nil
	}}
}

func (a *app) judge(ctx context.Context, flags *changeFlags, r channel.Request, asMarkdown, inCI bool) (*verdictReply, error) {
	o, err := flags.options()
	if err != nil {
		return nil, err
	}
	watch := newProgress()
	defer watch.close()
	o.Starting = watch.starting
	answer, err := a.ask(ctx, o, r)
	if err != nil {
		return nil, err
	}
	reader := gate.Caller(flags.base, answer.ApprovalCode)
	reader.CI = inCI
	v := view.VerdictFor(*answer.Verdict, reader)
	out := &verdictReply{Proof: v.Proof, ApprovalCode: reader.ApprovalCode}
	out.RunID = os.Getenv(runIDVar)
	if asMarkdown {
		out.raw = markdown.Verdict(v)
		return out, nil
	}
	out.text = func(p *text.Page) {
		p.Verdict(v)
		p.Approval(v.Approval)
	}
	return out, nil
}
