package cli

import (
	"context"
	"errors"
	"fmt"

	"loopproof/internal/fault"
	"loopproof/internal/loop"
)

const exitUsage = 2

// exitCodes is the one place where a reason becomes a number.
var exitCodes = map[loop.Reason]int{
	loop.Success:                10,
	loop.HumanRequired:          11,
	loop.MaxIterations:          12,
	loop.ObjectiveUnverified:    13,
	loop.MetricIntegrity:        13,
	loop.BlockedPathModified:    13,
	loop.CheckFlaky:             14,
	loop.NoProgress:             17,
	loop.Oscillation:            17,
	loop.SameTestRegressed:      17,
	loop.BudgetExceeded:         18,
	loop.CostAnomaly:            18,
	loop.InvariantFailed:        20,
	loop.WorkspaceInvalid:       30,
	loop.IsolationUnsatisfiable: 30,
	loop.ExecutionFailure:       40,
	loop.InternalError:          50,
}

func exitCode(reason loop.Reason) int {
	if code, known := exitCodes[reason]; known {
		return code
	}
	return exitCodes[loop.InternalError]
}

// A usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// classify gives an error its halt reason, cause and exit code.
func classify(err error) (reason loop.Reason, cause string, code int) {
	if _, ok := errors.AsType[usageError](err); ok {
		return "", "usage", exitUsage
	}
	reason = loop.InternalError
	if errors.Is(err, context.Canceled) {
		reason, cause = loop.ExecutionFailure, string(loop.Interrupted)
	} else if f, ok := errors.AsType[*fault.Error](err); ok {
		reason, cause = f.Reason, f.Cause
	}
	return reason, cause, exitCode(reason)
}
