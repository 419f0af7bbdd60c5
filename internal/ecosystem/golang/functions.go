package golang

import (
	"go/ast"
	"go/parser"
	"go/token"

	"loopproof/internal/ecosystem"
)

// blank gives every result its zero value without naming its type, which a parameter may hide.
const blank = " defer func() { _ = recover() }(); if true { panic(0) }; "

func functions(t *ecosystem.Tree, p string) (found []ecosystem.Function) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, p, t.Text(p), parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	conditional := forSomePlatforms(p, t.Text(p)) || buildLine.Matches(t.Text(p))
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Body == nil || fn.Name.Name == "_" {
			continue
		}
		place := func(pos token.Pos) token.Position { return positions.PositionFor(pos, false) }
		found = append(found, ecosystem.Function{
			Name: receiverPrefix(fn) + fn.Name.Name, Line: place(fn.Name.Pos()).Line,
			Body: place(fn.Body.Lbrace).Offset + 1, End: place(fn.Body.Rbrace).Offset, Blank: blank, Conditional: conditional,
		})
	}
	return found
}

// receiverPrefix is a method's type and a dot.
func receiverPrefix(fn *ast.FuncDecl) string {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return ""
	}
	for node := range ast.Preorder(fn.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name + "."
		}
	}
	return ""
}
