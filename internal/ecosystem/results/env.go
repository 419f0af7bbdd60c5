package results

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// An environ is a list of NAME=value entries. Its methods return copies.
type environ []string

func named(entry, name string) bool {
	key, _, _ := strings.Cut(entry, "=")
	return key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name)
}

func (e environ) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if named(entry, name) {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

// with sets a variable. An empty value removes it.
func (e environ) with(name, value string) environ {
	e = slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return named(entry, name) })
	if value == "" {
		return e
	}
	return append(e, name+"="+value)
}

func (e environ) list(name string) []string { return filepath.SplitList(e.get(name)) }

func (e environ) withList(name string, dirs []string) environ {
	return e.with(name, strings.Join(dirs, string(os.PathListSeparator)))
}

func (e environ) prepend(name string, dirs ...string) environ {
	return e.withList(name, slices.Concat(dirs, e.list(name)))
}

func (e environ) drop(name string, unwanted func(string) bool) environ {
	dirs := e.list(name)
	if !slices.ContainsFunc(dirs, unwanted) {
		return e
	}
	return e.withList(name, slices.DeleteFunc(dirs, unwanted))
}

func inProbe(dir string) bool { return strings.Contains(filepath.ToSlash(dir), "/"+homeName+"/") }

var preloadOption = match.Regexp(`--require "[^"]*` + homeName + `[^"]*" ?`)

// withoutProbes removes every way in which a probe reaches a runner.
func (e environ) withoutProbes() environ {
	e = e.drop("PATH", inProbe).drop("PYTHONPATH", inProbe)
	return e.with("NODE_OPTIONS", preloadOption.Compiled().ReplaceAllString(e.get("NODE_OPTIONS"), ""))
}

// lookPath finds a program as the shell would in dir.
func (e environ) lookPath(dir, name string) (string, bool) {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, entry := range e.list("PATH") {
			candidates = append(candidates, filepath.Join(entry, name))
		}
	}
	for _, path := range candidates {
		path = from(dir, path)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
			return path, true
		}
	}
	return "", false
}

// from resolves path against dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
