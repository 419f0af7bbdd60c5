package cpp

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A build folder records the absolute paths of its source, so no tree or copy holds one. A copy
// makes its own instead, with the project's options, before a check that expects to find it.

// A plan is what the shims need to know of one launch. It lies in the probe's home.
type plan struct {
	Folders []buildFolder
	// Tests means that the check runs tests, for which a failed build must answer.
	Tests bool
}

const planFile = "cmake.json"

// A buildFolder is one that the command uses, and that the project or its copy has configured.
type buildFolder struct {
	// Dir and Source are absolute, and belong to the tree being checked.
	Dir, Source string
	// Choices and Downloads are what a copy takes over from the project.
	Choices   cache
	Downloads map[string]string
	// stray means that it lies outside a copy, and builds the project.
	stray bool
	// foreign means that it came with the tree, as when git tracks it, and still builds the project.
	foreign bool
}

func planOf(l *ecosystem.Launch) plan {
	return ecosystem.Memo(l.Trace.Tree, "cmake", "", func() plan {
		p := plan{Tests: l.Check.Kind.RunsTests()}
		if !usesCMake(l) {
			return p
		}
		for _, dir := range usedFolders(l) {
			if b, found := describe(l, dir); found {
				p.Folders = append(p.Folders, b)
			}
		}
		return p
	})
}

func usesCMake(l *ecosystem.Launch) bool {
	return l.Uses(cmake+" "+ctest) || results.Exists(filepath.Join(l.Dir, listsFile)) || results.Exists(filepath.Join(l.Root, listsFile))
}

// twin gives the project's place for a path of the tree being checked, or beside it.
func twin(l *ecosystem.Launch, dir string) (rel string, has bool) {
	rel, err := filepath.Rel(l.Root, dir)
	return rel, err == nil && l.Folders.Copy && !strings.HasPrefix(filepath.ToSlash(rel), "../..")
}

func isConfigured(l *ecosystem.Launch, dir string) bool {
	rel, has := twin(l, dir)
	return results.Exists(filepath.Join(dir, cacheFile)) || has && results.Exists(filepath.Join(l.Project, rel, cacheFile))
}

// places lists the paths that a step may work in or name.
func places(s ecosystem.Step) []string {
	found := []string{filepath.FromSlash(s.Dir)}
	for _, arg := range s.Args {
		if strings.HasPrefix(arg, "-D") {
			continue
		}
		if match.HasAnyPrefix(arg, "-B", "-C") {
			arg = arg[2:]
		}
		if p, ok := shell.Resolve(s.Dir, arg[strings.IndexByte(arg, '=')+1:]); ok && shell.Known(p) {
			found = append(found, filepath.FromSlash(p))
		}
	}
	return found
}

// usedFolders finds the configured folders that the command names. Where it names none, as with
// a preset or a variable, they are those whose name it mentions, or else the only one.
func usedFolders(l *ecosystem.Launch) (used []string) {
	for _, s := range match.Filter(l.Trace.Steps, func(s ecosystem.Step) bool { return !s.IsPlumbing() }) {
		for _, dir := range places(s) {
			for dir != filepath.Dir(dir) && !isConfigured(l, dir) {
				dir = filepath.Dir(dir)
			}
			if isConfigured(l, dir) && (dir != l.Root || mayBuildIn(s, dir)) {
				used = append(used, dir)
			}
		}
	}
	if used != nil || !l.Uses(cmake+" "+ctest) || slices.ContainsFunc(l.Trace.Steps, namesItsFolder) {
		return results.Distinct(used)
	}
	for _, top := range []string{l.Root, l.Project} {
		for _, folder := range buildFolders(cmp.Or(top, l.Root)) {
			used = append(used, filepath.Join(l.Root, folder))
		}
	}
	used = results.Distinct(used)
	words := strings.ReplaceAll(l.Trace.Text(), "--build", "")
	return match.Filter(used, func(dir string) bool { return len(used) == 1 || match.Mentions(words, filepath.Base(dir)) })
}

