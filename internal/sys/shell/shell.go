// Package shell reads shell source without running it: the commands in it, their
// words, and the launchers in front of a program. It does no I/O.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/sys/match"
)

// Unknown stands for the part of a word that only running the shell would tell.
const Unknown = "\x00"

// UnknownVariable is what Parse takes for an Unknown part of a word.
const UnknownVariable = "${unknown}"

// Parse reads source as bash would.
func Parse(source string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(source), "")
}

// Literal is a word without its quotes, and with Unknown for each expansion.
func Literal(word *syntax.Word) string { return literal(word.Parts) }

func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts))
		default:
			text.WriteString(Unknown)
		}
	}
	return text.String()
}

// Known reports whether a word needs no expanding.
func Known(word string) bool { return !strings.Contains(word, Unknown) }

// CommandOf gives the Literal of each word. It is empty for a bare assignment.
func CommandOf(call *syntax.CallExpr) Command {
	words := make(Command, len(call.Args))
	for i, word := range call.Args {
		words[i] = Literal(word)
	}
	return words
}

// IsPipe reports whether cmd joins two commands with a pipe.
func IsPipe(cmd syntax.Command) bool {
	binary, ok := cmd.(*syntax.BinaryCmd)
	return ok && (binary.Op == syntax.Pipe || binary.Op == syntax.PipeAll)
}

// IsShell reports whether a program, by its name or path, is a POSIX shell.
func IsShell(program string) bool { return match.Words("sh bash dash zsh ksh").Has(Name(program)) }

var (
	plainWord     = match.Regexp(`^[\w./@-]+$`)
	plainArgument = match.Regexp(`^[\w./@:,+=-]+$`)
)

// Quote writes a word so that any POSIX shell reads it back.
func Quote(word string) string {
	if plainWord.Matches(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Join writes a command as one would type it.
func Join(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		if words[i] = word; i == 0 || !plainArgument.Matches(word) {
			words[i] = Quote(word)
		}
	}
	return strings.Join(words, " ")
}
