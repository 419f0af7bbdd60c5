package shell

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// These mark the parts of a word that are Unknown, but whose origin is not.
const (
	// contentsOf, followed by a file's name and an Unknown, stands for something that the file holds.
	contentsOf = Unknown + "<"
	// OutputOf stands for what a program printed.
	OutputOf = Unknown + "|"
	// HomeMark stands for $HOME.
	HomeMark = Unknown + "~"
)

// RootMark names the project's root in the absolute paths that a script computes.
const RootMark = "\x01"

// ContentsIn names the file from which a word takes text, if there is one.
func ContentsIn(word string) (string, bool) {
	_, rest, found := strings.Cut(word, contentsOf)
	file, _, _ := strings.Cut(rest, Unknown)
	return file, found && file != ""
}

// Resolve turns a word of a command that runs in dir into a slash path of dir's
// kind. If dir is relative to the project's root, the path must lie in the project.
func Resolve(dir, word string) (string, bool) {
	p := slash.Join(dir, word)
	switch rest, fromRoot := strings.CutPrefix(word, "/"+RootMark); {
	case fromRoot:
		p = slash.Join("." + rest)
	case filepath.IsAbs(dir) && filepath.IsAbs(word):
		p = filepath.ToSlash(filepath.Clean(word))
	case word == "" || path.IsAbs(word):
		return "", false
	}
	return p, Known(p) && !slash.Escapes(p)
}

func (r *reader) words(list []*syntax.Word) []string {
	var out []string
	for _, w := range list {
		out = append(out, r.word(w)...)
	}
	return out
}

// word gives at least one value: several where it holds a loop's variable.
func (r *reader) word(w *syntax.Word) []string {
	if w == nil {
		return []string{""}
	}
	values := r.parts(w.Parts)
	r.Spelled = append(r.Spelled, match.Filter(values, func(value string) bool { return strings.Contains(value, "/") })...)
	return values
}

func (r *reader) parts(parts []syntax.WordPart) []string {
	const mostValues, longestValue = 32, 4096
	values := []string{""}
	for _, part := range parts {
		var next []string
		for _, tail := range r.part(part) {
			for _, head := range values {
				if r.Exact || len(next) < mostValues && len(head)+len(tail) < longestValue {
					next = append(next, head+tail)
				}
			}
		}
		if values = next; len(values) == 0 {
			values = []string{Unknown}
		}
	}
	return values
}

func (r *reader) part(part syntax.WordPart) []string {
	switch part := part.(type) {
	case *syntax.Lit:
		return []string{part.Value}
	case *syntax.SglQuoted:
		return []string{part.Value}
	case *syntax.DblQuoted:
		return r.parts(part.Parts)
	}
	if r.Exact {
		before := r.Start
		r.Certain = false
		r.inside(part, Call{Observed: true})
		r.Start = before
		return []string{Unknown}
	}
	switch part := part.(type) {
	case *syntax.ParamExp:
		return r.parameter(part)
	case *syntax.CmdSubst:
		return []string{r.substitute(part.Stmts)}
	case *syntax.ProcSubst:
		return []string{Unknown + r.substitute(part.Stmts)}
	}
	return []string{Unknown}
}

func (r *reader) parameter(p *syntax.ParamExp) []string {
	if p.Param == nil {
		return []string{Unknown}
	}
	values := r.Vars[p.Param.Value]
	switch {
	case p.Param.Value == "PWD":
		return []string{"/" + RootMark + "/" + r.Dir}
	case p.Exp == nil && len(values) > 0:
		return values
	case p.Exp == nil && p.Param.Value == "HOME":
		return []string{HomeMark}
	case p.Exp == nil:
	case p.Exp.Op == syntax.DefaultUnsetOrNull || p.Exp.Op == syntax.DefaultUnset:
		if len(values) > 0 {
			return values
		}
		return r.word(p.Exp.Word)
	case p.Exp.Op == syntax.RemSmallSuffix && len(values) > 0 && r.word(p.Exp.Word)[0] == "/*":
		return []string{path.Dir(values[0])}
	case p.Exp.Op == syntax.RemSmallSuffix && len(values) > 0:
		if rest, ok := strings.CutSuffix(values[0], r.word(p.Exp.Word)[0]); ok {
			return []string{rest}
		}
	}
	return []string{Unknown}
}

// substitute reads a command substitution, and knows the result of the idioms
// by which a script finds its own folder.
func (r *reader) substitute(list []*syntax.Stmt) string {
	outer, before := r.Start, len(r.Calls)
	defer func() { r.Start = outer }()
	r.Certain = false
	r.statements(list, Call{Observed: true})
	if len(r.Calls) == before {
		return Unknown
	}
	last := r.Calls[len(r.Calls)-1]
	operand := last.Args[len(last.Args)-1]
	switch last.Name() {
	case "dirname":
		if Known(operand) {
			return path.Dir(operand)
		}
	case "realpath", "readlink":
		return operand
	case "pwd":
		return "/" + RootMark + "/" + r.Dir
	case "git":
		if operand == "--show-toplevel" {
			return "/" + RootMark
		}
	}
	switch first := r.Calls[before]; {
	case slices.ContainsFunc(r.Calls[before:], func(c Call) bool { return !c.OnlyReads() && !Inert.Has(c.Name()) && c.Name() != "awk" }):
		return OutputOf
	case first.OnlyReads() || first.Name() == "awk":
		return contentsOf + cmp.Or(first.Stdin, first.Args[len(first.Args)-1]) + Unknown
	}
	return Unknown
}
