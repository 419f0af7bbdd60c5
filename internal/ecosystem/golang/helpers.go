package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// A goFile is what one Go file declares and uses.
type goFile struct {
	pkg      string
	imports  []string
	declares []string
	uses     match.Set
}

func readGo(t *ecosystem.Tree, p string) *goFile {
	return ecosystem.Memo(t, "go", p, func() *goFile {
		out := &goFile{uses: match.Set{}}
		f, _ := parser.ParseFile(token.NewFileSet(), p, t.Text(p), parser.SkipObjectResolution)
		if f == nil || f.Name == nil {
			return out
		}
		out.pkg = f.Name.Name
		for _, spec := range f.Imports {
			out.imports = append(out.imports, strings.Trim(spec.Path.Value, "\"`"))
		}
		for _, decl := range f.Decls {
			out.declares = append(out.declares, goNames(decl)...)
			ast.Inspect(decl, func(n ast.Node) bool {
				if id, ok := n.(*ast.Ident); ok {
					out.uses[id.Name] = true
				}
				return true
			})
		}
		return out
	})
}

// goNames lists the package-level names that a declaration adds. Methods are
// reached through their type.
func goNames(decl ast.Decl) []string {
	var names []string
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			names = append(names, decl.Name.Name)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, id := range spec.Names {
					names = append(names, id.Name)
				}
			}
		}
	}
	return match.Filter(names, func(name string) bool { return name != "_" && name != "init" })
}

func (f *goFile) importsTesting() bool {
	return slices.ContainsFunc(f.imports, func(imp string) bool {
		return slash.Within(imp, "testing") || imp == "net/http/httptest" || strings.HasSuffix(imp, "/gomock") ||
			isTestLibrary(imp) && match.ContainsAny(imp, "testify", "onsi", "gotest", "quicktest", "matryer")
	})
}

// goPackage lists the source and test files of the package in dir.
func goPackage(t *ecosystem.Tree, dir string) (source, tests []string) {
	for _, p := range t.In(dir) {
		switch {
		case !isGo(p):
		case isTestFile(p):
			tests = append(tests, p)
		default:
			source = append(source, p)
		}
	}
	return source, tests
}

// goHelper reports whether a file without the _test suffix exists only for tests.
func goHelper(t *ecosystem.Tree, p string) bool {
	return goHelperFile(t, p) || goHelperPackage(t, slash.Dir(p))
}

func goProductPackage(t *ecosystem.Tree, dir string) bool {
	source, _ := goPackage(t, dir)
	return len(source) > 0 && !goHelperPackage(t, dir)
}

// goImporters lists the files of other folders that import the package in dir.
// It stops at the first of which enough says so.
func goImporters(t *ecosystem.Tree, dir string, enough func(string) bool) (importers []string, stopped bool) {
	mod := t.Nearest(dir, "go.mod")
	quoted := strconv.Quote(slash.Join(modfile.ModulePath([]byte(t.Text(mod))), slash.Below(dir, slash.Dir(mod))))
	for q := range t.Around(slash.Join(dir, "x"), "", func(q string) bool { return strings.HasSuffix(q, ".go") && slash.Dir(q) != dir }) {
		if strings.Contains(t.Text(q), quoted) && slices.Contains(readGo(t, q).imports, quoted[1:len(quoted)-1]) {
			if enough(q) {
				return importers, true
			}
			importers = append(importers, q)
		}
	}
	return importers, false
}

