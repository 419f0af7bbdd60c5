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

var (
	namesRunner = match.Regexp(`\b(?:pytest|unittest)\b`)
	isInstalled = match.Regexp(`/(?:site-packages|dist-packages|lib/python3\.\d+t?)/`)
)

// bytecodeFolder is where Python keeps compiled code during one check. The project's own
// __pycache__ cannot serve, since Python trusts any file whose size and second of modification
// it has seen. Where it can, it is a link to a folder that outlasts the check.
func bytecodeFolder(l *ecosystem.Launch) string {
	folder, kept := filepath.Join(l.Folders.Home, "bytecode"), filepath.Join(l.RootCache, "bytecode")
	if l.RootCache != "" && l.Mentions(namesRunner) && dropStaleBytecode(kept, l) == nil {
		_ = os.Symlink(kept, folder) // Without it, all is compiled afresh.
	}
	return folder
}

// dropStaleBytecode leaves in dir only what was compiled from installed code, or from a
// source of the project's as it now is. Its folders mirror those of the sources.
func dropStaleBytecode(dir string, l *ecosystem.Launch) error {
	now, err := stampSources(l.Root, l.Trace.Tree.DependencyFolders())
	if err = errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	ledger := dir + ".json"
	var known map[string]string
	_ = json.Unmarshal([]byte(results.ReadText(ledger)), &known) // With no ledger, nothing is kept.
	unchanged := match.Set{}
	for stamp, digest := range now {
		unchanged[strings.TrimSuffix(fileOf(stamp), ".py")] = known[stamp] == digest
	}
	err = filepath.WalkDir(dir, func(path string, d os.DirEntry, err error) error {
		module, _, _ := strings.Cut(filepath.Base(path), ".cpython-")
		source := filepath.Join(strings.TrimPrefix(filepath.Dir(path), dir), module)
		same, own := unchanged[source]
		switch {
		case err != nil || same && !d.IsDir() || !own && isInstalled.Matches(source):
			return err
		case d.IsDir():
			if path != dir && os.Remove(path) == nil {
				return filepath.SkipDir // It was empty.
			}
			return nil
		}
		return os.Remove(path)
	})
	if err != nil {
		return err
	}
	data, err := json.Marshal(now)
	return errors.Join(err, os.WriteFile(ledger, data, 0o600))
}
