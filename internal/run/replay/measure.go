package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/loopexec"
	"loopproof/internal/run/review"
	"loopproof/internal/sys/proc"
	"loopproof/internal/verify/phase"
)

// ask runs a command in the copy at root, as the run's phase of that name was run.
func (r *replayer) ask(ctx context.Context, root, name string, argv func(*phase.Stage) ([]string, error)) (_ phase.Answer, err error) {
	r.Doing("the " + name + " command is running")
	x := r.examiner
	request := x.Request
	request.Phase, request.Candidate = name, r.Candidate
	stage, err := phase.Begin(filepath.Join(r.dir, "stages"), root, request)
	if err != nil {
		return phase.Answer{}, err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	stage.Env = results.Redirect(stage.Env, r.Project, root)
	stage.Set("GIT_CEILING_DIRECTORIES", r.dir)
	for variable, value := range x.Env {
		stage.Set(variable, value)
	}
	stage.Confine(x.Box(root))
	words, err := argv(stage)
	if err != nil {
		return phase.Answer{}, err
	}
	return stage.Ask(ctx, proc.Spec{Argv: words, Dir: root, Timeout: x.Timeout, Grace: x.Grace})
}

func shell(command string) func(*phase.Stage) ([]string, error) {
	return func(*phase.Stage) ([]string, error) { return proc.Shell(command), nil }
}

func (s *Step) unanswered(a phase.Answer, why error) {
	s.Replayed, s.Output, s.Differences = "no answer", a.Tail, []string{"it gave no answer that can be used: " + why.Error()}
}

// identities runs --integrity-cmd, which must print all that it did.
func (r *replayer) identities(ctx context.Context) error {
	command, attempt := r.Run.Plan.Lists.Integrity, r.Run.AttemptOf(r.Candidate)
	if command == "" || attempt == nil || attempt.Listed == nil {
		return nil
	}
	step := Step{Name: "integrity", Command: command, Recorded: fmt.Sprint(len(attempt.Listed.Identities), " listed")}
	defer func() { r.add(step) }()
	if r.DryRun {
		return nil
	}
	root, err := r.examiner.Checkout(ctx, r.base, r.candidate)
	if err != nil {
		return err
	}
	a, err := r.ask(ctx, root, "integrity", shell(command))
	if err != nil {
		return err
	}
	now, fault := loopexec.ReadSet(a.Stdout)
	if fault = cmp.Or(a.Fault, fault); fault != nil {
		step.unanswered(a, fault)
		return nil
	}
	step.Replayed = fmt.Sprint(len(now), " listed")
	for _, identity := range attempt.Listed.Identities {
		if _, found := slices.BinarySearch(now, identity); !found {
			step.Differences = append(step.Differences, "it no longer prints "+identity)
		}
	}
	return nil
}

// score totals the stored review again or, where a command gave the score, runs that.
func (r *replayer) score(ctx context.Context) error {
	plan, recorded := r.Run.Plan, r.Run.Scoring(r.Candidate)
	if recorded == nil || recorded.Value == nil {
		return nil
	}
	step := Step{Name: "score", Recorded: scoreWords(*recorded)}
	defer func() { r.add(step) }()
	if recorded.Review != nil && plan.Critic != nil {
		return r.retotal(&step, *recorded)
	}
	if step.Command = plan.Score.Command; r.DryRun {
		return nil
	}
	root, err := r.examiner.CheckoutOriginal(ctx, r.base, r.candidate, step.Command)
	if err != nil {
		return err
	}
	a, err := r.ask(ctx, root, "score", shell(step.Command))
	if err != nil {
		return err
	}
	now, fault := loopexec.ReadPlainScore(a.Stdout, loopexec.Request{RunID: plan.RunID, Iteration: r.iteration(), Candidate: string(r.Candidate)}, plan.Score)
	if fault = cmp.Or(a.Fault, fault); fault != nil {
		step.unanswered(a, fault)
	} else {
		step.compareScore(*plan.Score, *recorded, now)
	}
	return nil
}

// retotal reads the critic's own words again. That is arithmetic, so it must
// come out exactly.
func (r *replayer) retotal(step *Step, recorded loop.Scored) error {
	if r.DryRun {
		return nil
	}
	critic := r.Run.Plan.Critic
	reply, err := r.home.Get(recorded.Review.Reply.SHA256)
	if err != nil {
		return err
	}
	if critic.Agent != "" {
		reply = review.Unwrap(reply)
	}
	if read, fault := review.Read(reply, critic); fault != nil {
		step.unanswered(phase.Answer{}, fault)
	} else {
		total, vetoes := review.Total(read, critic.Categories)
		step.compareScore(loop.Scoring{}, recorded, loop.Scored{Value: &total, Vetoes: vetoes})
	}
	return nil
}
