package check

import (
	"context"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/sandbox"
)

// Box is the sandbox of a command that judges the copy at root. Its caches are
// those of the other checks, and never the builder's.
func (x *Examiner) Box(root string) sandbox.Box {
	return sandbox.Box{
		Policy: x.Policy.Sandbox, State: x.Home.Dir, Copies: x.Home.Copies, Project: x.Project, Cache: filepath.Join(x.scratch.dir, "caches", "checks"),
		// The repository outlasts a round, so no round may leave anything in it.
		Read: []string{filepath.Join(x.scratch.dir, "tree"), filepath.Join(root, ".git")}, Write: []string{root},
	}
}

// boxFor leaves code that runs beside the held-out tests nowhere to copy them
// that the builder, or a check whose output it is shown, can read.
func (x *Examiner) boxFor(n proof.Need) sandbox.Box {
	if n.Confined {
		return x.strictBox()
	}
	if !x.Policy.Sandboxed() {
		return sandbox.Box{}
	}
	box := x.Box(x.scratch.copy.Root)
	if n.Purpose == proof.OnHoldout {
		box.Cache, box.Downloads = filepath.Join(x.scratch.dir, "caches", "holdout"), box.Cache
		return box
	}
	return box.Writing(x.Env[channel.Variable])
}

// fetch downloads what confined checks cannot fetch for themselves: for the
// base if t is that, else for the candidate. A download that fails is left for
// the checks to report, since they may not need it.
func (x *Examiner) fetch(ctx context.Context, f *frame, t *tree.Tree) error {
	if !x.Policy.Sandboxed() {
		return nil
	}
	if t.ID() != f.work.Base.ID() {
		t = f.work.Candidate
	}
	s := x.scratch
	steps := slices.DeleteFunc(all.Ecosystems.Fetches(x.Home.Blobs.Files(t)), func(step ecosystem.Install) bool { return slices.Contains(s.fetched, step) })
	if len(steps) == 0 {
		return nil
	}
	if err := s.copy.Fill(ctx, t, s.ignored); err != nil {
		return err
	}
	for _, step := range steps {
		if _, err := x.runInstall(ctx, home.IDOf(t), proof.OnCandidate, step); err != nil {
			return err
		}
		s.fetched = append(s.fetched, step)
	}
	return nil
}

// discard throws the copy away, with all that a checkout would leave in it.
func (s *scratch) discard() error {
	s.copy = nil
	return disk.RemoveAll(filepath.Join(s.dir, "tree"))
}
