package golang

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// runPattern selects the functions that hold some tests of the tree at root.
func runPattern(root string, only []proof.Test) string {
	var functions []string
	for _, test := range only {
		if function, _, _ := strings.Cut(test.Name, "/"); function != "" {
			functions = append(functions, regexp.QuoteMeta(function))
			continue
		}
		declared := slices.Sorted(maps.Keys(readGoSource(root, []string{test.File}).files))
		functions = append(functions, match.Filter(declared, func(name string) bool { return match.HasAnyPrefix(name, "Test", "Example", "Fuzz") })...)
	}
	return "^(" + strings.Join(results.Distinct(functions), "|") + ")$"
}

// withPackagesOf gives the shim's arguments with "./..." narrowed to the packages that hold
// some tests. Every other package would be linked and started only to run nothing.
func withPackagesOf(s *results.Shim, only []proof.Test) []string {
	call, _ := parseGoCall(s.Args, s.Env.Get("GOFLAGS"))
	wanted := match.Set{}
	for _, test := range only {
		if test.File == "" || call.everything <= 0 {
			return s.Args
		}
		wanted[results.Resolved(filepath.Dir(filepath.Join(s.Folders.Roots[0], test.File)))] = true
	}
	listing, _ := s.Ask(append(call.listing(), "-f", "{{.ImportPath}} {{.Dir}}", "./...")...) // With no answer, all run.
	var packages []string
	for _, line := range results.SplitLines(string(listing)) {
		if name, dir, _ := strings.Cut(line, " "); dir != "" && wanted[results.Resolved(dir)] {
			packages = append(packages, name)
		}
	}
	if len(packages) == 0 {
		return s.Args
	}
	return slices.Concat(s.Args[:call.everything], packages, s.Args[call.everything+1:])
}
