package view

import "loopproof/internal/core/proof"

// Restored says which files `restore` wrote in a project, or would write.
func Restored(project string, files []Change, dryRun bool) Message {
	m := say("Restored %s in %s", proof.Plural(len(files), "file"), project)
	switch {
	case len(files) == 0:
		m = say("The project has those files already.")
	case dryRun:
		m = say("This would restore %s in %s", proof.Plural(len(files), "file"), project)
	}
	m.Changes = files
	return m
}
