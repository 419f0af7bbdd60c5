package tree

import (
	"slices"
	"strings"

	"loopproof/internal/sys/disk"
)

// class says what becomes of a path. A path is at least of its folder's class.
type class uint8

const (
	counted  class = iota // part of the tree
	ignored               // left out, but needed to run the project, so copied with it
	cache                 // left out and not copied: tools make it again
	excluded              // never in a tree or a copy, even when tracked or included
)

// builtinClass judges the names that tools use and people do not. Names that
// could be source, such as build, dist, coverage and vendor, are absent on
// purpose. Among fixtures, a report or a node_modules is probably test data.
func builtinClass(in *folderState, name string, dir bool) class {
	switch name {
	case ".loopproof", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox",
		".DS_Store", ".eslintcache", ".stylelintcache", ".nyc_output", ".parcel-cache", ".phpunit.cache", ".phpunit.result.cache":
		return cache
	case ".cache", ".vite", ".vite-temp", ".vitest":
		return classIf(strings.HasSuffix(in.path, "node_modules/"), cache)
	case "node_modules":
		return classIf(!in.fixtures, ignored)
	case ".coverage", "coverage.out", "cover.out", "coverage.xml", "coverage-final.json", "lcov.info":
		return outputIf(in, !dir)
	case "clover.xml":
		return outputIf(in, strings.HasSuffix(in.path, "coverage/"))
	case "htmlcov", "lcov-report":
		return outputIf(in, dir)
	}
	switch {
	case strings.HasSuffix(name, ".egg-info"):
		return classIf(dir && !in.fixtures, ignored)
	case strings.HasSuffix(name, ".pyc"), strings.HasSuffix(name, ".tsbuildinfo"):
		return outputIf(in, !dir)
	case name[0] != '.':
		return counted
	case strings.HasPrefix(name, ".coverage."): // followed by a host, a process and a random part
		return outputIf(in, !dir && strings.Count(name, ".") >= 4)
	}
	return classIf(strings.HasPrefix(name, disk.TempPrefix) && strings.HasSuffix(name, disk.TempSuffix), cache)
}

func classIf(condition bool, c class) class {
	if condition {
		return c
	}
	return counted
}

// outputIf classes a check's output as a cache, except inside a dependency,
// which may ship such a file and need it.
func outputIf(in *folderState, condition bool) class {
	return classIf(condition && !in.fixtures && !in.dependency, cache)
}

func isFixtures(name string) bool {
	switch name {
	case "testdata", "test-data", "test_data", "fixtures", "fixture", "__fixtures__", "test-fixtures", "resources":
		return true
	}
	return false
}

// isVenvPart reports whether a virtualenv owns this name in its folder. Only
// those are left out, since people do keep source beside them.
func isVenvPart(name string) bool {
	switch name {
	case "bin", "lib", "lib64", "include", "share", "etc", "man", "Scripts", "Lib", "Include",
		"pyvenv.cfg", ".gitignore", ".lock", "CACHEDIR.TAG":
		return true
	}
	return false
}

// mayBeSource reports whether a folder of this name may be a tool's or a person's.
func mayBeSource(name string) bool {
	return name == "target" || name == "node_modules" || name == "htmlcov" || isVenvPart(name)
}

func holdsAny(children []child, names ...string) bool {
	for i := range children {
		if slices.Contains(names, children[i].name) {
			return true
		}
	}
	return false
}

func isVenv(children []child) bool {
	return holdsAny(children, "pyvenv.cfg") && holdsAny(children, "bin", "Scripts", "lib", "Lib")
}

// isBuildTarget reports whether a folder named target was made by Cargo or Maven.
func isBuildTarget(in *folderState, children []child) bool {
	if holdsAny(children, "Cargo.toml", "pom.xml") {
		return false
	}
	return holdsAny(children, "CACHEDIR.TAG", ".rustc_info.json") ||
		in.besideManifest && holdsAny(children, "debug", "release", "classes", "maven-status", "surefire-reports")
}

// isMarker reports whether a file of this name helps to tell what its folder is.
func isMarker(name string) bool {
	switch name {
	case ".git", ".gitignore", "pyvenv.cfg", "Cargo.toml", "pom.xml", "CACHEDIR.TAG", ".rustc_info.json":
		return true
	}
	return false
}
