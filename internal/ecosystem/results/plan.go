package results

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A plan is what can be told about a command by reading it, and the scripts
// and recipes that it names.
type plan struct {
	calls []call
	// text is every command and script that was read.
	text strings.Builder
	env  environ
	// followed guards against scripts that name each other.
	followed map[string]bool
}

// A call is one program with its arguments, launchers such as env and npx
// removed. A word that only the shell can know is shell.Unknown.
type call struct {
	args shell.Command
	via  []string
	scope
	// followed says that the script it names was read into the plan.
	followed bool
}

// A scope is the circumstances in which a piece of shell runs.
type scope struct {
	dir string
	// certain says that it runs whenever the command succeeds, and optional
	// that the command provides for its failure.
	certain, optional bool
	// scripted says that it stands in a script file, not in the command or a task.
	scripted bool
}

// unsure is the scope of what may not run, and may fail.
func (s scope) unsure() scope {
	s.certain, s.optional = false, true
	return s
}

const maxFollowed = 200

func (c call) program() string { return c.args.Name() }

func readPlan(command, dir string, env environ) *plan {
	p := &plan{env: env, followed: map[string]bool{}}
	p.shell(command, scope{dir: dir, certain: true})
	return p
}

func (p *plan) mentions(form *match.Pattern) bool { return form.Matches(p.text.String()) }

func (p *plan) uses(programs ...string) bool {
	return slices.ContainsFunc(p.calls, func(c call) bool { return c.is(programs...) })
}

func (c call) is(programs ...string) bool {
	return slices.Contains(programs, c.program()) || slices.ContainsFunc(c.via, func(v string) bool { return slices.Contains(programs, shell.Name(v)) })
}

// enter reports whether the script with this key is still to be read.
func (p *plan) enter(key ...string) bool {
	id := strings.Join(key, "\x00")
	if p.followed[id] || len(p.followed) >= maxFollowed {
		return false
	}
	p.followed[id] = true
	return true
}

func (p *plan) shell(source string, in scope) {
	p.text.WriteString(source + "\n")
	file, err := shell.Parse(source)
	if err != nil {
		p.calls = append(p.calls, call{args: []string{shell.Unknown}, scope: in})
		return
	}
	p.statements(file.Stmts, &in)
}

func (p *plan) statements(list []*syntax.Stmt, in *scope) {
	for _, stmt := range list {
		p.statement(stmt, in)
	}
}

func (p *plan) statement(stmt *syntax.Stmt, in *scope) {
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		p.possibly(cmd, *in)
		p.simple(shell.CommandOf(cmd), in)
	case *syntax.Block:
		p.statements(cmd.Stmts, in)
	case *syntax.Subshell:
		inner := *in
		p.statements(cmd.Stmts, &inner)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			p.statement(cmd.Stmt, in)
		}
	case *syntax.BinaryCmd:
		p.binary(cmd, in)
	default:
		p.possibly(cmd, in.unsure())
		in.certain = in.certain && !mayLeave(cmd)
	}
}

func (p *plan) binary(cmd *syntax.BinaryCmd, in *scope) {
	if cmd.Op != syntax.OrStmt {
		p.statement(cmd.X, in)
		p.statement(cmd.Y, in)
		in.certain = in.certain && !mayLeave(cmd.Y)
		return
	}
	left, chained := cmd.X.Cmd.(*syntax.BinaryCmd)
	first := in.unsure()
	first.certain = in.certain && (!chained || left.Op != syntax.AndStmt)
	p.statement(cmd.X, &first)
	p.statement(cmd.Y, new(in.unsure()))
	in.dir, in.certain = first.dir, in.certain && !mayLeave(cmd.Y)
}

// possibly reads the statements nested in node, none of which is sure to run.
func (p *plan) possibly(node syntax.Node, in scope) {
	in.certain = false
	syntax.Walk(node, func(n syntax.Node) bool {
		stmt, ok := n.(*syntax.Stmt)
		if ok {
			p.statement(stmt, &in)
		}
		return !ok
	})
}

// mayLeave reports whether node can end its script with success.
func mayLeave(node syntax.Node) (leaves bool) {
	syntax.Walk(node, func(n syntax.Node) bool {
		if cmd, ok := n.(*syntax.CallExpr); ok && len(cmd.Args) > 0 {
			args := shell.CommandOf(cmd)
			leaves = leaves || args[0] == "exec" || args[0] == "exit" && (len(args) == 1 || args[1] == "0" || args[1] == shell.Unknown)
		}
		return !leaves
	})
	return leaves
}

func (p *plan) simple(args shell.Command, in *scope) {
	c := call{scope: *in}
	if c.args, c.via = unwrap(args); len(c.args) == 0 {
		return
	}
	switch name := c.program(); {
	case name == "cd" || name == "pushd":
		// A folder that only the shell can know is most often the script's
		// way back to the root. What follows is read, but not relied on.
		if len(c.args) == 2 && shell.Known(c.args[1]) {
			in.dir = from(in.dir, c.args[1])
		} else {
			in.certain = false
		}
	case shell.Managers.Has(name):
		c.followed = p.packageManager(c)
	case shell.DialectOf(c.args) != "":
		c.followed = p.recipes(c)
	case shell.IsShell(name) || name == "." || name == "source":
		c.followed = p.interpreter(c)
	default:
		c.followed = strings.Contains(c.args[0], "/") && p.script(c.args[0], c.scope, true)
	}
	p.calls = append(p.calls, c)
}

func (p *plan) interpreter(c call) bool {
	i := 1 + slices.IndexFunc(c.args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") && arg != "pipefail" })
	if i == 0 {
		return false
	}
	options := strings.Join(c.args[1:i], "")
	if strings.Contains(options, "l") || strings.Contains(strings.ReplaceAll(options, "pipefail", ""), "n") {
		c.certain = false
	}
	if strings.HasSuffix(options, "c") {
		p.shell(strings.ReplaceAll(c.args[i], shell.Unknown, shell.UnknownVariable), c.scope)
		return true
	}
	return p.script(c.args[i], c.scope, false)
}

var shellShebang = match.Regexp(`^#!.*\b(?:ba|da|z|k)?sh\b`)

// script follows a shell script of the project's. Programs that a package
// manager installed are not the project's.
func (p *plan) script(name string, in scope, executed bool) bool {
	path := from(in.dir, name)
	source := readText(path)
	if source == "" || executed && (!shellShebang.Matches(source) && !strings.HasSuffix(name, ".sh") || strings.Contains(name, "/.bin/")) {
		return false
	}
	if in.scripted = true; p.enter(path) {
		p.shell(source, in)
	}
	return true
}

// unwrap sets aside the launchers that are sure to start what follows them.
func unwrap(args shell.Command) (rest shell.Command, via []string) {
	for len(args) > 0 {
		n, direct := args.Launcher()
		if !direct {
			break
		}
		via, args = append(via, args[0]), args[n:]
	}
	return args, via
}
