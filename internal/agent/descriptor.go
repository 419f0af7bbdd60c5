// Package agent describes an agent's CLI, and has what the descriptions share:
// preparing an unattended session and reading its stream, and installing hooks,
// reading their events and answering them. It starts no process itself.
//
// Each agent is a folder below this one that exports a Descriptor. Package all
// lists them.
package agent

import "loopproof/internal/sys/match"

// A Descriptor is all that loopproof knows about one agent.
//
// A hook pays for the binary's start-up on every event, so a descriptor holds
// only what the compiler can lay out: constants, slices, pointers and named
// functions, but no maps and no results of calls.
type Descriptor struct {
	// Name is the word on the command line and in stored records. Title is the
	// product's name, and Program the command that starts it.
	Name, Title, Program string
	Variables            Variables
	Instructions         Instructions
	// AddMCP is the command line that gives the agent loopproof's MCP server,
	// if the help should show one.
	AddMCP string

	// Launcher is nil for an agent that a run cannot start.
	Launcher *Launcher
	// Adapt is set in place of Launcher for a protocol that many agents speak. It describes
	// the one that a shell command starts, whose Program is "" if only the shell can tell.
	Adapt func(command string) *Descriptor
	// Hooks is nil for an agent whose turns cannot be gated.
	Hooks *Hooks
}

// Variables are the names that an agent uses in the environment.
type Variables struct {
	// Markers are set for the commands that the agent runs, and show that a
	// command is inside it. Leave out those that an editor also sets in the
	// person's own terminal.
	Markers match.Words
	// PerSession lists the others that describe one running session. Like the
	// markers, they are kept from an agent that we launch. Logins and
	// preferences share their prefixes, so each is listed in full.
	PerSession match.Words
	// SessionID lists those that name the conversation, best first.
	SessionID match.Words
	// SessionIDFirst prefers this agent's conversation when another's is named
	// too, as happens when one agent runs the other.
	SessionIDFirst bool
	// ProjectDir lists those that hold the folder in which the agent was started.
	ProjectDir match.Words
	// APIKeys lists its provider's well-known keys, which any builder might bill.
	APIKeys match.Words
}

// Instructions are the parts of a project that the agent takes orders from. A
// critic's copy leaves them out, since the builder could have written them.
type Instructions struct {
	// Files are names that count in any folder.
	Files match.Words
	// Folders lie at the project's top, and count with all that they hold.
	Folders match.Words
}

// A Launcher runs an agent unattended, as a builder or a critic.
type Launcher struct {
	// Command says what to start in Launch.Dir. Call it through all.Command,
	// which validates the Launch, and passes as env the environment to build
	// on: Launch.Env without the session of any agent that started us.
	// It may write to Launch.Temp, and nowhere else.
	Command func(l Launch, env Env) (Command, error)
	// NewReader reads one session. Call it before the process starts, with the
	// Launch that Command was given.
	NewReader func(Launch) Reader
	// Billing says in one sentence who pays in this environment. It names
	// variables, never their values.
	Billing func(Env) string
	// ReportsMoney tells whether the CLI prices its calls. Where it does not,
	// Launch.MaxMoney is the caller's to enforce.
	ReportsMoney bool
	// Reserved lists the flags that Launch.Args may not hold: they would move the work
	// out of Launch.Dir, lift a limit, or change what the Reader is sent.
	Reserved match.Words
	// InstallHint says how to install the CLI and log in.
	InstallHint string
	// State is nil if it is not known where the CLI keeps its own.
	State *State
}

// Hooks let loopproof gate an agent's turns. In this role the agent is called a
// host: it drives the turn, and runs `loopproof hook NAME` at each step.
type Hooks struct {
	// File is where the hooks are installed: a slash path under the project.
	// Its folder, if it is there, shows that somebody uses this host.
	File   string
	Layout Layout
	// Worktrees says whose File the host reads in a linked worktree.
	Worktrees Worktrees
	// LeastVersion is the oldest release with which the hooks are known to work, or "".
	LeastVersion string
	// Untested marks a host that we know only from its documentation.
	Untested bool
	// TrustAdvice says which questions of trust the person should expect.
	TrustAdvice string
	// Obstacles lists what, in the host's own settings, stops installed hooks.
	// It may be nil.
	Obstacles func(Installation) []Obstacle

	// Events are the host's names for the moments that we listen to.
	Events []HookEvent
	Tools  Tools
	// NewPayload returns an empty value to decode one event's JSON into.
	NewPayload func() Payload
	// Reply words an answer for the hook's stdout. Most hosts take CommonReply.
	Reply func(Event, Answer) string
	// Borrows is set for a host that also runs the hooks in another's settings. It reports
	// whether this host sent an event that came to a hook of the agent named owner.
	Borrows func(owner string, event []byte, env Env) bool
}

// Worktrees is where a host finds its hooks when it starts in a linked worktree.
type Worktrees int

// The places.
const (
	// OwnFile is the worktree's file alone.
	OwnFile Worktrees = iota
	// EitherFile is the worktree's, and the main checkout's as well.
	EitherFile
	// MainFile is the main checkout's alone, provided that the worktree has the file's folder.
	MainFile
)
