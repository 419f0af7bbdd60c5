package agent

import (
	"fmt"
	"strings"
	"time"

	"loopproof/internal/sys/match"
)

// LongWait is the longest pause for a rate limit that we leave to the CLI.
const LongWait = 15 * time.Second

// A Problem is a Failure with its explanation. The zero Problem is none.
type Problem struct {
	Kind Failure
	// Message gives the cause, and Remedy the next step.
	Message, Remedy string
	RetryAfter      time.Duration
}

// LoginFailed is the problem of a missing or refused login.
func (s *Stream) LoginFailed(detail, remedy string) Problem {
	return Problem{Kind: Login, Message: s.name + "'s login was refused: " + detail, Remedy: remedy}
}

// OutOfCredit is the problem of an account that cannot pay.
func (s *Stream) OutOfCredit(detail string) Problem {
	return Problem{
		Kind: Login, Message: s.name + "'s account cannot be billed: " + detail,
		Remedy: "Add credit to the account, or use another login.",
	}
}

// RateLimited is the problem of a limit that lasts for wait, or 0 if that is unknown.
func (s *Stream) RateLimited(detail string, wait time.Duration) Problem {
	return Problem{
		Kind: RateLimit, Message: s.name + " is rate limited: " + detail, RetryAfter: wait,
		Remedy: "Wait for the limit to reset, or choose another --model or --agent.",
	}
}

// NotPermitted is the problem of an agent whose settings forbid the work.
func (s *Stream) NotPermitted(detail string) Problem {
	return Problem{
		Kind: Permission, Message: s.name + " is not permitted to work: " + detail,
		Remedy: fmt.Sprintf("Allow edits and commands in %s's own settings or your organisation's, or choose another --agent.", s.name),
	}
}

// Crashed is any other problem.
func (s *Stream) Crashed(detail string) Problem {
	return Problem{
		Kind: Crashed, Message: s.name + " failed: " + detail,
		Remedy: fmt.Sprintf("Check that `%s` works in this project, and that it is up to date.", s.name),
	}
}

// EndedEarly is the problem of a process that printed no result, or that
// printed a success and then exited with an error.
func (s *Stream) EndedEarly(exit int, stderr string) Problem {
	detail := fmt.Sprintf("it ended with status %d before completing its session", exit)
	if stderr = strings.TrimSpace(stderr); stderr != "" {
		detail += ": " + stderr[max(0, len(stderr)-maxMessage*2/3):]
	}
	return s.Crashed(detail)
}

var retryPhrase = match.Regexp(`(?i)(?:retry|retrying|try again|reset) (?:in|after) ((?:[\d.]+(?:ms|h|m|s))+)`)

// RetryIn finds a wait such as "Please retry in 1m30s" in a provider's error.
func RetryIn(message string) time.Duration {
	m := retryPhrase.Groups(message)
	if m == nil {
		return 0
	}
	wait, _ := time.ParseDuration(m[1]) // 0 if malformed, which is "not said"
	return wait
}
