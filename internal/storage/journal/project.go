package journal

import (
	"context"
	"os"

	"loopproof/internal/storage/home"
	"loopproof/internal/sys/fault"
)

// ProjectFor picks the project in which to act on a run. That is workdir if it is
// given. On a shared store, it is the current project if that is a clone of the
// run's repository. Otherwise it is the project that the run started in.
func (r *Run) ProjectFor(ctx context.Context, h *home.Home, workdir string) (string, error) {
	project, err := home.FindProject(workdir)
	if err != nil && workdir != "" {
		return "", err
	}
	if err != nil || h.Holds(project) {
		project = r.Plan.Project
	}
	switch {
	case workdir != "":
		return project, nil
	case h.Shared():
		return r.LocalClone(ctx, h, project)
	}
	return r.Plan.Project, nil
}

// LocalClone picks the checkout on this machine in which to act on a shared run:
// project if that is a clone of the run's repository, else the run's own.
func (r *Run) LocalClone(ctx context.Context, h *home.Home, project string) (string, error) {
	stream, err := h.Events.Stream(ctx, RunStream(r.Plan.RunID))
	if err != nil {
		return "", err
	}
	for _, dir := range []string{project, r.Plan.Project} {
		if _, err := os.Stat(dir); err == nil && h.ProjectName(dir) == stream.Project {
			return dir, nil
		}
	}
	return "", fault.Invalid("other_project", "run %s belongs to %s, and this is %s\nWork in a clone of that repository, or name one with --workdir.",
		r.Plan.RunID, stream.Project, h.ProjectName(project))
}
