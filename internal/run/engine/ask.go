package engine

import (
	"context"
	"errors"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/phase"
)

// newStage makes the private folder and the environment for one of the run's commands.
func (e *engine) newStage(dir string, r phase.Request) (*phase.Stage, error) {
	r.RunID, r.Task, r.Read = e.run.Plan.RunID, e.run.Plan.Task, e.home.Get
	stage, err := phase.Begin(e.stagesDir(), dir, r)
	if err == nil {
		stage.Set(channel.Variable, e.channelDir())
		stage.Confine(e.sandboxFor(r.Phase, dir))
		if dir != e.run.Plan.Project {
			stage.Env = probe.Redirect(&all.Ecosystems, stage.Env, e.run.Plan.Project, dir, agents.ProjectVariables()...)
			// Without a repository of its own, git would find one above the state folder.
			stage.Set("GIT_CEILING_DIRECTORIES", e.dir)
		}
	}
	return stage, err
}

// spec bounds a command by the run's limits.
func (e *engine) spec(dir string, argv []string) proc.Spec {
	limits := e.run.Plan.Limits
	return proc.Spec{Argv: argv, Dir: dir, Timeout: limits.CommandTimeout, Grace: limits.Grace, Hold: e.locks}
}

// An Answer is what a command printed, and the files that it left as evidence.
type Answer struct {
	phase.Answer
	// Files were in the folder Out, which is gone.
	Out   string
	Files []proof.File
	// written has their digests from before their secrets were taken out.
	written map[string]string
}

// ask runs a user's shell command in dir, for what it prints.
func (e *engine) ask(ctx context.Context, dir, command string, r phase.Request) (Answer, error) {
	r.Meter = e.meter
	return e.askOn(ctx, dir, r, phase.Shell(command))
}

func (e *engine) askOn(ctx context.Context, dir string, r phase.Request, command phase.Command) (a Answer, err error) {
	e.doing("the " + r.Phase + " command is running")
	stage, err := e.newStage(dir, r)
	if err != nil {
		return a, err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	argv, err := command(stage)
	if err != nil {
		return a, err
	}
	if a.Answer, err = stage.Ask(ctx, e.spec(dir, argv)); err != nil {
		return a, err
	}
	a.Out = stage.Out
	a.Files, err = stage.Keep(e.home.Blobs)
	a.written = stage.Written
	return a, err
}

func (e *engine) keepReply(reply []byte) (proof.File, error) {
	reply = redact.Bytes(reply)
	sum, err := e.home.Put(reply)
	if err != nil {
		return proof.File{}, err
	}
	return proof.File{Name: "reply", SHA256: sum, Size: int64(len(reply))}, nil
}
