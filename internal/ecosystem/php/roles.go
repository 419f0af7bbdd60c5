package php

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// classify splits composer.json. Its check parts are the scripts that the checks
// use, and the files that are loaded for tests alone.
func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	if path.Base(p) != manifest || ch.Base.IsSample(p) || ch.Base.Vendored(p) {
		return ecosystem.Part{}, false
	}
	keys := [][]string{{"autoload-dev", "files"}, {"config", "bin-dir"}}
	for _, name := range slices.Sorted(maps.Keys(ch.Tasks(p))) {
		keys = append(keys, []string{"scripts", name})
	}
	return ch.SplitSettings(p, func(source, checks string) (string, bool) { return formats.GraftJSON(source, checks, keys) }), true
}

var (
	markedAsTest = match.Regexp(`@test\b|#\[(?:[^\]]*[\s,\\])?Test\s*[,\]]`)
	// conditional matches the marks by which a test runs only on some machines, or in some groups.
	conditional = match.Regexp(`@(?:requires|group)\b|[\[,\s\\](?:Requires\w+|Group)\(`)
	skipsAtOnce = match.Regexp(`^(?:\$this ->|self ::|static ::) markTest(?:Skipped|Incomplete) \(`)
)

// declaredTests leaves out abstract classes and traits, whose tests are reported in the files that use them.
func declaredTests(t *ecosystem.Tree, p string) (tests []proof.DeclaredTest) {
	text := t.Text(p)
	if !strings.Contains(text, "Test") {
		return nil
	}
	for _, d := range definitions(text) {
		lead := text[d.lead:d.Body]
		if !d.class.runnable || !strings.HasPrefix(d.bare, "test") && !markedAsTest.Matches(lead) {
			continue
		}
		tests = append(tests, proof.DeclaredTest{
			Name: d.bare, Conditional: conditional.Matches(text[d.class.lead:d.class.start] + lead),
			Off: skipsAtOnce.Matches(lex.Join(syntax.Code(text[d.Body:d.End]), " ")),
		})
	}
	return tests
}
