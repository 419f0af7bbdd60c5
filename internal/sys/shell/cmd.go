package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/sys/match"
)

// ForCmd rewrites a line that was written for a POSIX shell, as all detected commands are,
// so that cmd.exe can start it. It knows commands joined by && or ||, with variables in front
// of the last, quotes, /dev/null, and slashes in a program's path. A line that uses none of
// those, or anything else, is taken to be written for cmd.exe, and stays as it is.
func ForCmd(line string) string {
	file, err := Parse(line)
	if err != nil || len(file.Stmts) != 1 {
		return line
	}
	var w cmdWriter
	if rewritten := w.statement(file.Stmts[0], true); w.needed && !w.failed {
		return rewritten
	}
	return line
}

// A cmdWriter notes whether it has met something that only a POSIX shell understands, and
// something that it cannot carry over.
type cmdWriter struct{ needed, failed bool }

// statement sets variables only if it is the last, since cmd.exe would keep them for the next.
func (w *cmdWriter) statement(s *syntax.Stmt, last bool) string {
	w.failed = w.failed || s.Negated || s.Background || len(s.Redirs) > 0
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		w.failed = w.failed || IsPipe(cmd)
		return w.statement(cmd.X, false) + " " + cmd.Op.String() + " " + w.statement(cmd.Y, last)
	case *syntax.CallExpr:
		settings, words := w.call(cmd)
		if len(words) == 0 || len(settings) > 0 && !last {
			break
		}
		command := w.command(words)
		if len(settings) == 0 {
			return command
		}
		w.needed = true
		return "(" + strings.Join(append(settings, command), " && ") + ")"
	}
	w.failed = true
	return ""
}

// call parts a command from the variables in front of it, which may follow env.
func (w *cmdWriter) call(call *syntax.CallExpr) (settings, words []string) {
	for _, a := range call.Assigns {
		if w.failed = w.failed || a.Append || a.Array != nil || a.Name == nil; w.failed {
			return nil, nil
		}
		value := ""
		if a.Value != nil {
			value = w.text(a.Value.Parts, true)
		}
		settings = append(settings, w.set(a.Name.Value, value))
	}
	for _, word := range call.Args {
		words = append(words, w.text(word.Parts, false))
	}
	if len(words) < 2 || words[0] != "env" {
		return settings, words
	}
	for words = words[1:]; len(words) > 1; words = words[1:] {
		name, value, assigns := strings.Cut(words[0], "=")
		if words[0] == "-u" {
			words = words[1:]
			name = words[0]
		} else if !assigns {
			break
		}
		settings = append(settings, w.set(name, value))
	}
	w.failed = w.failed || len(words) > 0 && strings.HasPrefix(words[0], "-")
	return settings, words
}

func (w *cmdWriter) set(name, value string) string {
	w.failed = w.failed || strings.ContainsAny(name+value, "\"\n")
	if strings.HasSuffix(name, "PATH") && !drive.Matches(value) {
		value = strings.ReplaceAll(value, ":", ";")
	}
	return `set "` + name + "=" + value + `"`
}

var (
	drive      = match.Regexp(`(^|;)[A-Za-z]:[/\\]`)
	bareForCmd = match.Regexp(`^[\w./\\@:,+=*?~-]+$`)
	// beforeQuote finds each quote, and the end, with the backslashes before it.
	beforeQuote = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\\*)("|$)`) })
)

// text is a word without its quotes. Only a variable's value may name variables.
func (w *cmdWriter) text(parts []syntax.WordPart, isValue bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			// Each of these means something else to cmd.exe, for which it was likely written.
			w.failed = w.failed || strings.ContainsAny(part.Value, `\%^`)
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			w.needed, w.failed = true, w.failed || part.Dollar || strings.Contains(part.Value, "\n")
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(w.text(part.Parts, isValue))
		case *syntax.ParamExp:
			if w.failed = w.failed || !isValue || !part.Short; !w.failed {
				text.WriteString("%" + part.Param.Value + "%")
			}
		default:
			w.failed = true
		}
	}
	return text.String()
}

func (w *cmdWriter) command(words []string) string {
	w.needed = w.needed || strings.Contains(words[0], "/") || slices.Contains(words, "/dev/null")
	line := strings.ReplaceAll(words[0], "/", `\`)
	if !bareForCmd.Matches(line) {
		line = `"` + line + `"`
	}
	for _, word := range words[1:] {
		line += " " + argumentForCmd(word)
	}
	return line
}

// argumentForCmd quotes a word as Windows programs read their arguments, and then hides
// from cmd.exe all that it would act on.
func argumentForCmd(word string) string {
	switch {
	case word == "/dev/null":
		return "NUL"
	case bareForCmd.Matches(word):
		return word
	}
	quoted := `"` + beforeQuote().ReplaceAllStringFunc(word, func(found string) string {
		return strings.TrimSuffix(found, `"`) + strings.ReplaceAll(found, `"`, `\"`)
	}) + `"`
	var hidden strings.Builder
	for _, r := range quoted {
		if strings.ContainsRune(`"^&|<>()%`, r) {
			hidden.WriteByte('^')
		}
		hidden.WriteRune(r)
	}
	return hidden.String()
}
