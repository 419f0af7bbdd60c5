// Package replay runs a run's recorded checks again, on its stored candidate,
// and says whether they come out as they did. It works in a copy that it throws
// away, starts no builder, renderer or critic, and records nothing.
package replay

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
	"loopproof/internal/verify/sandbox"
)

// A Request names what to replay. The run's receipt must have been found whole.
type Request struct {
	Run       *journal.Run
	Candidate proof.TreeID
	// Project is the checkout whose ignored files, such as its dependencies, are used.
	Project string
	// DryRun lists the steps, and runs none.
	DryRun bool
	// Sandbox confines the commands of a run that was not confined itself.
	Sandbox bool
	// Doing hears of each step as it starts.
	Doing func(string)
	// Drivers holds, by name, those that a plan may need beside the built-in one.
	Drivers map[string]Driver
}

// A Driver runs again what the engine.Driver of the same name ran, and adds a
// Step for each result.
type Driver func(context.Context, *Session) error

// A Step is one recorded result, and how it came out again.
type Step struct {
	Name string `json:"name"`
	// Command is what is executed, in Dir under the copy. It is empty for a
	// total that is worked out from a stored review.
	Command string `json:"command"`
	Dir     string `json:"dir,omitempty"`
	// Purpose says which files a check runs on.
	Purpose  proof.Purpose `json:"purpose,omitempty"`
	Evidence string        `json:"evidence,omitempty"`
	Recorded string        `json:"recorded"`
	// Replayed is empty, and Matches false, in a dry run.
	Replayed    string   `json:"replayed"`
	Matches     bool     `json:"matches"`
	Differences []string `json:"differences"`
	// Output is the end of what a step that differs printed.
	Output string `json:"output,omitempty"`
}

// A Result is a whole replay.
type Result struct {
	Candidate proof.TreeID `json:"candidate_id"`
	// Verdict is the recorded one. A failure that comes out the same stays a failure.
	Verdict proof.Status `json:"recorded_verdict"`
	// Sandbox says whether the replay's commands are confined.
	Sandbox bool     `json:"sandbox"`
	Steps   []Step   `json:"steps"`
	Notes   []string `json:"notes"`
}

// Verified reports whether every step was run, and came out as recorded.
func (r Result) Verified() bool {
	return len(r.Steps) > 0 && !slices.ContainsFunc(r.Steps, func(s Step) bool { return !s.Matches })
}

// Problems lists every difference, each with its step's name.
func (r Result) Problems() (problems []string) {
	for _, s := range r.Steps {
		for _, difference := range s.Differences {
			problems = append(problems, s.Name+": "+difference)
		}
	}
	return problems
}

// View gives the view of the result of a request.
func (r Result) View(asked Request) view.Replay {
	found := view.Replayed{Run: asked.Run, Candidate: r.Candidate, DryRun: asked.DryRun, Verified: r.Verified(), Notes: r.Notes}
	for _, s := range r.Steps {
		found.Steps = append(found.Steps, view.ReplayedStep{
			Name: s.Name, Command: s.Command, Dir: s.Dir, Purpose: s.Purpose, Then: s.Recorded, Now: s.Replayed, Output: s.Output, Differences: s.Differences,
		})
	}
	return view.ReplayOf(found)
}

// A Session is a replay under way.
type Session struct {
	Request
	result Result

	Home *home.Home
	// Dir is a private folder, which is removed afterwards.
	Dir string
	// Tree is the candidate, and Ignore the rules that it was read under.
	Tree   *tree.Tree
	Ignore *tree.Rules

	base     *tree.Tree
	examiner *check.Examiner
	// noDependencies is set once the copy could not be given the candidate's dependencies.
	noDependencies bool
}

// Replay carries out a request.
func Replay(ctx context.Context, h *home.Home, request Request) (_ Result, err error) {
	dir, remove, err := h.PassingRunDir(ctx)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	r := &Session{Request: request, Home: h, Dir: dir}
	r.result = Result{Candidate: r.Candidate, Verdict: r.Run.VerdictOn(r.Candidate).Status}
	driver, err := r.driver()
	if err != nil {
		return r.result, err
	}
	if err := r.Run.CheckRunnable(); err != nil && !r.DryRun {
		return r.result, err
	}
	if err := r.prepare(ctx); err != nil {
		return r.result, err
	}
	if err := driver(ctx, r); err != nil {
		return r.result, err
	}
	if len(r.result.Steps) == 0 {
		return r.result, fault.New(halt.ObjectiveUnverified, "nothing_to_replay", "run %s recorded no check on the candidate %s, so there is nothing to replay\n"+
			"Pick an attempt that was judged with --candidate; `loopproof report` lists them.", r.Run.Plan.RunID, r.Candidate.Short())
	}
	return r.result, nil
}

// driver is the one that the run's plan names.
func (r Request) driver() (Driver, error) {
	name := r.Run.Plan.Traits().Driver
	if name == "" {
		return builtIn, nil
	}
	if d, found := r.Drivers[name]; found {
		return d, nil
	}
	return nil, fault.New(halt.InvariantFailed, "no_driver", "run %s needs the driver %q, which this command does not have\nUse `loopproof replay`.", r.Run.Plan.RunID, name)
}

