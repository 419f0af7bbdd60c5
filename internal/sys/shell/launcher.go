package shell

import (
	"slices"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// A Launcher is a program that runs the rest of its command line, as "env A=1" does.
type Launcher struct {
	// Names are programs, each with its verb if it needs one, as in "tool:run".
	Names match.Words
	// Valued are their options that take a value.
	Valued match.Words
	// Length stands in for Names and Valued where those cannot describe it. It
	// counts the launcher's words, and gives 0 for any other command.
	Length func(Command) int
	// Direct means that it is sure to start the rest, from the project's own
	// tools and with the environment that it was given.
	Direct bool
}

var systemLaunchers = []Launcher{
	{Names: "exec time nohup", Direct: true},
	{Names: "env", Valued: "-u --unset", Direct: true},
	{Names: "nice", Valued: "-n", Direct: true},
	{Names: "timeout", Valued: "-s -k --signal --kill-after", Direct: true},
	{Names: "command"},
	{Names: "xargs", Valued: "-n -s -I -P -L"},
	{Names: "xvfb-run", Valued: "-n -s -e"},
	{Names: "dotenv", Valued: "-e"},
}

var launcherArgument = match.Regexp(`^(?:-|\w+=|[\d.]+[smhd]?$)`)

func (l Launcher) length(c Command) (n int) {
	switch {
	case l.Length != nil:
		return l.Length(c)
	case c.Name() == "command" && c.Has("-v"):
		return 0
	case l.Names.Has(c.Name()):
		n = 1
	case len(c) > 1 && l.Names.Has(c.Name()+":"+c[1]):
		n = 2
	default:
		return 0
	}
	for ; n < len(c) && launcherArgument.Matches(c[n]); n++ {
		if l.Valued.Has(c[n]) {
			n++
		}
	}
	return n
}

// Unwrap moves launchers from Args to Launcher, so that Args is the command
// that does the work. It knows more besides those of any Unix system.
func (c Call) Unwrap(more []Launcher, onlyDirect bool) Call {
	for _, known := range [][]Launcher{systemLaunchers, more} {
		for _, l := range known {
			n := l.length(c.Args)
			if n == 0 || n >= len(c.Args) || onlyDirect && !l.Direct {
				continue
			}
			head := c.Args[:n]
			for _, dir := range head.Values("--directory") {
				c.Dir = slash.Join(c.Dir, dir)
			}
			c.Launcher, c.Via, c.Args = slices.Concat(c.Launcher, head), slices.Concat(c.Via, head[:1]), c.Args[n:]
			return c.Unwrap(more, onlyDirect)
		}
	}
	return c
}
