// Package cli is the command line: flags, printing and exit codes. It makes no
// decisions of its own.
package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"loopproof/internal/storage/home"
)

// An app is one invocation.
type app struct {
	json    bool
	workdir string
	runID   string
	// store is the address of the shared store, or "" for the local one.
	store string

	// started is set once a command is past its flags and arguments.
	started bool
	// subject is the run that was looked up, which the reply names even if it is an error.
	subject string
	// home is the state, once a command has opened it.
	home *home.Home
	// searched lists the projects whose secrets have been looked for.
	searched []string
}

// Main runs the command line, and returns the exit code.
func Main(args []string) int {
	ctx, stop := interruptible()
	defer stop()
	a := &app{}
	var result reply
	root := a.root(args, &result)
	root.SetArgs(args)
	wantsJSON := asksForJSON(args)
	if wantsJSON {
		root.SetOut(stderr)
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case a.started:
	case err != nil:
		a.json, err = wantsJSON, usageError{err}
	case wantsJSON:
		// It was help that was asked for, and that has gone to stderr.
		a.json, result = true, &envelope{}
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

// asksForJSON finds --json in arguments that may never be parsed. Those that a
// shell wants completed ask for nothing.
func asksForJSON(args []string) bool {
	if len(args) > 0 && strings.HasPrefix(args[0], "__complete") {
		return false
	}
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}
