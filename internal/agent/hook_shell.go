package agent

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// hidesStatus says why exit 0 from a command line would not show that
// everything in it succeeded. It is "" if it would.
func hidesStatus(line string) string { return shellOptions{}.script(line) }

// shellOptions are `set -e` and `set -o pipefail`, which keep a failure from
// being lost. Its methods return a reason as hidesStatus does.
type shellOptions struct{ errexit, pipefail bool }

func (o shellOptions) script(line string) string {
	file, err := shell.Parse(line)
	if err != nil {
		return "it could not be read as a shell command"
	}
	return o.list(file.Stmts)
}

func (o *shellOptions) list(all []*syntax.Stmt) string {
	for i, s := range all {
		if reason := o.statement(s); reason != "" {
			return reason
		}
		// Even under errexit, the shell goes on after a chain that broke off.
		_, simple := s.Cmd.(*syntax.CallExpr)
		if stops := o.errexit && (simple || shell.IsPipe(s.Cmd)); i < len(all)-1 && !stops && !isSetup(s) {
			return "a later command hides an earlier one's exit status; join them with &&"
		}
	}
	return ""
}

func (o *shellOptions) statement(s *syntax.Stmt) string {
	switch {
	case s.Background || s.Coprocess:
		return InBackground
	case s.Negated:
		return "! turns its exit status round"
	}
	switch cmd := s.Cmd.(type) {
	case nil, *syntax.TestClause, *syntax.ArithmCmd:
		return ""
	case *syntax.DeclClause:
		return substitution(cmd)
	case *syntax.CallExpr:
		return cmp.Or(o.command(cmd), hereScript(cmd, s.Redirs))
	case *syntax.BinaryCmd:
		return o.binary(cmd)
	case *syntax.Block:
		return o.list(cmd.Stmts)
	case *syntax.Subshell:
		inner := *o
		return inner.list(cmd.Stmts)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return o.statement(cmd.Stmt)
		}
	}
	return "a loop, condition or function hides its exit status"
}

func (o *shellOptions) binary(cmd *syntax.BinaryCmd) string {
	switch {
	case cmd.Op == syntax.OrStmt:
		return "|| hides its exit status"
	case shell.IsPipe(cmd) && !o.pipefail:
		return "a pipe hides its exit status"
	}
	// The shell ignores errexit on the left of a chain.
	left := shellOptions{pipefail: o.pipefail}
	if reason := left.statement(cmd.X); reason != "" {
		return reason
	}
	if !shell.IsPipe(cmd) {
		o.pipefail = left.pipefail
	}
	return o.statement(cmd.Y)
}

func (o *shellOptions) command(cmd *syntax.CallExpr) string {
	words := shell.CommandOf(cmd)
	if len(words) == 0 || match.Words("echo printf true : cat").Has(words[0]) {
		return substitution(cmd)
	}
	if words[0] == "set" {
		o.set(words[1:])
		return ""
	}
	if match.Words("eval trap nohup setsid daemon").Has(words[0]) || words[0] == "find" && slices.Contains(words, "-exec") {
		return words[0] + " hides its exit status"
	}
	// A shell may stand behind wrappers: env, timeout, xargs, loopproof exec.
	i := slices.IndexFunc(words, shell.IsShell)
	for j := i + 1; i >= 0 && j < len(words)-1; j++ {
		if flag := words[j]; strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "--") && strings.Contains(flag, "c") {
			return innerScript(words[i+1:j+1], words[j+1])
		}
	}
	return ""
}

// hereScript follows a shell that is given its script in a here-document.
func hereScript(cmd *syntax.CallExpr, redirects []*syntax.Redirect) string {
	words := shell.CommandOf(cmd)
	i := slices.IndexFunc(words, shell.IsShell)
	if i < 0 || slices.ContainsFunc(words[i+1:], func(word string) bool { return !strings.HasPrefix(word, "-") && word != "pipefail" }) {
		return ""
	}
	for _, r := range redirects {
		if r.Op == syntax.WordHdoc || r.Hdoc != nil {
			return innerScript(words[i+1:], shell.Literal(cmp.Or(r.Hdoc, r.Word)))
		}
	}
	return ""
}

