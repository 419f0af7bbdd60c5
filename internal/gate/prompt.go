package gate

import (
	"context"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/gc"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/match"
)

func (k *hook) prompt(ctx context.Context) (answer agent.Answer, err error) {
	if typed := approvalPrompt.Groups(k.Prompt); typed != nil && !k.Notice {
		if answer = k.approve(ctx, typed[1]); len(k.current) == 0 {
			_, err = begin(ctx, k.home, k.opening())
		}
		return answer, err
	}
	o := k.opening()
	if len(k.current) > 0 {
		last := k.current[0]
		history, err := last.History(ctx)
		if err != nil || k.continues(last, history) {
			return answer, err
		}
		running := history.Stops.Last().Background
		o.Watched, o.Background = last.Watched || history.Called, running != nil && *running
	}
	// A pass that fails has removed nothing that is needed, and `loopproof gc` says why.
	_ = gc.Trim(ctx, k.home, time.Now())
	if o.Carried, answer.Message, err = k.closeEarlier(ctx); err != nil {
		return answer, err
	}
	if o.Carried.Commits, err = k.unprovenCommits(ctx, o.Carried); err != nil {
		return answer, err
	}
	if _, err := begin(ctx, k.home, o); err != nil {
		return answer, err
	}
	// Whatever is in the inbox was said of an earlier turn.
	_, err = k.takeInbox(ctx, k.project)
	answer.Context = text.Reminder(Program())
	return answer, err
}

// approvalPrompt matches a prompt that is nothing but the command with which to approve.
var approvalPrompt = match.Regexp("(?i)^`?(?:\\S*/)?loopproof +accept *([0-9a-f]*)`?\\.?$")

// approve takes the person's answer to a question. Only they were shown its code. The turn
// goes on, so that its next stop gives the verdict.
func (k *hook) approve(ctx context.Context, code string) agent.Answer {
	refused := agent.Answer{Context: "loopproof: nothing was approved, and the person has been told why. Do not run that command yourself."}
	if code == "" {
		refused.Message = "loopproof: nothing was approved. As a prompt, `loopproof accept` needs the code that came with the question."
		return refused
	}
	project := k.project
	if len(k.current) > 0 && partIn(k.current, project) == nil && !linkedWorktree(project) {
		project = k.current[0].Project
	}
	done, err := acceptInCheckout(ctx, k.home, Acceptance{Project: project, Code: code, By: "the person at " + k.Host + "'s prompt"})
	if err != nil {
		refused.Message = "loopproof: nothing was approved: " + view.CleanLines(err.Error())
		return refused
	}
	return agent.Answer{
		Message: "loopproof: " + view.CleanLines(strings.Join(view.Approved(done.Files, done.Consents), "\n")),
		Context: "loopproof: the person's approval has been recorded. Do not run that command yourself. Acknowledge it in a few words, and finish.",
	}
}

// continues reports whether a prompt is part of the latest turn: our own block handed
// back, the host's notice, or a word from the person in mid-work.
func (k *hook) continues(last *journal.Turn, history journal.History) bool {
	if k.Notice || strings.HasPrefix(k.Prompt, text.SentBackHeading) {
		return true
	}
	return !history.Ended && k.PromptID != "" && k.PromptID == last.PromptID && history.Called
}

// closeEarlier deals with the turns here whose work is about to become the next one's base.
// It returns what this conversation carries over, and what to tell the person of it.
func (k *hook) closeEarlier(ctx context.Context) (carried journal.Carried, message string, err error) {
	latest, err := journal.LatestTurn(ctx, k.home.Events, k.project)
	if err == nil && latest != nil && latest.Session != k.Session {
		_, err = k.unsettled(ctx, latest)
	}
	own := partIn(k.current, k.project)
	if err != nil || own == nil {
		return carried, "", err
	}
	t, err := k.unsettled(ctx, own)
	if err != nil || t == nil {
		return carried, "", err
	}
	if carried, err = t.unproven(ctx); !t.history.Ended && len(carried.Paths) > 0 && t.history.Called {
		message = "loopproof: the last turn was cut short, so its changes are unproven: " + view.Few(carried.Paths)
	}
	if err != nil || t.history.Ended {
		return carried, message, err
	}
	discarded, err := t.closeCutShort(ctx)
	return carried, strings.TrimSpace(message + "\n" + discarded), err
}

// unsettled loads a turn that may have left unproven work, and is nil for any other. If the
// turn never ended, what needs the owner's approval is noted now.
func (k *hook) unsettled(ctx context.Context, record *journal.Turn) (*openTurn, error) {
	history, err := record.History(ctx)
	if settled := history.Stops.Last().Ending.Settles() && record.Carried.Empty(); err != nil || history.Ended && (settled || record.Session != k.Session) {
		return nil, err
	}
	t, err := loadTurn(ctx, k.home, record)
	if err != nil {
		// One turn whose record is damaged must not keep every later one from starting.
		return nil, ctx.Err()
	}
	if !history.Ended {
		base := t.work.Base
		_, err = t.leaveForOwner(ctx, t.soFar(ctx))
		t.work.Base = base
	}
	return t, err
}
