package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/loop"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/run/review"
	"loopproof/internal/sys/proc"
	"loopproof/internal/verify/phase"
)

// Ask runs a command in the copy at root, as the run's phase of that name was run.
func (r *Session) Ask(ctx context.Context, root, name string, command phase.Command) (_ phase.Answer, err error) {
	r.Doing("the " + name + " command is running")
	x := r.examiner
	request := x.Request
	request.Phase, request.Candidate = name, r.Candidate
	stage, err := phase.Begin(filepath.Join(r.Dir, "stages"), root, request)
	if err != nil {
		return phase.Answer{}, err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	stage.Env = probe.Redirect(&all.Ecosystems, stage.Env, r.Project, root, agents.ProjectVariables()...)
	stage.Set("GIT_CEILING_DIRECTORIES", r.Dir)
	for variable, value := range x.Env {
		stage.Set(variable, value)
	}
	stage.Confine(x.Box(root))
	argv, err := command(stage)
	if err != nil {
		return phase.Answer{}, err
	}
	return stage.Ask(ctx, proc.Spec{Argv: argv, Dir: root, Timeout: x.Timeout, Grace: x.Grace})
}

// Unanswered marks a step whose command gave no answer that can be used.
func (s *Step) Unanswered(a phase.Answer, why error) {
	s.Replayed, s.Output, s.Differences = "no answer", a.Tail, []string{"it gave no answer that can be used: " + why.Error()}
}

// identities runs --integrity-cmd, which must print all that it did.
func (r *Session) identities(ctx context.Context) error {
	command, attempt := r.Run.Plan.Lists.Integrity, r.Run.AttemptOf(r.Candidate)
	if command == "" || attempt == nil || attempt.Listed == nil {
		return nil
	}
	step := Step{Name: "integrity", Command: command, Recorded: fmt.Sprint(len(attempt.Listed.Identities), " listed")}
	defer func() { r.Add(step) }()
	if r.DryRun {
		return nil
	}
	root, err := r.examiner.Checkout(ctx, r.base, r.Tree)
	if err != nil {
		return err
	}
	a, err := r.Ask(ctx, root, "integrity", phase.Shell(command))
	if err != nil {
		return err
	}
	now, fault := review.ReadSet(a.Stdout)
	if fault = cmp.Or(a.Fault, fault); fault != nil {
		step.Unanswered(a, fault)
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
func (r *Session) score(ctx context.Context) error {
	plan, recorded := r.Run.Plan, r.Run.Scoring(r.Candidate)
	if recorded == nil || recorded.Value == nil {
		return nil
	}
	step := ScoreStep(*recorded)
	defer func() { r.Add(step) }()
	if recorded.Review != nil && plan.Critic != nil {
		return r.retotal(&step, *recorded)
	}
	if step.Command = plan.Score.Command; r.DryRun {
		return nil
	}
	root, err := r.examiner.CheckoutOriginal(ctx, r.base, r.Tree, step.Command)
	if err != nil {
		return err
	}
	a, err := r.Ask(ctx, root, "score", phase.Shell(step.Command))
	if err != nil {
		return err
	}
	now, fault := review.ReadScore(a.Stdout, review.Subject{RunID: plan.RunID, Iteration: r.Iteration(), Candidate: string(r.Candidate)}, plan.Score)
	if fault = cmp.Or(a.Fault, fault); fault != nil {
		step.Unanswered(a, fault)
	} else {
		step.CompareScore(*plan.Score, *recorded, now)
	}
	return nil
}

// retotal works the score out again from the critic's stored reply. It must
// come out exactly the same.
func (r *Session) retotal(step *Step, recorded loop.Scored) error {
	if r.DryRun {
		return nil
	}
	critic := r.Run.Plan.Critic
	reply, err := r.Home.Get(recorded.Review.Reply.SHA256)
	if err != nil {
		return err
	}
	if critic.Agent != "" {
		reply = review.ExtractJSON(reply)
	}
	if read, fault := review.Read(reply, critic); fault != nil {
		step.Unanswered(phase.Answer{}, fault)
	} else {
		total, vetoes := review.Total(read, critic.Categories)
		step.CompareScore(loop.Scoring{}, recorded, loop.Scored{Value: &total, Vetoes: vetoes})
	}
	return nil
}
