package check

import (
	"path/filepath"

	"loopproof/internal/channel"
	"loopproof/internal/home"
	"loopproof/internal/proof"
	"loopproof/internal/sandbox"
)

// Box is the sandbox of a command that judges the copy at root. Its caches are
// those of the other checks, and never the builder's.
func (x *Examiner) Box(root string) sandbox.Box {
	return sandbox.Box{
		Policy: x.Policy.Sandbox, State: x.Home.Dir, Project: x.Project, Cache: filepath.Join(x.Scratch.Dir, "caches", "checks"),
		// The repository outlasts a round, so no round may leave anything in it.
		Read: []string{filepath.Join(x.Scratch.Dir, "tree"), filepath.Join(root, ".git")}, Write: []string{root},
	}
}

// boxFor leaves code that runs beside the held-out tests nowhere to copy them
// that the builder, or a check whose output it is shown, can read.
func (x *Examiner) boxFor(n proof.Need) sandbox.Box {
	if !x.Policy.Sandboxed() {
		return sandbox.Box{}
	}
	box := x.Box(x.Scratch.copy.Root)
	if n.Purpose == proof.OnHoldout {
		box.Cache = filepath.Join(x.Scratch.Dir, "caches", "holdout")
		return box
	}
	return box.Writing(x.Env[channel.Variable])
}

// discard throws the copy away, with all that a checkout would leave in it.
func (s *Scratch) discard() error {
	s.copy = nil
	return home.RemoveAll(filepath.Join(s.Dir, "tree"))
}
