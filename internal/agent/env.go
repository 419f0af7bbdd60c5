package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/redact"
)

// An Env is a process's whole environment, as NAME=value entries. Its methods
// return copies, and never change it.
type Env []string

// Get takes the last entry for a name, as a started process would.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// FirstSet returns the first of names that has a value, or "".
func (e Env) FirstSet(names ...string) string {
	for _, name := range names {
		if e.Get(name) != "" {
			return name
		}
	}
	return ""
}

// Without never returns nil, which os/exec would take for our own environment.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(append(Env{}, e...), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, key)
	})
}

// With sets one variable.
func (e Env) With(name, value string) Env {
	return append(e.Without(name), name+"="+value)
}

// UnderHome is a path in the home folder, or "" if no variable names that folder.
func (e Env) UnderHome(path string) string {
	name := e.FirstSet("HOME", "USERPROFILE")
	if name == "" {
		return ""
	}
	return filepath.Join(e.Get(name), path)
}

var ourVariable = match.Regexp(`^LOOPPROOF_\w+$`)

// RunVariables names the variables that an agent's shell needs to find its run.
// They may be put on a command line, so those that hold secrets are left out.
func (e Env) RunVariables() []string {
	var found NameSet
	for _, entry := range e {
		if name, _, _ := strings.Cut(entry, "="); ourVariable.Matches(name) && !redact.SecretName(name) && name != "LOOPPROOF_STORE" {
			found.Add(name)
		}
	}
	return found
}
