package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	agents "loopproof/internal/agent/all"
)

// A group is a section of the help.
type group struct {
	name, example string
	commands      []command
}

// groups lists every command. Those that start work or judge it come first.
func (a *app) groups() []group {
	return []group{
		{"Unattended runs", `run "fix the failing test" --budget-usd 5`, append(local(a.demoCommand()), a.runCommand(), a.watchCommand(), a.tellCommand(), a.stopCommand(), a.budgetCommand())},
		{"Inside your agent", "init --agent " + agents.Hosts()[0].Name, local(
			a.initCommand(), a.claimCommand(), a.execCommand(), a.waiveCommand(), a.blockedCommand(), a.hookCommand(), a.mcpCommand(),
		)},
		{"Judging a change", "verify --base origin/main", local(a.verifyCommand(), a.statusCommand(), a.doctorCommand(), a.browserCommand())},
		{"Results and decisions", "promote --branch fix-rounding", slices.Concat(onRecord(
			a.reportCommand(), a.diffCommand(), a.historyCommand(), a.acceptCommand(), a.promoteCommand(), a.restoreCommand(),
			a.replayCommand(), a.attestCommand(), a.exportCommand(),
		), local(a.keyCommand()), []command{a.gcCommand()})},
		{"Teams and CI", "worker --concurrency 2", []command{a.submitCommand(), a.jobsCommand(), a.workerCommand(), a.shareCommand()}},
	}
}

// Commands returns the tree of commands, from which the manual is made.
func Commands() *cobra.Command { return new(app).root(nil, new(reply)) }

func (a *app) root(args []string, result *reply) *cobra.Command {
	root := a.bind(a.rootCommand(), result)
	// An agent waits for a hook at every step, so that one skips building the rest.
	if len(args) > 0 && args[0] == "hook" {
		root.AddCommand(a.bind(local(a.hookCommand())[0], result))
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
	root.AddCommand(a.bind(local(completionCommand(root))[0], result))
	refuseUnknownTopics(root)
	return root
}

func (a *app) rootCommand() command {
	cmd := &cobra.Command{
		Use:   "loopproof",
		Short: "Make AI agents prove their work",
		Long: "loopproof runs a project's own checks, binds each result to the exact files it ran on, " +
			"and lets work end only when fresh evidence holds.\n\nNew here? The demo is offline, and takes seconds.",
		Example:           "  loopproof demo",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	cmd.SetHelpFunc(showHelp)
	f := cmd.PersistentFlags()
	f.BoolVar(&a.json, "json", false, "print one JSON object on stdout, failures included")
	f.StringVar(&a.workdir, "workdir", "", "the project's `folder` (default: found from the current one)")
	f.StringVar(&a.runID, "run-id", "", "the run's `id` (default: a new one for run, else the project's latest)")
	f.StringVar(&a.store, "store", "", "the `address` of a shared store on PostgreSQL (default: $"+storeVar+")")
	_ = cmd.MarkPersistentFlagDirname("workdir") // It fails only for a flag that does not exist.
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
