package golang

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// platformTags are the build tags that the machine or the toolchain sets.
const platformTags = match.Words(`aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos unix
	386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm cgo race asan msan gc gccgo`)

func declaredTests(t *ecosystem.Tree, p string) (tests []proof.DeclaredTest) {
	if !isTestFile(p) {
		return nil
	}
	file, _ := parser.ParseFile(token.NewFileSet(), p, t.Text(p), parser.SkipObjectResolution) // The checks report what does not parse.
	if file == nil {
		return nil
	}
	conditional := forSomePlatforms(p, t.Text(p))
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		switch {
		case !ok || fn.Recv != nil || fn.Body == nil:
		case isGoTest(fn.Name.Name):
			tests = append(tests, proof.DeclaredTest{Name: fn.Name.Name, Conditional: conditional, Off: skipsAtOnce(fn.Body)})
		case strings.HasPrefix(fn.Name.Name, "Example") && statesOutput.Matches(t.Text(p)[fn.Pos()-file.FileStart:min(fn.End(), file.FileEnd)-file.FileStart]):
			// It runs only if that comment is its last.
			tests = append(tests, proof.DeclaredTest{Name: fn.Name.Name, Conditional: true})
		}
	}
	return tests
}

var statesOutput = match.Regexp(`(?i)// *(?:unordered )?output:`)

var buildLine = match.Regexp(`(?m)^//go:build .*`)

// forSomePlatforms reports whether a file's name or its constraint binds it to a platform.
func forSomePlatforms(p, text string) bool {
	words := strings.Split(strings.TrimSuffix(slash.Stem(p), "_test"), "_")
	bound := len(words) > 1 && platformTags.Has(words[len(words)-1])
	expr, err := constraint.Parse(strings.TrimSpace(buildLine.Compiled().FindString(text)))
	if err != nil {
		return bound
	}
	own := false
	expr.Eval(func(tag string) bool {
		own = own || !platformTags.Has(tag) && !match.HasAnyPrefix(tag, "go1.", "goexperiment.")
		return true
	})
	return bound || !own
}

// skipsAtOnce reports whether a test calls Skip outside any condition.
func skipsAtOnce(body *ast.BlockStmt) bool {
	for _, statement := range body.List {
		s, ok := statement.(*ast.ExprStmt)
		if !ok {
			return false
		}
		if call, ok := s.X.(*ast.CallExpr); ok {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && match.Words("Skip Skipf SkipNow").Has(method.Sel.Name) {
				return true
			}
		}
	}
	return false
}
