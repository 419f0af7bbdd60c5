package python

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

var namesMypy = match.Regexp(`\bmypy\b`)

// mypyCache chooses a cache that cannot be stale. Mypy trusts any file whose
// size and second of modification it has seen, so the project keeps its cache
// only for as long as those have told the truth. A copy starts afresh.
func mypyCache(l *ecosystem.Launch) string {
	fresh := filepath.Join(l.Folders.Home, "mypy")
	if l.Cache == "" || l.Folders.Copy || !l.Mentions(namesMypy) {
		return fresh
	}
	dir := filepath.Join(l.Cache, fmt.Sprintf("mypy-%.8x", sha256.Sum256([]byte(l.Dir+"\x00"+l.Check.Command))))
	if vouchForCache(dir, l) != nil {
		return fresh
	}
	return dir
}

// vouchForCache empties dir if a source changed behind an unchanged stamp.
func vouchForCache(dir string, l *ecosystem.Launch) error {
	now, err := stampSources(l.Root, l.Trace.Tree.DependencyFolders())
	if err != nil {
		return err
	}
	ledger := filepath.Join(dir, "sources.json")
	known := map[string]string{}
	data, err := os.ReadFile(ledger)
	stale := err != nil || json.Unmarshal(data, &known) != nil || known == nil
	for stamp, digest := range now {
		stale = stale || known[stamp] != "" && known[stamp] != digest
	}
	if stale {
		known = map[string]string{}
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
			return err
		}
	}
	maps.Copy(known, now)
	if data, err = json.Marshal(known); err != nil {
		return err
	}
	return os.WriteFile(ledger, data, 0o600)
}

// fileOf gives the path in one of the stamps of stampSources.
func fileOf(stamp string) string {
	words := strings.Split(stamp, " ")
	return strings.Join(words[:len(words)-2], " ")
}

// stampSources maps what mypy knows of each Python file to its digest.
func stampSources(root string, skipped match.Words) (map[string]string, error) {
	stamps := map[string]string{}
	return stamps, filepath.WalkDir(results.Resolved(root), func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.IsDir() && (d.Name() == ".git" || d.Name() == "site-packages" || skipped.Has(d.Name())) {
			return filepath.SkipDir
		}
		if d.IsDir() || !strings.HasSuffix(path, ".py") && !strings.HasSuffix(path, ".pyi") {
			return nil
		}
		info, err := os.Stat(path)
		if err == nil {
			stamps[fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().Unix())] = fmt.Sprintf("%.16x", sha256.Sum256([]byte(results.ReadText(path))))
		}
		return err
	})
}
