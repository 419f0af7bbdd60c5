package results

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// An Env is a list of NAME=value entries. Its methods return copies.
type Env []string

func named(entry, name string) bool {
	key, _, _ := strings.Cut(entry, "=")
	return key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name)
}

// Get is a variable's value, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if named(entry, name) {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

// With sets a variable. An empty value removes it.
func (e Env) With(name, value string) Env {
	e = slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return named(entry, name) })
	if value == "" {
		return e
	}
	return append(e, name+"="+value)
}

// List is the folders of a search path.
func (e Env) List(name string) []string { return filepath.SplitList(e.Get(name)) }

// WithList sets a search path.
func (e Env) WithList(name string, dirs []string) Env {
	return e.With(name, strings.Join(dirs, string(os.PathListSeparator)))
}

// Prepend puts folders first on a search path.
func (e Env) Prepend(name string, dirs ...string) Env {
	return e.WithList(name, slices.Concat(dirs, e.List(name)))
}

// Drop takes folders off a search path.
func (e Env) Drop(name string, unwanted func(string) bool) Env {
	dirs := e.List(name)
	if !slices.ContainsFunc(dirs, unwanted) {
		return e
	}
	return e.WithList(name, slices.DeleteFunc(dirs, unwanted))
}

// InProbe reports whether a path lies in any probe's home.
func InProbe(dir string) bool { return strings.Contains(filepath.ToSlash(dir), "/"+HomeName+"/") }

// A Carrier is a variable by which a probe reaches a runner.
type Carrier struct {
	Variable string `json:"variable"`
	// Option matches the text that the probe adds to it, in the syntax that the
	// regular expressions of all hooks' languages share. Without one, the variable
	// is a list of folders, of which the probe's are those with HomeName in them.
	Option string `json:"option,omitempty"`
}

// Without removes what any probe has added to the carriers.
func (e Env) Without(carriers ...Carrier) Env {
	for _, c := range carriers {
		switch value := e.Get(c.Variable); {
		case !strings.Contains(value, HomeName):
		case c.Option == "":
			e = e.Drop(c.Variable, InProbe)
		default:
			e = e.With(c.Variable, regexp.MustCompile(c.Option).ReplaceAllString(value, ""))
		}
	}
	return e
}

// LookPath finds a program as the shell would in dir.
func (e Env) LookPath(dir, name string) (string, bool) {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, entry := range e.List("PATH") {
			candidates = append(candidates, filepath.Join(entry, name))
		}
	}
	for _, path := range candidates {
		path = Abs(dir, path)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
			return path, true
		}
	}
	return "", false
}

// Abs resolves path against dir.
func Abs(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
