package home

import (
	"cmp"
	"os"
	"path/filepath"
	"unicode/utf8"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

// FindProject returns the project's root, with links resolved: workdir if it
// is given, else the nearest folder at or above the current one that has
// settings or a repository, else a manifest, else the current folder.
func FindProject(workdir string) (string, error) {
	start := workdir
	if start == "" {
		start = "."
	}
	dir, err := resolve(start)
	if err != nil {
		return "", fault.Invalid("no_project", "cannot find the project: %w", err)
	}
	if !disk.IsDir(dir) {
		return "", fault.Invalid("no_project", "%s is not a folder. Give --workdir the project's root.", start)
	}
	if workdir == "" {
		dir = rootAbove(dir)
	}
	return dir, checkUTF8(dir)
}

// ProjectOf is FindProject from a folder other than the current one.
func ProjectOf(dir string) (string, error) {
	dir, err := FindProject(dir)
	if err != nil {
		return "", err
	}
	return rootAbove(dir), nil
}

func rootAbove(dir string) string {
	for _, markers := range [][]string{{proof.PolicyFile, ".git"}, toolfiles.ProjectMarkers()} {
		if root, ok := nearest(dir, markers); ok {
			return root
		}
	}
	return dir
}

// checkUTF8 refuses a folder whose path would not survive in an event, which is JSON.
func checkUTF8(dir string) error {
	if utf8.ValidString(dir) {
		return nil
	}
	return fault.Invalid("path_not_utf8", "the path %q is not valid UTF-8, so it cannot be recorded\nRename that folder. The files in it may have any names.", dir)
}

// nearest finds the closest folder at or above dir that holds one of markers. It
// does not climb into the user's home or the temporary folder, so that a repository
// of dotfiles there is not taken for the project.
func nearest(dir string, markers []string) (string, bool) {
	userHome, _ := os.UserHomeDir()
	for {
		for _, name := range markers {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return dir, true
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir || parent == userHome || parent == filepath.Clean(os.TempDir()) {
			return "", false
		}
		dir = parent
	}
}

// resolve makes a path absolute and free of links, and spells it as the disk does, as far as it exists.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	return disk.Spelled(disk.Resolved(path)), err
}

// CheckOutside is CheckOutsideProject for each of the state's folders.
func (h *Home) CheckOutside(project string) error {
	return cmp.Or(CheckOutsideProject(h.Dir, project), CheckOutsideProject(h.Copies, project))
}

// CheckOutsideProject refuses a state folder inside the project, where an agent would edit
// it and every snapshot would contain the last one.
func CheckOutsideProject(stateDir, project string) error {
	if disk.Holds(project, stateDir) {
		return fault.Invalid("home_in_project", "the state folder %s is inside the project %s\n"+
			"Set LOOPPROOF_HOME to a folder outside it, or name the project with --workdir.", stateDir, project)
	}
	return nil
}
