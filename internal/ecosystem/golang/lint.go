package golang

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const (
	golangci = "golangci-lint"
	// unbuilt is what the shim adds to the output of go vet.
	unbuilt = "a package does not build, so those that import it were not vetted"
)

var shortfalls = []ecosystem.Shortfall{
	{Tools: "go:vet go:build", Lapse: ecosystem.NoInput, Form: match.Regexp(`^no packages to |^no Go files in |^pattern \S+: lstat |^stat .*: directory not found`)},
	{Tools: "go:vet go:build", Lapse: ecosystem.BadSettings, Form: match.Regexp(`^go: (?:errors parsing|updates to go\.mod needed|inconsistent vendoring)|^pattern \S+: directory prefix `)},
	{Tools: "go:vet", Form: match.Regexp(`^` + unbuilt + `$`)},
	// These show the same where the command takes go out of the shim's reach.
	{Tools: "go:vet", Form: match.Regexp(`^\S+\.go:\d+:\d+: (?:syntax error|undefined: |expected |no required module|package \S+ is not in )`)},
	{Tools: "go:build", Form: match.Regexp(`^\S+\.go:\d+:\d+: `)},
	{Tools: golangci, Lapse: ecosystem.Locked, Form: match.Regexp(`parallel golangci-lint is running`)},
	{Tools: golangci, Lapse: ecosystem.NoInput, Form: match.Regexp(`^level=error .*no go files to analyze`)},
	{Tools: golangci, Lapse: ecosystem.BadSettings, Form: match.Regexp(`^Error: (?:can't load config|unknown linters|.*configuration)`)},
	{Tools: golangci, Lapse: ecosystem.Crashed, Form: match.Regexp(`^level=error |^panic: |^Error: `)},
	// With one of these, it reports nothing else.
	{Tools: golangci, Form: match.Regexp(`\(typecheck\)$|^\* typecheck: `)},
}

// unread knows that go vet passes over a package that does not type-check.
func unread(f proof.Finding) string {
	if strings.HasPrefix(f.Text, "vet: ") {
		return path.Dir(f.File)
	}
	return ""
}

func builds(c shell.Call) bool { return c.Name() == "go" && c.Args.Has("build") }

// vetsOwn matches the lines of `go vet -json` that concern only the package that
// is vetted: headings, JSON, and its own type errors.
var vetsOwn = match.Regexp(`^(?:$|[#{}\s]|vet: |go: downloading )`)

// goVet tells findings from a failure to build, which look alike. With -json,
// findings are no failure. That second run is answered from the cache.
func goVet(s *results.Shim, call goCall) (int, error) {
	status, err := results.Wait(s.Command(s.Args...))
	if status != 1 || err != nil {
		return status, err
	}
	call.at++
	call.skipChdir(s.Args)
	var complaints bytes.Buffer
	again := s.Command(slices.Insert(slices.Clone(s.Args), call.at, "-json")...)
	again.Stdout, again.Stderr = nil, &complaints
	second, err := results.Wait(again)
	if second != 0 && slices.ContainsFunc(results.SplitLines(complaints.String()), func(line string) bool { return !vetsOwn.Matches(line) }) {
		fmt.Fprintln(os.Stderr, unbuilt)
	}
	return status, err
}

// golangciCommand does without the machine-wide lock, and has every finding
// printed: by default, three old ones of a kind would hide a new one.
func golangciCommand(s *results.Shim) (int, error) {
	if i := slices.Index(s.Args, "run"); i >= 0 {
		s.Args = slices.Insert(s.Args, i+1, "--allow-parallel-runners", "--max-same-issues=0", "--max-issues-per-linter=0")
	}
	return s.HandOver()
}

// withOwnLintCache gives each copy of the project its own cache. A shared one
// replays findings with another copy's paths, and looks for nolint comments there.
func withOwnLintCache(l *ecosystem.Launch) results.Env {
	if l.RootCache == "" {
		return l.Env
	}
	return l.Env.With("GOLANGCI_LINT_CACHE", filepath.Join(l.RootCache, golangci))
}
