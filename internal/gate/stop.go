package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/match"
	"loopproof/internal/verify/roles"
)

// The limits of a turn, where the settings give none. Both are below the
// hosts' own: eight blocks, and ten minutes for a hook that was set up by hand.
const (
	defaultMaxBlocks = 6
	defaultTimeout   = 9 * time.Minute
)

// stop judges the turn and, if the agent stops in another worktree, its work
// there too. What a subagent left in a worktree of its own is judged when it is
// merged.
func (k *hook) stop(ctx context.Context) (agent.Answer, error) {
	if k.Running != nil && k.Running.Subagents {
		// The host wakes the agent when they are done, and it stops again.
		return agent.Answer{}, nil
	}
	here, err := k.turn(ctx)
	if err != nil {
		return agent.Answer{}, err
	}
	answer, err := k.stopIn(ctx, here)
	for _, part := range k.current {
		if err != nil || answer.Block != "" || part.ID == here.ID {
			continue
		}
		var more agent.Answer
		if part.Lead == "" {
			more, err = k.stopIn(ctx, part)
		} else {
			more.Message, err = leftBehind(ctx, part)
		}
		answer.Block, answer.Message = more.Block, strings.TrimSpace(answer.Message+"\n"+more.Message)
	}
	return answer, err
}

// leftBehind tells of unjudged work in a worktree that is still there.
func leftBehind(ctx context.Context, part *journal.Turn) (string, error) {
	history, err := part.History(ctx)
	if err != nil || history.Ended || len(history.Wrote) == 0 || !linkedWorktree(part.Project) {
		return "", err
	}
	return "loopproof: the work in " + view.Clean(part.Project) + " was not judged there. To judge it, run `loopproof verify` in that folder.", nil
}

func (k *hook) stopIn(ctx context.Context, record *journal.Turn) (answer agent.Answer, err error) {
	// Statements that cannot be recorded show up as gaps.
	refusals, _ := k.serveInbox(ctx, record)
	t, err := loadTurn(ctx, k.home, record)
	if err != nil {
		return answer, err
	}
	if t.history.Ended && t.history.Stops.Last().Ending.Settles() && !t.sinceStop.Include(turn.ThisAgent, turn.Unknown) {
		return answer, nil
	}
	stop := t.judge(ctx)
	if stop.Notes = t.remarks; k.Running != nil {
		stop.Background = &k.Running.Commands
	}
	stop = t.withDiscarded(ctx, stop)

	// The record is made even if it was an interrupt that ended the judging.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	verdict := stop.Verdict
	if stop.Ending == turn.NotJudged {
		verdict = t.soFar(ctx)
	}
	earlier, err := t.leaveForOwner(ctx, verdict)
	if err != nil {
		return answer, err
	}
	code := ""
	if stop.Verdict != nil && stop.Ending != turn.SentBack && stop.Ending != turn.RedAsWritten {
		if code, err = t.show(ctx, *stop.Verdict, true); err != nil {
			return answer, err
		}
	}
	reminder := ""
	if len(earlier) > 0 && code == "" && stop.Ending != turn.SentBack {
		if reminder, err = t.remind(ctx, earlier); err != nil {
			return answer, err
		}
	}
	// A block that is not on the record would not count towards the limit.
	if err := record.Stop(ctx, stop); err != nil {
		return answer, err
	}
	t.history.Stops = append(t.history.Stops, stop)
	closing := view.ClosingOf(view.Stop{
		Stop: stop, Blocks: t.history.Stops.Blocks(), MaxBlocks: t.maxBlocks(), Earlier: earlier, ApprovalCode: code, EarlierCode: reminder,
		Program: Program(), Screenshot: t.exportScreenshot(stop.Verdict),
	})
	answer.Message = text.Closing(closing)
	if stop.Ending == turn.SentBack {
		answer.Block = strings.Join(append([]string{text.SendBack(closing)}, refusals...), "\n")
	}
	return answer, nil
}

func (t *openTurn) maxBlocks() int { return *cmp.Or(t.settings.Turn.MaxBlocks, new(defaultMaxBlocks)) }

