package golang

import (
	"go/ast"
	"go/parser"
	"go/token"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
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
	place := func(pos token.Pos) token.Position { return positions.PositionFor(pos, false) }
	add := func(name string, start token.Pos, body *ast.BlockStmt) {
		found = append(found, ecosystem.Function{
			Name: name, Line: place(start).Line,
			Body: place(body.Lbrace).Offset + 1, End: place(body.Rbrace).Offset, Blank: blank, Conditional: conditional,
		})
	}
	for node := range ast.Preorder(file) {
		switch n := node.(type) {
		case *ast.FuncDecl:
			if n.Body != nil && n.Name.Name != "_" {
				add(receiverPrefix(n)+n.Name.Name, n.Name.Pos(), n.Body)
			}
		case *ast.CallExpr:
			if name, handler := routeHandler(n); handler != nil {
				add(name, handler.Pos(), handler.Body)
			}
		}
	}
	return found
}

var (
	router    = match.Regexp(`(?i)^(?:handle(?:func)?|get|post|put|patch|delete|head|options|any|all)$`)
	routePath = match.Regexp(`^.((?:[A-Z]+ )?/.*).$`)
)

// routeHandler is the function that a call such as mux.HandleFunc("/cart", func...) spells out, named for that call.
func routeHandler(call *ast.CallExpr) (name string, handler *ast.FuncLit) {
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod || !router.Matches(method.Sel.Name) || len(call.Args) < 2 {
		return "", nil
	}
	route, isLiteral := call.Args[0].(*ast.BasicLit)
	if !isLiteral || !routePath.Matches(route.Value) {
		return "", nil
	}
	handler, _ = call.Args[len(call.Args)-1].(*ast.FuncLit)
	return method.Sel.Name + "('" + routePath.Groups(route.Value)[1] + "')", handler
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
