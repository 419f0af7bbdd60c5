package manual

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const repository = "../../.."

var update = flag.Bool("update", false, "rewrite the generated parts of the manual")

// A page is what the tests need of one Markdown file.
type page struct {
	// name starts at the repository's root.
	name                  string
	anchors, links, spans []string
	blocks                []block
}

// A block is code, under the heading with that anchor.
type block struct{ anchor, language, text string }

func allPages(t *testing.T) (pages []page) {
	t.Helper()
	for _, glob := range []string{"README.md", "CHANGELOG.md", "docs/*.md", "docs/*/*.md", "examples/*/README.md"} {
		files, err := filepath.Glob(filepath.Join(repository, glob))
		if len(files) == 0 {
			t.Fatalf("no page matches %s: %v", glob, err)
		}
		for _, file := range files {
			p, err := readPage(filepath.ToSlash(file[len(repository)+1:]))
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, p)
		}
	}
	return pages
}

func readPage(name string) (page, error) {
	source, err := os.ReadFile(filepath.Join(repository, name))
	if err != nil {
		return page{}, err
	}
	p, anchor := page{name: name}, ""
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	err = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			anchor = anchorOf(wordsOf(node, source))
			p.anchors = append(p.anchors, anchor)
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.CodeSpan:
			p.spans = append(p.spans, wordsOf(node, source))
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, block{anchor, "", string(node.Lines().Value(source))})
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{anchor, string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	return p, err
}

func wordsOf(node ast.Node, source []byte) (words string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words += wordsOf(child, source)
	}
	return words
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchorOf names a heading as GitHub does.
func anchorOf(heading string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

const (
	generatedFrom = "<!-- Generated from here: go test ./internal/testkit/manual -update -->\n\n"
	generatedUpTo = "\n<!-- Generated up to here -->\n"
)

// keepCurrent wants the generated text between a page's two marks.
func keepCurrent(t *testing.T, name, generated string) {
	t.Helper()
	file := filepath.Join(repository, name)
	source, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(source), generatedFrom)
	have, after, marked := strings.Cut(rest, generatedUpTo)
	switch {
	case !marked:
		err = fmt.Errorf("%s lacks the marks around its generated part", name)
	case *update:
		err = os.WriteFile(file, []byte(before+generatedFrom+generated+generatedUpTo+after), 0o644)
	case have != generated:
		err = fmt.Errorf("%s is stale; run go test ./internal/testkit/manual -update", name)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryLinkResolves(t *testing.T) {
	for _, p := range allPages(t) {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			target, anchor, _ := strings.Cut(link, "#")
			name := p.name
			if target != "" {
				name = filepath.Join(filepath.Dir(p.name), target)
			}
			if _, err := os.Stat(filepath.Join(repository, name)); err != nil {
				t.Errorf("%s: %v", p.name, err)
			} else if linked, _ := readPage(name); anchor != "" && !slices.Contains(linked.anchors, anchor) {
				t.Errorf("%s: %s has no heading #%s", p.name, name, anchor)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	index, err := readPage("docs/README.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range allPages(t) {
		if name, inManual := strings.CutPrefix(p.name, "docs/"); inManual && p.name != index.name && !slices.Contains(index.links, name) {
			t.Errorf("%s has no link to %s", index.name, name)
		}
	}
}
