package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/redact"
)

// A notice is what the --notify command gets on stdin.
type notice struct {
	// Event is "question" or "halt".
	Event   string      `json:"event"`
	RunID   string      `json:"run_id"`
	Project string      `json:"project"`
	Message string      `json:"message"`
	Reason  halt.Reason `json:"halt_reason,omitempty"`
	Cause   string      `json:"failure_cause,omitempty"`
	Item    int         `json:"item,omitempty"`
}

// notifyHalt tells of the run's end, or of the error that cut it short.
func (e *engine) notifyHalt(ctx context.Context, err error) {
	h := e.run.Halt
	if h == nil {
		h = &loop.Halted{Reason: halt.ExecutionFailure, Message: fmt.Sprint(err)}
	}
	how := map[halt.Reason]string{halt.Success: "converged", halt.HumanRequired: "needs your decision"}[h.Reason]
	e.notify(ctx, notice{Event: "halt", Reason: h.Reason, Cause: h.Cause, Message: fmt.Sprintf("run %s %s: %s", e.run.Plan.RunID, cmp.Or(how, "stopped"), h.Summary())})
}

// notify harms nothing, however its command ends.
func (e *engine) notify(ctx context.Context, n notice) {
	const patience = 30 * time.Second
	plan := e.run.Plan
	if plan.Notify == "" {
		return
	}
	n.RunID, n.Project, n.Message = plan.RunID, plan.Project, "loopproof: "+n.Message
	body, _ := json.Marshal(n) // Strings and numbers always encode.
	ended, err := proc.Run(context.WithoutCancel(ctx), proc.Spec{
		Argv: proc.Shell(plan.Notify), Dir: plan.Project, Env: os.Environ(), Stdin: bytes.NewReader(append(redact.JSON(body), '\n')), Timeout: patience,
	})
	if warner, present := e.watch.(Warner); present && (err != nil || !ended.OK()) {
		warner.Warn(strings.TrimSpace(fmt.Sprintf("the --notify command failed, which changes nothing (exit %d). %s", ended.Exit, lastBytes(ended.Tail, 300))))
	}
}

// A Warner is a Watcher that can pass on a remark which must not be missed.
type Warner interface{ Warn(string) }
