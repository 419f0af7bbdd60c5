package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A job is a Spec with its paths resolved and without its streams, so that it
// can be sent to a supervisor.
type job struct {
	Path, Dir      string
	Argv, Env      []string
	Timeout, Grace time.Duration
	Interrupt      bool
	// Confined means that Path is bubblewrap, and the real child its descendant.
	Confined   bool
	NoAdoption bool
}

func newJob(s Spec) (job, error) {
	dir, err := filepath.Abs(s.Dir)
	if err != nil {
		return job{}, err
	}
	// Left to exec, a missing folder would read as a missing program.
	if info, err := os.Stat(dir); err != nil {
		return job{}, fmt.Errorf("its working directory is unusable: %w", err)
	} else if !info.IsDir() {
		return job{}, fmt.Errorf("its working directory, %s, is not a folder", dir)
	}
	path, err := LookPath(s.Argv[0], dir, s.Env)
	if err != nil {
		return job{}, err
	}
	return job{
		Path: path, Dir: dir, Argv: s.Argv, Env: cleanEnv(s.Env, dir),
		Timeout: s.Timeout, Grace: s.Grace, Interrupt: s.Interrupt, NoAdoption: s.noAdoption,
	}, nil
}

// LookPath returns the program that Run would start for name, given a Spec's
// Dir and Env. If there is none, the error is exec.ErrNotFound.
func LookPath(name, dir string, env []string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if filepath.Base(name) != name {
		path, err := exec.LookPath(under(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%w%.0w", errors.Unwrap(err), exec.ErrNotFound)
		}
		return path, err
	}
	for _, folder := range filepath.SplitList(getenv(env, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(under(dir, folder), name)); err == nil {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if envName(entry) == name {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

func envName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// cleanEnv keeps the last of each name, since programs disagree on which one
// counts. A stale PWD would send tools that trust it to the wrong tree.
func cleanEnv(env []string, dir string) []string {
	clean := make([]string, 0, len(env))
	seen := make(map[string]bool, len(env))
	for _, entry := range slices.Backward(env) {
		name := envName(entry)
		if name != "" && seen[name] {
			continue
		}
		seen[name] = true
		if name == "PWD" {
			entry = "PWD=" + dir
		}
		clean = append(clean, entry)
	}
	slices.Reverse(clean)
	return clean
}

// deadline fires when the job's time is up, or never.
func (j job) deadline() <-chan time.Time {
	if j.Timeout <= 0 {
		return nil
	}
	return time.After(j.Timeout)
}
