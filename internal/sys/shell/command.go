package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A Command is a program and its arguments. Its methods need the program.
type Command []string

// Name is a program without its folder or ".exe".
func Name(program string) string { return strings.TrimSuffix(filepath.Base(program), ".exe") }

// Name is the name of the command's program.
func (c Command) Name() string { return Name(c[0]) }

// Has reports whether any of args is among the arguments.
func (c Command) Has(args ...string) bool {
	return slices.ContainsFunc(c[1:], func(arg string) bool { return slices.Contains(args, arg) })
}

// Operands are the arguments that are neither flags nor the values of the given flags.
func (c Command) Operands(valued match.Words) []string {
	var operands []string
	for i := 1; i < len(c); i++ {
		if valued.Has(c[i]) {
			i++
		} else if !strings.HasPrefix(c[i], "-") {
			operands = append(operands, c[i])
		}
	}
	return operands
}

// Values are those given to any of the flags, as "-f x" or "-f=x".
func (c Command) Values(flags ...string) []string {
	var values []string
	for i, arg := range c {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(flags, name):
		case joined:
			values = append(values, value)
		case i+1 < len(c):
			values = append(values, c[i+1])
		}
	}
	return values
}

// BeforeDashes is the command up to any "--", after which no option is its own.
func (c Command) BeforeDashes() Command {
	if i := slices.Index(c, "--"); i > 0 {
		return c[:i]
	}
	return c
}

// OnlyOptions reports whether each option before any "--" matches allowed.
func (c Command) OnlyOptions(allowed *match.Pattern) bool {
	return !slices.ContainsFunc(c.BeforeDashes(), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return !IsOperand(name) && !allowed.Matches(name)
	})
}

// IsOperand reports whether an argument is not an option.
func IsOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

// Programs of any Unix system, by what they can do to a check.
const (
	// Inert programs neither check nor run anything of the project's.
	Inert = match.Words("echo printf true : set export exit pwd mkdir rm touch cp mv sleep dirname basename popd trap unset mktemp command which tee")
	// Comparers judge what they are given, and run nothing.
	Comparers = match.Words("test [ grep egrep fgrep rg diff cmp jq sha256sum shasum md5sum")
	// textTools only pass text along.
	textTools = match.Words("cat head tail sort uniq wc tr cut sed find ls read false")
)
