package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/sys/match"
)

// A Call is one simple command of a script, with its circumstances.
type Call struct {
	Dir  string
	Args Command
	// Launcher is what stood before Args, as in "env A=1 timeout 5", and Via the programs in it.
	Launcher Command
	Via      []string
	Stdin    string
	// Observed means that something else reads its output.
	Observed bool
	// Tested means that something else acts on its exit status.
	Tested bool
	// Fed means that it reads another command's output.
	Fed bool
	// Certain means that it runs whenever the whole command succeeds.
	Certain bool
	// Optional means that the command provides for its failure.
	Optional bool
	// Fatal means that it does so by ending the script with a failure, as "|| exit 1" does.
	Fatal bool
	// EndsLoop means that it is in a loop, which its failure may end.
	EndsLoop bool
}

// Name is the name of the call's program.
func (c Call) Name() string { return c.Args.Name() }

// Is reports whether the call's program, or one of its launchers, is among programs.
func (c Call) Is(programs match.Words) bool {
	for _, launcher := range c.Via {
		if programs.Has(Name(launcher)) {
			return true
		}
	}
	return programs.Has(c.Name())
}

// OnlyReads reports whether the program judges text or passes it along, and runs nothing.
func (c Call) OnlyReads() bool { return Comparers.Has(c.Name()) || textTools.Has(c.Name()) }

// A Script is what can be told of shell source without running it.
type Script struct {
	// Calls leaves out cd, whose effect is in each call's Dir.
	Calls     []Call
	Functions match.Set
	// Written are the files that it redirects output into.
	Written match.Set
	// Entered are the folders that it changes to, as it names them.
	Entered []string
	// Spelled are its words that hold a slash, but for those that it only prints.
	Spelled []string
}

// A Start says how a script is started, and how it is to be read.
type Start struct {
	// Dir is a slash path: relative to the project's root, or else absolute.
	Dir string
	// File holds the script. It is empty for a command line.
	File string
	// Vars holds the possible values of the variables that are known.
	Vars map[string][]string
	// Certain and Optional are those of the call that starts the script.
	Certain, Optional bool
	// Exact leaves Unknown whatever only running the script would settle, and
	// sets aside only direct launchers. Otherwise a word gets its likeliest value.
	Exact bool
	// Launchers are known besides those of any Unix system.
	Launchers []Launcher
}

// Read reads source, and reports whether it parses. The Script is never nil.
func Read(source string, from Start) (*Script, bool) {
	r := reader{&Script{Functions: match.Set{}, Written: match.Set{}}, from}
	file, err := Parse(source)
	if err != nil {
		return r.Script, false
	}
	if r.Vars == nil {
		r.Vars = map[string][]string{}
	}
	if from.File != "" {
		self := []string{"/" + RootMark + "/" + from.File}
		r.Vars["0"], r.Vars["BASH_SOURCE"] = self, self
	}
	r.statements(file.Stmts, Call{})
	return r.Script, true
}

// A reader's Start is the state of the shell at the statement being read. The
// Call named how carries what that statement is connected to.
type reader struct {
	*Script
	Start
}

func (r *reader) statements(list []*syntax.Stmt, how Call) {
	for _, s := range list {
		r.statement(s, how)
	}
}

func (r *reader) statement(s *syntax.Stmt, how Call) {
	how.Tested = how.Tested || s.Negated
	how = r.redirects(s.Redirs, how)
	switch cmd := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		r.simple(cmd, how)
	case *syntax.BinaryCmd:
		r.binary(cmd, how)
	case *syntax.Block, *syntax.TimeClause:
		r.inside(cmd, how)
	case *syntax.Subshell:
		before := r.Start
		r.statements(cmd.Stmts, how)
		r.Start = before
	default:
		decides := !r.Optional && mayFail(cmd)
		r.branch(cmd, func() { r.compound(cmd, how, decides) })
	}
}

// branch reads, by way of read, a node that may not run or may fail.
func (r *reader) branch(node syntax.Node, read func()) {
	before := r.Start
	r.Certain, r.Optional = false, true
	read()
	r.Certain, r.Optional = before.Certain && !mayLeave(node), before.Optional
	if r.Exact {
		r.Dir = before.Dir
	}
}

func (r *reader) binary(cmd *syntax.BinaryCmd, how Call) {
	left := how
	if cmd.Op != syntax.OrStmt {
		left.Observed = how.Observed || IsPipe(cmd) && !onlyShows(cmd.Y)
		how.Fed = how.Fed || IsPipe(cmd)
		r.statement(cmd.X, left)
		r.statement(cmd.Y, how)
		r.Certain = r.Certain && !mayLeave(cmd.Y)
		return
	}
	// In "a && b || c", the whole can succeed although b never ran.
	before := r.Start
	if chain, ok := cmd.X.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt {
		r.Certain = false
	}
	left.Tested, r.Optional = true, true
	left.Fatal = !before.Optional && mayFail(cmd.Y)
	left.EndsLoop = how.EndsLoop && jumps(cmd.Y)
	r.statement(cmd.X, left)
	r.Certain, r.Optional = before.Certain, before.Optional
	r.branch(cmd.Y, func() { r.statement(cmd.Y, how) })
}

