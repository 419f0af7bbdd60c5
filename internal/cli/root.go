package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A command is a cobra command whose work gives a reply. One with no work of
// its own only holds others.
type command struct {
	*cobra.Command
	run func(ctx context.Context, args []string) (reply, error)
	sub []command
}

// The commands of these groups use only the local state, and so never wait on a network.
const (
	insideAgent = "Inside your agent"
	judging     = "Judging a change"
)

// A group is a section of the help.
type group struct {
	name, example string
	commands      []command
}

// groups lists every command. The three doors come first.
func (a *app) groups() []group {
	return []group{
		{"Unattended runs", `run "fix the failing test" --budget-usd 5`, slices.Concat([]command{a.demoCommand(), a.runCommand()}, a.budgetCommands())},
		{insideAgent, "init --agent claude", a.turnCommands()},
		{judging, "verify --base origin/main", slices.Concat([]command{a.verifyCommand(), a.statusCommand(), a.doctorCommand()}, a.browserCommands())},
		{"Results and decisions", "promote --branch fix-rounding", append(a.recordCommands(), a.gcCommand())},
		{"Teams and CI", "worker --concurrency 2", a.teamCommands()},
	}
}

// Commands returns the tree of commands, from which the manual is made.
func Commands() *cobra.Command { return new(app).root(nil, new(reply)) }

func (a *app) root(args []string, result *reply) *cobra.Command {
	root := a.bind(a.rootCommand(), result)
	// An agent waits for a hook at every step, so that one skips building the rest.
	if len(args) > 0 && args[0] == "hook" {
		root.AddCommand(a.bind(a.hookCommand(), result))
		return root
	}
	cobra.EnableCommandSorting = false
	for _, g := range a.groups() {
		root.AddGroup(&cobra.Group{ID: g.name, Title: fmt.Sprintf("%s, as in `loopproof %s`:", g.name, g.example)})
		for _, c := range g.commands {
			c.GroupID = g.name
			root.AddCommand(a.bind(c, result))
		}
	}
	root.AddCommand(a.bind(completionCommand(root), result))
	refuseUnknownTopics(root)
	return root
}

func (a *app) rootCommand() command {
	cmd := &cobra.Command{
		Use:   "loopproof",
		Short: "Make AI agents prove their work",
		Long: "loopproof runs a project's own checks, binds each result to the exact files it ran on,\n" +
			"and lets work end only when fresh evidence holds. New here? The demo is offline, and takes seconds.",
		Example:           "  loopproof demo",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	f := cmd.PersistentFlags()
	f.BoolVar(&a.json, "json", false, "print one JSON object on stdout, failures included")
	f.StringVar(&a.workdir, "workdir", "", "the project's `folder` (default: found from the current one)")
	f.StringVar(&a.runID, "run-id", "", "the run's `id` (default: a new one for run, else the project's latest)")
	f.StringVar(&a.store, "store", "", "keep runs and allowances in the PostgreSQL at this `address` (default: $"+storeVar+")")
	// Cobra's own flag would not answer in JSON.
	wantsVersion := cmd.Flags().Bool("version", false, "print the version")
	return command{Command: cmd, run: func(context.Context, []string) (reply, error) {
		switch {
		case *wantsVersion:
			return &envelope{raw: "loopproof " + version + "\n"}, nil
		case a.json:
			return nil, usagef("name a command")
		}
		return nil, cmd.Help()
	}}
}

// refuseUnknownTopics makes help for a command that does not exist a usage error.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Short = "Explain a command, with its flags and examples"
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
}

func (a *app) bind(c command, result *reply) *cobra.Command {
	if c.run == nil {
		// Left alone, cobra would answer a misspelt subcommand with help, and exit 0.
		c.Args, c.run = cobra.NoArgs, c.askForSubcommand
	}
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
	for _, sub := range c.sub {
		c.AddCommand(a.bind(sub, result))
	}
	return c.Command
}

func (c command) askForSubcommand(context.Context, []string) (reply, error) {
	var names []string
	for _, sub := range c.sub {
		names = append(names, sub.Name())
	}
	return nil, usagef("%s needs one of these after it: %s", c.Name(), strings.Join(names, ", "))
}
