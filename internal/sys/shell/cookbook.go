package shell

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A RecipeCall is a command line of make or just, taken apart.
type RecipeCall struct {
	// Dirs are the folders that it enters, each from the one before.
	Dirs []string
	// File is the cookbook that it names, if any.
	File        string
	Targets     []string
	Assignments []string
}

// ReadRecipeCall takes apart a command whose program has a Dialect.
func ReadRecipeCall(c Command) RecipeCall {
	call := RecipeCall{Dirs: c.Values("-C", "--directory")}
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

// A Cookbook is a Makefile or justfile, with the files that it includes.
type Cookbook struct {
	Dialect
	// Files lists the main file first. The others need not exist.
	Files []string
	// Rules have their targets and needs expanded.
	Rules     []Clause
	Variables map[string]string
	// unsettled are the variables that may have another value when it runs,
	// and defaults those that give way to the environment.
	unsettled, defaults []string

	read func(file string) string
	find func(name string) []string
}

// ReadCookbook reads file. read gives a file's text, and find the files that
// an include names.
func ReadCookbook(d Dialect, file string, read func(file string) string, find func(name string) []string) *Cookbook {
	b := &Cookbook{Dialect: d, Variables: map[string]string{"MAKE": "make", "CURDIR": "$PWD", "RM": "rm"}, read: read, find: find}
	b.include(file, false)
	return b
}

func (b *Cookbook) include(file string, conditional bool) {
	if !slices.Contains(b.Files, file) {
		b.Files = append(b.Files, file)
		b.add(b.Clauses(b.read(file)), conditional)
	}
}

func (b *Cookbook) add(clauses []Clause, conditional bool) {
	for _, c := range clauses {
		c.Conditional = c.Conditional || conditional
		if len(c.Targets) > 0 {
			c.Targets, c.Needs = b.Words(c.Targets), b.Words(c.Needs)
			b.Rules = append(b.Rules, c)
		} else if c.Variable != "" {
			b.assign(c)
		}
		for _, name := range b.Words(c.includes) {
			for _, file := range b.find(name) {
				b.include(file, conditional)
			}
		}
		b.add(c.Inner, true)
	}
}

func (b *Cookbook) assign(c Clause) {
	_, defined := b.Variables[c.Variable]
	if defined || c.Conditional || c.operator == "+=" || c.operator == "!=" {
		b.unsettled = append(b.unsettled, c.Variable)
	}
	switch {
	case c.operator == "+=":
		b.Variables[c.Variable] += " " + c.value
	case c.operator != "?=":
		b.Variables[c.Variable] = c.value
	case !defined:
		b.Variables[c.Variable], b.defaults = c.value, append(b.defaults, c.Variable)
	}
}

// Settle keeps only the values that are sure to hold for one call, made in an
// environment that getenv reads. Until then, each variable has its likeliest.
func (b *Cookbook) Settle(call RecipeCall, getenv func(string) string) {
	for name := range b.Variables {
		if slices.Contains(b.unsettled, name) || slices.Contains(b.defaults, name) && getenv(name) != "" {
			delete(b.Variables, name)
		}
	}
	for _, assignment := range call.Assignments {
		name, value, _ := strings.Cut(assignment, "=")
		b.Variables[name] = value
	}
}

var (
	makeReference = match.Regexp(`\$\$|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^{}]*\}`)
	justReference = match.Regexp(`\{\{.*?\}\}`)
)

// UnknownVariable is what Parse takes for an Unknown part of a word.
const UnknownVariable = "${unknown}"

// expand replaces the variables in a line. What only make or just could tell
// becomes UnknownVariable.
func (b *Cookbook) expand(line string) string {
	reference, budget := makeReference, 200
	if b.Dialect == Just {
		reference = justReference
	}
	var expand func(string) string
	expand = func(text string) string {
		return reference.Compiled().ReplaceAllStringFunc(text, func(ref string) string {
			if ref == "$$" {
				return "$"
			}
			value, known := b.Variables[strings.Trim(ref, "$(){} ")]
			if glob, ok := strings.CutPrefix(ref, "$(wildcard "); ok {
				value, known = strings.TrimSuffix(glob, ")"), true
			}
			if budget--; !known || budget < 0 {
				return UnknownVariable
			}
			return expand(value)
		})
	}
	return expand(line)
}

// Words expands a list of targets or files.
func (b *Cookbook) Words(list []string) []string {
	return strings.Fields(b.expand(strings.Join(list, " ")))
}

// RulesFor finds the rules that name a target, or else the patterns that match it.
func (b *Cookbook) RulesFor(target string) []Clause {
	var named, patterns []Clause
	for _, rule := range b.Rules {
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
func (b *Cookbook) Defines(target string) bool {
	return slices.ContainsFunc(b.Rules, func(c Clause) bool {
		return slices.Contains(c.Targets, target) && len(c.Recipe)+len(c.Needs) > 0
	})
}

// Phony reports whether the target is made even if a file has its name.
func (b *Cookbook) Phony(target string) bool {
	return b.Dialect == Just || slices.ContainsFunc(b.Rules, func(c Clause) bool {
		return slices.Contains(c.Targets, ".PHONY") && slices.Contains(c.Needs, target)
	})
}

// Goals are the targets that a call makes: its own, or else the default.
func (b *Cookbook) Goals(call RecipeCall) []string {
	if len(call.Targets) > 0 {
		return call.Targets
	}
	if goal := b.Variables[".DEFAULT_GOAL"]; goal != "" {
		return []string{goal}
	}
	for _, c := range b.Rules {
		if len(c.Targets) > 0 && c.Targets[0][0] != '.' && !strings.Contains(c.Targets[0], "%") {
			return c.Targets[:1]
		}
	}
	return []string{""}
}

// Scripts are the commands with which a rule makes a target. Each gets a shell
// of its own.
func (b *Cookbook) Scripts(rule Clause, target string) []string {
	first := strings.Join(rule.Needs[:min(len(rule.Needs), 1)], "")
	automatic := strings.NewReplacer("$$", "$$", "$@", target, "$<", first, "$^", strings.Join(rule.Needs, " "))
	var lines []string
	for _, line := range rule.Recipe {
		if b.Dialect == Make {
			line = automatic.Replace(line)
		}
		lines = append(lines, strings.TrimLeft(b.expand(line), " \t@+-"))
	}
	if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") || b.Dialect == Make && len(b.RulesFor(".ONESHELL")) > 0 {
		return []string{strings.Join(lines, "\n")}
	}
	return lines
}