// builtIn replays an ordinary run.
func builtIn(ctx context.Context, r *Session) error {
	if err := r.checks(ctx); err != nil || r.noDependencies {
		return err
	}
	if err := r.identities(ctx); err != nil {
		return err
	}
	return r.score(ctx)
}

func (r *Session) prepare(ctx context.Context) error {
	plan := r.Run.Plan
	var errRules, errBase, errCandidate error
	r.Ignore, errRules = r.Home.Rules(plan.Rules)
	r.base, errBase = r.Home.Tree(plan.Reference())
	r.Tree, errCandidate = r.Home.Tree(r.Candidate)
	if err := cmp.Or(errRules, errBase, errCandidate); err != nil {
		return err
	}
	if err := r.Run.NeedWithheld(ctx, r.Home, r.Project); err != nil {
		return err
	}
	if _, err := os.Stat(r.Project); err != nil {
		r.Note("the project is no longer at " + r.Project + ", so its ignored files are missing; --workdir names another checkout")
		if r.Project = filepath.Join(r.Dir, "empty", filepath.Base(r.Project)); !r.DryRun {
			if err := os.MkdirAll(r.Project, 0o700); err != nil {
				return err
			}
		}
	}
	if inputs, err := check.DigestInputs(r.Project, plan.Policy); err != nil || inputs != plan.Inputs {
		r.Note("the declared inputs are not what they were when the run started")
	}
	if r.Sandbox && !plan.Policy.Sandboxed() {
		terms, err := check.LoadTerms(r.Project, config.Flags{Sandbox: new(true)}, "")
		if err != nil {
			return err
		}
		plan.Policy.Sandbox = config.Confinement(terms.Settings, terms.Flags)
		plan.Policy.Hide(plan.HoldoutDir)
	}
	r.result.Sandbox = plan.Policy.Sandboxed()
	r.examiner = check.New(check.Setup{
		Home: r.Home, Project: r.Project, Ignore: r.Ignore, Policy: plan.Policy, Inputs: plan.Inputs, Evidence: readOnlyLog{r.Run},
		Timeout: plan.Limits.CommandTimeout, Grace: plan.Limits.Grace,
		Request: phase.Request{RunID: plan.RunID, Task: plan.Task, Iteration: r.Iteration()},
		// Nothing serves this channel, so a command can neither claim nor reserve a call.
		Env:      map[string]string{channel.Variable: filepath.Join(r.Dir, "closed")},
		Starting: func(n proof.Need) { r.Doing(n.String()) },
	}, proof.RunRules(), check.RunCopy{Dir: r.Dir, Ignored: r.Project, NoHistory: plan.NoHistory})
	if r.DryRun {
		return nil
	}
	return sandbox.Box{Policy: plan.Policy.Sandbox, State: r.Home.Dir, Copies: r.Home.Copies, Project: r.Project}.Try(ctx)
}

// Iteration is the attempt that left the candidate, or 0 for the base.
func (r *Session) Iteration() int {
	if a := r.Run.AttemptOf(r.Candidate); a != nil {
		return a.N
	}
	return 0
}

// Note tells the user something that may explain a difference.
func (r *Session) Note(text string) { r.result.Notes = append(r.result.Notes, text) }

// Add keeps a step. Unless this is a dry run, it matches if nothing differs.
func (r *Session) Add(s Step) {
	if s.Matches = !r.DryRun && len(s.Differences) == 0; s.Matches {
		s.Output = ""
	}
	r.result.Steps = append(r.result.Steps, s)
}

// readOnlyLog is a run's evidence, to which nothing can be added.
type readOnlyLog struct{ run *journal.Run }

func (l readOnlyLog) Find(_ context.Context, key proof.Key) ([]proof.Evidence, error) {
	return slices.DeleteFunc(slices.Clone(l.run.Evidence), func(e proof.Evidence) bool { return e.Key != key }), nil
}

func (readOnlyLog) Record(context.Context, proof.Evidence) (proof.Evidence, error) {
	return proof.Evidence{}, errors.New("a replay records nothing")
}

func (r *Session) checks(ctx context.Context) error {
	work := check.Work{Base: r.base, Candidate: r.Tree}
	verdict := r.Run.VerdictOn(r.Candidate)
	for _, e := range verdict.Evidence {
		if e.Confined {
			work.Evidence = append(work.Evidence, e.Evidence)
		}
	}
	needs, recorded, err := r.examiner.Recorded(ctx, work)
	var again []proof.Evidence
	if err == nil && !r.DryRun {
		again, err = r.examiner.Rerun(ctx, work, needs)
	}
	if err != nil {
		return err
	}
	for i, n := range needs {
		step := CheckStep(n, recorded[i])
		if !r.DryRun && n.Confined && again[i].Outcome == proof.Unknown {
			r.Note(n.String() + " was not replayed: " + again[i].Reason)
			continue
		}
		if !r.DryRun {
			step.Compare(recorded[i], again[i])
			r.noDependencies = r.noDependencies || again[i].Result == nil
		}
		r.Add(step)
	}
	return nil
}
