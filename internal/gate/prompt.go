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
	"loopproof/internal/storage/tree"
)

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
	// A pass that fails has removed nothing that is needed, and `loopproof gc` says why.
	_ = gc.Trim(ctx, k.home, time.Now())
	if answer.Message, err = k.closeInterrupted(ctx); err != nil {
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

// continues reports whether a prompt is part of the turn under way: our own
// block handed back, the host's notice, or a word from the person in mid-work.
func (k *hook) continues(last *journal.Turn, history journal.History) bool {
	if strings.HasPrefix(k.Prompt, text.SentBackHeading) {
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
	return "loopproof: the last turn was cut short, so its changes are unproven: " + view.Few(changed), nil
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
