package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/loopexec"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/gc"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/team"
)

type runFlags struct {
	engine.Options
	policy                         policyFlags
	taskFile, workflow             string
	once, resume, dryRun, exitZero bool
}

type runReply struct {
	envelope
	Workspace string        `json:"workspace,omitempty"`
	KeptBytes int64         `json:"kept_bytes,omitempty"`
	Candidate proof.TreeID  `json:"candidate_id,omitempty"`
	Message   string        `json:"message,omitempty"`
	Proof     proof.Verdict `json:"proof"`
	Budget    view.Budget   `json:"budget"`
	Plan      *view.Plan    `json:"plan,omitempty"`
	Items     []view.Item   `json:"items,omitempty"`
}

func (a *app) runCommand() command {
	var r runFlags
	cmd := &cobra.Command{
		Use:   "run [TASK]",
		Short: "Let an agent work in a copy until the checks prove it done",
		Long: "Run the checks, hand what is red and the task to a builder, and judge what it leaves, within limits. The project " +
			"does not change until `loopproof promote`. With no task, the task is to make the checks pass.\n\n" +
			"A run that converges exits 10. Every other halt has an exit code of its own: 11 needs your decision, 12 ran out " +
			"of attempts, 17 made no progress, and 18 ran out of money or calls.",
		Example: "  loopproof run \"fix the failing test\"\n" +
			"  loopproof run --task-file task.md --budget-usd 5 --sandbox\n" +
			"  loopproof run --exec ./my-agent.sh --check 'make test' --once\n" +
			"  loopproof run --resume",
		Args: atMostOne("task"),
	}
	r.register(cmd)
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		if err := r.parse(cmd, args); err != nil {
			return nil, err
		}
		return a.carryOut(ctx, &r, newProgress())
	}}
}

func atMostOne(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("the %s must be one argument, so put it in quotes", what)
		}
		return nil
	}
}

func (r *runFlags) register(cmd *cobra.Command) {
	f, limits := cmd.Flags(), loop.DefaultLimits()
	f.SortFlags = false
	f.StringVar(&r.taskFile, "task-file", "", "read the task from a `file`; with Markdown checkboxes, it is a plan")
	f.StringVar(&r.Builder.Agent, "agent", "", "the builder's `name`: "+agents.Choices()+" (default: the settings', else the one on PATH)")
	f.StringVar(&r.Builder.Model, "model", "", "the `id` of the agent's model (default: the settings', else the agent's own)")
	f.StringVar(&r.Builder.Exec, "exec", "", "a shell `command` as the builder; it gets the prompt on stdin")
	completeWith(cmd, "agent", agents.Launchable().Names())
	r.policy.register(cmd)
	f.Bool("refactor", false, "declare that behaviour should not change, so no test need fail on the base")
	f.Bool("challenge", false, "have a second agent write tests against the finished work (default: on if the settings have a challenge)")
	f.Int("max-iterations", limits.MaxIterations, "stop after `n` attempts")
	f.BoolVar(&r.once, "once", false, "stop after one attempt")
	f.Int("no-progress-k", limits.NoProgress, "stop after `n` attempts in a row without progress; 0 is off")
	f.Int("retries", 0, "go on after `n` failed sessions in a row (default: 3 for an agent, 0 for --exec)")
	f.StringVar(&r.Notify, "notify", "", "a shell `command` that gets a JSON object on stdin at each question and halt")
	f.Duration("timeout", limits.Timeout, "the time limit for the whole run; 0 is off")
	f.Duration("command-timeout", limits.CommandTimeout, "the time limit for each builder and check; 0 is off")
	f.Duration("terminate-grace", limits.Grace, "the time between asking a command to end and killing it")
	f.String("budget-usd", "", "stop once this many `dollars` are spent; the last call may pass it")
	f.Int("max-tokens", 0, "stop once `n` tokens are used")
	f.StringVar(&r.Scope, "scope", "", "a stable `name` for what is being worked on (default: the settings', else the project's)")
	f.Bool("in-place", false, "work in the project itself")
	f.StringVar(&r.From, "from", "", "start from the candidate of the run with this `id`")
	f.BoolVar(&r.resume, "resume", false, "go on with a run that stopped before it had an answer")
	f.BoolVar(&r.dryRun, "dry-run", false, "print the plan and run the baseline; launch no builder")
	f.BoolVar(&r.exitZero, "exit-zero", false, "exit 0, not 10, on convergence")
	f.StringVar(&r.workflow, "workflow", "", "run a LoopExec workflow `file`, in place")
	f.StringVar(&r.Lists.Failures, "failures-cmd", "", "a `command` that prints the open failures, one a line; a set seen before halts the run")
	f.StringVar(&r.Lists.Integrity, "integrity-cmd", "", "a `command` that prints identities, one a line; losing one halts the run")
	for _, own := range []string{"agent", "model", "exec", "check", "protect", "allow-test-changes", "tolerate", "tolerate-old", "holdout", "refactor", "challenge", "retries", "from"} {
		cmd.MarkFlagsMutuallyExclusive("workflow", own)
	}
	for _, pair := range [][]string{{"exec", "agent"}, {"exec", "model"}, {"resume", "dry-run"}, {"resume", "from"}} {
		cmd.MarkFlagsMutuallyExclusive(pair...)
	}
}

