package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// A site is a project and its state, in which a test runs lines of shell.
type site struct {
	*testing.T
	project, state string
	env            []string
}

func newSite(t *testing.T) site {
	project := realTempDir(t)
	return site{T: t, project: project, state: project + "-state"}
}

func (s site) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = s.project
	cmd.Env = slices.Concat(toolEnv(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.state, "LOOPPROOF_HOME=" + s.state}, s.env)
	return cmd
}

func (s site) sh(script string) string {
	s.Helper()
	out, err := s.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func realTempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	noError(t, err)
	return dir
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
