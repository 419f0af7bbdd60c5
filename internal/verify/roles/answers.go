package roles

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// answers tells, from a trace's steps, the files that hold a check's right
// answers from those that are checked. It adds the first kind to the trace's Roles.
type answers struct {
	*ecosystem.Trace
	// consulted are read, and named like right answers. examined are held to a literal.
	consulted, examined match.Set
	// standards are what commands hold something else to. applied are the files
	// that commands take values from, or bring together with something else.
	standards, applied match.Set
	// inputs are given to the product, and handed are given to each check script.
	inputs match.Set
	handed map[string]match.Set
	// exercises means that a command runs a program of the product's.
	exercises bool
}

func findAnswers(trace *ecosystem.Trace) *answers {
	tr := &answers{
		Trace: trace, consulted: match.Set{}, examined: match.Set{}, standards: match.Set{}, applied: match.Set{},
		inputs: match.Set{}, handed: map[string]match.Set{},
	}
	for _, s := range trace.Steps {
		if s.Kind != ecosystem.TaskStep {
			tr.applies(s.Call)
		}
		switch s.Kind {
		case ecosystem.FunctionStep:
			tr.support(s.Dir, match.Filter(s.Args[1:], namedLikeExpectation))
		case ecosystem.ReadingStep:
			tr.compares(s.Call, s.In)
		case ecosystem.FileStep:
			tr.executes(s)
		case ecosystem.UnknownStep:
			tr.executes(s)
			tr.runsUnknown(s.Call)
		}
	}
	return tr
}

// support marks files as the checks' material, unless a check executes or loads them.
func (tr *answers) support(dir string, names []string) {
	files := match.Set{}
	tr.Note(files, dir, names)
	for p := range files {
		tr.Roles[p] = cmp.Or(tr.Roles[p], proof.RoleSupport)
	}
}

// executes records what a step gives to the check scripts and the programs that it runs.
func (tr *answers) executes(s ecosystem.Step) {
	_, args := known.Program(s.Call)
	given := append([]string{s.Stdin}, args...)
	tr.support(s.Dir, match.Filter(given, func(arg string) bool { return path.Ext(arg) != "" && namedLikeExpectation(arg) }))
	if len(s.Exercises) > 0 {
		tr.exercises = true
		tr.Note(tr.inputs, s.Dir, given)
	}
	for _, p := range s.Judges {
		if tr.handed[p] == nil {
			tr.handed[p] = match.Set{}
		}
		tr.Note(tr.handed[p], s.Dir, given)
	}
}

// runsUnknown reads a call of a program that we do not know. It may be the
// product, installed, if its output is read and it is given no file.
func (tr *answers) runsUnknown(c shell.Call) {
	inline := tr.NamedInline(c)
	tr.consults(c.Dir, match.Filter(inline, func(word string) bool { return !known.IsCode(word) }))
	mayBeProduct := c.Observed && !c.Fed && !slices.ContainsFunc(slices.Concat(inline, c.Args[1:]), tr.Tree.Has)
	tr.exercises = tr.exercises || mayBeProduct || slices.ContainsFunc(inline, known.IsCode)
}

const outputWords = match.Words("out output actual got result results")

// compares tells the right answer from the thing that is compared with it.
func (tr *answers) compares(c shell.Call, in *shell.Script) {
	files := c.Args.Operands("")
	if c.Stdin != "" {
		files = append(files, c.Stdin)
	}
	var right []string
	switch name := c.Name(); {
	case name == "diff" || name == "cmp":
		right = tr.rightAnswers(c, in, match.Filter(files, namedLikeExpectation))
	case strings.HasSuffix(name, "sum"):
		right = c.Args.Values("-c", "--check")
	case strings.HasSuffix(name, "grep") || name == "jq":
		if right = c.Args.Values(patternFileFlags...); c.Observed && name != "jq" {
			tr.consults(c.Dir, files[min(len(files), 1):])
		}
	case name == "test" || name == "[":
	case readsCases(c, in):
		right = []string{c.Stdin}
	default:
		tr.consults(c.Dir, files)
	}
	tr.support(c.Dir, right)
	tr.Note(tr.standards, c.Dir, append(heldTo(c), right...))
	tr.Note(tr.examined, c.Dir, heldToLiteral(c))
}

// heldTo lists the files whose text a comparison looks for, or sets beside what
// a program printed.
func heldTo(c shell.Call) []string {
	words := c.Args.Operands("")
	switch printed := c.Fed || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, shell.OutputOf) }); {
	case !shell.Comparers.Has(c.Name()):
		return nil
	case strings.HasSuffix(c.Name(), "grep"):
		words = words[:min(len(words), 1)]
	case !printed:
		return nil
	}
	var files []string
	for _, word := range words {
		if file, ok := shell.ContentsIn(word); ok {
			files = append(files, file)
		}
	}
	return files
}

