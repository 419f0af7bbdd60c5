package loop

import (
	"cmp"
	"time"

	"loopproof/internal/core/proof"
)

// Readiness is a command that says, before each attempt, whether all that the
// work depends on is in place.
type Readiness struct {
	Command string `json:"command"`
	// Require names the items that it must list.
	Require []string `json:"require,omitempty"`
}

// ReadinessChecked keeps the readiness of the tree that an attempt is to start from.
type ReadinessChecked struct {
	Iteration int          `json:"iteration"`
	Tree      proof.TreeID `json:"tree"`
	Items     []Item       `json:"items"`
	Files     []proof.File `json:"files,omitempty"`
	// Fault names what is not ready. Nothing is then spent.
	Fault *Halted `json:"halt,omitempty"`
}

// An Item is one thing that must be ready, with the files that show it.
type Item struct {
	ID string `json:"id"`
	// Status is resolved, unresolved, missing or stale.
	Status string     `json:"status"`
	Files  []ItemFile `json:"files,omitempty"`
}

// An ItemFile is named by the readiness command, and hashed again by loopproof.
type ItemFile struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

func (e ReadinessChecked) apply(s *State, _ time.Time) error {
	s.Readiness, s.PendingHalt, s.pendingPhase = &e, e.Fault, "readiness"
	return nil
}

func (s *State) awaitsReadiness() bool {
	return s.Plan.Readiness != nil && (s.Readiness == nil || s.Readiness.Iteration != s.Upcoming() || s.Readiness.Tree != s.Held)
}

// notes name the items that list no file. They block nothing, since such an item
// may have had nothing to resolve.
func (e *ReadinessChecked) notes() []string {
	var bare []string
	for _, item := range cmp.Or(e, &ReadinessChecked{}).Items {
		if len(item.Files) == 0 {
			bare = append(bare, item.ID)
		}
	}
	if bare == nil {
		return nil
	}
	return []string{"readiness named no file for " + firstFew(bare) + ", so no hash backs that and it cannot be seen to go stale"}
}
