package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/channel"
	"loopproof/internal/config"
	"loopproof/internal/home"
	"loopproof/internal/journal"
	"loopproof/internal/report"
	"loopproof/internal/tree"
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

// StandsDown reports whether we are inside one of our own runs, whose engine
// does the judging.
func StandsDown() bool { return channel.Inside() || os.Getenv("LOOPPROOF_RUN_ID") != "" }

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
		answered <- answer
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
		return agent.Patience(m) - 30*time.Second
	}
	return 20 * time.Second
}

// Failed is the answer to an event that could not be handled. It never blocks.
func Failed(e agent.Event, err error) agent.Answer {
	why := report.CleanLines(err.Error())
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
		return agent.Answer{Context: report.Briefing(Program(), instructions)}, err
	}
	if k.home, err = home.Open(ctx, dir); err != nil {
		return answer, err
	}
	defer k.home.Events.Leave() //nolint:errcheck // Every write was durable when it returned.
	if k.current, err = journal.CurrentTurns(ctx, k.home.Events, e.Session); err != nil {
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

// projectOf does not take a package or submodule that the agent has stepped
// into for the project.
func projectOf(e agent.Event) (string, error) {
	project, err := home.ProjectOf(cmp.Or(e.Dir, "."))
	if err != nil || e.Launched == "" || linkedWorktree(project) {
		return project, err
	}
	if outer, err := home.ProjectOf(e.Launched); err == nil {
		if _, inside := home.Within(outer, project); inside {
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

func (k *hook) prompt(ctx context.Context) (answer agent.Answer, err error) {
	o := k.opening()
	if len(k.current) > 0 {
		last := k.current[0]
		history, err := last.History(ctx)
		if err != nil || k.continues(last, history) {
			return answer, err
		}
		if k.Notice {
			o.Request = last.Request
		}
	}
	if answer.Message, err = k.closeInterrupted(ctx); err != nil {
		return answer, err
	}
	if _, err := begin(ctx, k.home, o); err != nil {
		return answer, err
	}
	// Whatever is in the inbox was said of an earlier turn.
	_, err = k.takeInbox(ctx, k.project)
	answer.Context = report.Reminder(Program())
	return answer, err
}

// continues reports whether a prompt is part of the turn under way: our own
// block handed back, the host's notice, or a word from the person in mid-work.
func (k *hook) continues(last *journal.Turn, history journal.History) bool {
	if strings.HasPrefix(k.Prompt, report.SentBackHeading) {
		return true
	}
	return !history.Ended && (k.Notice || k.PromptID != "" && k.PromptID == last.PromptID && (history.Acted || history.Read))
}

// closeInterrupted deals with the turns here that have not ended, whose work is
// about to become the next one's base. The person hears of this conversation's.
func (k *hook) closeInterrupted(ctx context.Context) (message string, err error) {
	latest, err := journal.LatestTurn(ctx, k.home.Events, k.project)
	if err != nil {
		return "", err
	}
	own := partIn(k.current, k.project)
	if latest != nil && latest.Session != k.Session {
		if _, err := k.unfinished(ctx, latest); err != nil {
			return "", err
		}
	}
	if own == nil {
		return "", nil
	}
	changed, err := k.unfinished(ctx, own)
	if err != nil || len(changed) == 0 {
		return "", err
	}
	return "loopproof: the last turn was cut short, so its changes are unproven: " + report.Few(changed), nil
}

// unfinished lists what a turn that has not ended has changed so far.
func (k *hook) unfinished(ctx context.Context, record *journal.Turn) (changed []string, err error) {
	if history, err := record.History(ctx); err != nil || history.Ended {
		return nil, err
	}
	t, err := loadTurn(ctx, k.home, record)
	if err != nil {
		// One turn whose record is damaged must not keep every later one from starting.
		return nil, ctx.Err()
	}
	// The person may have been at work since. Only a full record can tell the two apart.
	if t.history.Accounted() {
		t.excuse(func(path string) bool { return !t.wrote(path) })
	}
	for _, c := range tree.Diff(t.work.Base, t.work.Candidate) {
		changed = append(changed, c.Path)
	}
	_, err = t.leaveForOwner(ctx, t.soFar(ctx))
	return changed, err
}
