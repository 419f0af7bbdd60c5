package recipes

import (
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A dialect is the syntax of a program that runs recipes, by that program's name.
type dialect string

// The dialects.
const (
	makeDialect dialect = "make"
	justDialect dialect = "just"
)

// dialectOf is the dialect of a command's program, or "".
func dialectOf(c shell.Command) dialect {
	switch {
	case makePrograms.Has(c.Name()):
		return makeDialect
	case c.Name() == "just":
		return justDialect
	}
	return ""
}

// FileNames are the names that the program looks for, in order.
func (d dialect) FileNames() []string {
	if d == justDialect {
		return []string{"justfile", "Justfile", ".justfile"}
	}
	return []string{"GNUmakefile", "makefile", "Makefile"}
}

// A clause is one top-level part of a Makefile or justfile: a rule, a
// variable, a conditional with the clauses in it, or some other directive.
type clause struct {
	// Key is the same for the same clause in another version of the file.
	Key        string
	Start, End int

	Targets, Needs, Recipe []string
	// Conditional marks a rule of which some part may not apply.
	Conditional bool

	// Variable is given value by operator.
	Variable, operator, value string
	Exported                  bool

	includes []string
	Inner    []clause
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
	dialect dialect
	text    string
	at      int
}

// clauses splits a file's text. What it cannot read becomes a clause with only a Key.
func (d dialect) clauses(text string) []clause {
	return (&recipeReader{dialect: d, text: text}).read(0)
}

// line returns the next line, joined with those that continue it.
func (r *recipeReader) line() string {
	start := r.at
	for more := true; more && r.at < len(r.text); {
		line, rest, _ := strings.Cut(r.text[r.at:], "\n")
		more, r.at = strings.HasSuffix(strings.TrimSuffix(line, "\r"), `\`), len(r.text)-len(rest)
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
		c := clause{Key: trimmed}
		switch {
		case trimmed == "" || trimmed[0] == '#' || word == "else":
			continue
		case word == "endif" && depth > 0:
			return all
		case conditionals.Has(word) && depth < deepest:
			c.Inner = r.read(depth + 1)
		case word == "define":
			c = r.definition(trimmed)
		default:
			c = r.statement(trimmed)
		}
		c.Start, c.End = start, r.at
		all = append(all, c)
	}
	return all
}

const conditionals = match.Words("ifeq ifneq ifdef ifndef")

func (r *recipeReader) definition(header string) clause {
	name := append(strings.Fields(header), "")[1]
	c := clause{Key: "$" + name, Variable: name, operator: "="}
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
	for r.dialect == justDialect && strings.HasPrefix(line, "[") && r.at < len(r.text) {
		line = strings.TrimSpace(r.line())
	}
	c := clause{Key: line}
	if m := recipeAlias.Groups(line); m != nil {
		c.Key, c.Targets, c.Needs = m[1]+":", m[1:2], m[2:3]
	} else if m := recipeVariable.Groups(line); m != nil {
		value, _, _ := strings.Cut(m[4], " #")
		c.Key, c.Variable, c.operator, c.value, c.Exported = "$"+m[2], m[2], m[3], value, strings.Contains(m[1], "export")
		if r.dialect == justDialect {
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
	c := clause{Targets: strings.Fields(targets), Needs: strings.Fields(needs)}
	if r.dialect == justDialect {
		c.Targets = c.Targets[:min(len(c.Targets), 1)] // The rest are parameters.
		c.Needs = strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(needs))
	}
	c.Key = strings.Join(c.Targets, " ") + ":"
	if inline != "" {
		c.Recipe = []string{inline}
	}
	// Blank lines, comments and conditionals belong to the recipe if more of it follows.
	end, open := r.at, 0
	for r.at < len(r.text) {
		line := r.line()
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case line == "" || line[0] == '#' || word == "else" && open > 0 && line[0] != '\t':
			continue
		case line[0] == '\t' || line[0] == ' ' && r.dialect == justDialect:
			c.Recipe, c.Conditional, end = append(c.Recipe, line), c.Conditional || open > 0, r.at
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
