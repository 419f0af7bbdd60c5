package runner

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/match"
)

// A dialect is the syntax of make or of just.
type dialect struct {
	program string
	// files are the names that it looks for, in order.
	files []string
	// indent holds the characters that begin a line of a recipe.
	indent string
}

var (
	makeDialect = dialect{"make", []string{"GNUmakefile", "makefile", "Makefile"}, "\t"}
	justDialect = dialect{"just", []string{"justfile", "Justfile", ".justfile"}, " \t"}
)

func (d dialect) isMake() bool { return d.program == makeDialect.program }

// A clause is one top-level part of a Makefile or justfile: a rule, a
// variable, a conditional with the clauses in it, or some other directive.
type clause struct {
	block
	targets, needs, recipe []string
	// variable is given value by operator.
	variable, operator, value string
	exported                  bool
	includes                  []string
	inner                     []clause
}

var (
	recipeVariable = match.Regexp(`^((?:(?:export|override|private)\s+)*)([^\s:=#+?!]+)\s*([:+?!]*=)\s*(.*)`)
	recipeHeader   = match.Regexp(`^@?((?:"[^"]*"|'[^']*'|\$\([^)]*\)|[^:#])+?)\s*::?(?:$|([^=].*))`)
	recipeInclude  = match.Regexp(`^(?:[-s]?include|import\??)\s+(.*)`)
	recipeAlias    = match.Regexp(`^alias\s+(\S+)\s*:=\s*(\S+)`)
	continuation   = match.Regexp(`\\\r?\n\s*`)
)

// A recipeReader splits a file into clauses, one logical line at a time.
type recipeReader struct {
	dialect
	text string
	at   int
}

func (d dialect) clauses(text string) []clause {
	return (&recipeReader{dialect: d, text: text}).read(0)
}

// line returns the next line, joined with those that continue it.
func (r *recipeReader) line() string {
	start := r.at
	for more := true; more && r.at < len(r.text); {
		end := lineEnd(r.text, r.at)
		more = strings.HasSuffix(strings.TrimSuffix(r.text[r.at:end], "\r"), `\`)
		r.at = min(end+1, len(r.text))
	}
	return strings.TrimRight(continuation.Compiled().ReplaceAllString(r.text[start:r.at], " "), " \t\r\n")
}

// read reads clauses up to the end of the text, or of the conditional that it is in.
func (r *recipeReader) read(depth int) []clause {
	const deepest = 32
	var all []clause
	for r.at < len(r.text) {
		start := r.at
		trimmed := strings.TrimSpace(r.line())
		word, _, _ := strings.Cut(strings.Replace(trimmed, "(", " ", 1), " ")
		c := clause{block: block{key: trimmed}}
		switch {
		case trimmed == "" || trimmed[0] == '#' || word == "else":
			continue
		case word == "endif" && depth > 0:
			return all
		case conditionals.Has(word) && depth < deepest:
			c.inner = r.read(depth + 1)
		case word == "define":
			c = r.definition(trimmed)
		default:
			c = r.statement(trimmed)
		}
		c.start, c.end = start, r.at
		all = append(all, c)
	}
	return all
}

const conditionals = match.Words("ifeq ifneq ifdef ifndef")

func (r *recipeReader) definition(header string) clause {
	name := append(strings.Fields(header), "")[1]
	c := clause{block: block{key: "$" + name}, variable: name, operator: "="}
	for r.at < len(r.text) {
		line := r.line()
		if strings.TrimSpace(line) == "endef" {
			break
		}
		c.value += strings.TrimLeft(line, " \t@") + "\n"
	}
	return c
}

func (r *recipeReader) statement(line string) clause {
	// The attributes of a just recipe belong to it.
	for !r.isMake() && strings.HasPrefix(line, "[") && r.at < len(r.text) {
		line = strings.TrimSpace(r.line())
	}
	c := clause{block: block{key: line}}
	if m := recipeAlias.Groups(line); m != nil {
		c.key, c.targets, c.needs = m[1]+":", m[1:2], m[2:3]
	} else if m := recipeVariable.Groups(line); m != nil {
		value, _, _ := strings.Cut(m[4], " #")
		c.key, c.variable, c.operator, c.value, c.exported = "$"+m[2], m[2], m[3], value, strings.Contains(m[1], "export")
		if !r.isMake() {
			c.value = strings.Trim(value, `"'`)
		}
	} else if m := recipeInclude.Groups(line); m != nil {
		c.includes = strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(m[1]))
	} else if m := recipeHeader.Groups(line); m != nil {
		c = r.rule(m[1], m[2])
	}
	return c
}

