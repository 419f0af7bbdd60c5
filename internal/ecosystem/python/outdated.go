package python

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
)

var pin = match.Regexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[\w\s,.-]*\])?\s*==\s*([\w.]+)\s*$`)

// outdated finds a pin that the change drops, and that the project's environment still has. uv installs before each check.
func outdated(r ecosystem.InstallRequest) string {
	for _, dir := range pythonFolders(r.Wanted) {
		py := pythonProject{tree: r.Wanted, dir: dir}
		if py.findEnvironment(r.Project); py.venv == "" || strings.HasPrefix(py.launcher, "uv ") {
			continue
		}
		was, now := pythonRequirements(r.Installed, dir), pythonRequirements(r.Wanted, dir)
		for _, requirement := range ecosystem.MissingFrom(was, now) {
			wanted := pin.Groups(requirement)
			for _, dropped := range ecosystem.MissingFrom(now, was) {
				if old := pin.Groups(dropped); wanted != nil && old != nil && sameName(old[1], wanted[1]) && old[2] != wanted[2] && hasVersion(py.venv, old[1], old[2]) {
					return fmt.Sprintf("the project asks for %s, but its environment has %s. Install that", requirement, old[2])
				}
			}
		}
	}
	return ""
}

func hasVersion(venv, name, version string) bool {
	for _, packages := range []string{"lib/*/site-packages/", "Lib/site-packages/"} {
		found, _ := fs.Glob(os.DirFS(venv), packages+"*-"+version+".dist-info") // The pattern is well formed.
		for _, p := range found {
			if installed, _, _ := strings.Cut(path.Base(p), "-"); sameName(installed, name) {
				return true
			}
		}
	}
	return false
}
