package all_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/match"
)

// ordinaryWords are the names of tools that mean something else too. Shared code
// may use one within a longer text, and the sharedWords anywhere.
const (
	ordinaryWords = "go make just node tap tape flow standard black ty py next ng karma revive " + sharedWords
	sharedWords   = match.Words("build bundle coverage awk .cache test-results")
)

// storedNames is the file that holds the names of an old stored format.
const storedNames = "storage/toolfiles/version1.go"

// mentions are the files that use such a name for something else.
var mentions = map[string]match.Words{
	// Help and advice for a person.
	"cli/browser.go": "npm", "agent/claude/claude.go": "npm", "agent/codex/codex.go": "npm", "agent/gemini/gemini.go": "npm",
	"agent/copilot/copilot.go": "npm",
	// The name of an agent's tool.
	"agent/hook_call.go": "playwright",
	// A word in the names of test files, in any language.
	"ecosystem/names.go": "unittest",
}

// ownNames lists the tools, manifests, folders and variables that a member knows.
func ownNames(d *ecosystem.Descriptor) []string {
	names := []match.Words{
		d.Layout.Manifests, d.Layout.Workspaces, d.Layout.Lockfiles, d.Layout.Vendored, d.Layout.TestSetup,
		d.ToolFiles.EnvironmentFiles, d.ToolFiles.BuildManifests, d.Commands.TaskRunners, d.Commands.Interpreter.Names,
		d.Results.PathVariables, d.Machine.Homes,
	}
	for _, tools := range d.Commands.Tools {
		names = append(names, tools.Names)
	}
	for _, launcher := range d.Commands.Launchers {
		names = append(names, launcher.Names)
	}
	for _, product := range d.ToolFiles.Byproducts {
		names = append(names, product.Names)
	}
	for _, cache := range slices.Concat(d.Machine.BuildCaches, d.Machine.Downloads) {
		names = append(names, match.Words(cache.Variable))
	}
	for _, carrier := range d.Results.Carriers {
		names = append(names, match.Words(carrier.Variable))
	}
	var list []string
	for _, words := range names {
		for _, word := range words.List() {
			name, _, _ := strings.Cut(word, ":")
			list = append(list, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(list)))
}

// named reports whether a string of shared code names something of an ecosystem's.
func named(text, name string) bool {
	switch {
	case sharedWords.Has(name):
		return false
	case ordinaryWords.Has(name):
		return text == name
	}
	return slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return !match.IsWordByte(byte(r)) && r != '.' && r != '-' }), func(word string) bool {
		return strings.TrimRight(word, ".") == name
	})
}

// Comments and struct tags may give examples. Strings and imports decide behaviour.
func TestSharedCodeNamesNoEcosystem(t *testing.T) {
	t.Parallel()
	const internal = "../.."
	owners := map[string]string{}
	for _, d := range all.Ecosystems.Members {
		owners["loopproof/internal/ecosystem/"+d.Name] = d.Name
		for _, name := range ownNames(d) {
			owners[name] = d.Name
		}
	}
	files := 0
	err := filepath.WalkDir(internal, func(name string, entry fs.DirEntry, err error) error {
		rel := strings.TrimPrefix(filepath.ToSlash(name), internal+"/")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (rel == "testkit" || rel == "ecosystem/all" || owners["loopproof/internal/"+rel] != ""):
			return filepath.SkipDir
		case path.Ext(rel) != ".go" || strings.HasSuffix(rel, "_test.go") || rel == storedNames:
			return nil
		}
		files++
		for _, text := range stringsIn(t, name) {
			for word, owner := range owners {
				if strings.Contains(text, word) && (named(text, word) || strings.Contains(word, "/")) && !mentions[rel].Has(word) {
					t.Errorf("%s names %s, which belongs in ecosystem/%s: %.60q", rel, word, owner, text)
				}
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}

func stringsIn(t *testing.T, name string) (texts []string) {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Field:
			return false
		case *ast.ImportSpec:
			return strings.Contains(n.Path.Value, "loopproof/")
		case *ast.BasicLit:
			if text, err := strconv.Unquote(n.Value); err == nil && n.Kind == token.STRING {
				// In a pattern, a dot is escaped and \b stands beside a word.
				texts = append(texts, strings.NewReplacer(`\.`, ".", `\b`, " ").Replace(text))
			}
		}
		return true
	})
	return texts
}
