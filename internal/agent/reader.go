package agent

import (
	"io"
	"time"

	"loopproof/internal/core/budget"
)

// A Reader follows a CLI's stdout in bounded memory. Write never fails, and
// every method may be called concurrently.
type Reader interface {
	io.Writer
	// Activity is the latest thing that the agent did, such as "Edit parse.go":
	// one short line with no control characters.
	Activity() string
	// Doomed is closed once going on is pointless. The caller should then end
	// the process; Finish gives the cause.
	Doomed() <-chan struct{}
	// Finish must be called once the process has ended, however it ended.
	Finish(exit int, stderrTail string) Outcome
}

// A Speaker is a Reader that also answers the CLI, on its stdin.
type Speaker interface {
	// Speak opens the conversation. What it returns ends when that does, at Finish if not before.
	Speak(prompt string) io.Reader
}

// An Outcome is how a session ended, and what it used whether it failed or not.
type Outcome struct {
	// Usage counts every token billed: fresh, cached, output and thinking.
	Usage budget.Usage
	// Partial means that the amounts in Usage are only a lower bound.
	Partial bool
	// Said is the agent's final message, cut at 256 KiB.
	Said    string
	Session string
	// Failure is empty if the session ran to its end. Otherwise Message gives
	// the cause and Remedy the next step.
	Failure Failure
	Message string
	Remedy  string
	// RetryAfter is how long a rate limit will last; 0 if the CLI did not say.
	RetryAfter time.Duration
}

// A Failure is the kind of problem that ended a session.
type Failure string

const (
	// Login means that the account was refused: no login, a bad key, no credit.
	Login Failure = "login"
	// Permission means that the agent could not edit at all.
	Permission Failure = "permission"
	// RateLimit means that waiting will help.
	RateLimit Failure = "rate_limit"
	// MoneyLimit means that the CLI stopped at Launch.MaxMoney.
	MoneyLimit Failure = "money_limit"
	// Crashed is anything else, an interrupted session included.
	Crashed Failure = "crashed"
)
