package cpp

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// sources is what a project's files on disk say of its tests. Paths are absolute.
type sources struct {
	top string
	// commands are those of each of CMake's files.
	commands map[string][]command
	// tests are the source files that may hold tests.
	tests []string
	// homes gives the files that declare each case. It is filled when it is first needed.
	homes map[string][]string
}

func readSources(top string) *sources {
	s := &sources{top: filepath.ToSlash(top), commands: map[string][]command{}}
	left := 100_000
	// What cannot be read only leaves a test without its file.
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, _ error) error {
		p := filepath.ToSlash(name)
		switch left--; {
		case left < 0 || entry == nil:
			return filepath.SkipAll
		case entry.IsDir() && name != top && (entry.Name()[0] == '.' || entry.Name() == "CMakeFiles" || isOnlyBuildFolder(name)):
			return filepath.SkipDir
		case isCMakeFile(p):
			s.commands[p] = commandsIn(results.ReadText(name))
		case isSourceFile(p) && match.ContainsAny(strings.ToLower(p[len(top):]), "test", "spec"):
			s.tests = append(s.tests, p)
		}
		return nil
	})
	return s
}

func isOnlyBuildFolder(dir string) bool {
	return results.Exists(filepath.Join(dir, cacheFile)) && !results.Exists(filepath.Join(dir, listsFile))
}

// each visits every command, with the folder of its file.
func (s *sources) each(visit func(dir string, c command)) {
	for _, file := range slices.Sorted(maps.Keys(s.commands)) {
		for _, c := range s.commands[file] {
			visit(path.Dir(file), c)
		}
	}
}

// googleName finds the suite and the test in a name such as "Small/Stack/0.Pops/2".
var googleName = match.Regexp(`(\w+)(?:/\d+)?\.(\w+)(?:[/<].*)?$`)

// fileOfCase is the one file that declares a case, or "".
func (s *sources) fileOfCase(name string) string {
	if s.homes == nil {
		s.homes = map[string][]string{}
		for _, file := range s.tests {
			for _, c := range casesIn(results.ReadText(file)) {
				key := strings.TrimPrefix(c.suite+"."+c.Name, ".")
				s.homes[key] = results.Distinct(append(s.homes[key], file))
			}
		}
	}
	untyped, _, _ := strings.Cut(name, " - ")
	keys := []string{name, strings.TrimPrefix(name, "Scenario: "), untyped}
	if m := googleName.Groups(name); m != nil {
		keys = append(keys, m[1]+"."+m[2])
	}
	for _, key := range keys {
		if len(s.homes[key]) == 1 {
			return s.homes[key][0]
		}
	}
	return ""
}

// fileOfProgram is the one file of tests from which a test's program is built, or "".
func (s *sources) fileOfProgram(test, program string) string {
	s.each(func(_ string, c command) {
		if words := c.words(); c.name == "add_test" && c.arg(0) == "NAME" && c.arg(1) == test && program == "" {
			program = c.arg(slices.Index(words, "COMMAND") + 1)
		} else if c.name == "add_test" && c.arg(0) == test && program == "" {
			program = c.arg(1)
		}
	})
	target := strings.TrimSuffix(path.Base(filepath.ToSlash(program)), ".exe")
	// A loop or a function usually names a target after its only file.
	files := match.Filter(s.tests, func(file string) bool { return slash.Stem(file) == target })
	s.each(func(dir string, c command) {
		if c.name != "add_executable" || c.arg(0) != target {
			return
		}
		files = nil
		for _, arg := range c.words()[1:] {
			if file := pathIn(dir, s.top, arg); slices.Contains(s.tests, file) || strings.HasSuffix(arg, "}") {
				files = append(files, file)
			}
		}
	})
	if files = match.Filter(files, func(file string) bool { return !headerExtensions.Has(path.Ext(file)) }); len(files) != 1 || !isSourceFile(files[0]) {
		return ""
	}
	return files[0]
}

// turnsVerdict reports whether CTest may be told to pass a test whose program fails.
func (s *sources) turnsVerdict(test string) (turns bool) {
	s.each(func(_ string, c command) {
		if words := c.words(); slices.Contains(words, "WILL_FAIL") || slices.Contains(words, "PASS_REGULAR_EXPRESSION") {
			turns = turns || slices.Contains(words, test) || strings.Contains(c.String(), "${")
		}
	})
	return turns
}

// declarations gives the commands that declare each entry of the cache, and each download.
func (s *sources) declarations() map[string]string {
	declared := map[string]string{}
	s.each(func(_ string, c command) {
		switch {
		case c.name == "fetchcontent_declare":
			declared[fetchedFrom+strings.ToUpper(c.arg(0))] += c.String()
		case strings.HasSuffix(c.name, "option") || c.name == "set" && slices.Contains(c.words(), "CACHE"):
			declared[c.arg(0)] += c.String()
		}
	})
	return declared
}
