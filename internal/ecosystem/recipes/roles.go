package recipes

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// classify splits a file that a check reads into the rules that judge, with
// what steers them, and the rules that build the product.
func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	used := ch.Trace.TaskFiles[p]
	if used == nil {
		return ecosystem.Part{}, false
	}
	d := dialect(used.Runner)
	file, now := d.open(ch.Base, used.Main, used.Dir), d.open(ch.Candidate, used.Main, used.Dir)
	j := judgingParts{ch: ch, file: file, targets: ch.Tasks(p), variables: match.Set{}}
	delete(j.targets, buildTarget) // It is a check, but its rule is the product's.
	j.gather()
	for target := range j.targets {
		if file.Phony(target) && !now.Phony(target) || !ch.Candidate.Has(p) {
			return ecosystem.Part{Role: proof.RoleConfig}, true
		}
	}
	return ch.Split(p, proof.RoleConfig, func(source, checks string) (string, bool) {
		return formats.GraftBlocks(source, checks, func(text string) []formats.Block {
			var blocks []formats.Block
			for _, c := range match.Filter(d.clauses(text), j.judges) {
				blocks = append(blocks, formats.Block{Key: c.Key, Start: c.Start, End: c.End})
			}
			return blocks
		}, formats.SameLines), true
	}), true
}

// judgingParts names the targets and variables of a task file that take part in judging.
type judgingParts struct {
	ch                 *ecosystem.Change
	file               *openFile
	targets, variables match.Set
}

func (j judgingParts) gather() {
	for _, rule := range j.file.Rules {
		reached := slices.ContainsFunc(rule.Targets, func(target string) bool {
			return j.ch.Trace.Visited("target", j.file.Files[0], target) || strings.Contains(target, "%")
		})
		if j.targets.Any(rule.Targets) || reached && j.looksLikeCheck(rule) {
			for _, target := range rule.Targets {
				j.targets[target] = true
			}
		}
	}
	var use func(clauses []clause)
	use = func(clauses []clause) {
		for _, c := range clauses {
			if j.targets.Any(j.file.Words(c.Targets)) {
				j.use(strings.Join(slices.Concat(c.Targets, c.Needs, c.Recipe), " "))
			}
			if use(c.Inner); c.Inner != nil && j.judges(c) {
				j.use(c.Key)
			}
		}
	}
	for _, file := range j.file.Files {
		use(j.file.clauses(j.ch.Base.Text(file)))
	}
}

var variableUse = match.Regexp(`(?:\$[({]|\{\{ *|\bcall +|\bifn?def +)([\w.-]+)`)

func (j judgingParts) use(text string) {
	for _, m := range variableUse.Compiled().FindAllStringSubmatch(text, -1) {
		if name := m[1]; !j.variables[name] && !specialVariables.Has(name) && !j.listsSources(j.file.Variables[name]) {
			j.variables[name] = true
			j.use(j.file.Variables[name])
		}
	}
}

// listsSources reports whether a variable only names files of the product, as
// one does that grows with every new file.
func (j judgingParts) listsSources(value string) bool {
	files := strings.Fields(value)
	return len(files) > 0 && !slices.ContainsFunc(files, func(p string) bool {
		return !j.ch.Base.Language(p).ListedInBuilds && path.Ext(p) != ".o" || ecosystem.CheckWords.Any(match.NameWords(p))
	})
}

// looksLikeCheck tells a rule that judges from one that builds what is judged.
func (j judgingParts) looksLikeCheck(rule clause) bool {
	if ecosystem.CheckWords.Any(match.NameWords(strings.Join(slices.Concat(rule.Targets, rule.Needs), " "))) {
		return true
	}
	return slices.ContainsFunc(j.file.Scripts(rule, "$@"), func(source string) bool {
		t, line := j.ch.Base, proof.Check{Command: source, Dir: j.file.dir}
		return len(t.TraceOf(line).Roles) > 0 || slices.ContainsFunc(t.TraceOf(line).Calls, func(c shell.Call) bool {
			used, known := t.ToolOf(c)
			return shell.Comparers.Has(c.Name()) || known && used.Kind != proof.KindTypecheck
		})
	})
}

func (j judgingParts) judges(c clause) bool {
	switch targets := j.file.Words(c.Targets); {
	case c.Inner != nil:
		return slices.ContainsFunc(c.Inner, j.judges)
	case c.Variable != "":
		return c.Exported || j.variables[c.Variable] || specialVariables.Has(c.Variable)
	case len(targets) > 0 && !strings.Contains(targets[0], "$"):
		return j.targets.Any(targets) || specialTargets.Any(targets)
	}
	return true
}

// These steer every recipe.
const (
	specialTargets   = match.Words(".IGNORE .ONESHELL .DEFAULT .POSIX .EXPORT_ALL_VARIABLES")
	specialVariables = match.Words("SHELL .SHELLFLAGS MAKEFLAGS MAKE PATH .RECIPEPREFIX .DEFAULT_GOAL")
)
