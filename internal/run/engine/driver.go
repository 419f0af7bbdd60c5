package engine

import (
	"context"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
)

// A Driver runs the commands that build, judge and score an attempt. It returns
// what they showed, and the engine records that. The order of the steps, the
// locks and the workspace stay the engine's, whichever driver a run has.
type Driver interface {
	// Prepare readies the builder on its stage, without starting it. It may set
	// intent.Bounds: the engine records the intent next, and only then launches.
	Prepare(ctx context.Context, h Host, stage *phase.Stage, intent *loop.Launched, prompt string) (Launch, error)
	// Serve answers a claim, a status or any other request on the run's
	// channel, except those for the allowance. Calls may overlap.
	Serve(ctx context.Context, h Host, r channel.Request) (channel.Reply, error)
	// Meter says what the last attempt cost, in a plan with the trait MetersItself.
	Meter(ctx context.Context, h Host) (loop.Metered, error)
	// Judge and Score examine a stored tree. Iteration 0 is the base.
	Judge(ctx context.Context, h Host, iteration int, t *tree.Tree) (loop.Judged, error)
	Score(ctx context.Context, h Host, step loop.Step) (loop.Scored, error)
	// AfterRestore is called once the workspace's files have been replaced.
	AfterRestore(h Host) error
	// CanContinue says why no new run may start from this plan's work, or nil.
	CanContinue(p loop.Plan) error
}

// A Planner takes a new run's commands and files from somewhere other than the
// project's settings.
type Planner interface {
	// Plan stores the base, and fills in p's trees, policy and builder. The
	// rest of p is set. It returns the ignore rules that the base was read under.
	Plan(ctx context.Context, h *home.Home, p *loop.Plan, terms check.Terms) (*tree.Rules, error)
	// Changes names the part of a recorded plan that it would make differently, or is "".
	Changes(recorded loop.Plan) (string, error)
}

// A Launch starts a builder that has been prepared, and waits for it.
type Launch func(context.Context) loop.Built

// driverFor never falls back to the built-in driver: that would run another
// driver's plan under the wrong rules.
func (o Options) driverFor(p loop.Plan) (Driver, error) {
	name := p.Traits().Driver
	if name == "" {
		return builtIn{}, nil
	}
	if d, found := o.Drivers[name]; found {
		return d, nil
	}
	return nil, fault.New(halt.InvariantFailed, "no_driver", "run %s needs the driver %q, which this command does not have\nUse `loopproof run`.", p.RunID, name)
}

// builtIn drives an ordinary run: an agent or a command builds, and the
// project's checks judge a clean copy. Its steps are in build.go, serve.go,
// judge.go and score.go.
type builtIn struct{}

func (builtIn) Meter(context.Context, Host) (loop.Metered, error) {
	return loop.Metered{}, fault.New(halt.InvariantFailed, "unknown_step", "an ordinary run's builder does not meter itself")
}

func (builtIn) AfterRestore(Host) error     { return nil }
func (builtIn) CanContinue(loop.Plan) error { return nil }

// A Host is the run under way, as its driver sees it.
type Host struct{ *engine }

// State is the run so far. A driver must not change it.
func (h Host) State() *loop.State { return &h.run.State }

// Home holds the run's trees and blobs.
func (h Host) Home() *home.Home { return h.home }

// Base is the tree that the run started on.
func (h Host) Base() *tree.Tree { return h.base }

// Snapshot stores what the workspace holds now.
func (h Host) Snapshot(ctx context.Context) (*tree.Tree, error) { return h.snapshot(ctx) }

// Ask runs a command in the workspace, for what it prints.
func (h Host) Ask(ctx context.Context, r phase.Request, command phase.Command) (Answer, error) {
	return h.askOn(ctx, h.run.Plan.Workspace, r, command)
}

// Builder makes a builder of a program, which gets nothing on stdin.
func (h Host) Builder(stage *phase.Stage, argv []string) Launch {
	return h.commandBuilder(stage, argv, nil)
}

// Record makes an event durable.
func (h Host) Record(ctx context.Context, event loop.Event) error { return h.record(ctx, event) }

// RecordEvidence gives evidence its id, and makes it durable.
func (h Host) RecordEvidence(ctx context.Context, e proof.Evidence) (proof.Evidence, error) {
	return evidenceLog(h).Record(ctx, e)
}

// HaltIn ends the run for a reason that a phase met. The driver must return the
// error, which is never nil.
func (h Host) HaltIn(ctx context.Context, phase string, halted loop.Halted) error {
	return h.haltIn(ctx, phase, halted)
}

// HaltOnBadAnswer is HaltIn for a command whose answer cannot be used.
func (h Host) HaltOnBadAnswer(ctx context.Context, phase string, why error) error {
	return h.haltOnBadAnswer(ctx, phase, why)
}
