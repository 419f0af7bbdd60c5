package engine

import (
	"path/filepath"
)

// The parts of a run's folder.

// workspaceDir holds the builder's copy, at the depth that the project needs.
func (e *engine) workspaceDir() string { return filepath.Join(e.dir, "workspace") }

// readyMark exists once that copy is whole.
func (e *engine) readyMark() string { return filepath.Join(e.dir, "workspace.ready") }

// ignoredDir holds the project's ignored files as they were at the start.
// Every verdict rests on these, never on what the builder left.
func (e *engine) ignoredDir() string {
	if e.run.Plan.InPlace() && !e.dry {
		return filepath.Join(e.home.SafeDir(e.run.Plan.RunID), "ignored")
	}
	return filepath.Join(e.dir, "ignored")
}

// ignoredLaterDir holds the ignored files that you have written since, during a run in place.
func (e *engine) ignoredLaterDir() string { return e.ignoredDir() + "-later" }

// scratchDir is the examiner's, and checkoutDir holds its clean copy.
func (e *engine) scratchDir() string  { return filepath.Join(e.dir, "scratch") }
func (e *engine) checkoutDir() string { return filepath.Join(e.scratchDir(), "tree") }

// stagesDir has a folder for each command under way.
func (e *engine) stagesDir() string { return filepath.Join(e.dir, "stages") }

// agentDir is shared by a run's builders, since it holds their build caches.
func (e *engine) agentDir() string { return filepath.Join(e.dir, "agent") }

func (e *engine) channelDir() string  { return filepath.Join(e.dir, "channel") }
func (e *engine) lockFile() string    { return filepath.Join(e.dir, "lock") }
func (e *engine) leaseIDFile() string { return filepath.Join(e.dir, "tenure") }
