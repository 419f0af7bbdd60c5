package engine

import (
	"os"
	"path/filepath"

	"loopproof/internal/agent"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/phase"
	"loopproof/internal/verify/sandbox"
)

// baseSandbox is what a plan's sandbox grants to every command.
func (e *engine) baseSandbox(p loop.Plan) sandbox.Box {
	return sandbox.Box{Policy: p.Policy.Sandbox, State: e.home.Dir, Copies: e.home.Copies, Project: p.Project}
}

// sandboxFor is the sandbox of a phase's command that runs in dir.
func (e *engine) sandboxFor(name, dir string) sandbox.Box {
	box := e.baseSandbox(e.run.Plan)
	switch {
	case name == "builder":
		box = box.Writing(dir).Reading(e.workspaceDir(), e.agentDir())
		box.Cache, box.Online = filepath.Join(e.agentDir(), "caches"), true
	case name == loop.ChallengerPhase:
		box = box.Writing(dir).Reading(e.challengerDir())
		box.Online = true
	case name == "critic":
		box = box.Reading(e.checkoutDir())
		box.Online = true
	case e.run.Plan.Traits().JudgedInWorkspace:
		// The command runs in the workspace, which only the builder may write to.
		box.Cache = e.examiner.Box(dir).Cache
	default:
		box = e.examiner.Box(dir)
	}
	return box.Writing(e.channelDir())
}

// isolateAgentState gives a confined agent a throw-away copy of its state folder, so
// that no hook or setting that it writes outlasts the session.
func isolateAgentState(stage *phase.Stage, cli *agent.Descriptor, l *agent.Launch) (err error) {
	if l.Confined = stage.Box.On(); !l.Confined || cli.Launcher.State == nil {
		return nil
	}
	dir := filepath.Join(stage.Temp, "home")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	l.Env, stage.Box.Lent, err = cli.Launcher.State.CopyInto(dir, l.Env)
	return err
}

// checkStoreDir refuses a store of calls that a confined command has picked for
// itself: the engine would write there for it, outside the sandbox.
func (e *engine) checkStoreDir(p budget.Policy) error {
	plan := e.run.Plan
	if box := e.baseSandbox(plan).Writing(plan.Workspace); !box.On() || p.StoreDir == "" || box.Entrusted(p.StoreDir) {
		return nil
	}
	return fault.Invalid("store_outside_sandbox", "a command in the sandbox cannot have calls filed in %s\n"+
		"List that folder under sandbox.store_dirs in %s. It must lie where no command can write.", p.StoreDir, proof.PolicyFile)
}
