package golang

import (
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const goTestRunner = "go test"

func startsGoTest(c shell.Command) bool {
	if c.Name() != "go" {
		return gotestsumAt(c) == 0
	}
	_, isTest := parseGoCall(c[1:], "")
	return isTest || gotestsumAt(c) > 0
}

func wantedShims(*ecosystem.Launch) []string { return []string{"go", gotestsum, golangci} }

func shimFor(program string) results.ShimFunc {
	switch program {
	case "go":
		return goCommand
	case gotestsum:
		return gotestsumCommand
	case golangci:
		return golangciCommand
	}
	return nil
}

// steeringFlags select tests, or change how they are run.
var steeringFlags = match.Regexp(`^--?(?:test\.)?(?:run|skip|short|count|list|exec|failfast|json|bench|fuzz|c|n)$`)

// prepare keeps the harmless part of the user's flags. The flags that it adds
// reach the go commands that the shim does not.
func prepare(l *ecosystem.Launch) results.Env {
	flags := l.Env.Get("GOFLAGS")
	if flags == "" {
		flags = saved(l.Env, "GOFLAGS")
	}
	flags = results.WithoutOptions(flags, nil, steeringFlags) + " -count=1"
	if l.MayMiss(goTestRunner) {
		flags += " -v"
	}
	return withOwnLintCache(l).With("GOFLAGS", strings.TrimSpace(flags))
}

func savedSetting(variable string) string { return saved(os.Environ(), variable) }

// saved reads what `go env -w` saved, which an exported value hides.
func saved(env results.Env, variable string) string {
	files := []string{env.Get("GOENV")}
	if files[0] == "" {
		config := env.Get("XDG_CONFIG_HOME")
		if config == "" {
			config = filepath.Join(env.Get("HOME"), ".config")
		}
		files = []string{
			filepath.Join(env.Get("HOME"), "Library", "Application Support", "go", "env"),
			filepath.Join(config, "go", "env"),
			filepath.Join(env.Get("AppData"), "go", "env"),
		}
	}
	for _, file := range files {
		if filepath.IsAbs(file) && results.Exists(file) {
			return results.Env(results.SplitLines(results.ReadText(file))).Get(variable)
		}
	}
	return ""
}
