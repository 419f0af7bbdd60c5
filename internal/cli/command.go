package cli

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"loopproof/internal/report/receipt"
	"loopproof/internal/storage/home"
)

// A command is a cobra command whose work gives a reply.
type command struct {
	*cobra.Command
	// run is nil for a command that only holds others.
	run func(ctx context.Context, args []string) (reply, error)
	sub []command
	// local is set where only the local state is used, whatever store is named.
	local bool
}

// local marks commands that never wait on a network.
func local(commands ...command) []command {
	for i := range commands {
		commands[i].local = true
		local(commands[i].sub...)
	}
	return commands
}

// onRecord makes commands answer damage to the record as a failure to verify it.
func onRecord(commands ...command) []command {
	for i, c := range commands {
		commands[i].run = func(ctx context.Context, args []string) (reply, error) {
			out, err := c.run(ctx, args)
			return out, receipt.Damaged(err)
		}
	}
	return commands
}

// bind has cobra leave the reply of a command, or of one under it, in result.
func (a *app) bind(c command, result *reply) *cobra.Command {
	var names []string
	for _, sub := range c.sub {
		c.AddCommand(a.bind(sub, result))
		names = append(names, sub.Name())
	}
	if c.run == nil {
		// Left alone, cobra would answer a misspelt subcommand with help, and exit 0.
		c.Args, c.run = cobra.NoArgs, func(context.Context, []string) (reply, error) {
			return nil, usagef("%s needs one of these after it: %s", c.Name(), strings.Join(names, ", "))
		}
	}
	c.RunE = func(cmd *cobra.Command, args []string) (err error) {
		a.started = true
		*result, err = a.carry(cmd.Context(), c, args)
		return err
	}
	return c.Command
}

func (a *app) carry(ctx context.Context, c command, args []string) (out reply, err error) {
	// Left to the runtime, a panic would print no JSON, and exit as wrong usage does.
	defer func() {
		if cause := recover(); cause != nil {
			out, err = nil, fmt.Errorf("this is a bug in loopproof: %v\n%s", cause, debug.Stack())
		}
	}()
	if project, err := home.FindProject(a.workdir); err == nil {
		home.LearnSecrets(project, home.Near)
	}
	if err := vetFlags(c.Command); err != nil {
		return nil, err
	}
	if c.Name() != "hook" {
		renewHooks()
	}
	if err := a.chooseStore(c.local); err != nil {
		return nil, err
	}
	if out, err = c.run(ctx, args); a.store != "" {
		err = a.explainShared(ctx, err)
	}
	return out, err
}

// These are the annotations of a command, and of a flag.
const refusedFlags, mayBeEmpty = "refuses", "may be empty"

// refuses annotates a command with the global flags that mean nothing to it.
func refuses(flags ...string) map[string]string {
	return map[string]string{refusedFlags: strings.Join(flags, " ")}
}

// RefusedBy names the global flags that mean nothing to a command.
func RefusedBy(cmd *cobra.Command) []string { return strings.Fields(cmd.Annotations[refusedFlags]) }

// judgedLater lets flags be empty, where LoopExec has an exit code for that.
func judgedLater(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		_ = cmd.Flags().SetAnnotation(name, mayBeEmpty, nil) // It fails only for a flag that does not exist.
	}
}

// vetFlags refuses a flag that would be ignored, and one with nothing in it: an
// unset variable in a script must not select the default run, base or scope.
func vetFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		_, exempt := f.Annotations[mayBeEmpty]
		switch {
		case err != nil:
		case isEmpty(f.Value) && !exempt:
			err = usagef("--%s is empty; fill it in, or leave it out", f.Name)
		case f.Name == "run-id" && f.Value.String() == os.Getenv(runIDVar):
			// A run's own command may name that run.
		case slices.Contains(RefusedBy(cmd), f.Name):
			err = usagef("`%s` has no use for --%s; leave it out", cmd.CommandPath(), f.Name)
		case f.Name == "markdown" && f.Value.String() == "true" && cmd.Flag("json").Value.String() == "true":
			err = usagef("choose --markdown or --json")
		}
	})
	return err
}

func isEmpty(value pflag.Value) bool {
	texts := []string{value.String()}
	if list, repeatable := value.(pflag.SliceValue); repeatable {
		texts = list.GetSlice()
	}
	return len(texts) == 0 || slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" })
}
