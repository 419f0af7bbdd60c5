package team

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/proc"
)

// A Source is a project at one commit.
type Source struct {
	Repo string `json:"repo"`
	// Ref is what was typed, and Commit what that named at the time.
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
	// Subdir is the project's folder in the repository.
	Subdir string `json:"subdir,omitempty"`
}

const (
	pinTimeout   = time.Minute
	cloneTimeout = time.Hour
)

// Pin finds the commit that the ref names now. A full commit id stands for itself.
func (s Source) Pin(ctx context.Context) (Source, error) {
	if holdsCredentials(s.Repo) {
		return s, fault.Invalid("bad_repo", "the address in --repo holds credentials, which would go on the record\n"+
			"Leave them out. Workers clone with their own: an SSH key, or one of git's credential helpers.")
	}
	if _, err := os.Stat(s.Repo); err == nil {
		if s.Repo, err = filepath.Abs(s.Repo); err != nil {
			return s, err
		}
	}
	listed, err := runGit(ctx, "", pinTimeout, "ls-remote", "--", s.Repo, s.Ref, s.Ref+"^{}")
	if err != nil {
		return s, cmp.Or(ctx.Err(), fault.Invalid("bad_repo", "cannot read the repository %s: %w\nCheck the address, and that git can reach it from here.", s.Repo, err))
	}
	if regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`).MatchString(s.Ref) {
		s.Commit = s.Ref
		return s, nil
	}
	commits := map[string]string{}
	for line := range strings.Lines(listed) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commits[name] = commit
	}
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} {
		if s.Commit = cmp.Or(commits[prefix+s.Ref+"^{}"], commits[prefix+s.Ref]); s.Commit != "" {
			return s, nil
		}
	}
	return s, fault.Invalid("bad_ref", "%s has no branch or tag %q\nPush it first, or give a commit's full id.", s.Repo, s.Ref)
}

// holdsCredentials allows a user name only in an SSH address. Over HTTP, the
// user name is often a token.
func holdsCredentials(address string) bool {
	scheme, rest, isURL := strings.Cut(address, "://")
	if !isURL || scheme == "file" {
		return false
	}
	at := strings.LastIndexByte(rest, '@')
	return strings.Contains(rest, "?") || at >= 0 && (!strings.Contains(scheme, "ssh") || strings.Contains(rest[:at], ":"))
}

// clone checks the commit out afresh under dir, and returns the project's root.
func (s Source) clone(ctx context.Context, dir string) (string, error) {
	name := strings.TrimSuffix(path.Base(strings.NewReplacer(":", "/", `\`, "/").Replace(s.Repo)), ".git")
	if name == "." || !filepath.IsLocal(name) {
		name = "project"
	}
	top := filepath.Join(dir, name)
	in := func(dir string, args ...string) error {
		_, err := runGit(ctx, dir, cloneTimeout, args...)
		return err
	}
	err := in("", "clone", "--quiet", "--no-checkout", "--", s.Repo, top)
	checkout := []string{"checkout", "--quiet", "--detach", s.Commit, "--"}
	// The commit of a pull request is on no branch.
	if err == nil && in(top, checkout...) != nil {
		if err = in(top, "fetch", "--quiet", "origin", s.Commit); err == nil {
			err = in(top, checkout...)
		}
	}
	if _, missing := os.Stat(filepath.Join(top, ".gitmodules")); err == nil && missing == nil {
		err = in(top, "submodule", "--quiet", "update", "--init", "--recursive")
	}
	if err != nil {
		return "", fault.Invalid(cloneFailed, "cannot clone %s at %.12s: %w\nCheck that the workers can read it, then submit again.", s.Repo, s.Commit, err)
	}
	project := filepath.Join(top, filepath.FromSlash(s.Subdir))
	if !disk.IsDir(project) {
		return "", fault.Invalid("no_project", "%s has no folder %s at %.12s\nCorrect --subdir.", s.Repo, s.Subdir, s.Commit)
	}
	return project, nil
}

const cloneFailed = "clone_failed"

// runGit uses the machine's own credentials, and never asks for any.
func runGit(ctx context.Context, dir string, timeout time.Duration, args ...string) (string, error) {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	var stdout, stderr strings.Builder
	ended, err := proc.Run(ctx, proc.Spec{
		Argv: append([]string{"git"}, args...), Dir: dir, Env: append(env, "GIT_TERMINAL_PROMPT=0"),
		Stdout: &stdout, Stderr: &stderr, Timeout: timeout, Grace: time.Second,
	})
	switch {
	case err != nil || ended.OK():
		return stdout.String(), err
	case ended.TimedOut:
		return "", fmt.Errorf("git %s did not end within %s", args[0], timeout)
	}
	// The machine's git settings may have put a token into the address.
	said := regexp.MustCompile(`://[^/\s]*@`).ReplaceAllString(strings.TrimSpace(stderr.String()), "://")
	return "", cmp.Or(ctx.Err(), fmt.Errorf("git %s: %s", args[0], said))
}
