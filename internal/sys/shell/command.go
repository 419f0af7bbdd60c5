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

// launchers run the rest of their command line.
var launchers = []struct {
	// names are programs, each with its verb if it needs one. valued are their
	// options that take a value.
	names, valued match.Words
	direct        bool
}{
	{"exec time nohup cross-env bunx bun:x yarn:exec pnpm:exec poetry:run pdm:run pipenv:run", "", true},
	{"env", "-u --unset", true},
	{"nice", "-n", true},
	{"timeout", "-s -k --signal --kill-after", true},
	{"npx npm:exec", "-p --package", true},
	{"c8 nyc", "-r -x -n -o --reporter --include --exclude --lines --branches --functions --statements", true},
	{"uv:run", "-p --python --with --extra --group --package --project --directory --env-file", true},
	{"command corepack hatch:run bundle:exec go:tool", "", false},
	{"pnpx pnpm:dlx yarn:dlx uvx pipx:run", "-p --package --python --from --with --spec", false},
	{"xargs", "-n -s -I -P -L", false},
	{"xvfb-run", "-n -s -e", false},
	{"dotenv", "-e", false},
	{"coverage:run", "--source --rcfile --include --omit", false},
}

var launcherArgument = match.Regexp(`^(?:-|\w+=|[\d.]+[smhd]?$)`)

// Launcher counts the words of a program that only starts another, such as
// "env A=1" or "uv run --frozen". A direct one is sure to start it, from the
// project's own tools and with the environment that it was given.
func (c Command) Launcher() (n int, direct bool) {
	if c.Name() == "command" && c.Has("-v") {
		return 0, false
	}
	for _, l := range launchers {
		switch {
		case l.names.Has(c.Name()):
			n = 1
		case len(c) > 1 && l.names.Has(c.Name()+":"+c[1]):
			n = 2
		default:
			continue
		}
		for ; n < len(c) && launcherArgument.Matches(c[n]); n++ {
			if l.valued.Has(c[n]) {
				n++
			}
		}
		return min(n, len(c)), l.direct
	}
	return 0, false
}