func goHelperPackage(t *ecosystem.Tree, dir string) bool {
	return ecosystem.MemoAcyclic(t, "go helper package", dir, func() bool {
		source, tests := goPackage(t, dir)
		_, amongTests := t.TestFolder(slash.Join(dir, "x"))
		if len(source) == 0 || t.Has(slash.Join(dir, "go.mod")) && !amongTests && !ecosystem.NamedLikeHelper(path.Base(dir)) {
			return false
		}
		name := path.Base(dir)
		declared := ecosystem.NamedLikeHelper(name) || slash.InFolder(dir, ecosystem.HelperWords) || !slices.ContainsFunc(source, func(p string) bool { return !readGo(t, p).importsTesting() })
		if !amongTests && !declared && (len(tests) > 0 || readGo(t, source[0]).pkg == "main") {
			return false
		}
		users, product := goImporters(t, dir, func(q string) bool { return !isTestFile(q) && !goHelper(t, q) })
		switch {
		case product:
			return false
		case amongTests:
			return true
		case declared:
			return len(users) > 0
		}
		return len(users) > 0 && !slices.ContainsFunc(users, func(q string) bool { return goTestIsAbout(t, q, source) })
	})
}

// goTestIsAbout reports whether the files may be what a test is there to check:
// it has nothing else to check, or it is named after them.
func goTestIsAbout(t *ecosystem.Tree, test string, files []string) bool {
	if !isTestFile(test) {
		return false
	}
	if own, _ := goPackage(t, slash.Dir(test)); !slices.ContainsFunc(own, func(p string) bool {
		return !slices.Contains(files, p) && readGo(t, test).uses.Any(readGo(t, p).declares)
	}) {
		return true
	}
	for _, p := range files {
		names := readGo(t, p).declares
		if slash.Dir(p) != slash.Dir(test) {
			names = append(slices.Clone(names), readGo(t, p).pkg)
		}
		for _, function := range readGo(t, test).declares {
			about, isTest := strings.CutPrefix(strings.ToLower(function), "test")
			if isTest && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(strings.TrimLeft(about, "_"), strings.ToLower(name)) }) {
				return true
			}
		}
	}
	return false
}

// goHelperFile finds the helper that lies in a package of the product.
func goHelperFile(t *ecosystem.Tree, p string) bool {
	suspect := func(q string) bool {
		w := match.NameWords(slash.Stem(q))
		return ecosystem.NamedLikeHelper(slash.Stem(q)) || ecosystem.WeakHelperWords.Any(w) && !slices.ContainsFunc(readGo(t, q).declares, ast.IsExported) ||
			readGo(t, q).importsTesting()
	}
	return suspect(p) && onlyTestsUse(t, p, suspect)
}

// goTestValues reports whether a file holds nothing but variables and constants, which only tests use.
func goTestValues(t *ecosystem.Tree, p string) bool {
	decls := goDecls(t.Text(p))
	behaves := func(d goDecl) bool {
		return !match.HasAnyPrefix(d.code, " var ", " const ") || strings.Contains(d.code, " func ")
	}
	return len(decls) > 0 && !slices.ContainsFunc(decls, behaves) && onlyTestsUse(t, p, func(q string) bool { return q == p })
}

// onlyTestsUse reports whether tests use p to check something else, and no source does but the suspects.
func onlyTestsUse(t *ecosystem.Tree, p string, suspect func(string) bool) bool {
	f := readGo(t, p)
	source, tests := goPackage(t, slash.Dir(p))
	product := match.Filter(source, func(q string) bool { return !suspect(q) })
	uses := func(q string) bool { return readGo(t, q).uses.Any(f.declares) }
	if len(product) == 0 || slices.ContainsFunc(product, uses) {
		return false
	}
	users := match.Filter(tests, uses)
	if slices.ContainsFunc(f.declares, ast.IsExported) {
		importers, byProduct := goImporters(t, slash.Dir(p), func(q string) bool { return !t.TestSide(q) && !suspect(q) && uses(q) })
		if byProduct {
			return false
		}
		users = append(users, match.Filter(importers, uses)...)
	}
	return slices.ContainsFunc(users, func(q string) bool {
		return q != strings.TrimSuffix(p, ".go")+"_test.go" && (f.importsTesting() || !goTestIsAbout(t, q, []string{p}))
	})
}
