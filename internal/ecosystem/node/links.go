package node

import (
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

const modulesFolder = "node_modules"

// strayLink finds a workspace's link that leads into another checkout. A worktree
// meets one if its node_modules is a link to that checkout's, or if it has none
// and lies within that checkout, since node then looks further up.
func strayLink(l *ecosystem.Launch) string {
	nearer := match.Set{}
	for dir := l.Dir; ; dir = filepath.Dir(dir) {
		for _, name := range installedIn(dir) {
			if link := filepath.Join(dir, modulesFolder, name); !nearer[name] && strays(l, link) {
				return link
			}
			nearer[name] = true
		}
		if dir == filepath.Dir(dir) {
			return strayLinkBelow(l, l.Dir, 0)
		}
	}
}

// strayLinkBelow looks in the packages below dir, each of which may have its own node_modules.
func strayLinkBelow(l *ecosystem.Launch, dir string, depth int) string {
	const deepest = 3
	entries, _ := os.ReadDir(dir) // What cannot be read cannot be loaded.
	for _, entry := range entries {
		sub := filepath.Join(dir, entry.Name())
		if !entry.IsDir() || entry.Name() == modulesFolder || strings.HasPrefix(entry.Name(), ".") || l.Folders.InOtherCheckout(sub) {
			continue
		}
		for _, name := range installedIn(sub) {
			if link := filepath.Join(sub, modulesFolder, name); strays(l, link) {
				return link
			}
		}
		if depth+1 < deepest {
			if link := strayLinkBelow(l, sub, depth+1); link != "" {
				return link
			}
		}
	}
	return ""
}

// installedIn names the packages in dir's node_modules.
func installedIn(dir string) (names []string) {
	for _, p := range results.Children(filepath.Join(dir, modulesFolder)) {
		name := filepath.Base(p)
		if !strings.HasPrefix(name, "@") {
			names = append(names, name)
			continue
		}
		for _, scoped := range results.Children(p) {
			names = append(names, filepath.Join(name, filepath.Base(scoped)))
		}
	}
	return names
}

// strays reports whether link leads to another checkout's copy of a package that this one has too.
func strays(l *ecosystem.Launch, link string) bool {
	target := results.Resolved(link)
	if strings.Contains(target, modulesFolder) {
		return false
	}
	twin, elsewhere := l.Folders.WithClones(target).Twin(target, l.Root)
	return elsewhere && results.Exists(filepath.Join(twin, "package.json"))
}
