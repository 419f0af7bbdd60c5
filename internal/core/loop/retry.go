package loop

import (
	"slices"
	"time"
)

// failuresInARow counts the latest sessions that failed, since the owner last resumed.
func (s *State) failuresInARow() (n int) {
	for _, a := range slices.Backward(s.Attempts) {
		if a.Built == nil || a.Built.Failure == "" || a.Resumed {
			break
		}
		n++
	}
	return n
}

// retries reports whether the run goes on after the last attempt's failure.
func (s *State) retries(last *Attempt) bool {
	return last.Built.Passing && s.failuresInARow() <= s.Plan.Limits.Retries && s.lastAttempt(last) == nil
}

// judgedAnyway reports whether a failed session's work is judged. One that only ran out
// of time may well have finished.
func (s *State) judgedAnyway(last *Attempt) bool {
	return !s.Plan.Traits().DiscardsFailures && (s.retries(last) || last.Built.Failure == CommandTimedOut)
}

// failedForGood is the halt for a failed session after which the run does not go on.
func (s *State) failedForGood(last *Attempt) *Halted {
	if last.Built.Failure == "" || last.Resumed || s.retries(last) {
		return nil
	}
	return new(FailedCall(last.Built.Failure, last.Built.Message))
}

// Backoff is how long to wait before the next launch.
func (s *State) Backoff() time.Duration {
	const first, longest = 2 * time.Second, 10 * time.Minute
	n := s.failuresInARow()
	if n == 0 || s.Last().Built.Failure == CommandTimedOut {
		return 0
	}
	return min(first<<(2*min(n-1, 5)), longest)
}
