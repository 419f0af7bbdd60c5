package engine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/redact"
)

// dropDotenvs removes the workspace's copies of your ignored .env files. One that was
// edited or made there may be somebody's work, so it only loses your secrets.
func (e *engine) dropDotenvs() error {
	plan := e.run.Plan
	copies := redact.DotenvsIn(e.workspaceDir())
	if len(copies) == 0 || plan.InPlace() {
		return nil
	}
	held := e.base
	if t, err := e.home.Tree(e.run.Held); err == nil {
		held = t
	}
	originals := map[string][]byte{}
	for _, path := range copies {
		rel, err := filepath.Rel(plan.Workspace, path)
		if _, counts := held.Lookup(filepath.ToSlash(rel)); err != nil || counts {
			continue
		}
		// A neighbouring folder was copied straight from its place.
		if originals[path], err = os.ReadFile(filepath.Join(e.ignoredDir(), rel)); err != nil || !filepath.IsLocal(rel) {
			originals[path], _ = os.ReadFile(filepath.Join(plan.Project, rel))
		}
	}
	var errs []error
	for path, original := range originals {
		data, _ := os.ReadFile(path) // No copy of ours is unreadable.
		text := string(data)
		isCopy := text == string(original) || strings.ReplaceAll(text, plan.Workspace, plan.Project) == string(original)
		if isCopy && text != "" {
			errs = append(errs, os.Remove(path))
			continue
		}
		for _, dotenv := range originals {
			text = redact.Without(text, dotenv)
		}
		if text != string(data) {
			errs = append(errs, os.Remove(path), os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return errors.Join(errs...)
}

// returnDotenvs gives the workspace its .env files again, for a run that an answer has reopened.
func (e *engine) returnDotenvs() error {
	plan := e.run.Plan
	if last := e.run.Last(); last == nil || !last.Answered || plan.InPlace() {
		return nil
	}
	for _, path := range redact.DotenvsIn(e.ignoredDir()) {
		rel, _ := disk.Within(e.ignoredDir(), path)
		if copied := disk.Under(plan.Workspace, rel); !disk.Exists(copied) && disk.IsDir(filepath.Dir(copied)) {
			text, err := os.ReadFile(path)
			if err == nil {
				err = os.WriteFile(copied, []byte(strings.ReplaceAll(string(text), plan.Project, plan.Workspace)), 0o600)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
