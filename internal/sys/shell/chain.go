package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/sys/match"
)

// A Link is one of the commands in "a && b && c".
type Link struct {
	Text string
	// Plain means that it starts one program, whose exit status is the link's, and
	// that it changes nothing in the shell.
	Plain bool
}

// Chain splits a line of source at each &&. It gives nil for anything but one such list.
func Chain(source string) []Link {
	file, err := Parse(source)
	if err != nil || len(file.Stmts) != 1 || file.Stmts[0].Background || strings.Contains(source, "<<") {
		return nil
	}
	return linksOf(file.Stmts[0], source)
}

func linksOf(s *syntax.Stmt, source string) []Link {
	if list, ok := s.Cmd.(*syntax.BinaryCmd); ok && list.Op == syntax.AndStmt {
		return append(linksOf(list.X, source), linksOf(list.Y, source)...)
	}
	end := s.End()
	if s.Semicolon.IsValid() {
		end = s.Semicolon
	}
	return []Link{{Text: source[s.Pos().Offset():end.Offset()], Plain: isPlain(s)}}
}

func isPlain(s *syntax.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || s.Negated || len(call.Args) == 0 {
		return false
	}
	return !match.Words(". source eval exec exit cd pushd popd set export unset trap").Has(Literal(call.Args[0]))
}
