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
				if isGoTest(fn.Name.Name) {
					src.tests = append(src.tests, fn.Name.Name)
				}
			}
		}
	}
	return src
}

func isGoTest(name string) bool {
	rest, ok := strings.CutPrefix(name, "Test")
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && name != "TestMain" && !unicode.IsLower(first)
}
