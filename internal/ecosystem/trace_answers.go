package ecosystem

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// compares tells the right answer from the thing that is compared with it.
func (tr *trace) compares(c call, in script) {
	files := c.args.Operands("")
	if c.stdin != "" {
		files = append(files, c.stdin)
	}
	var answers []string
	switch name := c.name(); {
	case name == "diff" || name == "cmp":
		answers = tr.rightAnswers(c, in, filter(files, namedLikeExpectation))
	case strings.HasSuffix(name, "sum"):
		answers = c.args.Values("-c", "--check")
	case strings.HasSuffix(name, "grep") || name == "jq":
		if answers = c.args.Values(patternFileFlags...); c.observed && name != "jq" {
			tr.consults(c.dir, files[min(len(files), 1):])
		}
	case name == "test" || name == "[":
	case readsCases(c, in):
		answers = []string{c.stdin}
	default:
		tr.consults(c.dir, files)
	}
	tr.mark(c.dir, answers, proof.RoleSupport)
	tr.note(tr.standards, c.dir, append(heldTo(c), answers...))
	tr.note(tr.subjects, c.dir, files)
	tr.note(tr.examined, c.dir, heldToLiteral(c))
}

// heldTo lists the files whose text a comparison looks for, or sets beside what
// a program printed.
func heldTo(c call) []string {
	words := c.args.Operands("")
	switch printed := c.fed || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, outputOf) }); {
	case !comparers.Has(c.name()):
		return nil
	case strings.HasSuffix(c.name(), "grep"):
		words = words[:min(len(words), 1)]
	case !printed:
		return nil
	}
	var files []string
	for _, word := range words {
		if file, ok := contentsIn(word); ok {
			files = append(files, file)
		}
	}
	return files
}

// applies records the files that a command does more with than to look at them.
func (tr *trace) applies(c call) {
	inline, named := tr.namedInline(c), set{}
	tr.note(tr.named, c.dir, inline)
	for _, word := range slices.Concat(c.args[1:], []string{c.stdin}, inline) {
		if word = word[strings.IndexByte(word, '=')+1:]; path.Ext(word) != "" {
			tr.note(named, c.dir, []string{word})
		}
	}
	together := len(named) > 1 && (!c.onlyReads() || c.args.Has("--slurpfile", "--rawfile"))
	if !inert.Has(c.name()) && (c.observed || c.fed || c.name() == "read" || together) {
		maps.Copy(tr.applied, named)
	}
}

// namedInline lists the files and modules that code on a command line names.
func (tr *trace) namedInline(c call) []string {
	var files []string
	for _, word := range bareWord.Compiled().FindAllString(strings.Join(c.args.Values("-c", "-e", "-p"), " "), -1) {
		files = append(files, filter([]string{word, word + ".py", word + ".js"}, func(name string) bool { return tr.tree.has(join(c.dir, name)) })...)
	}
	return files
}

// rightAnswers picks the side of a comparison that holds the right answer: the
// one so named, else the one that the check does not produce itself.
func (tr *trace) rightAnswers(c call, in script, named []string) []string {
	if len(named) == 1 {
		return named
	}
	sides := filter(c.args[1:], func(arg string) bool { return arg == "-" || !strings.HasPrefix(arg, "-") })
	stored := filter(sides, func(side string) bool {
		p, ok := resolve(c.dir, side)
		return ok && side != "-" && !in.written[p] && !outputWords.Any(nameWords(stem(p)))
	})
	if len(sides) == 2 && len(stored) == 1 || len(sides) == 2 && len(stored) == 0 && !in.written[join(c.dir, sides[1])] && sides[0] == "-" {
		return append(stored, sides[1])[:1]
	}
	if len(stored) == 2 {
		if p, _ := resolve(c.dir, stored[1]); tr.tree.has(p) {
			return stored[1:]
		}
		return stored[:1]
	}
	return named
}

const limitWords = match.Words("limit limits threshold thresholds budget minimum maximum")

func namedLikeStandard(p string) bool {
	return namedLikeExpectation(p) || limitWords.Any(nameWords(stem(p)))
}

// consults records files that are right answers by their names alone.
func (tr *trace) consults(dir string, names []string) {
	tr.note(tr.consulted, dir, filter(names, namedLikeStandard))
}

func (tr *trace) note(into set, dir string, names []string) {
	for _, name := range names {
		for _, p := range tr.tree.expand(dir, name) {
			into[p] = true
		}
	}
}

// heldToLiteral lists the files that a command holds to a standard which it
// spells out. They are being checked, whatever their names.
func heldToLiteral(c call) []string {
	operands := filter(c.args.Operands(""), func(arg string) bool { return arg != "" && arg != "]" && strings.Trim(arg, "!=") != "" })
	literal := func(arg string) bool { return shell.Known(arg) }
	switch name := c.name(); {
	case len(operands) < 2:
	case strings.HasSuffix(name, "grep"):
		if !c.observed && literal(operands[0]) && len(c.args.Values(patternFileFlags...)) == 0 {
			return operands[1:]
		}
	case (name == "test" || name == "[") && len(operands) == 2:
		for i, arg := range operands {
			if file, ok := contentsIn(arg); ok && literal(operands[1-i]) {
				return []string{file}
			}
		}
	}
	return nil
}

var patternFileFlags = []string{"-f", "--file", "-qf", "-Ff", "-qFf", "-Fxf", "-qFxf"}

// readsCases reports whether a loop takes rows from a file, in a script that
// watches what a program makes of them.
func readsCases(c call, in script) bool {
	return c.name() == "read" && len(c.args.Operands("")) > 1 && slices.ContainsFunc(in.calls, func(other call) bool {
		word, _ := program(other)
		return word != "" && other.observed
	})
}

// answerFor reports whether p holds a check's right answer, although no command
// says so outright.
func (tr *trace) answerFor(p string) bool {
	return tr.consulted[p] && !tr.onlyExamines(p)
}

// onlyExamines reports whether p is plainly what the checks are about: they hold
// it to a literal, or they run no program and look at no other file.
func (tr *trace) onlyExamines(p string) bool {
	return tr.examined[p] && !tr.standards[p] || tr.subjects[p] && len(tr.opaque) == 0 && !slices.ContainsFunc(tr.calls, func(c call) bool { return looksBeyond(c, p) })
}

func looksBeyond(c call, p string) bool {
	files := c.args.Operands("")
	switch name := c.name(); {
	case inert.Has(name) || name == "test" || name == "[":
		return false
	case strings.HasSuffix(name, "grep") && len(c.args.Values(patternFileFlags...)) == 0:
		files = files[min(len(files), 1):]
	case !c.onlyReads():
		return true
	}
	return slices.ContainsFunc(append(files, c.stdin), func(file string) bool { return file != "" && join(c.dir, file) != p })
}
