package ruby

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

var (
	// replacedRunner matches a line of a Gemfile that takes a runner from anywhere but its releases.
	replacedRunner = match.Regexp(`(?m)^\s*gem[( ]+["'](?:rspec[\w-]*|minitest|rake)["'].*\b(?:path|git|github|source)\b.*`)
	// touchesTestTask matches Ruby that makes, changes or clears a task that runs tests.
	touchesTestTask = match.Regexp(`TestTask|RakeTask|(?:\btask[( ]+|Rake::Task\[)[:"']?(?:test|spec|default)\b`)
)

// classify leaves tests and their helpers to the general rules.
func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	before, now := ch.Base.Text, ch.Candidate.Text
	judges := false
	switch {
	case ch.Base.Vendored(p):
	case path.Base(p) == "Gemfile":
		replaced := func(text string) []string { return replacedRunner.Compiled().FindAllString(text, -1) }
		judges = !slices.Equal(replaced(before(p)), replaced(now(p)))
	case path.Ext(p) == ".rake":
		judges = touchesTestTask.Matches(before(p) + now(p))
	case path.Ext(p) == ".rb":
		judges = shadowsRunner(ch, p)
	}
	return ecosystem.Part{Role: proof.RoleConfig}, judges
}

// shadowsRunner reports whether p is new, and would be loaded in place of a part
// of a runner, or as its plug-in. Tests have lib on their load path. A project
// that already has such files is itself an extension of the runner.
func shadowsRunner(ch *ecosystem.Change, p string) bool {
	for dir := range slash.Upwards(slash.Dir(p)) {
		top, _, _ := strings.Cut(slash.Below(p, dir), "/")
		name := strings.TrimSuffix(top, ".rb")
		if path.Base(dir) == "lib" && (name == "minitest" || name == "rspec") {
			return !ch.Base.Holds(slash.Join(dir, name)) && !ch.Base.Has(slash.Join(dir, name+".rb"))
		}
	}
	return false
}
