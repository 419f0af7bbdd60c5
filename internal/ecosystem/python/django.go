package python

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const manage = "manage.py"

// manageAt is the index of the manage.py that a command has run tests, or -1.
func manageAt(c shell.Command) int {
	i := slices.IndexFunc(c, func(word string) bool { return shell.Name(word) == manage })
	if i < 0 || i+1 == len(c) || c[i+1] != "test" || i > 0 && !isInterpreter(c.Name()) && c.Name() != "coverage" {
		return -1
	}
	return i
}

// manageLauncher takes the interpreter for a launcher of "manage.py test".
func manageLauncher(c shell.Command) int { return max(manageAt(c), 0) }

// startsDjango reports whether a command starts Django's runner, which is unittest's.
func startsDjango(c shell.Command) bool {
	return manageAt(c) >= 0 || match.Words("django django-admin").Has(toolName(c)) && c.Has("test")
}

var (
	// runnerSetting matches the setting that names the runner, with its bracketed lines.
	runnerSetting = match.Regexp(`(?m)^[ \t]*TEST_RUNNER *=(?: *\([^)]*\))?.*\n?`)
	runnerClass   = match.Regexp(`(?m)^class \w+\([^)]*\bDiscoverRunner\b`)
	// commandOfItsOwn matches the file by which an app replaces Django's test command.
	commandOfItsOwn = match.Regexp(`(?:^|/)management/commands/test\.py$`)
)

// classifyDjango finds the code by which a project chooses or replaces its runner.
func classifyDjango(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	before, now := ch.Base.Text(p), ch.Candidate.Text(p)
	chosen := func(text string) []string { return runnerSetting.Compiled().FindAllString(text, -1) }
	switch {
	case len(ch.Trace.Using("manage.py:test django-admin:test django:test")) == 0:
	case commandOfItsOwn.Matches(p) || runnerClass.Matches(before):
		return ecosystem.Part{Role: proof.RoleConfig}, true
	case ch.Candidate.Has(p) && !ch.Base.TestSide(p) && !slices.Equal(chosen(before), chosen(now)):
		return ch.Split(p, proof.RoleConfig, graftRunnerSetting), true
	}
	return ecosystem.Part{}, false
}

// graftRunnerSetting fails where the setting lies in a block, which could not do without it.
func graftRunnerSetting(source, checks string) (string, bool) {
	whole := true
	grafted := formats.GraftBlocks(source, checks, func(text string) (blocks []formats.Block) {
		for _, m := range runnerSetting.Compiled().FindAllStringIndex(text, -1) {
			blocks, whole = append(blocks, formats.Block{Start: m[0], End: m[1]}), whole && text[m[0]] == 'T'
		}
		return blocks
	}, formats.SameLines)
	return grafted, whole
}
