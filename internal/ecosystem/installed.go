package ecosystem

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Outdated names a package that a change moves to another version, and that project still has
// installed in the earlier one. It says how to mend that, and is "" if there is none.
func (r *Registry) Outdated(base, candidate Files, project string) string {
	for _, d := range r.Members {
		if d.Dependencies.Outdated == nil {
			continue
		}
		if words := d.Dependencies.Outdated(InstallRequest{Installed: r.Open(base), Wanted: r.Open(candidate), Project: project}); words != "" {
			return words
		}
	}
	return ""
}

// InstalledIn digests the installers' own records of what they put in some folders of a project, or above it. It is "" if there are none.
func (r *Registry) InstalledIn(project string, dirs []string) string {
	digest, found := sha256.New(), false
	for _, d := range r.Members {
		places := slices.Clone(dirs)
		for up, dir := "..", project; d.Dependencies.Inherited != "" && dir != filepath.Dir(dir); up, dir = up+"/..", filepath.Dir(dir) {
			places = append(places, up)
		}
		for _, dir := range places {
			for _, glob := range d.Dependencies.Records.List() {
				paths, _ := fs.Glob(os.DirFS(filepath.Join(project, dir)), glob) // The pattern is well formed.
				for _, p := range paths {
					text, _ := os.ReadFile(filepath.Join(project, dir, p)) // Of a folder, only the name counts.
					fmt.Fprintf(digest, "%q %q %x\n", dir, p, sha256.Sum256(text))
					found = true
				}
			}
		}
	}
	if !found {
		return ""
	}
	return hex.EncodeToString(digest.Sum(nil))
}