// judge runs the checks that lack fresh evidence, if the turn needs any.
func (t *openTurn) judge(ctx context.Context) turn.Stop {
	stop := turn.Stop{Ending: turn.Unchanged, Tree: home.IDOf(t.work.Candidate)}
	blocked := t.history.Claims.Blocked != ""
	if t.unchanged() && !blocked && (len(t.history.Claims.Criteria) == 0 || len(t.Turn.Carried.Paths) == 0) {
		return stop
	}
	var v proof.Verdict
	err := errors.Join(t.frame(ctx, Options{}), t.recall(ctx))
	switch {
	case err != nil:
	case blocked:
		v, err = t.examiner.JudgeRecorded(ctx, t.work)
		stop.Ending = t.ending(v)
	case t.chore.known:
		stop.Ending, stop.Chore = turn.Chore, t.chore.says
		return stop
	case !t.work.Asked && len(t.own) == 0:
		return stop
	default:
		v, stop.Ending, err = t.proveInTime(ctx)
	}
	if err == nil {
		err = t.follow(v)
	}
	if err != nil {
		stop.Ending, stop.Fault = turn.NotJudged, err.Error()
		return stop
	}
	if stop.Verdict, stop.Tree = &v, v.Tree; stop.Ending == turn.Chore {
		stop.Chore = t.chore.says
	}
	return stop
}

// prove judges all that may be the agent's. It is sent back only for what is known to be.
func (t *openTurn) prove(ctx context.Context) (proof.Verdict, turn.Ending, error) {
	v, err := t.examiner.Prove(ctx, t.work)
	if err != nil || t.ending(v) != turn.SentBack || len(t.changedBy(turn.Unknown)) == 0 {
		return v, t.ending(v), err
	}
	whole := t.work.Base
	defer func() { t.work.Base = whole }()
	t.excuse(t.by(turn.Unknown))
	if err := t.saveBase(); err != nil {
		return v, turn.NotJudged, err
	}
	own, err := t.examiner.Prove(ctx, t.work)
	if err == nil && t.ending(own) == turn.SentBack {
		return own, turn.SentBack, nil
	}
	return v, turn.ForOwner, err
}

func (t *openTurn) proveInTime(ctx context.Context) (proof.Verdict, turn.Ending, error) {
	limit := time.Duration(*cmp.Or(t.settings.Turn.Timeout, new(config.Duration(defaultTimeout))))
	if longest := deadline(agent.Stop); limit == 0 || limit > longest {
		limit = longest
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	v, ending, err := t.prove(ctx)
	switch {
	case err == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && v.Gap(proof.TestFailing, proof.CheckFailed) != nil:
		// What has been seen to fail is told, although whose failure it is remains open.
		v.Gaps = slices.DeleteFunc(v.Gaps, func(g proof.Gap) bool { return g.Code == proof.EvidenceMissing })
		v.Notes, err = append(v.Notes, fmt.Sprintf("the other checks did not end within %s, which is turn.timeout in %s", limit, proof.PolicyFile)), nil
		ending = t.ending(v)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("the checks did not end within %s, which is turn.timeout in %s", limit, proof.PolicyFile)
	case ctx.Err() != nil:
		err = errors.New("the checks were interrupted")
	}
	return v, ending, err
}

func (t *openTurn) ending(v proof.Verdict) turn.Ending {
	files := t.home.Blobs.Files
	fresh := match.Filter(v.Changes, func(f proof.ChangedFile) bool {
		return contentOf(t.opened, f.Path) != contentOf(t.work.Candidate, f.Path)
	})
	return turn.Decide(turn.Facts{
		Verdict: v, Earlier: t.history.Stops, MaxBlocks: t.maxBlocks(), Chore: t.chore.says != "", Unowned: t.unowned,
		OnlyTests: !v.Holds() && len(fresh) > 0 && roles.OnlyTests(t.examiner.Policy.Checks, files(t.work.Base), files(t.work.Candidate), fresh),
	})
}
