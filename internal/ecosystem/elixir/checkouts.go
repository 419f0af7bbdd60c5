package elixir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

var originAddress = match.Regexp(`(?m)^\[remote "origin"\]\s+url *=.*`)

// markCheckouts gives each dependency from git the little of its repository that Mix reads,
// its commit and its address, since no copy takes a .git folder.
func markCheckouts(project, root string, files []string) (err error) {
	seen := match.Set{}
	for _, p := range files {
		if !strings.Contains(p, "deps/") {
			continue
		}
		top, rest, found := strings.Cut("/"+p, "/deps/")
		name, _, _ := strings.Cut(rest, "/")
		dep := top + "/deps/" + name
		if !found || seen[dep] {
			continue
		}
		seen[dep] = true
		from, to := filepath.Join(project, dep, ".git"), filepath.Join(root, dep, ".git")
		head := results.ReadText(filepath.Join(from, "HEAD"))
		if head == "" || results.Exists(to) || !results.Exists(filepath.Join(root, top, manifest)) {
			continue
		}
		origin := originAddress.Compiled().FindString(results.ReadText(filepath.Join(from, "config")))
		err = errors.Join(err, os.MkdirAll(filepath.Join(to, "objects"), 0o755), os.Mkdir(filepath.Join(to, "refs"), 0o755),
			os.WriteFile(filepath.Join(to, "HEAD"), []byte(head), 0o600), os.WriteFile(filepath.Join(to, "config"), []byte(origin+"\n"), 0o600))
	}
	return err
}
