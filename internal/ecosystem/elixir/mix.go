package elixir

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

const (
	manifest   = "mix.exs"
	lockfile   = "mix.lock"
	testHelper = "test_helper.exs"
)

func isTestFile(p string) bool { return strings.HasSuffix(p, "_test.exs") }

// An entry is `key: value` in a keyword list, by the indexes of its first token, its value and its end.
type entry struct {
	key               string
	first, value, end int
}

// entries lists those at any depth.
func entries(tokens []lex.Token) (found []entry) {
	for i, t := range tokens {
		if !isKey(tokens, i) || t.Text == "do" {
			continue
		}
		end := i + 2
		for end < len(tokens) && !match.Words(", ) ] } end").Has(tokens[end].Text) {
			end = skip(tokens, end)
		}
		found = append(found, entry{t.Value(), i, i + 2, end})
	}
	return found
}

// valueOf gives the tokens of the first entry with that key in a file.
func valueOf(t *ecosystem.Tree, p, key string) []lex.Token {
	tokens := t.Tokens(p)
	for _, e := range entries(tokens) {
		if e.key == key {
			return tokens[e.value:e.end]
		}
	}
	return nil
}

func stringsIn(tokens []lex.Token) (texts []string) {
	for _, t := range tokens {
		if t.Kind == lex.String {
			texts = append(texts, t.Value())
		}
	}
	return texts
}

func appName(t *ecosystem.Tree, p string) string { return lex.At(valueOf(t, p, "app"), 1).Text }

// projects lists the manifests of the projects that Mix is run in. It leaves out fetched
// dependencies, and the applications of an umbrella, which is tested as a whole.
func projects(t *ecosystem.Tree) []string {
	return match.Filter(t.Own(manifest), func(p string) bool {
		for dir := range slash.Upwards(slash.Dir(p)) {
			outer := slash.Join(dir, manifest)
			if outer == p || !t.Has(outer) {
				continue
			}
			for _, folder := range append(stringsIn(valueOf(t, outer, "apps_path")), "deps") {
				if slash.Within(p, slash.Join(dir, folder)) {
					return false
				}
			}
		}
		return true
	})
}

func detect(t *ecosystem.Tree, _ string) (checks []proof.Check, _ error) {
	all := projects(t)
	for _, p := range all {
		dir := slash.Dir(p)
		own := func(q string) bool {
			inner := func(other string) bool { return len(other) > len(p) && slash.Within(q, slash.Dir(other)) }
			return path.Base(q) == testHelper && !slash.InFolder(slash.Below(q, dir), "deps") && !slices.ContainsFunc(all, inner)
		}
		if slices.ContainsFunc(t.Under(dir), own) {
			checks = append(checks, proof.Check{Name: "mix", Kind: proof.KindTest, Dir: dir, Command: "mix test", Why: p + " is a project with tests"})
		}
	}
	return checks, nil
}

// task is the name of the task that a call of mix runs, or "".
func task(c shell.Command) string {
	if c.Name() != "mix" || len(c) < 2 {
		return ""
	}
	return c[1]
}

// aliasesIn gives the tasks of each alias that a manifest spells out.
func aliasesIn(text string) map[string][]string {
	tokens, aliases := syntax.Code(text), map[string][]string{}
	all := entries(tokens)
	take := func(from, to int) {
		for _, e := range all {
			if from <= tokens[e.first].Start && tokens[e.first].Start < to {
				aliases[e.key] = stringsIn(tokens[e.value:e.end])
			}
		}
	}
	for _, e := range all {
		if e.key == "aliases" && e.value < e.end {
			take(tokens[e.value].Start, tokens[e.end-1].End())
		}
	}
	for _, c := range clauses(text) {
		if c.name == "aliases" {
			take(c.Body, c.End)
		}
	}
	return aliases
}

// followAlias follows any alias but the one named test, whose call stays the runner's.
func followAlias(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	name, file := task(c.Args), slash.Join(c.Dir, manifest)
	if name == "" || name == "test" {
		return ecosystem.NotATask
	}
	tasks, isAlias := aliasesIn(tr.Tree.Text(file))[name]
	if !isAlias || !tr.Task(file, name) {
		return ecosystem.NotATask
	}
	for _, line := range tasks {
		tr.Shell("mix "+line, shell.Call{Dir: c.Dir, Certain: c.Certain, Optional: c.Optional})
	}
	if len(tasks) == 0 {
		tr.Unreadable(c)
	}
	return ecosystem.PartlyFollowed
}

func installs(r ecosystem.InstallRequest) (steps []ecosystem.Install) {
	for _, p := range projects(r.Wanted) {
		dir := slash.Dir(p)
		lock := slash.Join(dir, lockfile)
		locked := func(t *ecosystem.Tree) []string { return strings.Fields(t.Text(lock)) }
		// Mix passes over dependencies that are fetched and not asked for.
		if len(ecosystem.MissingFrom(locked(r.Installed), locked(r.Wanted))) == 0 || r.Wanted.Holds(slash.Join(dir, "deps")) {
			continue
		}
		steps = append(steps, ecosystem.Install{Dir: dir, Command: "mix deps.get", Inputs: r.Wanted.Text(lock), Into: slash.Join(dir, "deps"), Adds: true})
	}
	return steps
}

func localDependencies(t *ecosystem.Tree) map[string][]string {
	paths := map[string][]string{}
	for _, p := range t.Own(manifest) {
		tokens := t.Tokens(p)
		for _, e := range entries(tokens) {
			if e.key == "path" {
				paths[p] = append(paths[p], formats.RelativePaths(stringsIn(tokens[e.value:e.end]))...)
			}
		}
	}
	return paths
}
