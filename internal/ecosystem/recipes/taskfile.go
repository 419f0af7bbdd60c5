package recipes

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A recipeCall is a command line of make or just, taken apart.
type recipeCall struct {
	// Dirs are the folders that it enters, each from the one before.
	Dirs []string
	// File is the task file that it names, if any.
	File        string
	Targets     []string
	Assignments []string
}

// readRecipeCall takes apart a command whose program has a dialect.
func readRecipeCall(c shell.Command) recipeCall {
	call := recipeCall{Dirs: c.Values("-C", "--directory")}
	if files := c.Values("-f", "--file", "--makefile", "--justfile"); len(files) > 0 {
		call.File = files[0]
	}
	for _, word := range c.Operands("-C --directory -f --file --makefile --justfile -d --working-directory -I -o -W") {
		if strings.Contains(word, "=") {
			call.Assignments = append(call.Assignments, word)
		} else if strings.Trim(word, "0123456789") != "" { // A number belongs to -j.
			call.Targets = append(call.Targets, word)
		}
	}
	return call
}

// A taskFile is a Makefile or justfile, with the files that it includes.
type taskFile struct {
	dialect
	// Files lists the main file first. The others need not exist.
	Files []string
	// Rules have their targets and needs expanded.
	Rules     []clause
	Variables map[string]string
	// unsettled are the variables that may have another value when it runs,
	// and defaults those that give way to the environment.
	unsettled, defaults []string

	read func(file string) string
	find func(name string) []string
}

// readTaskFile reads file. read gives a file's text, and find the files that
// an include names.
func readTaskFile(d dialect, file string, read func(file string) string, find func(name string) []string) *taskFile {
	f := &taskFile{dialect: d, Variables: map[string]string{"MAKE": "make", "CURDIR": "$PWD", "RM": "rm"}, read: read, find: find}
	f.include(file, false)
	return f
}

func (f *taskFile) include(file string, conditional bool) {
	if !slices.Contains(f.Files, file) {
		f.Files = append(f.Files, file)
		f.add(f.clauses(f.read(file)), conditional)
	}
}

func (f *taskFile) add(clauses []clause, conditional bool) {
	for _, c := range clauses {
		c.Conditional = c.Conditional || conditional
		if len(c.Targets) > 0 {
			c.Targets, c.Needs = f.Words(c.Targets), f.Words(c.Needs)
			f.Rules = append(f.Rules, c)
		} else if c.Variable != "" {
			f.assign(c)
		}
		for _, name := range f.Words(c.includes) {
			for _, file := range f.find(name) {
				f.include(file, conditional)
			}
		}
		f.add(c.Inner, true)
	}
}

func (f *taskFile) assign(c clause) {
	_, defined := f.Variables[c.Variable]
	if defined || c.Conditional || c.operator == "+=" || c.operator == "!=" {
		f.unsettled = append(f.unsettled, c.Variable)
	}
	switch {
	case c.operator == "+=":
		f.Variables[c.Variable] += " " + c.value
	case c.operator != "?=":
		f.Variables[c.Variable] = c.value
	case !defined:
		f.Variables[c.Variable], f.defaults = c.value, append(f.defaults, c.Variable)
	}
}

// settled gives a copy with only the values that are sure to hold for one call,
// made in an environment that getenv reads. Otherwise each variable has its likeliest.
func (f taskFile) settled(call recipeCall, getenv func(string) string) *taskFile {
	f.Variables = maps.Clone(f.Variables)
	for name := range f.Variables {
		if slices.Contains(f.unsettled, name) || slices.Contains(f.defaults, name) && getenv(name) != "" {
			delete(f.Variables, name)
		}
	}
	for _, assignment := range call.Assignments {
		name, value, _ := strings.Cut(assignment, "=")
		f.Variables[name] = value
	}
	return &f
}

var (
	makeReference = match.Regexp(`\$\$|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^{}]*\}`)
	justReference = match.Regexp(`\{\{.*?\}\}`)
)

// expand replaces the variables in a line. What only make or just could tell
// becomes shell.UnknownVariable.
func (f *taskFile) expand(line string) string {
	reference, budget := makeReference, 200
	if f.dialect == justDialect {
		reference = justReference
	}
	var expand func(string) string
	expand = func(text string) string {
		return reference.Compiled().ReplaceAllStringFunc(text, func(ref string) string {
			if ref == "$$" {
				return "$"
			}
			value, known := f.Variables[strings.Trim(ref, "$(){} ")]
			if glob, ok := strings.CutPrefix(ref, "$(wildcard "); ok {
				value, known = strings.TrimSuffix(glob, ")"), true
			}
			if budget--; !known || budget < 0 {
				return shell.UnknownVariable
			}
			return expand(value)
		})
	}
	return expand(line)
}

// Words expands a list of targets or files.
func (f *taskFile) Words(list []string) []string {
	return strings.Fields(f.expand(strings.Join(list, " ")))
}

// RulesFor finds the rules that name a target, or else the patterns that match it.
func (f *taskFile) RulesFor(target string) []clause {
	var named, patterns []clause
	for _, rule := range f.Rules {
		if slices.Contains(rule.Targets, target) {
			named = append(named, rule)
		} else if slices.ContainsFunc(rule.Targets, func(glob string) bool {
			ok, _ := path.Match(strings.Replace(glob, "%", "*", 1), target) // A bad pattern matches nothing.
			return ok
		}) {
			rule.Conditional = true // make may pass over it.
			patterns = append(patterns, rule)
		}
	}
	if named == nil {
		return patterns
	}
	return named
}

// Defines reports whether a rule of that name does or needs anything.
func (f *taskFile) Defines(target string) bool {
	return slices.ContainsFunc(f.Rules, func(c clause) bool {
		return slices.Contains(c.Targets, target) && len(c.Recipe)+len(c.Needs) > 0
	})
}

// Phony reports whether the target is made even if a file has its name.
func (f *taskFile) Phony(target string) bool {
	return f.dialect == justDialect || slices.ContainsFunc(f.Rules, func(c clause) bool {
		return slices.Contains(c.Targets, ".PHONY") && slices.Contains(c.Needs, target)
	})
}

// Goals are the targets that a call makes: its own, or else the default.
func (f *taskFile) Goals(call recipeCall) []string {
	if len(call.Targets) > 0 {
		return call.Targets
	}
	if goal := f.Variables[".DEFAULT_GOAL"]; goal != "" {
		return []string{goal}
	}
	for _, c := range f.Rules {
		if len(c.Targets) > 0 && c.Targets[0][0] != '.' && !strings.Contains(c.Targets[0], "%") {
			return c.Targets[:1]
		}
	}
	return []string{""}
}

// Scripts are the commands with which a rule makes a target. Each gets a shell
// of its own.
func (f *taskFile) Scripts(rule clause, target string) []string {
	first := strings.Join(rule.Needs[:min(len(rule.Needs), 1)], "")
	automatic := strings.NewReplacer("$$", "$$", "$@", target, "$<", first, "$^", strings.Join(rule.Needs, " "))
	var lines []string
	for _, line := range rule.Recipe {
		if f.dialect == makeDialect {
			line = automatic.Replace(line)
		}
		lines = append(lines, strings.TrimLeft(f.expand(line), " \t@+-"))
	}
	if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") || f.dialect == makeDialect && len(f.RulesFor(".ONESHELL")) > 0 {
		return []string{strings.Join(lines, "\n")}
	}
	return lines
}
