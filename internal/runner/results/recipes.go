package results

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/match"
)

// operands separates a tool's plain words from its options, and applies the
// option that changes folder. Plain is false after an option that we do not
// know to be harmless.
func operands(c call, chdir, harmless *match.Pattern) (words []string, in scope, plain bool) {
	in, plain = c.scope, true
	for i := 1; i < len(c.args) && c.args[i] != "--"; i++ {
		name, value, joined := strings.Cut(c.args[i], "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			words = append(words, c.args[i])
		case chdir.Matches(name) && joined:
			in.dir = from(in.dir, value)
		case chdir.Matches(name) && i+1 < len(c.args):
			i++
			in.dir = from(in.dir, c.args[i])
		case !harmless.Matches(name):
			plain = false
		}
	}
	return words, in, plain
}

var (
	packageChdir = match.Regexp(`^(?:--prefix|--dir|--cwd|-C)$`)
	// Options after a script's name mostly belong to the script.
	packageHarmless  = match.Regexp(`^(?:-s|--(?:silent|if-present|run|ci|coverage|watch|watchAll|runInBand|reporter|verbose|passWithNoTests|offline))$`)
	workspaceOptions = match.Regexp(`^(?:-[rwF]|-ws|--(?:recursive|filter|workspaces?))(?:=|$)`)
)

func (p *plan) packageManager(c call) bool {
	words, in, plain := operands(c, packageChdir, packageHarmless)
	in.certain = in.certain && plain
	explicit := len(words) > 0 && (words[0] == "run" || words[0] == "run-script")
	if explicit {
		words = words[1:]
	}
	if len(words) == 0 || c.program() == "bun" && !explicit || slices.ContainsFunc(c.args, workspaceOptions.Matches) {
		return false
	}
	name := words[0]
	if name == "t" && !explicit {
		name = "test"
	}
	dir, scripts := packageScripts(in.dir)
	if _, defined := scripts[name]; !defined {
		// All but npm run an installed program of that name.
		if i := slices.Index(c.args, name); i > 0 && c.program() != "npm" && exists(filepath.Join(dir, "node_modules", ".bin", name)) {
			p.simple(c.args[i:], &in)
			return true
		}
		return slices.Contains(c.args, "--if-present")
	}
	if in.dir = dir; p.enter(dir, "package.json", name) {
		around := in
		around.certain = false
		p.shell(scripts["pre"+name], around)
		p.shell(scripts[name], in)
		p.shell(scripts["post"+name], around)
	}
	return true
}

// packageScripts reads the nearest package.json at or above dir.
func packageScripts(dir string) (string, map[string]string) {
	for at := dir; ; at = filepath.Dir(at) {
		var manifest struct{ Scripts map[string]string }
		if json.Unmarshal([]byte(readText(filepath.Join(at, "package.json"))), &manifest) == nil {
			return at, manifest.Scripts
		}
		if at == filepath.Dir(at) {
			return dir, nil
		}
	}
}

// A cookbook is the part of a Makefile or justfile that can be read without
// running it.
type cookbook struct {
	path    string
	recipes map[string]*recipe
	first   string
	vars    map[string]string
}

type recipe struct {
	needs, lines []string
	// conditional marks a recipe that is partly inside an ifeq.
	conditional bool
}

var (
	recipeHead  = match.Regexp(`^@?([^\s:=#][^:=#]*?)\s*::?(?:$|([^=].*))`)
	assignment  = match.Regexp(`^(?:export\s+|override\s+)?([\w.-]+)\s*([:?+!]*)=\s*(.*)`)
	conditional = match.Regexp(`^\s*(?:(ifn?eq|ifn?def|define)|(endif|endef))\b`)
	continued   = match.Regexp(`\\\r?\n\s*`)
)

// readCookbook reads the first of names in dir. Recipe lines start with one of
// the characters in indent.
func (p *plan) readCookbook(dir, indent string, names ...string) *cookbook {
	i := slices.IndexFunc(names, func(name string) bool { return exists(filepath.Join(dir, name)) })
	if i < 0 {
		return nil
	}
	b := &cookbook{path: filepath.Join(dir, names[i]), recipes: map[string]*recipe{}, vars: map[string]string{"MAKE": "make"}}
	var current []*recipe
	depth := 0
	for _, line := range splitLines(continued.Compiled().ReplaceAllString(readText(b.path), " ")) {
		if m := conditional.Groups(line); m != nil {
			depth += cmp.Compare(m[1], m[2])
		} else if line != "" && strings.Contains(indent, line[:1]) {
			for _, r := range current {
				r.lines, r.conditional = append(r.lines, strings.TrimLeft(line, " \t@+-")), r.conditional || depth > 0
			}
		} else if m := assignment.Groups(line); m != nil {
			p.text.WriteString(line + "\n")
			b.assign(m[1], m[3], depth == 0 && m[2] != "+" && m[2] != "!" && (m[2] != "?" || p.env.get(m[1]) == ""))
		} else if m := recipeHead.Groups(line); m != nil {
			p.text.WriteString(line + "\n")
			current = b.declare(strings.Fields(m[1]), m[2])
		}
	}
	return b
}

