package roles

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// A use is what the checks' commands do with a file that they name.
type use struct {
	// examined means that one holds it to a literal, as "grep -q 42 answer.txt" does.
	examined bool
	// consulted means that one takes it for something else, and compared that it is a side of a diff.
	consulted, compared bool
}

func useOf(tr *ecosystem.Trace, p string) (u use) {
	for _, s := range tr.Steps {
		names := func(word string) bool { return wordNames(tr.Tree, s.Call, word, p) }
		switch held := slices.ContainsFunc(heldToLiteral(s.Call), names); {
		case s.Kind == ecosystem.TaskStep || s.Kind == ecosystem.InertStep:
		case held:
			u.examined = true
		case !slices.ContainsFunc(slices.Concat(s.Args[1:], []string{s.Stdin}, tr.NamedInline(s.Call)), names):
		case s.Kind == ecosystem.ReadingStep && onlyHoldsToLiterals(s.In):
			u.examined = true
		default:
			u.consulted, u.compared = true, u.compared || s.Name() == "diff" || s.Name() == "cmp"
		}
	}
	return u
}

// wordNames reports whether a word of a call stands for p, or for its text. It may
// be a glob, an option's value, or a path that starts with a variable. To a command
// that only reads, a folder stands for all that is in it.
func wordNames(t *ecosystem.Tree, c shell.Call, word, p string) bool {
	if file, ok := shell.ContentsIn(word); ok {
		word = file
	} else if strings.HasPrefix(word, "-") {
		_, word, _ = strings.Cut(word, "=")
	}
	q, ok := shell.Resolve(c.Dir, word)
	return ok && (slash.Matches(q, p) || q == p || c.OnlyReads() && slash.Within(p, q)) || !t.Has(q) && strings.HasSuffix(word, "/"+p)
}

var patternFileFlag = match.Regexp(`^(?:-[a-zA-Z]*f$|--file\b)`)

// heldToLiteral lists the words that a command holds to something which it spells out.
func heldToLiteral(c shell.Call) []string {
	operands := match.Filter(c.Args.Operands(""), func(arg string) bool { return arg != "]" && strings.Trim(arg, "!=") != "" })
	switch name := c.Name(); {
	case name == "test" || name == "[":
		if len(match.Filter(operands, func(arg string) bool { return !shell.Known(arg) })) <= 1 {
			return operands
		}
	case strings.HasSuffix(name, "grep") || name == "rg":
		if !c.Observed && len(operands) > 0 && shell.Known(operands[0]) && !slices.ContainsFunc(c.Args, patternFileFlag.Matches) {
			return append(operands[1:], c.Stdin)
		}
	}
	return nil
}

// onlyHoldsToLiterals reports whether nothing that a script reads can meet anything
// but a literal: it compares no two values, and no program's text flows through it.
func onlyHoldsToLiterals(script *shell.Script) bool {
	return len(script.Written) == 0 && !slices.ContainsFunc(script.Calls, func(c shell.Call) bool {
		computed := slices.ContainsFunc(c.Args, func(arg string) bool { return !shell.Known(arg) })
		switch {
		case c.Name() == "jq":
			return computed || len(c.Args.Operands("")) > 2
		case strings.HasSuffix(c.Name(), "grep") && c.Observed:
			return computed || slices.ContainsFunc(c.Args, patternFileFlag.Matches)
		case shell.Comparers.Has(c.Name()):
			return heldToLiteral(c) == nil
		case c.OnlyReads() || shell.Inert.Has(c.Name()):
			return false
		}
		return c.Observed || c.Fed || slices.ContainsFunc(c.Args, func(arg string) bool {
			_, contents := shell.ContentsIn(arg)
			return contents || strings.Contains(arg, shell.OutputOf)
		})
	})
}

// readsOnlyWhatItNames reports whether the checks start no program that could open other files.
func readsOnlyWhatItNames(tr *ecosystem.Trace) bool {
	return len(tr.Steps) > 0 && !slices.ContainsFunc(tr.Steps, func(s ecosystem.Step) bool {
		plain := s.Kind == ecosystem.ReadingStep && !slices.ContainsFunc(s.Args, func(arg string) bool { return !shell.Known(arg) })
		return !plain && s.Kind != ecosystem.InertStep
	})
}
