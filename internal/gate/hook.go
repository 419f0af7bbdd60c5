package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/config"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/disk"
)

// A hook is the handling of one event.
type hook struct {
	agent.Event
	home *home.Home
	// project is the root of where the agent is now.
	project string
	// current is the conversation's turn, and then its parts in other worktrees.
	current []*journal.Turn
}

// Hook handles one event from a host. It answers before the host's patience
// ends whatever happens, and a fault of ours is an answer too: the host would
// take silence for consent.
func Hook(ctx context.Context, e agent.Event) agent.Answer {
	if e.Moment == agent.Other || e.Moment == agent.BeforeTool && e.Call.ReadOnly {
		return agent.Answer{}
	}
	const grace = 15 * time.Second
	ctx, cancel := context.WithTimeout(ctx, deadline(e.Moment))
	defer cancel()
	answered := make(chan agent.Answer, 1)
	go func() {
		defer func() {
			if r := recover(); r != nil {
				answered <- Failed(e, fmt.Errorf("a fault in loopproof: %v", r))
			}
		}()
		answer, err := handle(ctx, e)
		if err != nil {
			answer = Failed(e, err)
		}
		rest := "`" + Program() + " status` has them"
		answered <- agent.Answer{Block: text.Fit(answer.Block, rest), Context: text.Fit(answer.Context, rest), Message: text.Fit(answer.Message, rest)}
	}()
	select {
	case answer := <-answered:
		return answer
	case <-ctx.Done():
	}
	select {
	case answer := <-answered:
		return answer
	case <-time.After(grace):
		return Failed(e, ctx.Err())
	}
}

// deadline leaves time to answer in. An agent's every tool waits for its hooks,
// so those give up early.
func deadline(m agent.Moment) time.Duration {
	if m == agent.Stop || m == agent.Prompt {
		return agent.HookTimeout(m) - 30*time.Second
	}
	return 20 * time.Second
}

// Failed is the answer to an event that could not be handled. It never blocks.
// If the event may have told of an edit, the turns under way learn of the loss.
func Failed(e agent.Event, err error) agent.Answer {
	if e.Moment == agent.AfterTool || e.Moment == agent.Other {
		_ = home.MarkMissed() // The answer names the first fault, which is the one to mend.
	}
	why := view.CleanLines(err.Error())
	if errors.Is(err, context.DeadlineExceeded) {
		why += ". Another process may be keeping loopproof's state locked"
	}
	switch e.Moment {
	case agent.BeforeTool:
		return agent.Answer{}
	case agent.AfterTool:
		return agent.Answer{Context: "loopproof could not keep that call as evidence: " + why}
	case agent.SessionStart, agent.Prompt:
		return agent.Answer{Message: "loopproof could not begin this turn, so it may end unproven: " + why}
	}
	return agent.Answer{Message: "loopproof: unproven. This turn could not be judged: " + why + "\nTo judge it yourself: loopproof verify"}
}

func handle(ctx context.Context, e agent.Event) (answer agent.Answer, err error) {
	k := &hook{Event: e}
	if k.project, err = projectOf(e); err != nil {
		return answer, err
	}
	home.LearnSecrets(k.project, home.Near)
	dir, err := home.Locate()
	if err != nil {
		return answer, err
	}
	// A host may keep a run's variables from its hooks, but not the run's folder.
	if home.InRun(dir, k.project) {
		return answer, nil
	}
	if e.Moment == agent.SessionStart {
		instructions, err := config.Instructions(k.project)
		return agent.Answer{Context: text.Briefing(Program(), instructions, config.InstructionsPath(k.project))}, err
	}
	if k.home, err = home.Open(ctx, dir); err != nil {
		return answer, err
	}
	defer k.home.Events.CloseAtExit() //nolint:errcheck // Every write was durable when it returned.
	if err := k.findConversation(ctx); err != nil {
		return answer, err
	}
	switch e.Moment {
	case agent.Prompt:
		return k.prompt(ctx)
	case agent.BeforeTool:
		return answer, k.beforeTool(ctx)
	case agent.AfterTool:
		return k.afterTool(ctx)
	case agent.Stop:
		return k.stop(ctx)
	}
	return answer, nil
}

// findConversation loads the conversation's turn. A subagent whose parent is another subagent
// works for the conversation that its host was last heard from here.
func (k *hook) findConversation(ctx context.Context) (err error) {
	if k.current, err = journal.CurrentTurns(ctx, k.home.Events, k.Session); err != nil || len(k.current) > 0 || !k.Delegated {
		return err
	}
	turns, err := journal.WorktreeTurns(ctx, k.home.Events, k.project, 0)
	if i := slices.IndexFunc(turns, func(t *journal.Turn) bool { return t.Host == k.Host }); i >= 0 {
		k.Session = turns[i].Session
		k.current, err = journal.CurrentTurns(ctx, k.home.Events, k.Session)
	}
	return err
}

// HasOwnHooks reports whether the host that sent an event has our hooks in the project. If it
// sent the event to another host's hook, its own then hears the same.
func HasOwnHooks(host *agent.Descriptor, e agent.Event) bool {
	project, err := projectOf(e)
	return err == nil && host.HasHooks(project)
}

// projectOf does not take a package or submodule that the agent has stepped
// into for the project.
func projectOf(e agent.Event) (string, error) {
	project, err := home.ProjectOf(cmp.Or(e.Dir, "."))
	if err != nil || e.StartDir == "" || linkedWorktree(project) {
		return project, err
	}
	if outer, err := home.ProjectOf(e.StartDir); err == nil {
		if disk.Holds(outer, project) {
			return outer, nil
		}
	}
	return project, nil
}

func linkedWorktree(project string) bool {
	link, err := os.ReadFile(filepath.Join(project, ".git"))
	return err == nil && filepath.Base(filepath.Dir(string(bytes.TrimSpace(link)))) == "worktrees"
}

// turn finds the turn that the event belongs to. Where we missed its start, or
// the agent has gone into another worktree, it begins one.
func (k *hook) turn(ctx context.Context) (*journal.Turn, error) {
	if part := partIn(k.current, k.project); part != nil {
		return part, nil
	}
	if len(k.current) > 0 && !linkedWorktree(k.project) {
		return k.current[0], nil
	}
	o := k.opening()
	o.Late = k.Moment != agent.BeforeTool && !k.Call.ReadOnly
	if len(k.current) > 0 {
		o.Lead, o.Request = k.current[0].ID, k.current[0].Request
	}
	return begin(ctx, k.home, o)
}

func (k *hook) opening() journal.Opening {
	return journal.Opening{Host: k.Host, Session: k.Session, Project: k.project, PromptID: k.PromptID, Request: k.Prompt}
}
