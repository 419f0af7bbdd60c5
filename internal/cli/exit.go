package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/keys"
)

const exitUsage = 2

// exitCodes is the one place where a reason becomes a number.
var exitCodes = map[halt.Reason]int{
	halt.Success:                10,
	halt.HumanRequired:          11,
	halt.MaxIterations:          12,
	halt.ObjectiveUnverified:    13,
	halt.MetricIntegrity:        13,
	halt.BlockedPathModified:    13,
	halt.CheckFlaky:             14,
	halt.NoProgress:             17,
	halt.Oscillation:            17,
	halt.SameTestRegressed:      17,
	halt.BudgetExceeded:         18,
	halt.CostAnomaly:            18,
	halt.InvariantFailed:        20,
	halt.WorkspaceInvalid:       30,
	halt.IsolationUnsatisfiable: 30,
	halt.ExecutionFailure:       40,
	halt.InternalError:          50,
}

func exitCode(reason halt.Reason) int {
	if code, known := exitCodes[reason]; known {
		return code
	}
	return exitCodes[halt.InternalError]
}

// A usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// A refusal is one of the system's that any write can meet.
type refusal struct{ cause, remedy string }

var (
	diskFull = refusal{"disk_full", "Free some space on that disk, as `loopproof gc` does, and try again. What was recorded before is safe."}
	denied   = refusal{"permission_denied", "Check that path's permissions. If it is in the state folder, you can also set LOOPPROOF_HOME to a folder that you can write to."}

	refusals = map[syscall.Errno]refusal{syscall.ENOSPC: diskFull, syscall.EDQUOT: diskFull, syscall.EACCES: denied, syscall.EROFS: denied}
)

// classify gives an error its halt reason, cause and exit code.
func classify(err error) (reason halt.Reason, cause string, code int) {
	_, usage := errors.AsType[usageError](err)
	f, known := errors.AsType[*fault.Error](err)
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case usage:
		return "", "usage", exitUsage
	case errors.Is(err, context.Canceled):
		reason, cause = halt.ExecutionFailure, string(loop.Interrupted)
	case known:
		reason, cause = f.Reason, f.Cause
	case errors.Is(err, eventlog.ErrFull):
		reason, cause = halt.InternalError, diskFull.cause
	case errors.Is(err, eventlog.ErrReadOnly):
		reason, cause = halt.InternalError, denied.cause
	case damaged(err):
		reason, cause = halt.InternalError, "state_damaged"
	default:
		reason, cause = halt.InternalError, refusals[errno].cause
	}
	return reason, cause, exitCode(reason)
}

// damaged reports whether err comes of a state that is not as it was written.
func damaged(err error) bool {
	_, record := errors.AsType[*eventlog.DamageError](err)
	return record || errors.Is(err, eventlog.ErrCorrupt) || errors.Is(err, blob.ErrCorrupt) || errors.Is(err, blob.ErrMissing) || errors.Is(err, keys.ErrDamaged)
}

// causeOf is "" for no error, and for one that has no name.
func causeOf(err error) string {
	_, cause, _ := classify(err)
	return cause
}

// explain words an error. Where its first line stops at the system's own words,
// the next step follows that line.
func explain(cmd *cobra.Command, err error) string {
	errno, _ := errors.AsType[syscall.Errno](err)
	first, rest, _ := strings.Cut(err.Error(), "\n")
	switch cause, r := causeOf(err), refusals[errno]; {
	case cause == "usage":
		return fmt.Sprintf("%s\nSee `%s --help`.", strings.TrimSpace(err.Error()), cmd.CommandPath())
	case cause == string(loop.Interrupted):
		return "interrupted"
	case cause == r.cause && r.remedy != "" && strings.HasSuffix(first, errno.Error()):
		return strings.TrimSpace(first + "\n" + r.remedy + "\n" + rest)
	}
	return err.Error()
}
