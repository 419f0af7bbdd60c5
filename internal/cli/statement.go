package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/check"
)

type statementReply struct {
	envelope
	proof.Statement
}

func (a *app) claimCommand() command {
	var c proof.Criterion
	var changesTests string
	cmd := &cobra.Command{
		Use:   "claim TEXT --cite REF...",
		Short: "State a criterion, and cite what shows it",
		Long: "Restate part of the request as something that can be checked. A REF is test:NAME, check:NAME or ev_N. Tests and " +
			"checks are looked up when the work is judged; an ev_N goes stale with the next edit. Claiming the same text " +
			"again replaces its citations.\n\n" +
			"With --visit, loopproof opens that page in a browser when the work is judged, and takes each --click, --fill and " +
			"--expect in the order given. It does the same on the base, and keeps a screenshot.",
		Example: "  loopproof claim \"empty input parses\" --cite test:TestParse/empty\n" +
			"  loopproof claim \"a coupon applies\" --visit /cart --fill Coupon=SAVE10 --click Apply --expect \"10% off\"\n" +
			"  loopproof claim \"it prints\" --unverifiable \"there is no printer here\"",
		Annotations: refuses("run-id"),
		Args: func(cmd *cobra.Command, args []string) error {
			if c.Refactor || cmd.Flags().Changed("visit") || cmd.Flags().Changed("changes-tests") {
				return nil
			}
			return cobra.MinimumNArgs(1)(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&c.Refactor, "refactor", false, "behaviour should not change; needs no TEXT and no --cite, and in a run the owner then looks at the work")
	cmd.Flags().StringVar(&changesTests, "changes-tests", "", "the `reason` why the request itself changes what tests expect; the work then goes straight to the owner")
	cmd.Flags().StringArrayVar(&c.Cites, "cite", nil, "a `ref` that shows it: test:NAME, check:NAME or ev_N; repeatable")
	cmd.Flags().StringVar(&c.Unverifiable, "unverifiable", "", "the `reason` why it cannot be checked here")
	cmd.Flags().BoolVar(&c.Withdrawn, "withdraw", false, "take back the criterion with this text")
	visit := addVisitFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("visit", "unverifiable", "withdraw")
	cmd.MarkFlagsMutuallyExclusive("cite", "unverifiable", "withdraw")
	cmd.MarkFlagsMutuallyExclusive("refactor", "unverifiable", "withdraw")
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		if len(args) > 1 && len(c.Cites) == 0 {
			return nil, usagef("the criterion must be one argument, so put it in quotes")
		}
		if c.Visit = visitOf(visit.Path, visit.Steps); c.Visit != nil && len(args) == 0 {
			args = []string{"visit " + c.Visit.String()}
		}
		if len(args) == 0 && !c.Refactor && (len(c.Cites) > 0 || c.Unverifiable != "" || c.Withdrawn) {
			return nil, usagef("--cite, --unverifiable and --withdraw need the criterion's TEXT; add it, or give --changes-tests alone")
		}
		if cmd.Flags().Changed("changes-tests") {
			if strings.TrimSpace(changesTests) == "" {
				return nil, usagef("--changes-tests needs a reason")
			}
			if said, err := a.say(ctx, proof.Statement{ChangesTests: changesTests}); err != nil || len(args) == 0 && !c.Refactor {
				return said, err
			}
		}
		if len(args) == 0 {
			args = []string{proof.SameBehaviour}
		}
		c.Text, c.Cites = args[0], proof.SplitRefs(append(c.Cites, args[1:]...))
		return a.say(ctx, proof.Statement{Criterion: &c})
	}}
}

// addVisitFlags fills in a visit as the flags are read, so that its steps keep their order.
func addVisitFlags(cmd *cobra.Command) *proof.Visit {
	v, f := &proof.Visit{}, cmd.Flags()
	f.Func("visit", "the `path` of a page to open in the browser; needs no --cite", func(path string) error {
		switch {
		case v.Path != "":
			return errors.New("a criterion has one visit; reach another page with --click, or claim again")
		case path == "":
			return errors.New("give a page's path, as in /cart")
		}
		v.Path = path
		return nil
	})
	addStep := func(name, usage string, step func(string) proof.Step) {
		f.Func(name, usage, func(text string) error {
			v.Steps = append(v.Steps, step(text))
			return nil
		})
	}
	addStep("click", "on the visit, click the button or link with this `text`", func(text string) proof.Step { return proof.Step{Click: text} })
	addStep("fill", "on the visit, fill in a field, as `LABEL=VALUE`", func(text string) proof.Step { return proof.Step{Fill: text} })
	addStep("expect", "on the visit, the page must come to show this `text`", func(text string) proof.Step { return proof.Step{Expect: text} })
	judgedLater(cmd, "visit", "click", "fill", "expect")
	return v
}

// visitOf is nil if no part of a visit was given.
func visitOf(path string, steps []proof.Step) *proof.Visit {
	if path == "" && len(steps) == 0 {
		return nil
	}
	return &proof.Visit{Path: path, Steps: steps}
}

func (a *app) waiveCommand() command {
	var w proof.Waiver
	cmd := &cobra.Command{
		Use:   "waive CHECK --reason TEXT",
		Short: "Say that a check cannot be run here",
		Long: "Say that a check cannot be run here. The verdict is then at best qualified. A waiver never covers a check that " +
			"ran and failed.",
		Example:     "  loopproof waive e2e --reason \"it needs a phone\"",
		Annotations: refuses("run-id"),
		Args:        cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&w.Reason, "reason", "", "why, as `text` for the record (required)")
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		w.Check = args[0]
		return a.say(ctx, proof.Statement{Waiver: &w})
	}}
}

func (a *app) blockedCommand() command {
	cmd := &cobra.Command{
		Use:   "blocked REASON",
		Short: "Say that the work cannot go on without a person",
		Long: "Say that the work cannot go on without a person. A turn then ends unproven, and a run halts for its owner's " +
			"decision with the work kept.",
		Example:     "  loopproof blocked \"the two tests contradict each other\"",
		Annotations: refuses("run-id"),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the reason as one argument, in quotes")
			}
			return nil
		},
	}
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		return a.say(ctx, proof.Statement{Blocked: args[0]})
	}}
}

func (a *app) say(ctx context.Context, s proof.Statement) (reply, error) {
	if err := s.Validate(); err != nil {
		return nil, usageError{err}
	}
	out := &statementReply{Statement: s}
	if stateOutOfReach() {
		return out, a.post(out.head(), gate.InboxRequest{Say: new(check.RedactStatement(s))})
	}
	if _, err := a.ask(ctx, gate.Options{}, channel.Request{Say: &s}); err != nil {
		return nil, err
	}
	out.text = func(p *text.Page) { p.Line("Recorded: %s", s) }
	return out, nil
}
