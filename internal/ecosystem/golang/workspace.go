package golang

import (
	"path/filepath"

	"loopproof/internal/ecosystem/results"
)

// leaveOuterWorkspace keeps a copy from finding a go.work above it, as in your home
// folder. That file lists other folders, so go would refuse to work in the copy.
func leaveOuterWorkspace(env results.Env, _ results.Folders, project, root string) results.Env {
	if root == project || env.Get("GOWORK") != "" || results.Exists(filepath.Join(root, "go.work")) {
		return env
	}
	for dir := root; dir != filepath.Dir(dir); {
		if dir = filepath.Dir(dir); results.Exists(filepath.Join(dir, "go.work")) {
			return env.With("GOWORK", "off")
		}
	}
	return env
}
