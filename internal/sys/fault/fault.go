// Package fault carries a halt reason on an error, so that errors become exit
// codes in one place. Any other error is an internal one.
package fault

import (
	"errors"
	"fmt"

	"loopproof/internal/sys/halt"
)

// An Error is a failure that the user can act on. Its text names the cause
// and the next step.
type Error struct {
	Reason halt.Reason
	// Cause is a stable word for scripts, such as "run_id_in_use".
	Cause string
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// New makes an error with a reason. The format may wrap with %w.
func New(reason halt.Reason, cause, format string, args ...any) error {
	return &Error{reason, cause, fmt.Errorf(format, args...)}
}

// Invalid reports a project, setting or name that cannot be worked with.
func Invalid(cause, format string, args ...any) error {
	return New(halt.WorkspaceInvalid, cause, format, args...)
}

// ForOwner reports something that takes a person's decision.
func ForOwner(cause, format string, args ...any) error {
	return New(halt.HumanRequired, cause, format, args...)
}

// Of returns the Error that err holds. Any other is an internal error, with no cause.
func Of(err error) *Error {
	if f, ok := errors.AsType[*Error](err); ok {
		return f
	}
	return &Error{Reason: halt.InternalError, Err: err}
}
