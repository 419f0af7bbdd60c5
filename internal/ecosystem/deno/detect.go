package deno

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/node"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

func detect(t *ecosystem.Tree, _ string) (checks []proof.Check, _ error) {
	for _, p := range projects(t) {
		if _, err := t.ReadJSON(p.file); err != nil {
			return nil, err
		}
		for _, kind := range []proof.Kind{proof.KindTest, proof.KindTypecheck, proof.KindLint} {
			c := proof.Check{Name: "deno", Kind: kind, Dir: p.dir}
			// A workspace's own commands take in its members.
			switch name, root := p.taskFor(kind), p.root(); {
			case root.dir != p.dir && root.taskFor(kind) != "":
			case name != "":
				c.Command, c.Why = "deno task "+name, p.file+" has the task "+name
			case kind == proof.KindTest:
				c.Command, c.Why = p.plainTest()
			case root.dir == p.dir:
				c.Command, c.Why = p.plainCheck(kind, checks)
			}
			if c.Command != "" && !t.AlreadyRun(checks, c) {
				checks = append(checks, c)
			}
		}
	}
	return checks, nil
}

// taskFor picks the task for a kind of check. It passes over one that does nothing, or rewrites files.
func (p project) taskFor(kind proof.Kind) string {
	names := []string{"test", "test:ci", "test:unit"}
	switch kind {
	case proof.KindTypecheck:
		names = append(ecosystem.TypecheckTasks.List(), "check")
	case proof.KindLint:
		names = []string{"lint", "check"}
	}
	for _, name := range names {
		if _, defined := p.task(name); !defined {
			continue
		}
		calls := p.tree.TraceOf(proof.Check{Command: "deno task " + name, Dir: p.dir}).Calls
		works := slices.ContainsFunc(calls, func(c shell.Call) bool { return !shell.Inert.Has(c.Name()) }) || len(calls) == 0
		if works && !slices.ContainsFunc(calls, rewrites) && (name != "check" || p.tree.KindOfCalls(calls) == kind) {
			return name
		}
	}
	return ""
}

func rewrites(c shell.Call) bool {
	name, _ := verb(c.Args)
	return name == "fmt" && !c.Args.Has("--check") || c.Args.Has("--fix", "--update")
}

// code lists the JavaScript and TypeScript of the project and of its members.
func (p project) code() []string {
	return match.Filter(p.tree.Under(p.dir), func(file string) bool {
		if p.tree.Of(file) != &node.Descriptor || slash.InFolder(slash.Below(file, p.dir), p.tree.Layout().Vendored+" testdata fixtures") {
			return false
		}
		owner := projectOf(p.tree, slash.Dir(file))
		return owner.file == p.file || p.lists(owner.dir)
	})
}

// servesNode reports whether the folder is also a package of Node's, whose deno.json may only be there to publish it.
func (p project) servesNode() bool { return p.tree.Has(slash.Join(p.dir, "package.json")) }

var (
	testName  = match.Regexp(`(?:^|[/_.])test\.m?[jt]sx?$|(?:^|/)__tests__/`)
	usesDeno  = match.Regexp(`\bDeno\.test\b|@std/testing|deno\.land/std`)
	testInCI  = match.Regexp(`\bdeno test\b.*`)
	allowFlag = match.Regexp(`^(?:-[ARWNES]+|--(?:allow|unstable)-[\w-]+(?:=[\w./,:-]+)?)$`)
)

// plainTest gives the tests the permissions that the project itself gives them, and no more.
// A workspace that is run this way tests its members, unless one of them has a task for that.
func (p project) plainTest() (command, why string) {
	hasTask := func(m project) bool { return m.taskFor(proof.KindTest) != "" }
	if root := p.root(); root.dir != p.dir && !slices.ContainsFunc(root.members(), hasTask) {
		return "", ""
	}
	apart := slices.ContainsFunc(p.members(), hasTask)
	tests := match.Filter(p.code(), func(file string) bool {
		own := !apart || projectOf(p.tree, slash.Dir(file)).file == p.file
		return own && testName.Matches(file) && (!p.servesNode() || usesDeno.Matches(p.tree.Text(file)))
	})
	if len(tests) == 0 {
		return "", ""
	}
	words := []string{"deno", "test"}
	if p.doc.Get("test.permissions") != nil {
		words = append(words, "-P")
	} else {
		words = append(words, match.Filter(strings.Fields(testInCI.Compiled().FindString(p.workflows())), allowFlag.Matches)...)
	}
	if apart {
		var folders []string
		for _, m := range p.members() {
			folders = append(folders, slash.Below(m.dir, p.dir))
		}
		words = append(words, shell.Quote("--ignore="+strings.Join(folders, ",")))
	}
	return strings.Join(words, " "), tests[0] + " holds tests, and " + p.file + " selects Deno"
}

// workflows is the text of the project's CI.
func (p project) workflows() string {
	var text strings.Builder
	for _, file := range append([]string{".gitlab-ci.yml"}, p.tree.Under(".github/workflows")...) {
		text.WriteString(p.tree.Text(file) + "\n")
	}
	return text.String()
}

// plainCheck checks the types of a project that has any, and lints one that is known to be linted.
func (p project) plainCheck(kind proof.Kind, found []proof.Check) (command, why string) {
	inTask := func(tool match.Words) bool {
		lint := proof.Check{Command: "deno task " + p.taskFor(proof.KindLint), Dir: p.dir}
		return len(p.tree.Follow(append(slices.Clip(found), lint)...).Using(tool)) > 0
	}
	code := p.code()
	typed := slices.IndexFunc(code, func(file string) bool { return match.Words(".ts .tsx .mts").Has(path.Ext(file)) })
	switch {
	case len(code) == 0 || p.servesNode():
	case kind == proof.KindTypecheck && typed >= 0 && !inTask("deno:check"):
		return "deno check .", code[typed] + " is TypeScript, and " + p.file + " selects Deno"
	case kind != proof.KindLint || inTask("deno:lint"):
	case p.doc["lint"] != nil:
		return "deno lint", p.file + " configures deno lint"
	case strings.Contains(p.workflows(), "deno lint"):
		return "deno lint", "the project's CI runs deno lint"
	}
	return "", ""
}
