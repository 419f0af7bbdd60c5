package cpp

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// classify splits a file of CMake's into the commands that make and run the tests, and those
// that build the product. A new source file or library is the product's, even in a test's target.
func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	if !isCMakeFile(p) || ch.Base.Vendored(p) || ch.Base.NamedLikeConfig(p) {
		return ecosystem.Part{}, false
	}
	j := newJudging(ch, p)
	if j.amongTests && (!ch.Base.Has(p) || !ch.Candidate.Has(p)) {
		return ecosystem.Part{Role: proof.RoleConfig}, true
	}
	part := ch.Split(p, proof.RoleConfig, j.graft)
	if part.Mixed && !ch.Candidate.Has(p) {
		return ecosystem.Part{Role: proof.RoleConfig}, true
	}
	return part, true
}

// judging tells which commands of one file take part in judging.
type judging struct {
	tree *ecosystem.Tree
	dir  string
	// amongTests means that the file lies in a folder of tests, so that all its commands do.
	amongTests bool
	// names are the tests' targets, variables and functions. used are the variables that steer them.
	names, used match.Set
	// blocks are the conditions, loops and functions that hold such a command, in either version.
	blocks match.Set
}

func newJudging(ch *ecosystem.Change, p string) *judging {
	j := &judging{tree: ch.Deciding(p), dir: slash.Dir(p), names: match.Set{}, used: match.Set{}, blocks: match.Set{}}
	_, j.amongTests = j.tree.TestFolder(p)
	versions := [][]command{commandsIn(ch.Base.Text(p)), commandsIn(ch.Candidate.Text(p))}
	const deepest = 8 // of names that are defined by other names
	for round, known := 0, -1; round < deepest && known != len(j.names)+len(j.used)+len(j.blocks); round++ {
		known = len(j.names) + len(j.used) + len(j.blocks)
		for _, commands := range versions {
			j.learn(commands)
		}
	}
	return j
}

const (
	openers = match.Words("if foreach while function macro block")
	closers = match.Words("endif endforeach endwhile endfunction endmacro endblock")
	// listings name a target or a variable, and then its files or libraries.
	listings = match.Words("add_executable add_library target_sources target_link_libraries target_include_directories set list file")
	// testWords in a name say that it is about tests.
	testWords = match.Words("test tests testing ctest unittest unittests gtest gmock googletest catch catch2 doctest")
	// fetchers only find or download a dependency.
	fetchers = match.Words("find_package find_library find_path fetchcontent_declare fetchcontent_makeavailable cpmaddpackage pkg_check_modules include_directories")
)

var (
	// disarms matches what takes assertions out of the tests, or runs something else in their place.
	disarms  = match.Regexp(`NDEBUG|CMAKE_BUILD_TYPE|_EMULATOR\b|\bassert\b|\bmain=|--wrap`)
	variable = match.Regexp(`\$\{(\w+)\}`)
)

func (j *judging) learn(commands []command) {
	var open []command
	for _, c := range commands {
		switch {
		case openers.Has(c.name):
			open = append(open, c)
		case closers.Has(c.name):
			open = open[:max(len(open)-1, 0)]
		case j.judges(c):
			if defined := definedBy(c); defined != "" && j.aboutTests(c) && !strings.HasPrefix(defined, "CMAKE_") {
				j.names[defined] = true
			}
			j.learnSteering(c, open)
		}
	}
}

// learnSteering notes the blocks around a judging command, and the variables that it and they read.
func (j *judging) learnSteering(c command, open []command) {
	for _, reader := range append(slices.Clip(open), c) {
		for _, m := range variable.Compiled().FindAllStringSubmatch(reader.String(), -1) {
			j.used[m[1]] = true
		}
	}
	for _, block := range open {
		j.blocks[block.String()] = true
		if block.name == "function" || block.name == "macro" {
			j.names[strings.ToLower(block.arg(0))] = true
			continue
		}
		for _, word := range block.words() {
			j.used[word] = true
		}
	}
}

// definedBy is the target or the variable that a command makes, or "".
func definedBy(c command) string {
	switch c.name {
	case "add_executable", "add_library", "set", "unset", "option", "cmake_dependent_option":
		return c.arg(0)
	case "list", "file":
		return c.arg(1)
	}
	return ""
}

func (j *judging) judges(c command) bool {
	setsUsed := !strings.HasPrefix(c.name, "add_") && j.used[definedBy(c)]
	return !fetchers.Has(c.name) && (j.aboutTests(c) || setsUsed || c.name == "return" || disarms.Matches(c.String()))
}

func (j *judging) aboutTests(c command) bool {
	if j.amongTests || j.names[c.name] || testWords.Any(match.NameWords(c.name)) {
		return true
	}
	return !match.Words("project message install").Has(c.name) && slices.ContainsFunc(c.words(), j.namesTests)
}

// namesTests reports whether an argument is a file, a target or a variable of the tests'.
func (j *judging) namesTests(arg string) bool {
	if isSourceFile(arg) {
		return j.tree.TestSide(pathIn(j.dir, "", arg))
	}
	if j.names[arg] || arg == "CTest" || arg == "GTest" || !strings.Contains(arg, " ") && testWords.Any(match.NameWords(arg)) {
		return true
	}
	return slices.ContainsFunc(variable.Compiled().FindAllStringSubmatch(arg, -1), func(m []string) bool { return j.names[m[1]] })
}

func isSourceFile(arg string) bool {
	return unitExtensions.Has(path.Ext(arg)) || headerExtensions.Has(path.Ext(arg))
}

// isProducts reports whether an argument of a listing is a file, a folder or a library of the product's.
func (j *judging) isProducts(c command, i int) bool {
	arg := c.arg(i)
	switch {
	case i == 0 || !listings.Has(c.name) || j.namesTests(arg) || disarms.Matches(arg):
		return false
	case strings.HasPrefix(c.name, "target_") || strings.HasPrefix(c.name, "add_"):
		return arg != "EXCLUDE_FROM_ALL"
	}
	return isSourceFile(arg)
}