func (b *cookbook) assign(name, value string, sure bool) {
	if _, again := b.vars[name]; again || !sure {
		value = "$$unknown"
	}
	b.vars[name] = value
}

func (b *cookbook) declare(names []string, rest string) (declared []*recipe) {
	rest, _, _ = strings.Cut(rest, "#")
	needs, inline, hasInline := strings.Cut(rest, ";")
	for _, name := range names {
		if b.recipes[name] == nil {
			b.recipes[name] = &recipe{}
		}
		r := b.recipes[name]
		// The last recipe for a target is the one that runs.
		r.conditional = r.conditional || len(r.lines) > 0 && (hasInline || needs == "")
		if r.needs = append(r.needs, strings.Fields(needs)...); hasInline {
			r.lines = append(r.lines, strings.TrimLeft(inline, " \t@+-"))
		}
		if b.first == "" && !strings.HasPrefix(name, ".") && !strings.Contains(name, "%") {
			b.first = name
		}
		declared = append(declared, r)
	}
	return declared
}

// cook follows a recipe and those that it needs.
func (p *plan) cook(b *cookbook, name string, in scope, expand func(string) string) bool {
	r := b.recipes[name]
	if r == nil || !p.enter(b.path, name) {
		return r != nil
	}
	in.certain = in.certain && !r.conditional
	for _, need := range r.needs {
		inner := in
		// A needed file may be up to date, and its recipe fairly skipped.
		if phony := b.recipes[".PHONY"]; exists(from(in.dir, need)) && (phony == nil || !slices.Contains(phony.needs, need)) {
			inner.certain = false
		}
		p.cook(b, need, inner, expand)
	}
	if len(r.lines) > 0 && strings.HasPrefix(r.lines[0], "#!") {
		in.certain = in.certain && shellShebang.Matches(r.lines[0])
		p.shell(expand(strings.Join(r.lines, "\n")), in)
		return true
	}
	for _, line := range r.lines {
		p.shell(expand(line), in)
	}
	return true
}

var (
	makeChdir    = match.Regexp(`^(?:-C|--directory)$`)
	makeHarmless = match.Regexp(`^(?:-[skB]+|-j\d*|--(?:silent|quiet|jobs|keep-going|no-print-directory))$`)
	makeVariable = match.Regexp(`\$\$|\$\([^()]*\)|\$\{[^{}]*\}`)
	justChdir    = match.Regexp(`^(?:-d|--working-directory)$`)
	justHarmless = match.Regexp(`^(?:-[qv]|--(?:quiet|verbose|yes))$`)
	justVariable = match.Regexp(`\{\{.*?\}\}`)
)

func (p *plan) make(c call) bool {
	words, in, plain := operands(c, makeChdir, makeHarmless)
	b := p.readCookbook(in.dir, "\t", "GNUmakefile", "makefile", "Makefile")
	if b == nil {
		return false
	}
	in.certain = in.certain && plain
	var targets []string
	for _, word := range words {
		if name, value, isVariable := strings.Cut(word, "="); isVariable {
			b.vars[name] = value
		} else if strings.Trim(word, "0123456789") != "" {
			targets = append(targets, word)
		}
	}
	if len(targets) == 0 {
		targets = []string{cmp.Or(b.vars[".DEFAULT_GOAL"], b.first)}
	}
	followed := true
	for _, target := range targets {
		followed = p.cook(b, target, in, func(line string) string { return b.expand(line, 4) }) && followed
	}
	return followed
}

func (b *cookbook) expand(line string, depth int) string {
	return makeVariable.Compiled().ReplaceAllStringFunc(line, func(ref string) string {
		if ref == "$$" {
			return "$"
		}
		if value, known := b.vars[ref[2:len(ref)-1]]; known && depth > 0 && len(value) < 1000 {
			return b.expand(value, depth-1)
		}
		return "${unknown}"
	})
}

func (p *plan) just(c call) bool {
	words, in, plain := operands(c, justChdir, justHarmless)
	b := p.readCookbook(in.dir, " \t", "justfile", "Justfile", ".justfile")
	if b == nil {
		return false
	}
	in.certain = in.certain && plain
	return p.cook(b, append(words, b.first)[0], in, func(line string) string { return justVariable.Compiled().ReplaceAllLiteralString(line, "${unknown}") })
}
