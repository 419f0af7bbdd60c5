package home

import (
	"os"
	"path/filepath"

	"loopproof/internal/proof"
)

// ProjectOf is FindProject from a folder other than the current one.
func ProjectOf(dir string) (string, error) {
	dir, err := FindProject(dir)
	if err != nil {
		return "", err
	}
	return rootAbove(dir), nil
}

// Writable reports whether this process can keep state in dir. Inside an
// agent's sandbox it often cannot.
func Writable(dir string) bool {
	if os.MkdirAll(dir, 0o700) != nil {
		return false
	}
	probe, err := os.CreateTemp(dir, "probe-")
	return err == nil && probe.Close() == nil && os.Remove(probe.Name()) == nil
}

func rootAbove(dir string) string {
	for _, markers := range [][]string{{proof.PolicyFile, ".git"}, manifests} {
		if root, ok := nearest(dir, markers); ok {
			return root
		}
	}
	return dir
}

// InRun reports whether path lies in the folder of a run, local or shared, of
// the state in dir.
func InRun(dir, path string) bool {
	_, local := Within(filepath.Join(dir, "runs"), path)
	_, shared := Within(filepath.Join(dir, "shared"), path)
	return local || shared
}