// applies records the files that a command does more with than to look at them.
func (tr *answers) applies(c shell.Call) {
	inline, named := tr.NamedInline(c), match.Set{}
	for _, word := range slices.Concat(c.Args[1:], []string{c.Stdin}, inline) {
		if word = word[strings.IndexByte(word, '=')+1:]; path.Ext(word) != "" {
			tr.Note(named, c.Dir, []string{word})
		}
	}
	together := len(named) > 1 && (!c.OnlyReads() || c.Args.Has("--slurpfile", "--rawfile"))
	if !shell.Inert.Has(c.Name()) && (c.Observed || c.Fed || c.Name() == "read" || together) {
		maps.Copy(tr.applied, named)
	}
}

// rightAnswers picks the side of a comparison that holds the right answer: the
// one so named, else the one that the check does not produce itself.
func (tr *answers) rightAnswers(c shell.Call, in *shell.Script, named []string) []string {
	if len(named) == 1 {
		return named
	}
	sides := match.Filter(c.Args[1:], func(arg string) bool { return arg == "-" || !strings.HasPrefix(arg, "-") })
	stored := match.Filter(sides, func(side string) bool {
		p, ok := shell.Resolve(c.Dir, side)
		return ok && side != "-" && !in.Written[p] && !outputWords.Any(match.NameWords(slash.Stem(p)))
	})
	if len(sides) == 2 && len(stored) == 1 || len(sides) == 2 && len(stored) == 0 && !in.Written[slash.Join(c.Dir, sides[1])] && sides[0] == "-" {
		return append(stored, sides[1])[:1]
	}
	if len(stored) == 2 {
		if p, _ := shell.Resolve(c.Dir, stored[1]); tr.Tree.Has(p) {
			return stored[1:]
		}
		return stored[:1]
	}
	return named
}

func namedLikeStandard(p string) bool {
	return namedLikeExpectation(p) || ecosystem.LimitWords.Any(match.NameWords(slash.Stem(p)))
}

// consults records files that are right answers by their names alone.
func (tr *answers) consults(dir string, names []string) {
	tr.Note(tr.consulted, dir, match.Filter(names, namedLikeStandard))
}

// heldToLiteral lists the files that a command holds to a standard which it
// spells out. They are being checked, whatever their names.
func heldToLiteral(c shell.Call) []string {
	operands := match.Filter(c.Args.Operands(""), func(arg string) bool { return arg != "" && arg != "]" && strings.Trim(arg, "!=") != "" })
	literal := func(arg string) bool { return shell.Known(arg) }
	switch name := c.Name(); {
	case len(operands) < 2:
	case strings.HasSuffix(name, "grep"):
		if !c.Observed && literal(operands[0]) && len(c.Args.Values(patternFileFlags...)) == 0 {
			return operands[1:]
		}
	case (name == "test" || name == "[") && len(operands) == 2:
		for i, arg := range operands {
			if file, ok := shell.ContentsIn(arg); ok && literal(operands[1-i]) {
				return []string{file}
			}
		}
	}
	return nil
}

var patternFileFlags = []string{"-f", "--file", "-qf", "-Ff", "-qFf", "-Fxf", "-qFxf"}

// readsCases reports whether a loop takes rows from a file, in a script that
// watches what a program makes of them.
func readsCases(c shell.Call, in *shell.Script) bool {
	return c.Name() == "read" && len(c.Args.Operands("")) > 1 && slices.ContainsFunc(in.Calls, func(other shell.Call) bool {
		word, _ := known.Program(other)
		return word != "" && other.Observed
	})
}

// answerFor reports whether p holds a check's right answer, although no command
// says so outright.
func (tr *answers) answerFor(p string) bool {
	return tr.consulted[p] && !tr.onlyExamines(p)
}

// onlyExamines reports whether p is plainly what the checks are about: they hold
// it to a literal, or they run no program and look at no other file.
func (tr *answers) onlyExamines(p string) bool {
	return tr.examined[p] && !tr.standards[p] || tr.Subjects[p] && len(tr.Opaque) == 0 && !slices.ContainsFunc(tr.Calls, func(c shell.Call) bool { return looksBeyond(c, p) })
}

func looksBeyond(c shell.Call, p string) bool {
	files := c.Args.Operands("")
	switch name := c.Name(); {
	case shell.Inert.Has(name) || name == "test" || name == "[":
		return false
	case strings.HasSuffix(name, "grep") && len(c.Args.Values(patternFileFlags...)) == 0:
		files = files[min(len(files), 1):]
	case !c.OnlyReads():
		return true
	}
	return slices.ContainsFunc(append(files, c.Stdin), func(file string) bool { return file != "" && slash.Join(c.Dir, file) != p })
}