// compound reads an if, a loop or the like. If it decides, it surely runs, and may fail its script.
func (r *reader) compound(cmd syntax.Command, how Call, decides bool) {
	switch cmd := cmd.(type) {
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			r.statements(cmd.Cond, Call{Tested: true, Fatal: decides, Observed: how.Observed, EndsLoop: how.EndsLoop && jumps(cmd)})
			r.statements(cmd.Then, how)
		}
	case *syntax.ForClause:
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok {
			r.Vars[loop.Name.Value] = r.words(loop.Items)
		}
		how.EndsLoop = true
		r.statements(cmd.Do, how)
	case *syntax.WhileClause:
		how.EndsLoop = true
		r.inside(cmd, how)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			r.Functions[cmd.Name.Value] = true
		}
		dir := r.Dir
		r.statement(cmd.Body, Call{})
		r.Dir = dir
	case *syntax.DeclClause:
		r.assign(cmd.Args)
	case *syntax.TestClause:
		args := append([]string{"test"}, r.inside(cmd, how)...)
		r.Calls = append(r.Calls, Call{Dir: r.Dir, Args: args, Optional: true})
	default:
		r.inside(cmd, how)
	}
}

// inside reads the statements within a node, and returns its other words.
func (r *reader) inside(node syntax.Node, how Call) []string {
	var found []string
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			r.statement(n, how)
		case *syntax.Word:
			found = append(found, r.word(n)...)
		default:
			return true
		}
		return false
	})
	return found
}

// mayLeave reports whether node can end its script with success.
func mayLeave(node syntax.Node) (leaves bool) {
	syntax.Walk(node, func(n syntax.Node) bool {
		if cmd, ok := n.(*syntax.CallExpr); ok && len(cmd.Args) > 0 {
			args := CommandOf(cmd)
			succeeds := len(args) == 1 || args[1] == "0" || args[1] == Unknown
			leaves = leaves || args[0] == "exec" || args[0] == "exit" && succeeds
		}
		return !leaves
	})
	return leaves
}

// mayFail reports whether node can end its script with a failure.
func mayFail(node syntax.Node) (fails bool) {
	syntax.Walk(node, func(n syntax.Node) bool {
		if cmd, ok := n.(*syntax.CallExpr); ok && len(cmd.Args) > 0 {
			args := CommandOf(cmd)
			fails = fails || args[0] == "exit" && (len(args) == 1 || args[1] != "0")
		}
		return !fails
	})
	return fails
}

// jumps reports whether node can leave the loop that it is in.
func jumps(node syntax.Node) (found bool) {
	syntax.Walk(node, func(n syntax.Node) bool {
		if cmd, ok := n.(*syntax.CallExpr); ok && len(cmd.Args) > 0 {
			found = found || match.Words("exit return break").Has(cmd.Args[0].Lit())
		}
		return !found
	})
	return found
}

// onlyShows reports whether a statement shows its input to a person, and does no more with it.
func onlyShows(s *syntax.Stmt) bool {
	c, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(c.Args) > 0 && match.Words("tee tail head cat less more").Has(c.Args[0].Lit())
}

func (r *reader) redirects(list []*syntax.Redirect, how Call) Call {
	for _, redirect := range list {
		target := r.word(redirect.Word)[0]
		if redirect.Hdoc != nil {
			r.Spelled = append(r.Spelled, Literal(redirect.Hdoc))
		}
		switch redirect.Op {
		case syntax.RdrIn:
			how.Stdin = target
		case syntax.RdrOut, syntax.AppOut, syntax.RdrAll:
			if target == "/dev/null" || path.Ext(target) == ".log" || redirect.N != nil && redirect.N.Value != "1" {
				continue
			}
			how.Observed = true
			if p, ok := Resolve(r.Dir, target); ok {
				r.Written[p] = true
			}
		}
	}
	return how
}

func (r *reader) assign(list []*syntax.Assign) {
	for _, a := range list {
		switch {
		case a.Array != nil:
			r.inside(a.Array, Call{})
		case a.Name != nil && a.Value != nil:
			r.Vars[a.Name.Value] = r.word(a.Value)
		}
	}
}

func (r *reader) simple(cmd *syntax.CallExpr, c Call) {
	r.assign(cmd.Assigns)
	spelled := len(r.Spelled)
	c.Dir, c.Args, c.Certain, c.Optional = r.Dir, r.words(cmd.Args), r.Certain, r.Optional
	if len(c.Args) == 0 {
		return
	}
	switch c.Name() {
	case "echo", "printf", "docker", "podman": // A container has folders of its own.
		r.Spelled = r.Spelled[:spelled]
	case "read":
		for _, name := range c.Args.Operands("") {
			r.Vars[name] = []string{contentsOf + c.Stdin + Unknown}
		}
	}
	if _, variable := cmd.Args[0].Parts[0].(*syntax.ParamExp); variable && strings.TrimSpace(c.Args[0]) != "" {
		c.Args = append(strings.Fields(c.Args[0]), c.Args[1:]...)
	}
	if c.Args[0] == "cd" || c.Args[0] == "pushd" {
		r.enter(c.Args)
	} else {
		r.Calls = append(r.Calls, c.Unwrap(r.Launchers, r.Exact))
	}
}

// enter follows a change of folder. One that only the shell can know is most
// often a script's way back to the root, so what follows is read, but is not Certain.
func (r *reader) enter(cd Command) {
	named := cd[len(cd)-1]
	r.Entered = append(r.Entered, named)
	dir, ok := Resolve(r.Dir, named)
	if ok && len(cd) > 1 {
		r.Dir = dir
	}
	r.Certain = r.Certain && ok && len(cd) == 2
}
