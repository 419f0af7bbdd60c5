package journal

import (
	"context"

	"loopproof/internal/home"
)

// Site picks the checkout in which to act on a run: its own, unless workdir names
// another or, on a shared store, the current one is a clone of the same repository.
func (r *Run) Site(ctx context.Context, h *home.Home, workdir string) (string, error) {
	project, err := home.FindProject(workdir)
	if err != nil && workdir != "" {
		return "", err
	}
	if _, ours := home.Within(h.Dir, project); err != nil || ours {
		project = r.Plan.Project
	}
	switch {
	case workdir != "":
		return project, nil
	case h.Shared():
		return r.Clone(ctx, h, project)
	}
	return r.Plan.Project, nil
}
