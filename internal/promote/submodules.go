package promote

import (
	"slices"
	"strings"

	"loopproof/internal/fault"
	"loopproof/internal/tree"
)

// hasSubmodules refuses changes in a submodule that is not checked out here. Its
// absence would pass for an edit, and git checks nothing out over files.
func (s *site) hasSubmodules(changes []tree.Change) error {
	empty, err := tree.EmptySubmodules(s.project)
	for _, folder := range empty {
		if slices.ContainsFunc(changes, func(c tree.Change) bool { return c.New != nil && strings.HasPrefix(c.Path, folder+"/") }) {
			return fault.ForOwner("submodule_missing", "the run has files in the submodule %s, which is not checked out here, so nothing was changed\n"+
				"Run `git submodule update --init --recursive`, and promote again.", folder)
		}
	}
	return err
}
