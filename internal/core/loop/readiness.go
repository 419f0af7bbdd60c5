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

// Readied keeps the readiness of the tree that an attempt is to start from.
type Readied struct {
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

// An ItemFile is named by the readiness command, and hashed again by us.
type ItemFile struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

func (e Readied) apply(s *State, _ time.Time) error {
	s.Readied, s.Barred, s.barredIn = &e, e.Fault, "readiness"
	return nil
}

func (s *State) awaitsReadiness() bool {
	return s.Plan.Readiness != nil && (s.Readied == nil || s.Readied.Iteration != s.Upcoming() || s.Readied.Tree != s.Held)
}

// notes disclose the items that rest on the command's word alone. Such an item
// may be right, as where there was nothing to resolve, so it blocks nothing.
func (e *Readied) notes() []string {
	var bare []string
	for _, item := range cmp.Or(e, &Readied{}).Items {
		if len(item.Files) == 0 {
			bare = append(bare, item.ID)
		}
	}
	if bare == nil {
		return nil
	}
	return []string{"readiness named no file for " + some(bare) + ", so no hash backs that and it cannot be seen to go stale"}
}
