package proof

// A Sandbox is the part of a policy that confines its commands. A path starts
// at the project, or at ~, unless it is absolute.
type Sandbox struct {
	// Network lets checks reach beyond a loopback of their own.
	Network bool `json:"network,omitempty"`
	// Read and Write are what the owner has opened to every command.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// StoreDirs are where a command may have its calls filed.
	StoreDirs []string `json:"store_dirs,omitempty"`
	// Holdouts are the folders of held-out tests.
	Holdouts []string `json:"holdouts,omitempty"`
}

// Sandboxed reports whether commands run in the sandbox.
func (p Policy) Sandboxed() bool { return p.Sandbox != nil }

// HidesHistory reports whether git's history is out of the commands' reach,
// since any commit may hold the held-out tests.
func (p Policy) HidesHistory() bool { return p.Sandboxed() && len(p.Sandbox.Holdouts) > 0 }

// Admits reports whether evidence was made in the sandbox, if that is asked for.
func (p Policy) Admits(e Evidence) bool { return e.Sandboxed || !p.Sandboxed() }

// Hide keeps a folder of held-out tests from the commands, if they are confined.
func (p Policy) Hide(holdout string) {
	if p.Sandboxed() && holdout != "" {
		p.Sandbox.Holdouts = append(p.Sandbox.Holdouts, holdout)
	}
}
