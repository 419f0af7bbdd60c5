package ecosystem

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// These mark the parts of a word that are unknown, but whose origin is not.
const (
	// contentsOf, followed by a file's name and an Unknown, stands for something that the file holds.
	contentsOf = shell.Unknown + "<"
	// outputOf stands for what a program printed.
	outputOf = shell.Unknown + "|"
	homeMark = shell.Unknown + "~"
)

// contentsIn names the file from which a word takes text, if there is one.
func contentsIn(word string) (string, bool) {
	_, rest, found := strings.Cut(word, contentsOf)
	file, _, _ := strings.Cut(rest, shell.Unknown)
	return file, found && file != ""
}

// A call is one simple command.
type call struct {
	dir  string
	args shell.Command
	// launcher is what stood before args, as in "uv run python -m".
	launcher shell.Command
	stdin    string
	// observed means that something else reads its output.
	observed bool
	// tested means that something else acts on its exit status.
	tested bool
	// fed means that it reads another command's output.
	fed bool
}

func (c call) name() string { return c.args.Name() }

// onlyReads reports whether the program judges text or passes it along, and runs nothing.
func (c call) onlyReads() bool { return comparers.Has(c.name()) || textTools.Has(c.name()) }

// A script is what can be told of shell source without running it.
type script struct {
	calls     []call
	functions set
	// written are the files that it redirects output into, under the root.
	written set
	// entered are the folders that it changes to, as it names them.
	entered []string
	// spelled are its words that hold a slash, but for those that it only prints.
	spelled []string
}

type shellReader struct {
	script
	dir  string
	vars map[string][]string
}

// readShell reads source that runs in dir. self is the file that holds it, if any.
func readShell(source, dir, self string) (script, bool) {
	vars := map[string][]string{}
	if self != "" {
		vars["0"], vars["BASH_SOURCE"] = []string{"/" + rootMark + "/" + self}, []string{"/" + rootMark + "/" + self}
	}
	return readShellWith(source, dir, vars)
}

// readShellWith reads source that starts with these variables set.
func readShellWith(source, dir string, vars map[string][]string) (script, bool) {
	file, err := shell.Parse(source)
	if err != nil {
		return script{}, false
	}
	r := shellReader{script{functions: set{}, written: set{}}, dir, vars}
	r.statements(file.Stmts, call{})
	return r.script, true
}

// rootMark names the project's root in the absolute paths that a script computes.
const rootMark = "\x01"

// resolve turns a word into a path under the root.
func resolve(dir, word string) (string, bool) {
	p := join(dir, word)
	if rest, ok := strings.CutPrefix(word, "/"+rootMark); ok {
		p = join("." + rest)
	} else if word == "" || path.IsAbs(word) {
		return "", false
	}
	return p, shell.Known(p) && !escapes(p)
}

func escapes(p string) bool { return p == ".." || strings.HasPrefix(p, "../") }

func (r *shellReader) statements(list []*syntax.Stmt, how call) {
	for _, s := range list {
		r.statement(s, how)
	}
}

// subshell reads statements whose changes of folder do not last.
func (r *shellReader) subshell(list []*syntax.Stmt, how call) {
	dir := r.dir
	r.statements(list, how)
	r.dir = dir
}

func (r *shellReader) statement(s *syntax.Stmt, how call) {
	how.tested = how.tested || s.Negated
	how = r.redirects(s.Redirs, how)
	switch cmd := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		r.simple(cmd, how)
	case *syntax.BinaryCmd:
		left := how
		left.tested = how.tested || cmd.Op == syntax.OrStmt
		left.observed = how.observed || shell.IsPipe(cmd) && !onlyShows(cmd.Y)
		r.statement(cmd.X, left)
		how.fed = how.fed || shell.IsPipe(cmd)
		r.statement(cmd.Y, how)
	case *syntax.Subshell:
		r.subshell(cmd.Stmts, how)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			r.statements(cmd.Cond, call{tested: true, observed: how.observed})
			r.statements(cmd.Then, how)
		}
	case *syntax.ForClause:
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok {
			r.vars[loop.Name.Value] = r.words(loop.Items)
		}
		r.statements(cmd.Do, how)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			r.functions[cmd.Name.Value] = true
		}
		r.subshell([]*syntax.Stmt{cmd.Body}, call{})
	case *syntax.DeclClause:
		r.assign(cmd.Args)
	case *syntax.TestClause:
		r.calls = append(r.calls, call{dir: r.dir, args: append([]string{"test"}, r.inside(cmd, how)...)})
	default:
		r.inside(cmd, how)
	}
}

