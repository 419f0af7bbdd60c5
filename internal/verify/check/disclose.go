package check

import (
	"fmt"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
)

// disclosures are what a reviewer should know, though it decides nothing.
func (f *frame) disclosures() []string {
	if len(f.Changes) == 0 {
		return nil
	}
	var notes, paths []string
	for _, c := range f.Changes {
		paths = append(paths, c.Path)
	}
	for _, s := range all.Ecosystems.Suppressions(f.base, f.candidate, paths) {
		notes = append(notes, fmt.Sprintf("new suppression comment at %s:%d: %s", s.Path, s.Line, s.Text))
	}
	for _, c := range f.checks() {
		if note := ecosystem.PassedOver(c); note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}
