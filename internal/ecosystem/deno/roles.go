package deno

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// checkKeys are the parts of deno.json, besides tasks and imports, that steer checks.
const checkKeys = match.Words("test lint fmt exclude compilerOptions permissions importMap scopes")

func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	tasks := ch.Tasks(p)
	if !manifests.Has(path.Base(p)) || ch.Base.Vendored(p) || ch.Base.IsSample(p) && len(tasks) == 0 {
		return ecosystem.Part{}, false
	}
	before, now := projectIn(ch.Base, p), projectIn(ch.Candidate, p)
	// One that is gone, or that hides a deno.jsonc, takes all that file's settings with it.
	if !ch.Candidate.Has(p) || !ch.Base.Has(p) && ch.Base.First(slash.Dir(p), manifests.List()...) != "" {
		return ecosystem.Part{Role: proof.RoleConfig}, true
	}
	var keys [][]string
	for _, key := range checkKeys.List() {
		keys = append(keys, []string{key})
	}
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		keys = append(keys, []string{"tasks", name})
	}
	for _, name := range now.doc.Table("imports").Keys() {
		if target, _ := now.doc.At("imports", name).(string); replacesJudge(name, target) {
			keys = append(keys, []string{"imports", name})
		}
	}
	if slices.ContainsFunc(before.members(), func(m project) bool { return ch.Candidate.Has(m.file) && !now.lists(m.dir) }) {
		keys = append(keys, []string{"workspace"})
	}
	return ch.SplitSettings(p, func(source, checks string) (string, bool) { return formats.GraftJSON(source, checks, keys) }), true
}

var (
	testLibrary = match.Regexp(`\b(?:asserts?|expect|testing|chai|sinon|node:test)\b|^@?std/?$`)
	// release matches a test library that comes from its own makers.
	release = match.Regexp(`^(?:jsr:/?@std/|node:|npm:/?(?:chai|sinon|expect)(?:@|$)|https://deno\.land/std[@/])`)
)

// replacesJudge reports whether an entry of the import map puts other code in the
// place of a test library, or of a file that is imported by its path.
func replacesJudge(name, target string) bool {
	return strings.HasPrefix(name, ".") || testLibrary.Matches(name) && !release.Matches(target)
}
