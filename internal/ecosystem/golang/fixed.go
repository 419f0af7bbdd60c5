package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// fixedTests wants each subtest to be started by its test itself, outright or for each row of a
// table that the test spells out. A helper that starts subtests could serve any test that sees it.
func fixedTests(t *ecosystem.Tree, p string) bool {
	helps := func(q string) bool {
		return slices.ContainsFunc(subtestStarters(t, q), func(fn *ast.FuncDecl) bool { return !isGoTest(fn.Name.Name) })
	}
	shared := ecosystem.Memo(t, "go subtest helpers", "", func() bool {
		return slices.ContainsFunc(t.Under(""), func(q string) bool { return !isTestFile(q) && !t.Vendored(q) && helps(q) })
	})
	local := ecosystem.Memo(t, "go package's subtest helpers", slash.Dir(p), func() bool { return slices.ContainsFunc(t.In(slash.Dir(p)), helps) })
	return !shared && !local && !slices.ContainsFunc(subtestStarters(t, p), func(fn *ast.FuncDecl) bool { return !alwaysStarts(fn.Body, fn.Body) })
}

// subtestStarters lists the functions of a file that may start subtests.
func subtestStarters(t *ecosystem.Tree, p string) []*ast.FuncDecl {
	return ecosystem.Memo(t, "go subtest starters", p, func() (starters []*ast.FuncDecl) {
		if !isGo(p) || !strings.Contains(t.Text(p), `"testing"`) || !strings.Contains(t.Text(p), ".Run(") {
			return nil
		}
		file, _ := parser.ParseFile(token.NewFileSet(), p, t.Text(p), parser.SkipObjectResolution) // The checks report what does not parse.
		if file == nil {
			return nil
		}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && !match.HasAnyPrefix(fn.Name.Name, "Benchmark") && startsSubtests(fn.Body) {
				starters = append(starters, fn)
			}
		}
		return starters
	})
}

// subtestOf gives the last argument of a call such as t.Run(name, f), or nil.
func subtestOf(n ast.Node) ast.Expr {
	if call, ok := n.(*ast.CallExpr); ok && len(call.Args) == 2 {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Run" {
			return call.Args[1]
		}
	}
	return nil
}

func startsSubtests(n ast.Node) bool {
	for inner := range ast.Preorder(n) {
		if subtestOf(inner) != nil {
			return true
		}
	}
	return false
}

// alwaysStarts reports whether a block of a test starts the same subtests whenever it passes.
func alwaysStarts(block, test *ast.BlockStmt) bool {
	return !startsSubtests(block) || !slices.ContainsFunc(block.List, func(s ast.Stmt) bool {
		if !startsSubtests(s) {
			return jumps(s)
		}
		switch s := s.(type) {
		case *ast.RangeStmt:
			return !isTable(s.X, test) || !alwaysStarts(s.Body, test)
		case *ast.ExprStmt:
			subtest, ok := subtestOf(s.X).(*ast.FuncLit)
			return !ok || !alwaysStarts(subtest.Body, test)
		}
		return true
	})
}

// jumps reports whether a statement may keep those after it from running.
func jumps(s ast.Stmt) (found bool) {
	ast.Inspect(s, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt, *ast.BranchStmt:
			found = true
		}
		return true
	})
	return found
}

// isTable reports whether x is a literal, or a name that the test gives to one and then only ranges over.
func isTable(x ast.Expr, test *ast.BlockStmt) bool {
	name, named := x.(*ast.Ident)
	if !named {
		return isLiteral(x)
	}
	is := func(n ast.Node) bool {
		other, ok := n.(*ast.Ident)
		return ok && other.Name == name.Name
	}
	var mentions, tables, loops int
	for n := range ast.Preorder(test) {
		switch n := n.(type) {
		case *ast.Ident:
			mentions += count(is(n))
		case *ast.AssignStmt:
			tables += count(is(n.Lhs[0]) && isLiteral(n.Rhs[0]))
		case *ast.ValueSpec:
			tables += count(is(n.Names[0]) && len(n.Values) > 0 && isLiteral(n.Values[0]))
		case *ast.RangeStmt:
			loops += count(is(n.X))
		}
	}
	return tables == 1 && mentions == tables+loops
}

func isLiteral(x ast.Expr) bool {
	_, is := x.(*ast.CompositeLit)
	return is
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}
