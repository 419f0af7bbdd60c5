package python

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

var namesRunner = match.Regexp(`\b(?:pytest|unittest)\b`)

// bytecodeFolder is where Python keeps compiled code during one check. The project's own
// __pycache__ cannot serve, since Python trusts any file whose size and second of modification
// it has seen. The part of the folder that mirrors the root outlasts the check, where it can.
func bytecodeFolder(l *ecosystem.Launch) string {
	fresh := filepath.Join(l.Folders.Home, "bytecode")
	if l.RootCache == "" || !l.Mentions(namesRunner) {
		return fresh
	}
	root, kept := results.Resolved(l.Root), filepath.Join(l.RootCache, "bytecode")
	mirror := filepath.Join(fresh, strings.TrimPrefix(root, filepath.VolumeName(root)))
	if dropStaleBytecode(kept, l) == nil && os.MkdirAll(filepath.Dir(mirror), 0o700) == nil {
		_ = os.Symlink(kept, mirror) // Without it, all is compiled afresh.
	}
	return fresh
}

// dropStaleBytecode removes from dir whatever was not compiled from a source as it now is.
func dropStaleBytecode(dir string, l *ecosystem.Launch) error {
	now, err := stampSources(l.Root, l.Trace.Tree.DependencyFolders())
	if err = errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	ledger, root := dir+".json", results.Resolved(l.Root)
	var known map[string]string
	_ = json.Unmarshal([]byte(results.ReadText(ledger)), &known) // With no ledger, nothing is kept.
	unchanged := match.Set{}
	for stamp, digest := range now {
		unchanged[strings.TrimSuffix(fileOf(stamp), ".py")] = known[stamp] == digest
	}
	err = filepath.WalkDir(dir, func(path string, d os.DirEntry, err error) error {
		module, _, _ := strings.Cut(filepath.Base(path), ".cpython-")
		source := filepath.Join(root, strings.TrimPrefix(filepath.Dir(path), dir), module)
		if err != nil || d.IsDir() || unchanged[source] || strings.Contains(path, "site-packages") {
			return err
		}
		return os.Remove(path)
	})
	if err != nil {
		return err
	}
	data, err := json.Marshal(now)
	return errors.Join(err, os.WriteFile(ledger, data, 0o600))
}
