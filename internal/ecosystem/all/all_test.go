package all_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/match"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

// A member that detects checks must also run the whole suite, on its own samples.
func TestEveryMemberConforms(t *testing.T) {
	t.Parallel()
	for _, d := range all.Ecosystems.Members {
		t.Run(d.Name, func(t *testing.T) {
			conformance.Data(t, d)
			wanted := "descriptor.go"
			if d.Detect != nil {
				wanted = "conformance_test.go"
			}
			if _, err := os.Stat(filepath.Join("..", d.Name, wanted)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestEveryFolderIsRegistered(t *testing.T) {
	t.Parallel()
	found, err := filepath.Glob("../*/descriptor.go")
	ecotest.Must(t, err)
	ecotest.Equal(t, "members", len(all.Ecosystems.Members), len(found))
}

// Stored rules do not say which built-in names they were frozen with, so these are
// part of the stored format. Package toolfiles says what must come before a change.
func TestToolFilesAreThoseOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	sorted := func(words match.Words) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(words.List()))), " ")
	}
	known, byRule := toolfiles.Known(), map[string]match.Words{}
	for _, b := range known.Byproducts {
		byRule[fmt.Sprintf("kind %d in %q, file %t, folder %t, source %t", b.Kind, b.In, b.OnlyFiles, b.OnlyFolders, b.MayBeSource)] += " " + b.Names
	}
	var got []string
	for rule, names := range byRule {
		got = append(got, rule+": "+sorted(names))
	}
	slices.Sort(got)
	for _, words := range []match.Words{
		known.EnvironmentFiles, known.EnvironmentFolders, known.EnvironmentParts, known.BuildFolders, known.BuildManifests, known.BuildMarks, known.BuildContents,
	} {
		got = append(got, sorted(words))
	}
	ecotest.Equal(t, "names", strings.Join(got, "\n"), `kind 0 in "", file false, folder false, source false: .eslintcache .hypothesis .mypy_cache .nox .nyc_output `+
		`.parcel-cache .phpunit.cache .phpunit.result.cache .pytest_cache .ruff_cache .stylelintcache .tox __pycache__
kind 0 in "node_modules", file false, folder false, source false: .cache .vite .vite-temp .vitest
kind 1 in "", file false, folder true, source false: lcov-report
kind 1 in "", file false, folder true, source true: htmlcov
kind 1 in "", file true, folder false, source false: *.pyc *.tsbuildinfo .coverage .coverage.*.*.* cover.out coverage-final.json coverage.out
kind 2 in "", file false, folder true, source false: *.egg-info
kind 3 in "", file false, folder false, source true: node_modules
pyvenv.cfg
Lib Scripts bin lib
.gitignore .lock CACHEDIR.TAG Include Lib Scripts bin etc include lib lib64 man pyvenv.cfg share
target
Cargo.toml pom.xml
.rustc_info.json CACHEDIR.TAG
classes debug maven-status release surefire-reports`)
}
