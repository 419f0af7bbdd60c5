package cli

import (
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/journal"
)

type acceptReply struct {
	envelope
	Decision *journal.Decision `json:"decision,omitempty"`
	Approved []string          `json:"approved_files"`
	Consents []proof.Consent   `json:"consents,omitempty"`
}

func (a *app) acceptCommand() command {
	var reason, base string
	var score float64
	cmd := &cobra.Command{
		Use:   "accept [CODE]",
		Short: "As the owner, take a candidate as it is, or approve test changes and old failures",
		Long: "Record your decision on whichever was judged last: a run's candidate, which can then be promoted, or the changes " +
			"to check files and settings in this checkout. Old failures that were shown are tolerated until they pass, or fail for " +
			"another cause. A run's own record does not change.\n\n" +
			"With the code of a question, it approves exactly what that question showed, and needs no reason. " +
			"It is refused from inside an agent.",
		Example: "  loopproof accept 7f3a9c\n" +
			"  loopproof accept --reason \"the rounding rule did change\"\n" +
			"  loopproof accept --score 8.1 --reason \"enough for the preview\"",
		Args: cobra.MaximumNArgs(1),
	}
	ref := candidateFlag(cmd)
	cmd.Flags().StringVar(&reason, "reason", "", "why, as `text` for the record (required without a code)")
	cmd.Flags().StringVar(&base, "base", "", "approve this checkout's changes since a git `revision`")
	cmd.Flags().Float64Var(&score, "score", 0, "the `score` that you settle for, which the candidate must reach; the target stays (default: its score)")
	cmd.MarkFlagsMutuallyExclusive("base", "candidate")
	cmd.MarkFlagsMutuallyExclusive("base", "score")
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		code := strings.Join(args, "")
		var level *float64
		if cmd.Flags().Changed("score") {
			level = &score
		}
		switch {
		case math.IsNaN(score) || math.IsInf(score, 0):
			return nil, usagef("--score must be a number, as in 8.1")
		case reason == "" && code == "":
			return nil, usagef("accept needs --reason, which goes on the record, or the code of a question")
		case code != "" && (base+*ref+a.runID != "" || level != nil):
			return nil, usagef("a code stands for one question, so give it alone")
		case base != "" && a.runID != "":
			return nil, usagef("--base is for this checkout, and --run-id for a run: give one")
		}
		if err := gate.OwnerOnly("acceptance"); err != nil {
			return nil, err
		}
		if base != "" || code != "" {
			a.goLocal()
		}
		project, err := a.open(ctx)
		if err != nil {
			return nil, err
		}
		done, err := gate.Accept(ctx, a.home, gate.Acceptance{
			Project: project, By: owner(), Reason: reason, Code: code, Base: base, RunID: a.runID, Candidate: *ref, Score: level,
		})
		if a.subject = done.RunID; err != nil {
			return nil, err
		}
		out := &acceptReply{Decision: done.Decision, Approved: done.Files, Consents: done.Consents}
		out.text = out.show
		return out, nil
	}}
}

func (r *acceptReply) show(p *text.Page) {
	d := r.Decision
	for _, line := range view.Approved(r.Approved, r.Consents) {
		p.Line("%s", line)
	}
	if d == nil {
		p.Line("For the verdict, run `loopproof verify` again: some checks run only after your approval.")
		return
	}
	p.Line("Accepted candidate %s of run %s as it is. The record keeps its %s.", d.Candidate.Short(), d.RunID, proof.Plural(len(d.Gaps), "gap"))
	if d.AcceptedScore != nil && d.DesiredTarget != nil {
		p.Line("It is accepted at %s. The target stays %s, in this run's receipt and for later runs.", loop.Number(*d.AcceptedScore), loop.Number(*d.DesiredTarget))
	}
	p.Offer("To apply it", "loopproof promote --run-id "+d.RunID+" --candidate "+d.Candidate.Short())
}
