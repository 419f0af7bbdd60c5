// Package cli is the command line: flags, printing and exit codes. It makes no
// decisions of its own.
package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"loopproof/internal/home"
)

// version is set by the release build.
var version = "0.1.0-dev"

// An app is one invocation.
type app struct {
	json    bool
	workdir string
	runID   string
	// store is the address of the shared store, or "" for the local one.
	store string

	// started is set once a command is past its flags and arguments.
	started bool
	// home is the state, once a command has opened it.
	home *home.Home
}

// Main runs the command line, and returns the exit code.
func Main(args []string) int {
	ctx, stop := interruptible()
	defer stop()
	a := &app{}
	var result reply
	root := a.root(args, &result)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		a.json, err = asksForJSON(args), usageError{err}
	}
	if a.home != nil {
		// Every write was durable when it returned.
		_ = a.home.Close()
	}
	return a.conclude(cmd, result, err)
}

// interruptible ends the context on the first signal. A second one kills us,
// and the supervisors then end what we started.
func interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	// A reader of our progress who goes away must not end the run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// asksForJSON finds --json in arguments that could not be parsed.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// A command is a cobra command whose work gives a reply.
type command struct {
	*cobra.Command
	run func(ctx context.Context, args []string) (reply, error)
	sub []command
}

// The commands of these groups use only the local state, and so never wait on a network.
const (
	judging     = "Judging a change:"
	insideAgent = "Inside your agent:"
)

func (a *app) root(args []string, result *reply) *cobra.Command {
	root := &cobra.Command{
		Use:   "loopproof",
		Short: "Make AI agents prove their work",
		Long: "loopproof runs a project's own checks, binds each result to the exact files it ran on,\n" +
			"and lets work end only when fresh evidence holds.",
		Example:       "  loopproof demo\n  loopproof run \"fix the failing test\"\n  loopproof verify --base origin/main",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON object on stdout, failures included")
	root.PersistentFlags().StringVar(&a.workdir, "workdir", "", "the project's `folder` (default: found from the current one)")
	root.PersistentFlags().StringVar(&a.runID, "run-id", "", "the run's `id` (default: a new one for run, else the project's latest)")
	root.PersistentFlags().StringVar(&a.store, "store", "", "keep runs and allowances in the PostgreSQL at this `address` (default: $"+storeVar+")")
	// An agent waits for a hook at every step, so that one skips building the rest.
	if len(args) > 0 && args[0] == "hook" {
		root.AddCommand(a.bind(a.hookCommand(), result))
		return root
	}
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []command
	}{
		{"Unattended runs:", slices.Concat([]command{a.demoCommand(), a.runCommand()}, a.budgetCommands())},
		{"Results and decisions:", append(a.recordCommands(), a.gcCommand())},
		{"Teams and CI:", a.teamCommands()},
		{judging, slices.Concat([]command{a.verifyCommand(), a.statusCommand(), a.doctorCommand()}, a.browserCommands())},
		{insideAgent, a.turnCommands()},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, c := range group.commands {
			c.GroupID = group.title
			root.AddCommand(a.bind(c, result))
		}
	}
	return root
}

func (a *app) bind(c command, result *reply) *cobra.Command {
	if c.run != nil {
		c.RunE = func(cmd *cobra.Command, args []string) (err error) {
			a.started = true
			if err = a.chooseStore(cmd); err == nil {
				*result, err = c.run(cmd.Context(), args)
			}
			if a.store != "" {
				return a.explainShared(cmd.Context(), err)
			}
			return err
		}
	}
	for _, sub := range c.sub {
		c.AddCommand(a.bind(sub, result))
	}
	return c.Command
}
