// Package agent knows the agent CLIs: how to launch each one unattended, and
// how to read what it did and what it cost. It starts no process itself.
package agent

import (
	"io"
	"time"

	"loopproof/internal/core/budget"
)

var agents = []Agent{claude{}, codex{}, gemini{}}

// Names lists the agents, most preferred first. Each is also its program's name.
func Names() []string {
	names := make([]string, len(agents))
	for i, a := range agents {
		names[i] = a.Name()
	}
	return names
}

// Lookup finds an agent by its exact name.
func Lookup(name string) (Agent, bool) {
	for _, a := range agents {
		if a.Name() == name {
			return a, true
		}
	}
	return nil, false
}

// An Agent is one CLI.
type Agent interface {
	Name() string
	// Command says what to start in Launch.Dir, with Command.Stdin on stdin.
	// It may write to Launch.Temp, and nowhere else.
	Command(Launch) (Command, error)
	// NewReader reads one launch. Call it before the process starts, with the
	// Launch that Command was given.
	NewReader(Launch) Reader
	// Billing says in one sentence who pays in this environment. It names
	// variables, never their values.
	Billing(env []string) string
	// ReportsMoney tells whether the CLI prices its calls. Where it does not,
	// Launch.MaxMoney is the caller's to enforce.
	ReportsMoney() bool
	InstallHint() string
	// State is where the CLI keeps its own files in this environment.
	State(env []string) State
}

// A Launch describes one session. Every path is absolute.
type Launch struct {
	// Model is empty for the CLI's own choice.
	Model string
	// Dir is the working directory. It need not be a git repository.
	Dir string
	// Writable lists existing folders, beside Dir, that the agent must be able to write.
	Writable []string
	// MaxMoney is passed down where the CLI has a limit of its own; 0 is none.
	MaxMoney budget.Money
	// Temp is a private folder outside Dir, which lasts until Reader.Finish.
	// It may hold build caches, so a run's builders do well to share one, in turn.
	Temp string
	// Env is the whole environment to start from.
	Env []string
	// ReadOnly takes away the shell and every way to write.
	ReadOnly bool
	// Confined marks a session in our sandbox, where the user's own folders are read-only.
	Confined bool
	// Images are PNG files for the model to see, in order. A ReadOnly session in which
	// it did not receive them all has failed.
	Images []string
}

// A Command is a process to start.
type Command struct {
	// Argv[0] is a bare name, to be found on PATH.
	Argv []string
	// Env is the process's whole environment.
	Env []string
	// Preface is text that goes before the prompt. Stdin puts it there.
	Preface string
	// Interrupt asks that the process group be ended with SIGINT first, and
	// given a few seconds, because only then does the CLI report its usage.
	Interrupt bool
	// Logs are the files in Launch.Temp that the process writes, and its Reader follows.
	Logs []string

	// envelop wraps the text for a CLI that takes its images on stdin.
	envelop func(text string) string
}

// Stdin is what to send the process for a prompt. For a launch without images
// that is always Preface + prompt.
func (c Command) Stdin(prompt string) string {
	if c.envelop != nil {
		return c.envelop(c.Preface + prompt)
	}
	return c.Preface + prompt
}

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

// A Failure is the kind of fault that ended a session.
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
