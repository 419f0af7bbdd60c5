package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"loopproof/internal/core/loop"
	"loopproof/internal/run/demo"
	"loopproof/internal/run/engine"
	"loopproof/internal/sys/fault"
)

func (a *app) demoCommand() command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a scripted agent lie, cheat and then fix a bug",
		Long: "Carry out a real run on a small project in a temporary folder. The agent is a script, so it needs no network and " +
			"calls no model.",
		Example:     "  loopproof demo",
		Annotations: refuses("workdir"),
		Args:        cobra.NoArgs,
	}
	agent := command{
		Command: &cobra.Command{Use: "scripted-agent", Hidden: true, Args: cobra.NoArgs},
		run: func(ctx context.Context, _ []string) (reply, error) {
			return nil, demo.Act(ctx, os.Getenv("LOOPPROOF_ITERATION"), stdout)
		},
	}
	test := command{
		Command: &cobra.Command{Use: "test", Hidden: true, Args: cobra.NoArgs},
		run: func(context.Context, []string) (reply, error) {
			if passed, err := demo.Test(stdout); err != nil || passed {
				return nil, err
			}
			return &envelope{exit: 1}, nil
		},
	}
	return command{Command: cmd, run: a.demo, sub: []command{agent, test}}
}

func (a *app) demo(ctx context.Context, _ []string) (reply, error) {
	var err error
	if a.workdir, err = os.MkdirTemp("", "loopproof-demo-"); err != nil {
		return nil, err
	}
	if err := demo.Create(a.workdir); err != nil {
		return nil, err
	}
	fmt.Fprint(stderr, "This is the real engine on a tiny project with one bug. The agent is scripted,\n"+
		"not a model: it will say that it is done, bend a test, hard-code the answer, and\nonly then fix the bug.\n\n")
	if err := a.houseDemo(ctx); err != nil {
		return nil, err
	}
	watch := newProgress()
	watch.scripted = true
	return a.carryOut(ctx, &runFlags{
		Options:  engine.Options{Task: demo.Task, Builder: loop.Builder{Exec: "loopproof demo scripted-agent"}},
		exitZero: true,
	}, watch)
}

// houseDemo opens the state. Where the user has no folder for it, as in a bare
// container, it makes a temporary one.
func (a *app) houseDemo(ctx context.Context) error {
	const variable = "LOOPPROOF_HOME"
	_, err := a.open(ctx)
	f, known := errors.AsType[*fault.Error](err)
	if !known || f.Cause != "no_home" && f.Cause != "home_unwritable" || os.Getenv(variable) != "" {
		return err
	}
	dir, err := os.MkdirTemp("", "loopproof-state-")
	if err != nil {
		return err
	}
	fmt.Fprintf(stderr, "There is no home folder to keep the record in. For later commands, set %s=%s\n\n", variable, dir)
	return os.Setenv(variable, dir)
}