func (r *recipeReader) rule(targets, rest string) clause {
	rest, _, _ = strings.Cut(rest, "#")
	needs, inline, _ := strings.Cut(rest, ";")
	c := clause{targets: strings.Fields(targets), needs: strings.Fields(needs)}
	if !r.isMake() {
		c.targets = c.targets[:min(len(c.targets), 1)] // The rest are parameters.
		c.needs = strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(needs))
	}
	c.key = strings.Join(c.targets, " ") + ":"
	if inline != "" {
		c.recipe = []string{inline}
	}
	// Blank lines, comments and conditionals belong to the recipe if more of it follows.
	end, open := r.at, 0
	for r.at < len(r.text) {
		line := r.line()
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case line == "" || line[0] == '#' || word == "else" && open > 0 && line[0] != '\t':
			continue
		case strings.Contains(r.indent, line[:1]):
			c.recipe, end = append(c.recipe, line), r.at
			continue
		case conditionals.Has(word):
			open++
			continue
		case word == "endif" && open > 0:
			if open--; strings.Trim(r.text[end:r.at], " \r\n") == strings.TrimSpace(line) {
				end = r.at
			}
			continue
		}
		break
	}
	r.at = end
	return c
}

// A cookbook is a Makefile or justfile, with the files that it includes.
type cookbook struct {
	dialect
	dir string
	// files lists the main file first. The others need not exist.
	files     []string
	rules     []clause
	variables map[string]string
}

func readCookbook(t *tree, d dialect, file, dir string) *cookbook {
	return memo(t, "cookbook", file+unknown+dir, func() *cookbook {
		b := &cookbook{dialect: d, dir: dir, variables: map[string]string{"MAKE": "make", "CURDIR": "$PWD", "RM": "rm"}}
		b.include(t, file)
		return b
	})
}

func (b *cookbook) include(t *tree, file string) {
	if !slices.Contains(b.files, file) {
		b.files = append(b.files, file)
		b.add(t, b.clauses(t.text(file)))
	}
}

func (b *cookbook) add(t *tree, clauses []clause) {
	for _, c := range clauses {
		_, defined := b.variables[c.variable]
		switch {
		case len(c.targets) > 0:
			c.targets, c.needs = b.words(c.targets), b.words(c.needs)
			b.rules = append(b.rules, c)
		case c.operator == "+=":
			b.variables[c.variable] += " " + c.value
		case c.variable != "" && (c.operator != "?=" || !defined):
			b.variables[c.variable] = c.value
		}
		for _, name := range b.words(c.includes) {
			for _, p := range t.expand(b.dir, name) {
				b.include(t, p)
			}
		}
		b.add(t, c.inner)
	}
}

var (
	makeReference = match.Regexp(`\$\$|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^{}]*\}`)
	justReference = match.Regexp(`\{\{.*?\}\}`)
)

const unknownVariable = "${unknown}"

// expand replaces the variables in a line. What only make or just could tell
// becomes a shell variable without a value.
func (b *cookbook) expand(line string) string {
	budget := 200
	var expand func(string) string
	expand = func(text string) string {
		reference := makeReference.Compiled()
		if !b.isMake() {
			reference = justReference.Compiled()
		}
		return reference.ReplaceAllStringFunc(text, func(ref string) string {
			if ref == "$$" {
				return "$"
			}
			value, known := b.variables[strings.Trim(ref, "$(){} ")]
			if glob, ok := strings.CutPrefix(ref, "$(wildcard "); ok {
				value, known = strings.TrimSuffix(glob, ")"), true
			}
			if budget--; !known || budget < 0 {
				return unknownVariable
			}
			return expand(value)
		})
	}
	return expand(line)
}

func (b *cookbook) words(list []string) []string {
	return strings.Fields(b.expand(strings.Join(list, " ")))
}

// rulesFor finds the rules that name a target, or else the patterns that match it.
func (b *cookbook) rulesFor(target string) []clause {
	if named := filter(b.rules, func(c clause) bool { return slices.Contains(c.targets, target) }); len(named) > 0 {
		return named
	}
	return filter(b.rules, func(c clause) bool {
		return slices.ContainsFunc(c.targets, func(glob string) bool {
			ok, _ := path.Match(strings.Replace(glob, "%", "*", 1), target)
			return ok
		})
	})
}

func (b *cookbook) defines(target string) bool {
	return slices.ContainsFunc(b.rules, func(c clause) bool {
		return slices.Contains(c.targets, target) && len(c.recipe)+len(c.needs) > 0
	})
}

// phony reports whether the target is made even if a file has its name.
func (b *cookbook) phony(target string) bool {
	return !b.isMake() || slices.ContainsFunc(b.rules, func(c clause) bool {
		return slices.Contains(c.targets, ".PHONY") && slices.Contains(c.needs, target)
	})
}

func (b *cookbook) defaultTarget() string {
	if goal := b.variables[".DEFAULT_GOAL"]; goal != "" {
		return goal
	}
	for _, c := range b.rules {
		if len(c.targets) > 0 && c.targets[0][0] != '.' && !strings.Contains(c.targets[0], "%") {
			return c.targets[0]
		}
	}
	return ""
}

// scripts are a rule's commands, each of which gets a shell of its own.
func (b *cookbook) scripts(rule clause) []string {
	var lines []string
	for _, line := range rule.recipe {
		lines = append(lines, strings.TrimLeft(b.expand(line), " \t@+-"))
	}
	if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") || b.isMake() && len(b.rulesFor(".ONESHELL")) > 0 {
		return []string{strings.Join(lines, "\n")}
	}
	return lines
}
