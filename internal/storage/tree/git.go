package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Why a question about history has no answer.
var (
	ErrNoGit        = errors.New("git is not installed")
	ErrNoRepository = errors.New("not in a git repository")
	ErrNoCommit     = errors.New("the repository has no commit yet")
	ErrUnknownRef   = errors.New("no such commit")
	ErrNoMergeBase  = errors.New("no common ancestor")
)

// gitCommand prepares a git that runs no hook or monitor, takes no optional
// lock, fetches nothing, and finds its repository from dir alone.
func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	safe := []string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "protocol.allow=never"}
	cmd := exec.CommandContext(ctx, "git", append(safe, args...)...)
	cmd.Dir = dir
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), steersGit),
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	return cmd
}

// steersGit spares the variables that say where git and the user's settings are.
func steersGit(variable string) bool {
	return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_EXEC_PATH=") &&
		(!strings.HasPrefix(variable, "GIT_CONFIG_") || strings.HasPrefix(variable, "GIT_CONFIG_PARAMETERS="))
}

// git returns a command's output without its final newline.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	return gitWithInput(ctx, dir, "", args...)
}

func gitWithInput(ctx context.Context, dir, input string, args ...string) (string, error) {
	return output(ctx, gitCommand(ctx, dir, args...), args[0], input)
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

// settings are git's effective settings, with sections and names in lower case.
type settings map[string]string

// readSettings returns none when git is not installed.
func readSettings(ctx context.Context, dir string) (settings, error) {
	out, err := git(ctx, dir, "config", "-z", "--list")
	if err != nil && !errors.Is(err, ErrNoGit) {
		return nil, err
	}
	s := settings{}
	for item := range strings.SplitSeq(out, "\x00") {
		s.add(item)
	}
	return s, nil
}

// scopedSettings tell the user's own from those that the repository's files add.
type scopedSettings struct{ all, user settings }

func readScopedSettings(ctx context.Context, dir string) (scopedSettings, error) {
	out, err := git(ctx, dir, "config", "-z", "--list", "--show-scope")
	s := scopedSettings{settings{}, settings{}}
	for d := (decoder{rest: out}); d.more(); {
		scope, item := d.cstring(), d.cstring()
		if s.all.add(item); scope != "local" && scope != "worktree" {
			s.user.add(item)
		}
	}
	return s, err
}

func (s settings) add(item string) {
	key, value, ok := strings.Cut(item, "\n")
	if !ok {
		value = "true"
	}
	s[key] = value
}

func (s settings) on(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(s[key]))
}

// globalExcludes returns the text of the user's own ignore file. Like git, it
// does without one that it cannot read.
func (s settings) globalExcludes(top string) string {
	file, set := s["core.excludesfile"]
	if xdg := os.Getenv("XDG_CONFIG_HOME"); !set && xdg != "" {
		file = filepath.Join(xdg, "git", "ignore")
	} else if !set {
		file = "~/.config/git/ignore"
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		file = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(top, file)
	}
	text, _ := readText(file)
	return text
}

// Resolve returns the full id of the commit that ref names. It fails with
// ErrNoRepository, ErrNoGit, ErrNoCommit or ErrUnknownRef.
func Resolve(ctx context.Context, root, ref string) (commit string, err error) {
	if root, err = realRoot(root); err != nil {
		return "", err
	}
	if findRepo(root) == nil {
		return "", fmt.Errorf("%s is %w, so it has no %q: run `git init` and commit first", root, ErrNoRepository, ref)
	}
	if commit, err = peel(ctx, root, ref); commit != "" || err != nil {
		return commit, err
	}
	if head, err := peel(ctx, root, "HEAD"); err != nil {
		return "", err
	} else if head == "" {
		return "", fmt.Errorf("cannot use %q: %w; commit first", ref, ErrNoCommit)
	}
	return "", fmt.Errorf("%q: %w; check the spelling, or fetch it first if this is a shallow clone", ref, ErrUnknownRef)
}

// peel returns "" when ref names no commit.
func peel(ctx context.Context, dir, ref string) (string, error) {
	if ref == "" || ref[0] == '-' || ref[0] == '^' {
		return "", nil
	}
	commit, err := git(ctx, dir, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if saidNo(err) {
		return "", nil
	}
	return commit, err
}

// MergeBase returns the best common ancestor of two refs. It fails as Resolve
// does, or with ErrNoMergeBase.
func MergeBase(ctx context.Context, root, a, b string) (string, error) {
	first, err := Resolve(ctx, root, a)
	if err != nil {
		return "", err
	}
	second, err := Resolve(ctx, root, b)
	if err != nil {
		return "", err
	}
	base, err := git(ctx, root, "merge-base", first, second)
	if saidNo(err) {
		return "", fmt.Errorf("%q and %q have %w; in a shallow clone, run `git fetch --unshallow` first", a, b, ErrNoMergeBase)
	}
	return base, err
}
