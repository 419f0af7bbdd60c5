package ecosystem

import (
	"iter"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// An Anchor is an absolute path that ties a check to the project's own folder.
// Started in a copy, the check would still read the project.
type Anchor struct {
	// File holds it. It is "" for the check's command, or a task that it runs.
	File string
	Path string
}

// A Site is where a project lies: each absolute name of its folder, and what ~
// stands for.
type Site struct {
	Folders []string
	Home    string
}

// Anchors finds the first anchor of each check that has one, by the check's
// name. It looks in commands, tasks, scripts, tests, what those import, and
// settings of tools.
func Anchors(checks []proof.Check, files Files, site Site) map[string]Anchor {
	t, found := newTree(files), map[string]Anchor{}
	for _, c := range checks {
		if a, ok := site.anchor(t, c); ok {
			found[c.Name] = a
		}
	}
	return found
}

// Unanchor gives a check's command with $PWD for the project, in each word that
// is the full path of one of the tree's files. That path stays absolute, since
// whatever is handed it may change folder. A command whose own shell may do so is
// left as it is.
func Unanchor(c proof.Check, files Files, project string) string {
	folder := filepath.ToSlash(project) + "/"
	if c.Dir != "" || !path.IsAbs(folder) || !strings.Contains(c.Command, folder) {
		return c.Command
	}
	file, err := shell.Parse(c.Command)
	if err != nil {
		return c.Command
	}
	t, moves := newTree(files), false
	var edits []edit
	syntax.Walk(file, func(n syntax.Node) bool {
		if word, ok := n.(*syntax.Word); ok {
			text := shell.Literal(word)
			if rel, inside := strings.CutPrefix(text, folder); inside && t.has(rel) {
				edits = append(edits, edit{int(word.Pos().Offset()), int(word.End().Offset()), `"$PWD"/` + shell.Quote(rel)})
			}
			moves = moves || match.Words("cd pushd popd source eval").Has(text)
		} else if call, ok := n.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			program := shell.Literal(call.Args[0])
			moves = moves || program == "." || !shell.Known(program)
		}
		return true
	})
	if moves {
		return c.Command
	}
	return apply(c.Command, edits)
}

func (s Site) anchor(t *tree, c proof.Check) (Anchor, bool) {
	tr := traceOf(t, c)
	for _, word := range tr.spelled {
		for full, rel := range s.paths(word.Path) {
			// Installed tools and untracked settings are the same in a copy.
			if !vendored(rel+"/") && (!strings.HasPrefix(rel, ".") || t.holds(rel)) {
				return Anchor{word.File, full}, true
			}
		}
	}
	for _, p := range tr.programs(c.Dir) {
		if !containsAny(t.text(p), s.Folders...) && !strings.Contains(t.text(p), "~/") {
			continue
		}
		for _, span := range pathStrings(p, t.text(p)) {
			for full, rel := range s.paths(t.text(p)[span.start:span.end]) {
				// A project at /app may well have a route of that name.
				if t.holds(rel) && strings.Count(full, "/") > 1 {
					return Anchor{p, full}, true
				}
			}
		}
	}
	return Anchor{}, false
}

var absolutePath = match.Regexp(`(?:^|[\s"'\x60=:(,]|file://|-[A-Z])(~?/[^"'\x60=:,;()\n]*)`)

// paths yields each path in text that lies in the project, in full and relative to it.
func (s Site) paths(text string) iter.Seq2[string, string] {
	text = strings.ReplaceAll(text, homeMark, "~")
	return func(yield func(string, string) bool) {
		for _, m := range absolutePath.Compiled().FindAllStringSubmatch(text, -1) {
			named := m[1]
			if rest, ok := strings.CutPrefix(named, "~"); ok {
				named = s.Home + rest
			}
			for _, folder := range s.Folders {
				rest, ok := strings.CutPrefix(named, folder)
				rest, _, _ = strings.Cut(rest, " ")
				if ok && (rest == "" || rest[0] == '/') && !escapes(join("."+rest)) && !yield(folder+rest, join("."+rest)) {
					return
				}
			}
		}
	}
}

// programs lists the files, other than shell, that a check in dir is known to load.
func (tr *trace) programs(dir string) []string {
	t, loaded := tr.tree, set{}
	for p, role := range tr.roles {
		loaded[p] = role != proof.RoleSupport
	}
	for p := range tr.subjects {
		loaded[p] = loaded[p] || IsCode(p)
	}
	for _, c := range tr.calls {
		used, known := toolOf(c)
		if !known || used.kind != proof.KindTest {
			continue
		}
		for p := range t.around(join(dir, "x"), dir, func(p string) bool {
			return languageOf(p) == used.lang && testSide(t, p) || dirOf(p) == dir && (namedLikeConfig(p) || path.Base(p) == "pyproject.toml")
		}) {
			loaded[p] = true
		}
	}
	own := filter(slices.Sorted(maps.Keys(loaded)), func(p string) bool { return loaded[p] && t.has(p) && !tr.followed[p] })
	for _, p := range filter(own, func(p string) bool { return tr.roles[p] != "" }) {
		own = append(own, importsOf(t, p)...)
	}
	return own
}
