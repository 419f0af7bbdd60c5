package ecosystem

import (
	"embed"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// Results says how to get each test's result out of a command that stays as the
// user wrote it. There are three ways: a hook, which is code that the runner
// loads because of a variable; a shim, which stands in front of a program on
// PATH; and a JUnit file. Hooks and shims write records, as package results reads them.
type Results struct {
	Runners []Runner

	// Steering matches the whole names of variables that select tests, replace
	// a runner or hide a status. A check does not inherit them.
	Steering *match.Pattern
	// Prepare gives the environment of a launch, from which Steering's variables
	// are gone and in which the shims are in place. It adds the hooks, and turns
	// off watch modes and cached results.
	Prepare func(l *Launch) results.Env
	// Prelude lists the commands that must succeed before the check's own, as part of it.
	Prelude func(l *Launch) []shell.Command
	// Hooks holds a folder named "hooks", which is copied to the probe's home under the descriptor's Name.
	Hooks *embed.FS
	// Carriers are the variables by which Prepare has the hooks loaded.
	Carriers []results.Carrier
	// WantedShims names the programs that a launch should reach through a shim.
	WantedShims func(l *Launch) []string
	// Shim gives what stands in for a program, or nil. Every process asks this of
	// its own name as it starts, so it must do no work.
	Shim func(program string) results.ShimFunc
	// UseShell gives the environment in which its task runners start their tasks
	// with that program, unless the project has chosen a shell.
	UseShell func(l *Launch, program string) results.Env
	// TaskPrograms is the folder of a package that its task runners put on PATH.
	TaskPrograms string
	// ReportFolders are where its runners write JUnit files, and ReportFiles what
	// they call one, both relative to a package.
	ReportFolders, ReportFiles match.Words

	// PathVariables hold folders in which its tools look for code.
	PathVariables match.Words
	// Redirect makes its programs load the copy's code, where PathVariables are not enough.
	Redirect func(env results.Env, f results.Folders, project, root string) results.Env
	// Editables lists the folders from which installed packages load their code.
	Editables func(env results.Env, project string) []string
	// StrayLink gives the path of an installed link by which the command would load
	// a package from another checkout of the project, or "".
	StrayLink func(l *Launch) string
	// StrayFolder gives a build folder that the command uses, and the other checkout that it builds, or "".
	StrayFolder func(l *Launch) (folder, builds string)

	// EmptyRun gives an incomplete report if a command that succeeded, and left
	// no other report, cannot have run a test.
	EmptyRun func(l *Launch) *proof.Report
}

// A Runner is a test runner whose results we read without a JUnit file.
type Runner struct {
	// Name is what its records and reports call it.
	Name string
	// Starts reports whether a command starts it.
	Starts func(c shell.Command) bool
	// Reached reports whether a call that starts it is sure to meet the hook or
	// shim. A check fails if such a call leaves no record.
	Reached func(l *Launch, c shell.Call) bool
	// MayRunUnseen reports whether the command may start it in a way that no step shows.
	MayRunUnseen func(l *Launch) bool
	// ReadOutput reads results from the command's output, for when it is not reached.
	ReadOutput func(l *Launch, lines func(visit func(string)), r *results.Run)
	// Collect is set for a runner that writes no record. It reads what Prepare asked the runner for.
	Collect func(l *Launch, lines func(visit func(string)), r *results.Run)
	// NoTestsExit is a status that only means that there was nothing to run.
	NoTestsExit int
	// Lists marks one that knows all its tests before it runs any, and whose hook makes use of that: see proof.Selection.
	Lists bool
}

// Diagnostics says how to read what its linters, compilers and formatters print.
// The forms that several ecosystems share are known without it.
type Diagnostics struct {
	// Readable reports whether every complaint of a command has a form that we know.
	Readable func(c shell.Command) bool
	// Located matches a complaint of its own form. Its groups are the file, the
	// column and the message.
	Located *match.Pattern
	// Heading matches the first line of a complaint whose place follows on a later one,
	// as "at FILE:LINE:COLUMN". Its groups are the rule and the message.
	Heading *match.Pattern
	// Unformatted matches a formatter's complaint. One group is the file.
	Unformatted *match.Pattern
	// ListsUnformatted reports whether a call prints the bare names of files that
	// are not formatted, and exits 0 all the same.
	ListsUnformatted func(c shell.Call) bool
	// Noise matches the start of lines that are no complaint, and Chatter of those
	// that its test runners print when all is well.
	Noise, Chatter *match.Pattern
	// ReplaysPaths means that its tools may answer from a cache, with the paths
	// of another copy of the project.
	ReplaysPaths bool
	// Shortfalls are tried in order.
	Shortfalls []Shortfall
	// CheckedNothing explains a command that succeeded without reading a file, and
	// did not say so. It gives nil for any other.
	CheckedNothing func(l *Launch) *proof.Trouble
	// Unread gives the file or folder that a finding kept its tool from examining, or "".
	Unread func(f proof.Finding) string
	// Builds reports whether a call of one of its type checkers also writes files
	// that tests may run.
	Builds func(c shell.Call) bool
}

// Trouble says how to tell that one of its programs could not run, and what to do.
type Trouble struct {
	Refusals []Refusal
	// OptionTools are its programs whose complaint about an option is never the
	// result of a test.
	OptionTools match.Words
	// HandsOn gives the index of the last argument that is a command's own, if it
	// hands the rest to a program of the project's. Otherwise it gives -1.
	HandsOn func(c shell.Command) int
	// NotFound matches its own way of saying that a program, the first group, is not there.
	NotFound *match.Pattern
	// MissingModule are the phrases that say that an import is not installed.
	MissingModule []string
	// Remedy says how to get one of its programs, or what a Refusal finds
	// Missing. It is "" for any other name.
	Remedy func(l *Launch, name string) string
	// LikelyRemedy says how to get a program that no ecosystem knows, or is "".
	LikelyRemedy func(l *Launch, name string) string
	// Pins are the ways in which a project chooses the versions of its tools.
	Pins []Pin
}

// A Pin chooses tools that only a prepared shell has, which a hook's or a scheduled job's often is not.
type Pin struct {
	// Files pin them, in the check's folder or above. If Holds is set, it must match their text.
	Files match.Words
	Holds *match.Pattern
	// Programs are those that it pins. With none, it may pin any.
	Programs match.Words
	// Load says how to get them into a shell.
	Load string
}

// A Refusal is a way in which some tools say that they will not run.
type Refusal struct {
	// One of the Tools must be in the command. With none, any program will do.
	Tools match.Words
	// The first group of Form, if there is one, is an argument that the tool must
	// have been given.
	Form *match.Pattern
	// Exit is the status that goes with it, where the words are not enough.
	Exit int
	// Missing names what is not installed, with "$1" for the argument. It is
	// empty when the arguments are at fault.
	Missing string
}

// Parts of the messages that many programs share, for a descriptor's patterns to use.
const (
	// FileName has the name as its group.
	FileName = `((?:[A-Za-z]:)?[^\s:()"'][^:()"']*?\.[A-Za-z]\w*|\S+?\.[A-Za-z]\w*)`
	// FileLineColumn is a complaint, with the groups that Located asks for.
	FileLineColumn = FileName + `:\d+(?::(\d+))?(?::\d+:\d+)?: (.+)`
	// UnknownOption has the option as its group.
	UnknownOption = "(?i:unexpected argument|unrecognized (?:option|arguments|subcommand)|unknown (?:option|flag|command)|" +
		"invalid option(?: --)?|bad option|no such (?:sub)?command):? ['`\"]?([\\w-]+)"
	// ProgramNotFound has the program as its group.
	ProgramNotFound = `(?:exec: )?['‘]?([^:'’]+)['’]?: (?:(?:command )?not found|Command not found|No such file or directory|Permission denied|.*bad interpreter.*)$`
)
