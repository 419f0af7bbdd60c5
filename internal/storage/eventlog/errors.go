package eventlog

import (
	"context"
	"errors"
	"fmt"
)

// Errors about a stream or an event. Test for them with errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
	ErrConflict = errors.New("was changed by another writer")
)

// Errors about the database. The errors that wrap them name it, and say what
// to do next.
var (
	ErrReadOnly    = errors.New("cannot be written")
	ErrFull        = errors.New("is on a full disk")
	ErrCorrupt     = errors.New("is damaged, or is not a loopproof store")
	ErrLocked      = errors.New("is locked by another process")
	ErrNewerSchema = errors.New("was written by a newer loopproof")
	ErrUnreachable = errors.New("cannot be reached")
	ErrDenied      = errors.New("refuses access")
	ErrAddress     = errors.New("the store's address is not valid")
)

// explainError turns a driver's error into one that names the store, the cause and
// the next step. cause is one of the errors above, or nil if it is unknown; remedies
// has the next step for each.
func explainError(d dialect, err, cause error, remedies map[error]string) error {
	switch {
	case cause == nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)):
		return fmt.Errorf("%s: %w", d, err)
	case cause == nil:
		return fmt.Errorf("%s cannot be used: %w; %s", d, err, remedies[nil])
	case errors.Is(err, cause):
		return fmt.Errorf("%s %w; %s", d, err, remedies[cause])
	default:
		return fmt.Errorf("%s %w: %w; %s", d, cause, err, remedies[cause])
	}
}

// A DamageError says that a stream is not as it was written.
type DamageError struct {
	Stream string
	// Seq is the first event that cannot be trusted, or 0 if the damage is to
	// the stream's index entry or counters.
	Seq    int64
	Reason string
}

func (e *DamageError) Error() string {
	return e.message() + "; restore the store from a backup to use it again"
}

func (e *DamageError) message() string {
	where := ""
	if e.Seq != 0 {
		where = fmt.Sprintf(" at event %d", e.Seq)
	}
	return fmt.Sprintf("the record of %q is damaged%s: %s", e.Stream, where, e.Reason)
}

func damaged(stream string, seq int64, reason string) error {
	return &DamageError{Stream: stream, Seq: seq, Reason: reason}
}