// inside reads the statements within a node, and returns its other words.
func (r *shellReader) inside(node syntax.Node, how call) []string {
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

const showers = match.Words("tee tail head cat less more")

func onlyShows(s *syntax.Stmt) bool {
	c, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(c.Args) > 0 && showers.Has(c.Args[0].Lit())
}

func (r *shellReader) redirects(list []*syntax.Redirect, how call) call {
	for _, redirect := range list {
		target := r.word(redirect.Word)[0]
		if redirect.Hdoc != nil {
			r.spelled = append(r.spelled, shell.Literal(redirect.Hdoc))
		}
		switch redirect.Op {
		case syntax.RdrIn:
			how.stdin = target
		case syntax.RdrOut, syntax.AppOut, syntax.RdrAll:
			if target == "/dev/null" || path.Ext(target) == ".log" || redirect.N != nil && redirect.N.Value != "1" {
				continue
			}
			how.observed = true
			if p, ok := resolve(r.dir, target); ok {
				r.written[p] = true
			}
		}
	}
	return how
}

func (r *shellReader) assign(list []*syntax.Assign) {
	for _, a := range list {
		if a.Name != nil && a.Value != nil {
			r.vars[a.Name.Value] = r.word(a.Value)
		}
	}
}

func (r *shellReader) simple(cmd *syntax.CallExpr, c call) {
	r.assign(cmd.Assigns)
	before := len(r.spelled)
	c.dir, c.args = r.dir, r.words(cmd.Args)
	if len(c.args) == 0 {
		return
	}
	switch c.name() {
	case "echo", "printf", "docker", "podman": // A container has folders of its own.
		r.spelled = r.spelled[:before]
	case "read":
		for _, name := range c.args.Operands("") {
			r.vars[name] = []string{contentsOf + c.stdin + shell.Unknown}
		}
	}
	if _, variable := cmd.Args[0].Parts[0].(*syntax.ParamExp); variable && strings.TrimSpace(c.args[0]) != "" {
		c.args = append(strings.Fields(c.args[0]), c.args[1:]...)
	}
	if c.args[0] == "cd" || c.args[0] == "pushd" {
		r.entered = append(r.entered, c.args[len(c.args)-1])
		if dir, ok := resolve(r.dir, c.args[len(c.args)-1]); ok && len(c.args) > 1 {
			r.dir = dir
		}
		return
	}
	r.calls = append(r.calls, unwrap(c))
}

func (r *shellReader) words(list []*syntax.Word) []string {
	var out []string
	for _, w := range list {
		out = append(out, r.word(w)...)
	}
	return out
}

// word gives at least one value: several where it holds a loop's variable.
func (r *shellReader) word(w *syntax.Word) []string {
	if w == nil {
		return []string{""}
	}
	values := r.parts(w.Parts)
	r.spelled = append(r.spelled, filter(values, func(value string) bool { return strings.Contains(value, "/") })...)
	return values
}

func (r *shellReader) parts(parts []syntax.WordPart) []string {
	const mostValues, longestValue = 32, 4096
	values := []string{""}
	for _, part := range parts {
		var next []string
		for _, tail := range r.part(part) {
			for _, head := range values {
				if len(next) < mostValues && len(head)+len(tail) < longestValue {
					next = append(next, head+tail)
				}
			}
		}
		if values = next; len(values) == 0 {
			values = []string{shell.Unknown}
		}
	}
	return values
}

func (r *shellReader) part(part syntax.WordPart) []string {
	switch part := part.(type) {
	case *syntax.Lit:
		return []string{part.Value}
	case *syntax.SglQuoted:
		return []string{part.Value}
	case *syntax.DblQuoted:
		return r.parts(part.Parts)
	case *syntax.ParamExp:
		return r.parameter(part)
	case *syntax.CmdSubst:
		return []string{r.substitute(part.Stmts)}
	case *syntax.ProcSubst:
		return []string{shell.Unknown + r.substitute(part.Stmts)}
	}
	return []string{shell.Unknown}
}

func (r *shellReader) parameter(p *syntax.ParamExp) []string {
	if p.Param == nil {
		return []string{shell.Unknown}
	}
	values := r.vars[p.Param.Value]
	switch {
	case p.Param.Value == "PWD":
		return []string{"/" + rootMark + "/" + r.dir}
	case p.Exp == nil && len(values) > 0:
		return values
	case p.Exp == nil && p.Param.Value == "HOME":
		return []string{homeMark}
	case p.Exp == nil:
	case p.Exp.Op == syntax.DefaultUnsetOrNull || p.Exp.Op == syntax.DefaultUnset:
		if len(values) > 0 {
			return values
		}
		return r.word(p.Exp.Word)
	case p.Exp.Op == syntax.RemSmallSuffix && len(values) > 0 && r.word(p.Exp.Word)[0] == "/*":
		return []string{path.Dir(values[0])}
	case p.Exp.Op == syntax.RemSmallSuffix && len(values) > 0:
		if rest, ok := strings.CutSuffix(values[0], r.word(p.Exp.Word)[0]); ok {
			return []string{rest}
		}
	}
	return []string{shell.Unknown}
}

// substitute reads a command substitution, and knows the result of the idioms
// by which a script finds its own folder.
func (r *shellReader) substitute(list []*syntax.Stmt) string {
	dir, before := r.dir, len(r.calls)
	defer func() { r.dir = dir }()
	r.statements(list, call{observed: true})
	if len(r.calls) == before {
		return shell.Unknown
	}
	last := r.calls[len(r.calls)-1]
	operand := last.args[len(last.args)-1]
	switch last.name() {
	case "dirname":
		if shell.Known(operand) {
			return path.Dir(operand)
		}
	case "realpath", "readlink":
		return operand
	case "pwd":
		return "/" + rootMark + "/" + r.dir
	case "git":
		if operand == "--show-toplevel" {
			return "/" + rootMark
		}
	}
	switch first := r.calls[before]; {
	case slices.ContainsFunc(r.calls[before:], func(c call) bool { return !c.onlyReads() && !inert.Has(c.name()) && c.name() != "awk" }):
		return outputOf
	case first.onlyReads() || first.name() == "awk":
		return contentsOf + cmp.Or(first.stdin, first.args[len(first.args)-1]) + shell.Unknown
	}
	return shell.Unknown
}
