package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// A goDecl is a top-level declaration other than an import.
type goDecl struct {
	name string
	// code is the same for the same declaration, whatever its layout and comments.
	code       string
	start, end int
	// packages are the imports that it uses.
	packages []*ast.ImportSpec
}

// goDecls is empty for a file that does not parse.
func goDecls(text string) []goDecl {
	f, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	var decls []goDecl
	for _, decl := range f.Decls {
		d := goDecl{name: strings.Join(goNames(decl), " "), start: offset(decl.Pos()), end: offset(decl.End())}
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil && len(fn.Recv.List) > 0 {
			receiver := fn.Recv.List[0].Type
			d.name = "(" + strings.TrimPrefix(text[offset(receiver.Pos()):offset(receiver.End())], "*") + ")." + fn.Name.Name
		} else if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.IMPORT {
			continue
		}
		d.code = goTokens(text[d.start:d.end])
		d.packages = match.Filter(f.Imports, func(spec *ast.ImportSpec) bool { return strings.Contains(d.code, " "+importName(spec)+" . ") })
		for _, spec := range d.packages {
			d.code += spec.Path.Value
		}
		d.code += " in " + f.Name.Name
		decls = append(decls, d)
	}
	return decls
}

// offset holds for the only file of a file set.
func offset(pos token.Pos) int { return int(pos) - 1 }

func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	prefix, _, _ := module.SplitPathVersion(strings.Trim(spec.Path.Value, "\"`"))
	return path.Base(prefix)
}

func goTokens(code string) string {
	return " " + lex.Join(match.Filter(syntax.Code(code), func(t lex.Token) bool { return t.Text != ";" }), " ") + " "
}

// withoutMovedHelpers is the base's text of a check file, less the helpers that
// the candidate's source now declares word for word. With both, the package
// would not compile. A helper that changed on its way stays, and so needs approval.
func withoutMovedHelpers(ch *ecosystem.Change, p string) string {
	arrived := map[string][]string{}
	for _, q := range ch.Changed {
		if slash.Dir(q) == slash.Dir(p) && isGo(q) && goRole(ch, q) == proof.RoleSource {
			for _, d := range goDecls(ch.Candidate.Text(q)) {
				arrived[d.name] = append(arrived[d.name], d.code)
			}
		}
	}
	text := ch.Base.Text(p)
	if len(arrived) == 0 {
		return text
	}
	var edits []formats.Edit
	needed := map[*ast.ImportSpec]bool{}
	for _, d := range goDecls(text) {
		moved := d.name != "" && !match.HasAnyPrefix(d.name, "Test", "Example", "Fuzz", "Benchmark") && slices.Equal(arrived[d.name], []string{d.code})
		if moved {
			edits = append(edits, formats.Edit{Start: d.start, End: d.end, Text: ""})
		}
		for _, spec := range d.packages {
			needed[spec] = needed[spec] || !moved
		}
	}
	for spec, used := range needed {
		if !used {
			edits = append(edits, formats.Edit{Start: offset(spec.Pos()), End: offset(spec.End()), Text: "_ " + spec.Path.Value})
		}
	}
	return formats.Apply(text, edits)
}

// repoint makes a check file's imports follow the packages that moved, or a module that was renamed.
func repoint(m ecosystem.Moves, p, text string) string {
	f, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly)
	if err != nil {
		return text
	}
	var edits []formats.Edit
	if was, is := packageNames(m, slash.Dir(p)); was != is && strings.TrimSuffix(f.Name.Name, "_test") == was {
		edits = append(edits, formats.Edit{Start: offset(f.Name.Pos()), End: offset(f.Name.Pos()) + len(was), Text: is})
	}
	manifest := m.Base.Nearest(slash.Dir(p), "go.mod")
	root, before, now := slash.Dir(manifest), moduleName(m.Base, manifest), moduleName(m.Candidate, manifest)
	for _, spec := range f.Imports {
		imported := strings.Trim(spec.Path.Value, "\"`")
		if before == "" || now == "" || !slash.Within(imported, before) {
			continue
		}
		dir := slash.Join(root, slash.Below(imported, before))
		alias := ""
		if was, is := packageNames(m, dir); was != is && spec.Name == nil && m.Names[was] == "" {
			alias = was + " " // The old name lives on in the source, so it is not renamed here.
		}
		if to, moved := m.Folders[dir]; moved && slash.Within(to, root) {
			dir = to
		}
		if to := path.Join(now, slash.Below(dir, root)); to != imported || alias != "" {
			edits = append(edits, formats.Edit{Start: offset(spec.Path.Pos()), End: offset(spec.Path.End()), Text: alias + strconv.Quote(to)})
		}
	}
	return formats.Apply(text, edits)
}

// packageNames gives the name of the base's package in dir, and the name that it has now.
func packageNames(m ecosystem.Moves, dir string) (was, is string) {
	to, moved := m.Folders[dir]
	if !moved {
		to = dir
	}
	before, _ := goPackage(m.Base, dir)
	now, _ := goPackage(m.Candidate, to)
	if len(before) == 0 || len(now) == 0 {
		return "", ""
	}
	return readGo(m.Base, before[0]).pkg, readGo(m.Candidate, now[0]).pkg
}