func (r *runFlags) parse(cmd *cobra.Command, args []string) error {
	g := given{cmd: cmd}
	r.MaxIterations, r.NoProgress = g.count("max-iterations", 1), g.count("no-progress-k", 0)
	r.Timeout, r.CommandTimeout, r.Grace = g.duration("timeout"), g.duration("command-timeout"), g.duration("terminate-grace")
	r.Retries = g.count("retries", 0)
	r.Money, r.MaxTokens = g.dollars("budget-usd"), g.count("max-tokens", 1)
	r.policy.Refactor, r.Challenge, r.InPlace = g.onOrOff("refactor"), g.onOrOff("challenge"), g.onOrOff("in-place")
	if err := errors.Join(g.err, r.policy.parse(&g)); err != nil {
		return err
	}
	_, noAgent := agents.Builder(r.Builder.Agent)
	switch {
	case r.once && r.MaxIterations != nil && *r.MaxIterations != 1:
		return usagef("--once and --max-iterations %d contradict each other", *r.MaxIterations)
	case len(args) > 0 && r.taskFile != "":
		return usagef("give the task or --task-file, not both")
	case r.Builder.Agent != "" && noAgent != nil:
		return usagef("--agent %v, or --exec", noAgent)
	case r.Scope != "" && !engine.ValidName(r.Scope):
		return usagef("--scope may hold letters, digits and . _ - only")
	case r.workflow != "" && !config.On(r.InPlace, true):
		return usagef("a workflow always runs in place, so leave out --in-place=false")
	case r.once:
		r.MaxIterations = new(1)
	}
	r.Flags, r.Holdout = r.policy.Flags, r.policy.holdout
	return r.readTask(args)
}

func (r *runFlags) readTask(args []string) error {
	if len(args) > 0 {
		r.Task = args[0]
	}
	if r.taskFile != "" {
		text, err := config.ReadText(r.taskFile)
		if err != nil {
			return fault.Invalid("bad_task_file", "cannot read the task: %w", err)
		}
		r.Task, r.TaskFile = text, filepath.ToSlash(r.taskFile)
	}
	if r.Task = strings.TrimSpace(r.Task); r.Task == "" && (len(args) > 0 || r.taskFile != "") {
		return usagef("the task is empty; leave it out to just make the checks pass")
	}
	return nil
}

// inProject gives a file's slash path from the project or, if it lies elsewhere, its absolute path.
func inProject(project, file string) string {
	file, _ = filepath.Abs(file) // It has just been read.
	if path, inside := disk.Within(project, disk.Resolved(file)); inside {
		return path
	}
	return file
}

func validRunID(id string) error {
	if id != "" && !engine.ValidName(id) {
		return usagef("--run-id may hold letters, digits and . _ - only, at most 100 of them")
	}
	return nil
}

func (a *app) carryOut(ctx context.Context, r *runFlags, watch *progress) (reply, error) {
	defer watch.close()
	if err := cmp.Or(validRunID(a.runID), engine.RefuseNested()); err != nil {
		return nil, err
	}
	r.Drivers = map[string]engine.Driver{loop.WorkflowDriver: loopexec.Driver{}}
	if r.workflow != "" {
		loopexec.Configure(&r.Options, r.workflow)
		// With --workflow, --workdir defaults to the current folder.
		a.workdir = cmp.Or(a.workdir, ".")
	}
	var err error
	if r.Project, err = a.open(ctx); err != nil {
		return nil, err
	}
	a.bePatient()
	if r.taskFile != "" {
		r.TaskFile = inProject(r.Project, r.taskFile)
	}
	r.RunID, r.ProjectNamed = a.runID, a.workdir != ""
	begin := engine.Start
	if r.dryRun {
		begin = engine.DryRun
	}
	if r.resume {
		begin = engine.Resume
		r.RunID, err = a.chosenRun(ctx, r.Project)
	} else {
		err = team.Unused(ctx, a.home, r.RunID)
	}
	if err != nil {
		return nil, err
	}
	a.learnSecrets(ctx, r.Project, cmp.Or(r.From, r.RunID))
	run, err := begin(ctx, a.home, r.Options, watch)
	if run == nil {
		return nil, err
	}
	out := a.runReply(context.WithoutCancel(ctx), run, r.dryRun)
	switch {
	case err != nil && !r.dryRun:
		out.text = nil
		err = fmt.Errorf("%w\nThe work so far is kept. To go on: loopproof run --resume --run-id %s", err, run.Plan.RunID)
	case out.HaltReason == halt.Success && r.exitZero:
		out.exit = 0
	}
	return out, err
}

func (a *app) runReply(ctx context.Context, run *journal.Run, dry bool) *runReply {
	r := view.ReadRun(ctx, a.home, run)
	out := &runReply{Proof: r.Verdict.Proof, Budget: r.Data.Budget, Items: r.Items}
	out.RunID, out.Iteration = run.Plan.RunID, new(len(run.Attempts))
	if dry {
		out.Plan, out.text = view.PlanOf(run.Plan), func(p *text.Page) { p.DryRun(r) }
		return out
	}
	out.Workspace, out.Candidate, out.KeptBytes = run.Plan.Workspace, run.Outcome(), gc.RunBytes(a.home, run.Plan.RunID)
	out.text = func(p *text.Page) { p.Ending(r); printKept(p, run, out.KeptBytes) }
	if h := run.Halt; h != nil {
		out.halt(h.Reason, h.Cause)
		out.Message = h.Message
		if h.IsFault() {
			out.Errors = []string{h.Message}
		}
		if a.json && run.WorthResuming() {
			fmt.Fprintf(stderr, "To go on: loopproof run --resume --run-id %s\n", run.Plan.RunID)
		}
	}
	return out
}
