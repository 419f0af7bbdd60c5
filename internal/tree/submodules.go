package tree

import "os"

// EmptySubmodules lists the project's submodules that have not been checked out.
func EmptySubmodules(project string) (paths []string, err error) {
	r := findRepo(project)
	if r == nil {
		return nil, nil
	}
	index, err := r.index()
	for _, e := range index {
		if !e.submodule {
			continue
		}
		if files, err := os.ReadDir(onDisk(project, e.path)); gone(err) || err == nil && len(files) == 0 {
			paths = append(paths, e.path)
		}
	}
	return paths, err
}