// mayBuildIn reports whether a step works on a build that lies among the source.
func mayBuildIn(s ecosystem.Step, dir string) bool {
	here := filepath.FromSlash(s.Dir) == dir && !s.Args.Has("-C", "--test-dir", "--preset")
	return here && (s.Is("make gmake ninja "+ctest) || slices.Contains(s.Args.Values("--build"), "."))
}

func namesItsFolder(s ecosystem.Step) bool {
	return s.Name() == cmake && slices.ContainsFunc(s.Args.Values("-B", "--build"), func(arg string) bool { return shell.Known(arg) && shell.IsOperand(arg) })
}

func describe(l *ecosystem.Launch, dir string) (b buildFolder, found bool) {
	b = buildFolder{Dir: dir, Source: readCache(dir).source()}
	rel, has := twin(l, dir)
	_, inside := l.Folders.Rel(results.Resolved(dir))
	if l.Folders.InOtherCheckout(b.Source) && (!l.Folders.Copy || !inside) {
		b.stray = true
		return b, true
	}
	if b.foreign = l.Folders.InOtherCheckout(b.Source); has {
		b.Source = cmp.Or(readCache(filepath.Join(l.Project, rel)).source(), b.Source)
		b.Choices, b.Downloads = choices(l.Project, l.Root, rel)
	}
	if moved, other := l.Folders.Twin(b.Source, l.Root); other {
		b.Source = moved
	}
	_, found = l.Folders.Rel(b.Source)
	return b, found
}

func prepare(l *ecosystem.Launch) results.Env {
	if !usesCMake(l) {
		return l.Env
	}
	if data, err := json.Marshal(planOf(l)); err == nil {
		_ = os.WriteFile(filepath.Join(l.Folders.Home, planFile), data, 0o600) // The shim refuses to work without it.
	}
	const jobs = "CMAKE_BUILD_PARALLEL_LEVEL"
	return l.Env.With(jobs, cmp.Or(l.Env.Get(jobs), strconv.Itoa(runtime.NumCPU())))
}

func strayFolder(l *ecosystem.Launch) (folder, builds string) {
	for _, b := range planOf(l).Folders {
		if b.stray {
			return b.Dir, b.Source
		}
	}
	return "", ""
}

// prelude does what the command leaves to you: it configures each build folder of a
// copy, and builds one whose programs the command only runs.
func prelude(l *ecosystem.Launch) (commands []shell.Command) {
	for _, b := range planOf(l).Folders {
		in := func(s ecosystem.Step) bool {
			return slices.Contains(places(s), b.Dir) || slices.ContainsFunc(s.Args, func(arg string) bool { return isPreset(arg) || !shell.Known(arg) })
		}
		if !b.foreign && l.Any(func(s ecosystem.Step) bool { return configures(s.Args) && in(s) }) {
			continue
		}
		if l.Folders.Copy {
			commands = append(commands, shell.Command{cmake, "-S", b.Source, "-B", b.Dir})
		}
		if !l.Any(func(s ecosystem.Step) bool { return builds(s.Args) && in(s) }) && l.Check.Kind.RunsTests() {
			commands = append(commands, shell.Command{cmake, "--build", b.Dir})
		}
	}
	return commands
}

func isPreset(arg string) bool { return strings.HasPrefix(arg, "--preset") }

func configures(c shell.Command) bool {
	return c.Name() == cmake && len(c) > 1 && !c.Has("--build", "--install", "--open", "--version", "--help", "--list-presets", "-E", "-P", "-N",
		"--check-build-system", "--regenerate-during-build")
}

// builds reports whether a command compiles. The target named test only runs CTest.
func builds(c shell.Command) bool {
	if c.Name() == cmake {
		return c.Has("--build") && !slices.Equal(c.Values("--target", "-t"), []string{"test"})
	}
	return match.Words("make gmake ninja").Has(c.Name()) && !slices.Equal(c.Operands("-C -f -j"), []string{"test"})
}
