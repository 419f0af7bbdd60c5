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
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// An Anchor is an absolute path that ties a check to the project's own folder.
// Started in a copy, the check would still read the project.
type Anchor struct {
	// File holds it. It is "" for the check's command, or a task that it runs.
	File string
	Path string
}

// A Location is where a project lies: each absolute name of its folder, and what ~
// stands for.
type Location struct {
	Folders []string
	Home    string
}

// Anchors finds the first anchor of each check that has one, by the check's
// name. It looks in commands, tasks, scripts, tests, what those import, and
// settings of tools.
func (r *Registry) Anchors(checks []proof.Check, files Files, project Location) map[string]Anchor {
	t, found := r.Open(files), map[string]Anchor{}
	for _, c := range checks {
		if a, ok := project.anchor(t, c); ok {
			found[c.Name] = a
		}
	}
	return found
}

// Unanchor rewrites a check's command so that it works in a copy: "sh /app/check.sh"
// becomes `sh "$PWD"/check.sh`. Only words that are the full path of one of the
// tree's files change. They stay absolute, since a program may change folder. A
// command whose own shell may change folder is left as it is.
func (r *Registry) Unanchor(c proof.Check, files Files, project string) string {
	folder := filepath.ToSlash(project) + "/"
	if c.Dir != "" || !path.IsAbs(folder) || !strings.Contains(c.Command, folder) {
		return c.Command
	}
	file, err := shell.Parse(c.Command)
	if err != nil {
		return c.Command
	}
	t, moves := r.Open(files), false
	var edits []formats.Edit
	syntax.Walk(file, func(n syntax.Node) bool {
		if word, ok := n.(*syntax.Word); ok {
			text := shell.Literal(word)
			if rel, inside := strings.CutPrefix(text, folder); inside && t.Has(rel) {
				edits = append(edits, formats.Edit{Start: int(word.Pos().Offset()), End: int(word.End().Offset()), Text: `"$PWD"/` + shell.Quote(rel)})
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
	return formats.Apply(c.Command, edits)
}

func (l Location) anchor(t *Tree, c proof.Check) (Anchor, bool) {
	tr := t.TraceOf(c)
	for _, word := range tr.spelled {
		for full, rel := range l.paths(word.Path) {
			// Installed tools and untracked settings are the same in a copy.
			if !t.Vendored(rel+"/") && (!strings.HasPrefix(rel, ".") || t.Holds(rel)) {
				return Anchor{word.File, full}, true
			}
		}
	}
	for _, p := range tr.programs(c.Dir) {
		if !match.ContainsAny(t.Text(p), l.Folders...) && !strings.Contains(t.Text(p), "~/") {
			continue
		}
		for _, span := range t.PathStrings(p) {
			for full, rel := range l.paths(span.Text) {
				// A project at /app may well have a route of that name.
				if t.Holds(rel) && strings.Count(full, "/") > 1 {
					return Anchor{p, full}, true
				}
			}
		}
	}
	return Anchor{}, false
}

var absolutePath = match.Regexp(`(?:^|[\s"'\x60=:(,]|file://|-[A-Z])(~?/[^"'\x60=:,;()\n]*)`)

// paths yields each path in text that lies in the project, in full and relative to it.
func (l Location) paths(text string) iter.Seq2[string, string] {
	text = strings.ReplaceAll(text, shell.HomeMark, "~")
	return func(yield func(string, string) bool) {
		for _, m := range absolutePath.Compiled().FindAllStringSubmatch(text, -1) {
			named := m[1]
			if rest, ok := strings.CutPrefix(named, "~"); ok {
				named = l.Home + rest
			}
			for _, folder := range l.Folders {
				rest, ok := strings.CutPrefix(named, folder)
				rest, _, _ = strings.Cut(rest, " ")
				if ok && (rest == "" || rest[0] == '/') && !slash.Escapes(slash.Join("."+rest)) && !yield(folder+rest, slash.Join("."+rest)) {
					return
				}
			}
		}
	}
}

// programs lists the files, other than shell, that a check in dir is known to load.
func (tr *Trace) programs(dir string) []string {
	t, loaded := tr.Tree, match.Set{}
	for p, role := range tr.Roles {
		loaded[p] = role != proof.RoleSupport
	}
	for p := range tr.Subjects {
		loaded[p] = loaded[p] || tr.Tree.IsCode(p)
	}
	for _, c := range tr.Calls {
		used, known := tr.Tree.ToolOf(c)
		if !known || used.Kind != proof.KindTest {
			continue
		}
		for p := range t.Around(slash.Join(dir, "x"), dir, func(p string) bool {
			settings := t.NamedLikeConfig(p) || used.Ecosystem.Layout.ManifestSettings.Has(path.Base(p))
			return t.Of(p) == used.WorksOn() && t.TestSide(p) || slash.Dir(p) == dir && settings
		}) {
			loaded[p] = true
		}
	}
	own := match.Filter(slices.Sorted(maps.Keys(loaded)), func(p string) bool { return loaded[p] && t.Has(p) && !tr.Scripts[p] })
	for _, p := range match.Filter(own, func(p string) bool { return tr.Roles[p] != "" }) {
		own = append(own, t.Imports(p)...)
	}
	return own
}
