package recipes

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// An openFile is a task file, and the folder in which its recipes run.
type openFile struct {
	*taskFile
	dir string
}

// open reads a task file once for each tree. The result must not be changed.
func (d dialect) open(t *ecosystem.Tree, file, dir string) *openFile {
	return ecosystem.Memo(t, "task file", file+ecosystem.KeySeparator+dir, func() *openFile {
		return &openFile{readTaskFile(d, file, t.Text, func(name string) []string { return t.Expand(dir, name) }), dir}
	})
}

// Other options may keep a recipe from running, or run another.
var (
	harmlessToMake = match.Regexp(`^(?:-C|-[skB]+|-j\d*|--(?:directory|silent|quiet|jobs|keep-going|no-print-directory))$`)
	harmlessToJust = match.Regexp(`^(?:-[qv]|--(?:quiet|verbose|yes))$`)
)

// follow traces the recipes that a call of make or just runs.
func follow(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	d := dialectOf(c.Args)
	if d == "" {
		return ecosystem.NotATask
	}
	asked := readRecipeCall(c.Args)
	f := d.find(tr, c.Dir, asked)
	if f == nil {
		return ecosystem.NotATask
	}
	if tr.Getenv != nil {
		f.showVariables(tr)
		f = &openFile{f.settled(asked, tr.Getenv), f.dir}
	}
	harmless := harmlessToMake
	if d == justDialect {
		harmless = harmlessToJust
	}
	from := shell.Call{Dir: f.dir, Certain: c.Certain && c.Args.OnlyOptions(harmless), Optional: c.Optional}
	following := ecosystem.WhollyFollowed
	for i, target := range f.Goals(asked) {
		for _, file := range f.Files {
			tr.Task(file, target)
		}
		if !f.Phony(target) && ecosystem.CheckWords.Has(target) {
			tr.Roles[slash.Join(f.dir, target)] = proof.RoleConfig // With such a file, make would do nothing.
		}
		mayBeArgument := d == justDialect && i > 0
		if len(f.RulesFor(target)) == 0 && !mayBeArgument {
			following = ecosystem.PartlyFollowed
		}
		from.Certain = from.Certain && !mayBeArgument
		f.followTarget(tr, target, from)
	}
	return following
}

// find opens the file that a call uses, and records those that would take its place.
func (d dialect) find(tr *ecosystem.Trace, dir string, c recipeCall) *openFile {
	for _, named := range c.Dirs {
		var ok bool
		if dir, ok = shell.Resolve(dir, named); !ok {
			return nil
		}
	}
	names := d.FileNames()
	file := tr.Tree.First(dir, names...)
	if c.File != "" {
		file, _ = shell.Resolve(dir, c.File)
	} else if d == justDialect {
		file = tr.Tree.Nearest(dir, names...)
	}
	if !tr.Tree.Has(file) {
		return nil
	}
	if d == justDialect {
		dir = slash.Dir(file)
	}
	tr.Mark(dir, names[:max(slices.Index(names, path.Base(file)), 0)], proof.RoleConfig)
	f := d.open(tr.Tree, file, dir)
	for _, p := range f.Files {
		tr.TaskFiles[p] = &ecosystem.TaskFile{Runner: string(d), Main: file, Dir: dir}
	}
	return f
}

// showVariables adds the file's variables, and each target's own, to the trace's
// text, since one of them may displace a hook or a shim.
func (f *openFile) showVariables(tr *ecosystem.Trace) {
	for name, value := range f.Variables {
		tr.AddText(name + "=" + value)
	}
	for _, rule := range f.Rules {
		tr.AddText(strings.Join(slices.Concat(rule.Targets, rule.Needs), " "))
	}
}

var ignoresFailure = match.Regexp(`^[\s@+]*-`)

// followTarget follows a target's recipe, and those that it needs.
func (f *openFile) followTarget(tr *ecosystem.Trace, target string, from shell.Call) {
	rules := f.RulesFor(target)
	if len(rules) == 0 || !tr.Once("target", f.Files[0], target) {
		return
	}
	// Of several recipes for one target, only one runs.
	recipes := 0
	for _, rule := range rules {
		recipes += min(len(rule.Recipe), 1)
		from.Certain = from.Certain && !rule.Conditional && recipes < 2
	}
	for _, rule := range rules {
		for _, need := range rule.Needs {
			inner := from
			// A needed file may be up to date, and its recipe fairly skipped.
			inner.Certain = from.Certain && (f.Phony(need) || !tr.Tree.Holds(slash.Join(f.dir, need)))
			f.followTarget(tr, need, inner)
		}
		// The work lies in prerequisites that only make can name.
		if len(rule.Recipe) == 0 && strings.Contains(strings.Join(rule.Needs, " "), shell.UnknownVariable) {
			tr.Unreadable(shell.Call{Dir: f.dir, Args: []string{string(f.dialect), target}})
		}
		for i, source := range f.Scripts(rule, target) {
			own := from
			own.Optional = from.Optional || i < len(rule.Recipe) && ignoresFailure.Matches(rule.Recipe[i])
			own.Certain = from.Certain && ecosystem.RunsInShell(source)
			tr.Shell(source, own)
		}
	}
}
