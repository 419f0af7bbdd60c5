// Package git asks git about a repository's settings and history, and reads the
// files under .git. It never asks what a working file holds.
//
// Every git that it starts runs no hook or monitor, fetches nothing, and ignores
// the variables that would point it at another repository. Only [Branch] and
// [Repo.Commit] write to a repository, and they leave its index and files alone.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// command prepares a git that runs no hook or monitor, takes no optional
// lock, fetches nothing, and finds its repository from dir alone.
func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	safe := []string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "protocol.allow=never"}
	cmd := exec.CommandContext(ctx, "git", append(safe, args...)...)
	cmd.Dir = dir
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), steersGit),
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	return cmd
}

// steersGit reports whether a variable could change what git looks at. Those that
// say where git and the user's settings are do not count.
func steersGit(variable string) bool {
	return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_EXEC_PATH=") &&
		(!strings.HasPrefix(variable, "GIT_CONFIG_") || strings.HasPrefix(variable, "GIT_CONFIG_PARAMETERS="))
}

// run returns a git command's output without its final newline.
func run(ctx context.Context, dir string, args ...string) (string, error) {
	return runWithInput(ctx, dir, "", args...)
}

func runWithInput(ctx context.Context, dir, input string, args ...string) (string, error) {
	return output(ctx, command(ctx, dir, args...), args[0], input)
}

func output(ctx context.Context, cmd *exec.Cmd, verb, input string) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := cmd.Output()
	switch {
	case err == nil:
		return strings.TrimSuffix(string(out), "\n"), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%w: install it to work with commits", ErrNoGit)
	}
	return "", fmt.Errorf("git %s in %s: %w: %s", verb, cmd.Dir, err, bytes.TrimSpace(stderr.Bytes()))
}

// saidNo reports whether git ran well and found nothing.
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// Installed reports whether git is on the PATH.
func Installed() bool {
	_, err := exec.LookPath("git")
	return !errors.Is(err, exec.ErrNotFound)
}
