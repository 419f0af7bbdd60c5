package cpp

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

const (
	cacheFile = "CMakeCache.txt"
	testsFile = "CTestTestfile.cmake"
	// fetchedFrom, with a dependency's name, is the variable that spares CMake its download.
	fetchedFrom = "FETCHCONTENT_SOURCE_DIR_"
)

// A cache is the entries of a build folder's CMakeCache.txt. It is nil for any other folder.
type cache []entry

type entry struct{ Name, Type, Value string }

var entryLine = match.Regexp(`^("[^"]*"|[^/#:=][^:=]*):(\w+)=(.*)$`)

func readCache(folder string) (c cache) {
	for _, line := range results.SplitLines(results.ReadText(filepath.Join(folder, cacheFile))) {
		if m := entryLine.Groups(line); m != nil {
			c = append(c, entry{m[1], m[2], m[3]})
		}
	}
	return c
}

func (c cache) get(name string) string {
	if i := slices.IndexFunc(c, func(e entry) bool { return e.Name == name }); i >= 0 {
		return c[i].Value
	}
	return ""
}

// source is the folder that it builds.
func (c cache) source() string { return filepath.FromSlash(c.get("CMAKE_HOME_DIRECTORY")) }

func (c cache) builds(dir string) bool {
	return c.source() != "" && results.Resolved(c.source()) == results.Resolved(dir)
}

// buildFolders lists those in and near the top of a folder, as slash paths. It leaves out those of dependencies.
func buildFolders(top string) (folders []string) {
	for _, pattern := range []string{"", "*/", "*/*/", "*/*/*/"} {
		for _, file := range results.Glob(top, pattern+cacheFile) {
			rel, _ := filepath.Rel(top, filepath.Dir(file)) // It was found there.
			if folder := filepath.ToSlash(rel); !slices.ContainsFunc(folders, func(outer string) bool { return strings.HasPrefix(folder, outer+"/") }) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

func hasTests(folder string) bool {
	return results.Exists(filepath.Join(folder, testsFile)) || len(results.Glob(folder, "*/"+testsFile)) > 0
}

// isChoice reports whether an entry may be a person's choice, and is no note of CMake's own.
func (e entry) isChoice() bool {
	if e.Type == "INTERNAL" {
		return strings.HasPrefix(e.Name, "CMAKE_GENERATOR") && e.Value != ""
	}
	return e.Type != "STATIC" && !strings.HasSuffix(e.Value, "-NOTFOUND")
}

// choices gives what a copy takes over from the project's build folder: its options, with their
// paths moved to the copy, and the dependencies that it has downloaded. An entry that the two trees
// declare differently is left to the copy's own files, or a change could switch off the base's tests.
func choices(project, root, folder string) (taken cache, downloads map[string]string) {
	own := readCache(filepath.Join(project, folder))
	if own == nil {
		return nil, nil
	}
	theirs, ours := readSources(project).declarations(), readSources(root).declarations()
	toCopy := strings.NewReplacer(root, root, project+"/", root+"/", results.Resolved(project)+"/", root+"/")
	downloads = map[string]string{}
	for _, e := range own {
		name, fetched := strings.CutPrefix(e.Name, fetchedFrom)
		switch {
		case !e.isChoice() || theirs[e.Name] != ours[e.Name] || e.Name == "FETCHCONTENT_BASE_DIR":
			continue
		case fetched && e.Value == "":
			e.Value = filepath.Join(root, folder, "_deps", fmt.Sprintf("%s-%.4x", strings.ToLower(name), sha256.Sum256([]byte(ours[e.Name]))))
			downloads[e.Name] = filepath.Join(own.get("FETCHCONTENT_BASE_DIR"), strings.ToLower(name)+"-src")
		case e.Name == "CMAKE_TOOLCHAIN_FILE" && !results.Exists(toCopy.Replace(e.Value)):
			// A package manager wrote it into the build folder, of which there is no copy.
		default:
			e.Value = strings.TrimSuffix(toCopy.Replace(e.Value+"/"), "/")
		}
		taken = append(taken, e)
	}
	return taken, downloads
}

// renew gives a copy's build folder the project's choices, in place of those that another tree
// left there. What CMake has found out about the machine stays, as do compiled files.
func (b buildFolder) renew(f results.Folders) error {
	kept := readCache(b.Dir)
	if _, ours := f.Rel(kept.source()); kept.source() != "" && (!ours || b.Choices != nil && kept.get(generator) != b.Choices.get(generator)) {
		if err := os.RemoveAll(filepath.Join(b.Dir, "CMakeFiles")); err != nil {
			return err
		}
		kept = nil
	} else if kept == nil && b.Choices == nil {
		return nil
	}
	taken := match.Filter(b.Choices, func(e entry) bool { return b.Downloads[e.Name] == "" || copyOnce(b.Downloads[e.Name], e.Value) == nil })
	replaced := match.Set{}
	for _, e := range taken {
		replaced[e.Name] = true
	}
	kept = slices.DeleteFunc(kept, func(e entry) bool {
		isOption := match.Words("BOOL STRING UNINITIALIZED").Has(e.Type) || strings.HasPrefix(e.Name, fetchedFrom)
		return replaced[e.Name] || isOption || e.Type == "INTERNAL" && entryProperty.Matches(e.Name)
	})
	var text strings.Builder
	for _, e := range slices.Concat(kept, taken) {
		fmt.Fprintf(&text, "%s:%s=%s\n", e.Name, e.Type, e.Value)
	}
	if err := os.MkdirAll(b.Dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.Dir, cacheFile), []byte(text.String()), 0o600)
}

const generator = "CMAKE_GENERATOR"

var entryProperty = match.Regexp(`-(?:ADVANCED|MODIFIED|STRINGS)$`)

// copyOnce copies a folder, unless its copy is there.
func copyOnce(from, to string) error {
	if results.Exists(to) {
		return nil
	}
	partial := to + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.CopyFS(partial, os.DirFS(from))); err != nil {
		return err
	}
	return os.Rename(partial, to)
}
