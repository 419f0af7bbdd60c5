package ecosystem

import (
	"path/filepath"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// A Trace follows commands through shell scripts and tasks, down to the programs
// that do the work. It is the only reader that does so.
//
// In a stored tree it takes the likeliest reading, and enters only the scripts
// that do a check's judging. Its paths need not exist: a file that would steer a
// check if it were added is listed too. On disk, just before a command runs, it
// takes only what is sure, and enters every shell script.
type Trace struct {
	Tree *Tree
	// Getenv reads the environment in which the command is about to run. It is
	// nil in a stored tree.
	Getenv func(string) string
	// Steps are all the commands, each before those that it stands for.
	Steps []Step
	// Calls are the commands that could be followed no further.
	Calls []shell.Call
	// Sources are the pieces of shell that were read, each before those that it runs.
	Sources []Source
	// Functions are the shell functions that are defined on the way.
	Functions match.Set
	// Tasks are the tasks used, by the file that defines them.
	Tasks map[string]match.Set
	// TaskFiles are the task runners' own files that are used, with those that they include.
	TaskFiles map[string]*TaskFile
	// Work identifies the commands that do more than start others.
	Work match.Set
	// Opaque are the folders where something ran that we could not read.
	Opaque match.Set

	// Roles are the check files that commands execute or load.
	Roles map[string]proof.Role
	// Subjects are the files that commands read or run. Exercised are the product's programs among them.
	Subjects, Exercised match.Set
	// Named are all the paths and globs that commands mention.
	Named match.Set
	// Scripts are the shell scripts that were read.
	Scripts match.Set

	// spelled are the possible paths in all that was read.
	spelled []Anchor
	text    strings.Builder
	seen    match.Set
	// depth counts the script files between the check and the present command.
	depth int
	// caller is the index of the step that is being followed, plus one.
	caller int
}

// A TaskFile says how a task runner came to read a file.
type TaskFile struct {
	// Runner opened Main, to run its tasks in Dir.
	Runner, Main, Dir string
}

// A Step is one command of a trace.
type Step struct {
	shell.Call
	// In is the script that holds it.
	In *shell.Script
	// Depth counts the script files between the check and it.
	Depth int
	// Followed means that all that it stands for is among the later steps.
	Followed bool
	// Kind is told only in a stored tree.
	Kind StepKind
	// Executes are the files of such a tree that it runs.
	Executes []string
}

// A StepKind says what a step's program is.
type StepKind int

// The kinds of step.
const (
	// UnknownStep runs a program that we know nothing of.
	UnknownStep StepKind = iota
	// TaskStep only starts other commands: a task, or the text after "sh -c".
	TaskStep
	// ToolStep runs a tool that a descriptor lists.
	ToolStep
	// FunctionStep calls a function of its script.
	FunctionStep
	// ReadingStep compares text, or passes it along.
	ReadingStep
	// InertStep neither checks nor runs anything.
	InertStep
	// FileStep executes files of the project's.
	FileStep
)

// IsPlumbing reports whether the step makes no complaints of its own.
func (s Step) IsPlumbing() bool {
	return s.Followed || match.Words("set export exec echo printf true : exit mkdir rm tee test [").Has(s.Name())
}

// Following says how far a descriptor could follow a call.
type Following int

const (
	// NotATask leaves the call to be taken for an ordinary program.
	NotATask Following = iota
	// PartlyFollowed means that it runs tasks, and may do or print more than was read.
	PartlyFollowed
	// WhollyFollowed means that it does nothing but run what was read.
	WhollyFollowed
)

func (t *Tree) newTrace() *Trace {
	return &Trace{
		Tree: t, Functions: match.Set{}, Tasks: map[string]match.Set{}, TaskFiles: map[string]*TaskFile{}, Work: match.Set{}, Opaque: match.Set{},
		Roles: map[string]proof.Role{}, Subjects: match.Set{}, Exercised: match.Set{}, Named: match.Set{}, Scripts: match.Set{}, seen: match.Set{},
	}
}

// Follow makes a new trace of the checks in a stored tree.
func (t *Tree) Follow(checks ...proof.Check) *Trace {
	tr := t.newTrace()
	for _, c := range checks {
		tr.Shell(c.Command, shell.Call{Dir: c.Dir, Certain: true})
	}
	return tr
}

// TraceOf is Follow for one check. The result is shared, and must not be changed.
func (t *Tree) TraceOf(c proof.Check) *Trace {
	return Memo(t, "trace", c.Dir+KeySeparator+c.Command, func() *Trace { return t.Follow(c) })
}

// FollowOnDisk traces a command that is about to run in an absolute folder. The
// trace's paths are absolute too.
func (r *Registry) FollowOnDisk(command, dir string, getenv func(string) string) *Trace {
	tr := r.OpenDisk().newTrace()
	tr.Getenv = getenv
	tr.Shell(command, shell.Call{Dir: filepath.ToSlash(dir), Certain: true})
	return tr
}

// Shell follows source that runs in from's folder, as surely as from does.
func (tr *Trace) Shell(source string, from shell.Call) { tr.read(source, "", from) }

func (tr *Trace) read(source, file string, from shell.Call) {
	tr.AddText(source)
	s, ok := shell.Read(source, shell.Start{
		Dir: from.Dir, File: file, Certain: from.Certain, Optional: from.Optional, Exact: tr.Tree.onDisk, Launchers: tr.Tree.joined().launchers,
	})
	if !ok {
		s.Calls = []shell.Call{{Dir: from.Dir, Args: shell.Command{shell.Unknown, source}}}
	}
	for name := range s.Functions {
		tr.Functions[name] = true
	}
	for _, word := range s.Spelled {
		tr.spelled = append(tr.spelled, Anchor{file, word})
	}
	at := len(tr.Sources)
	tr.Sources = append(tr.Sources, Source{Text: source, Dir: from.Dir, Script: s, First: len(tr.Steps), Caller: tr.caller - 1, Optional: from.Optional})
	for _, c := range s.Calls {
		tr.step(c, s)
	}
	tr.Sources[at].End = len(tr.Steps)
}

// Run follows a command that a task runner starts without a shell.
func (tr *Trace) Run(c shell.Call) {
	tr.step(c.Unwrap(tr.Tree.joined().launchers, tr.Tree.onDisk), &shell.Script{})
}

func (tr *Trace) step(c shell.Call, in *shell.Script) {
	for _, arg := range append([]string{c.Stdin}, c.Args...) {
		if p, ok := shell.Resolve(c.Dir, arg); ok {
			tr.Named[p] = true
		}
	}
	at, s := len(tr.Steps), Step{Call: c, In: in, Depth: tr.depth}
	tr.Steps = append(tr.Steps, s)
	outer := tr.caller
	tr.caller = at + 1
	switch following := tr.followTask(c); {
	case following != NotATask:
		s.Kind, s.Followed = TaskStep, following == WhollyFollowed
	case tr.Tree.onDisk:
		s.Followed = tr.enterAnyScript(c)
	default:
		tr.classifyStep(&s)
	}
	if s.Kind != TaskStep && s.Kind != FunctionStep && s.Kind != FileStep {
		tr.Calls = append(tr.Calls, c)
	}
	tr.Steps[at], tr.caller = s, outer
}

// followTask follows a call that only starts other commands.
func (tr *Trace) followTask(c shell.Call) Following {
	for _, d := range tr.Tree.Members {
		if d.Commands.Follow == nil {
			continue
		}
		if following := d.Commands.Follow(tr, c); following != NotATask {
			return following
		}
	}
	if call, ok := readShellCall(c); ok && call.inline {
		tr.Shell(strings.ReplaceAll(call.operand, shell.Unknown, shell.UnknownVariable), call.Call)
		return WhollyFollowed
	}
	return NotATask
}

// A shellCall is a call of a shell, or of its command that sources a file.
type shellCall struct {
	shell.Call
	// operand is a script's name, or with inline its text.
	operand string
	inline  bool
}

func sources(c shell.Call) bool { return c.Args[0] == "." || c.Name() == "source" }

func readShellCall(c shell.Call) (shellCall, bool) {
	if !shell.IsShell(c.Name()) && !sources(c) {
		return shellCall{}, false
	}
	i, short := 1, ""
	for ; i < len(c.Args) && !shell.IsOperand(c.Args[i]); i++ {
		if option := c.Args[i]; !strings.HasPrefix(option, "--") {
			short += option
			if strings.HasSuffix(strings.ToLower(option), "o") {
				i++ // The name of a shell option follows.
			}
		}
	}
	if i >= len(c.Args) {
		return shellCall{}, false
	}
	// A login shell resets the environment, and -n only parses.
	c.Certain = c.Certain && !strings.ContainsAny(short, "ln") && !c.Args[:i].Has("--login")
	return shellCall{c, c.Args[i], strings.Contains(short, "c")}, true
}

// enterAnyScript follows a call that runs a shell script, and reports whether it
// is one. Programs that a package manager installed are not entered.
func (tr *Trace) enterAnyScript(c shell.Call) bool {
	call, interpreted := readShellCall(c)
	if !interpreted {
		call = shellCall{Call: c, operand: c.Args[0]}
		if !strings.Contains(call.operand, "/") || strings.Contains(call.operand, "/.bin/") {
			return false
		}
	}
	p, ok := shell.Resolve(c.Dir, call.operand)
	if !ok || tr.Tree.Text(p) == "" || !interpreted && !tr.Tree.isShellScript(p) {
		return false
	}
	tr.enter(p, call.Call)
	return true
}

// enter reads a shell script, once for each folder that it runs in.
func (tr *Trace) enter(p string, from shell.Call) {
	const deepest = 16 // A script may start itself in ever deeper folders.
	if tr.depth >= deepest {
		tr.Opaque[from.Dir] = true
	} else if tr.Once("script", p, from.Dir) {
		tr.Scripts[p] = true
		tr.depth++
		tr.read(tr.Tree.Text(p), p, from)
		tr.depth--
	}
}

var shellShebang = match.Regexp(`^#!.*\b(?:a|ba|da|z|k|mk)?sh\b`)

// RunsInShell reports whether a shell would run a script with this text.
func RunsInShell(text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	return !strings.Contains(first, "\x00") && (!strings.HasPrefix(first, "#!") || shellShebang.Matches(first))
}

func (t *Tree) isShellScript(p string) bool {
	if t.IsCode(p) {
		return t.Language(p).Shell
	}
	return RunsInShell(t.Text(p))
}

// Once reports whether this is the first visit to something, which ends cycles.
// A trace that has grown too large visits nothing more.
func (tr *Trace) Once(key ...string) bool {
	most := 20_000
	if tr.Tree.onDisk {
		most = 600 // A check waits for this, and a generated task file may be huge.
	}
	if tr.Visited(key...) || len(tr.seen) >= most {
		return false
	}
	tr.seen[strings.Join(key, KeySeparator)] = true
	return true
}

// Visited reports whether Once has been given the key.
func (tr *Trace) Visited(key ...string) bool { return tr.seen[strings.Join(key, KeySeparator)] }

// Task records a use of a task, and reports whether it is the first.
func (tr *Trace) Task(file, name string) bool {
	if tr.Tasks[file] == nil {
		tr.Tasks[file] = match.Set{}
	}
	tr.Tasks[file][name] = true
	return tr.Once("task", file, name)
}

// Unreadable records a call that does work which we cannot see into.
func (tr *Trace) Unreadable(c shell.Call) {
	tr.Opaque[c.Dir] = true
	tr.does(c)
}

// does records a command that does some of a check's work.
func (tr *Trace) does(c shell.Call) {
	tr.Work[workKey(c)] = true
}

func workKey(c shell.Call) string { return c.Dir + KeySeparator + strings.Join(c.Args, KeySeparator) }

// AddText adds a line to Text.
func (tr *Trace) AddText(line string) { tr.text.WriteString(line + "\n") }

// Text is every command and script that was read, with the task runners' variables.
func (tr *Trace) Text() string { return tr.text.String() }

// Mark gives a role to the files that names, which may be globs, stand for in dir.
func (tr *Trace) Mark(dir string, names []string, role proof.Role) {
	for _, name := range names {
		for _, p := range tr.Tree.Expand(dir, name) {
			tr.Roles[p] = role
		}
	}
}

// Note adds to a set the files that names, which may be globs, stand for in dir.
func (tr *Trace) Note(into match.Set, dir string, names []string) {
	for _, name := range names {
		for _, p := range tr.Tree.Expand(dir, name) {
			into[p] = true
		}
	}
}

// Names reports whether a command mentions the file, or a glob that matches it.
func (tr *Trace) Names(p string) bool {
	for name := range tr.Named {
		if name == p || strings.Contains(name, "*") && slash.Matches(name, p) {
			return true
		}
	}
	return false
}

// Using lists the calls of the tools, named as descriptors list them.
func (tr *Trace) Using(tools match.Words) []shell.Call {
	return match.Filter(tr.Calls, func(c shell.Call) bool {
		used, _ := tr.Tree.ToolOf(c)
		return tools.Has(used.Name)
	})
}