func innerScript(flags []string, script string) string {
	if script == "" || !shell.Known(script) {
		return "the script that it runs cannot be read"
	}
	var inner shellOptions
	inner.set(flags)
	return inner.script(script)
}

func (o *shellOptions) set(args []string) {
	on := false
	for _, arg := range args {
		flags := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") || strings.HasPrefix(arg, "+")
		if flags {
			on = arg[0] == '-'
		}
		switch {
		case arg == "pipefail":
			o.pipefail = on
		case arg == "errexit" || flags && strings.Contains(arg, "e"):
			o.errexit = on
		}
	}
}

// substitution looks for $(...) or <(...) in a command such as echo, which
// succeeds even if what runs in its arguments fails.
func substitution(cmd syntax.Node) (reason string) {
	syntax.Walk(cmd, func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			reason = "a substitution hides its exit status"
		}
		return reason == ""
	})
	return reason
}

// isSetup reports whether a statement only prepares for the next, as cd does, so
// that its own exit status does not matter.
func isSetup(s *syntax.Stmt) bool {
	switch cmd := s.Cmd.(type) {
	case *syntax.DeclClause:
		return true
	case *syntax.CallExpr:
		words := shell.CommandOf(cmd)
		return len(words) == 0 || match.Words("cd set unset echo printf sleep mkdir").Has(words[0])
	}
	return false
}

// onlyRunsLoopproof reports whether a line does nothing but run loopproof, which
// records its own evidence. It is false for a `loopproof exec` whose output names
// no evidence: a sandbox kept that one from recording, so the hook must.
func onlyRunsLoopproof(line, output string) bool {
	file, err := shell.Parse(line)
	if err != nil || !strings.Contains(line, "loopproof") {
		return false
	}
	ours, others := false, false
	syntax.Walk(file, func(n syntax.Node) bool {
		if cmd, ok := n.(*syntax.CallExpr); ok && len(cmd.Args) > 0 {
			words := shell.CommandOf(cmd)
			recorded := !slices.Contains(words, "exec") || strings.Contains(output, "loopproof: ev_")
			mine := words.Name() == "loopproof" && recorded
			ours, others = ours || mine, others || !mine && words[0] != "cd"
		}
		return true
	})
	return ours && !others
}

// onlyReads reports whether a command line is made of nothing but the common
// ways to read a project. Some hosts read files only through their shell.
func onlyReads(line string) bool {
	file, err := shell.Parse(line)
	if err != nil {
		return false
	}
	reads := true
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			reads = reads && !n.Background && !n.Coprocess
		case *syntax.Redirect:
			target := shell.Literal(n.Word)
			reads = reads && (n.Op == syntax.RdrIn || target == "/dev/null" || n.Op == syntax.DplOut && match.Words("1 2").Has(target))
		case *syntax.CallExpr:
			reads = reads && isReadCommand(shell.CommandOf(n))
		}
		return reads
	})
	return reads
}

func isReadCommand(words []string) bool {
	if len(words) == 0 {
		return true
	}
	given := func(prefixes ...string) bool {
		return slices.ContainsFunc(words[1:], func(word string) bool { return match.HasAnyPrefix(word, prefixes...) })
	}
	switch words[0] {
	case "git":
		return len(words) > 1 && match.Words("status log diff show blame grep ls-files rev-parse").Has(words[1]) && !given("--output")
	case "sed":
		return slices.Contains(words, "-n") && !given("-i", "--in-place")
	case "find":
		return !given("-exec", "-ok", "-delete", "-fprint", "-fls")
	}
	return match.Words("cat cd cut diff echo grep head ls nl pwd rg stat tail wc").Has(words[0])
}

// mayDetach reports whether a line may leave a process running. It errs towards
// true: it also sees an & or a nohup in a quoted script.
func mayDetach(line string) bool {
	return strings.Contains(strings.NewReplacer("&&", "", ">&", "", "<&", "", "&>", "", "|&", "").Replace(line), "&") ||
		slices.ContainsFunc(strings.Fields(line), func(word string) bool { return match.Words("nohup setsid daemon coproc").Has(word) })
}
