package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// classifyStep gives a step of a stored tree its kind, and records what it does with files.
func (tr *Trace) classifyStep(s *Step) {
	c := s.Call
	if !shell.Inert.Has(c.Name()) {
		tr.does(c)
	}
	tr.Note(tr.Named, c.Dir, tr.NamedInline(c))
	switch tool, known := tr.Tree.ToolOf(c); {
	case known:
		s.Kind = ToolStep
		tr.configuredBy(c, tool)
	case s.In.Functions[c.Args[0]]:
		s.Kind = FunctionStep
	case c.OnlyReads():
		s.Kind = ReadingStep
		tr.Note(tr.Subjects, c.Dir, append(c.Args.Operands(""), c.Stdin))
	case shell.Inert.Has(c.Name()):
		s.Kind = InertStep
	case tr.executes(s):
		s.Kind = FileStep
	default:
		tr.Opaque[c.Dir] = true
	}
}

// settingsFlags name a settings file in the tools of many ecosystems.
const settingsFlags = match.Words("-c --config --config-file -config --rcfile --project -p")

// configuredBy records the files that a tool's flags load.
func (tr *Trace) configuredBy(c shell.Call, tool Tool) {
	own := &tool.Ecosystem.Commands
	settings := c.Args.Values((settingsFlags + " " + own.SettingsFlags).List()...)
	tr.Mark(c.Dir, match.Filter(settings, func(f string) bool { return path.Ext(f) != "" && !tr.Tree.IsManifest(f) }), proof.RoleConfig)
	if tool.Kind == proof.KindTest {
		tr.Mark(c.Dir, c.Args.Values(own.LoaderFlags.List()...), proof.RoleConfig)
	}
}

// executes follows a step that runs files of the project's, and reports whether it is one.
func (tr *Trace) executes(s *Step) bool {
	c, t := s.Call, tr.Tree
	word, args := t.Program(c)
	files := t.Expand(c.Dir, word)
	if len(files) == 1 && t.runsFolders(c) && !t.IsCode(files[0]) {
		files = t.In(files[0])
	}
	s.Executes = files
	for _, p := range files {
		if !tr.judges(p, len(args) > 0, c, s.In) {
			tr.Subjects[p], tr.Exercised[p], tr.Opaque[c.Dir] = true, true, true
			continue
		}
		tr.Roles[p] = proof.RoleConfig
		// Scripts that a loop takes from a folder of tests are the tests themselves.
		if t.TestSide(p) && strings.Contains(word, "*") {
			tr.Roles[p] = proof.RoleTest
		}
		if t.isShellScript(p) {
			tr.enter(p, c)
		} else {
			tr.Opaque[c.Dir] = true
			tr.launchedBy(p, c.Dir)
		}
	}
	return len(files) > 0
}

// NamedInline lists the files and modules that code on a command line names.
func (tr *Trace) NamedInline(c shell.Call) []string {
	var files []string
	for _, word := range BareWord.Compiled().FindAllString(strings.Join(c.Args.Values("-c", "-e", "-p"), " "), -1) {
		names := []string{word}
		for _, d := range tr.Tree.Members {
			if extensions := d.Commands.Interpreter.Extensions.List(); d.Roles.Modules != nil && len(extensions) > 0 {
				names = append(names, word+extensions[0])
			}
		}
		files = append(files, match.Filter(names, func(name string) bool { return tr.Tree.Has(slash.Join(c.Dir, name)) })...)
	}
	return files
}

// Program returns the word that names the file which a call executes, and its arguments.
func (r *Registry) Program(c shell.Call) (word string, args []string) {
	interpreter := r.interpreterOf(c)
	if interpreter == nil {
		return r.ownProgram(c)
	}
	operands := match.Filter(c.Args.Operands(interpreter.Valued), func(arg string) bool { return arg != "run" && arg != "pipefail" })
	if len(operands) == 0 {
		return c.Stdin, nil
	}
	inShell := shell.IsShell(c.Name())
	onlyParses := inShell && c.Args[1] == "-n" || c.Args[1] == "--check"
	if onlyParses || !inShell && c.Args.Has("-c", "-e", "-p", "--eval") {
		return "", nil
	}
	return operands[0], c.Args[slices.Index(c.Args, operands[0])+1:]
}

// ownProgram is Program for a call whose first word is no interpreter.
func (r *Registry) ownProgram(c shell.Call) (word string, args []string) {
	for _, d := range r.Members {
		if module := d.Commands.Interpreter.Module; module != nil && module(c) != "" {
			return module(c), c.Args[1:]
		}
	}
	if strings.Contains(c.Args[0], "/") || r.IsCode(c.Args[0]) {
		return c.Args[0], c.Args[1:]
	}
	return "", nil
}

func (r *Registry) interpreterOf(c shell.Call) *Interpreter {
	if shell.IsShell(c.Name()) || sources(c) {
		return &Interpreter{}
	}
	name := strings.TrimRight(c.Name(), "0123456789.")
	for _, d := range r.Members {
		if in := &d.Commands.Interpreter; in.Names.Has(name) && (in.Verb == "" || c.Args.Has(in.Verb)) {
			return in
		}
	}
	return nil
}

func (r *Registry) runsFolders(c shell.Call) bool {
	interpreter := r.interpreterOf(c)
	return interpreter != nil && interpreter.RunsFolders
}
