package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A goSource is what a package's test files declare.
type goSource struct {
	dir string
	// files gives the file of each top-level function.
	files map[string]string
	// tests are the functions that an unfiltered run must start.
	tests []string
	// partial says that some file could not be parsed.
	partial bool
	// optional says that its TestMain may leave without running the tests, as when it has no database.
	optional bool
}

func readGoSource(dir string, names []string) *goSource {
	src := &goSource{dir: dir, files: map[string]string{}}
	for _, name := range names {
		path := filepath.Join(dir, name)
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		src.partial = src.partial || err != nil
		if file == nil {
			continue
		}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil {
				src.files[fn.Name.Name] = path
				src.optional = src.optional || fn.Name.Name == "TestMain" && mayLeaveEarly(fn)
				if isGoTest(fn.Name.Name) {
					src.tests = append(src.tests, fn.Name.Name)
				}
			}
		}
	}
	return src
}

// mayLeaveEarly reports whether a TestMain has a condition on which it ends well, before it uses its argument.
func mayLeaveEarly(main *ast.FuncDecl) bool {
	params := main.Type.Params.List
	if main.Body == nil || len(params) != 1 || len(params[0].Names) != 1 {
		return false
	}
	leaves := false
	for _, statement := range main.Body.List {
		_, conditional := statement.(*ast.IfStmt)
		runs := false
		for node := range ast.Preorder(statement) {
			name, isName := node.(*ast.Ident)
			runs = runs || isName && name.Name == params[0].Names[0].Name
			leaves = leaves || conditional && endsWell(node)
		}
		if runs {
			return leaves
		}
	}
	return false
}

func endsWell(node ast.Node) bool {
	if call, ok := node.(*ast.CallExpr); ok {
		callee, qualified := call.Fun.(*ast.SelectorExpr)
		if !qualified || callee.Sel.Name != "Exit" || len(call.Args) != 1 {
			return false
		}
		status, literal := call.Args[0].(*ast.BasicLit)
		return literal && status.Value == "0"
	}
	_, returns := node.(*ast.ReturnStmt)
	return returns
}

func isGoTest(name string) bool {
	rest, ok := strings.CutPrefix(name, "Test")
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && name != "TestMain" && !unicode.IsLower(first)
}
