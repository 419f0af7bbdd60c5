package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"loopproof/internal/demo"
	"loopproof/internal/engine"
	"loopproof/internal/loop"
)

func (a *app) demoCommand() command {
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Watch a scripted agent lie, cheat and then fix a bug; offline",
		Long:    "Run the real engine on a small project in a temporary folder. The agent is a script: no model is called.",
		Example: "  loopproof demo",
		Args:    cobra.NoArgs,
	}
	agent := command{
		Command: &cobra.Command{Use: "scripted-agent", Hidden: true, Args: cobra.NoArgs},
		run: func(ctx context.Context, _ []string) (reply, error) {
			return nil, demo.Act(ctx, os.Getenv("LOOPPROOF_ITERATION"), os.Stdout)
		},
	}
	test := command{
		Command: &cobra.Command{Use: "test", Hidden: true, Args: cobra.NoArgs},
		run: func(context.Context, []string) (reply, error) {
			if passed, err := demo.Test(os.Stdout); err != nil || passed {
				return nil, err
			}
			return &envelope{exit: 1}, nil
		},
	}
	return command{Command: cmd, run: a.demo, sub: []command{agent, test}}
}

func (a *app) demo(ctx context.Context, _ []string) (reply, error) {
	if a.workdir != "" {
		return nil, usagef("the demo makes a project of its own, so it takes no --workdir")
	}
	var err error
	if a.workdir, err = os.MkdirTemp("", "loopproof-demo-"); err != nil {
		return nil, err
	}
	if err := demo.Create(a.workdir); err != nil {
		return nil, err
	}
	fmt.Fprint(os.Stderr, "This is the real engine on a tiny project with one bug. The agent is scripted, not a model:\n"+
		"it will say that it is done, then bend a test, and only then fix the bug.\n\n")
	watch := newProgress()
	watch.scripted = true
	return a.carryOut(ctx, &runFlags{
		Options:  engine.Options{Task: demo.Task, Builder: loop.Builder{Exec: "loopproof demo scripted-agent"}},
		exitZero: true,
	}, watch)
}
