package check

import (
	"fmt"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/verify/roles"
)

// disclosures are what a reviewer should know, though it decides nothing.
func (f *frame) disclosures() []string {
	if len(f.Changes) == 0 {
		return nil
	}
	var notes, paths []string
	for _, c := range f.Changes {
		paths = append(paths, c.Path)
		if words := f.newTestAwareness(c); words != "" {
			notes = append(notes, fmt.Sprintf("%s now asks whether it is being tested (%s), so its tests may not see what users get", c.Path, words))
		}
	}
	if uncovered := roles.Uncovered(f.checks(), f.candidate, paths); len(uncovered) > 0 {
		notes = append(notes, "no check covers these changed files: "+strings.Join(uncovered, ", "))
	}
	for _, s := range all.Ecosystems.Suppressions(f.base, f.candidate, paths) {
		notes = append(notes, fmt.Sprintf("new suppression comment at %s:%d: %s", s.Path, s.Line, s.Text))
	}
	return notes
}

// newTestAwareness quotes a way in which source has begun to tell that a test
// runs it. The original tests are as blind to that as the new ones.
func (f *frame) newTestAwareness(c proof.ChangedFile) string {
	if !all.Ecosystems.IsCode(c.Path) || c.Role != proof.RoleSource && !all.Ecosystems.TestsInline(c.Path) {
		return ""
	}
	find := func(files ecosystem.Files) []string {
		text, _ := files.ReadFile(c.Path) // A file that is not there holds nothing.
		return all.Ecosystems.AsksIfTested(c.Path, string(text))
	}
	if now := find(f.candidate); len(now) > 0 && len(now) > len(find(f.base)) {
		return now[len(now)-1]
	}
	return ""
}
