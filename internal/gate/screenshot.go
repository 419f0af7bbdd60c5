package gate

import (
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
)

// keptScreenshots is how many stay where they can be opened. The evidence keeps them all.
const keptScreenshots = 20

// exportScreenshot writes the verdict's picture to a file that can be opened, and returns
// its path. That is "" if there is none, or it cannot be written: no verdict depends on it.
func (t *openTurn) exportScreenshot(v *proof.Verdict) string {
	if v == nil || v.Screenshot == nil {
		return ""
	}
	dir := filepath.Join(t.home.ScratchDir(t.Turn.Project), "shots")
	file := filepath.Join(dir, v.Screenshot.Evidence+".png")
	data, err := t.home.Get(v.Screenshot.SHA256)
	if err != nil || os.MkdirAll(dir, 0o700) != nil || os.WriteFile(file, data, 0o600) != nil {
		return ""
	}
	// Evidence is numbered upwards, so the shorter name is the older.
	older, _ := os.ReadDir(dir)
	slices.SortStableFunc(older, func(a, b os.DirEntry) int { return len(a.Name()) - len(b.Name()) })
	for _, entry := range older[:max(0, len(older)-keptScreenshots)] {
		if old := filepath.Join(dir, entry.Name()); old != file {
			_ = os.Remove(old)
		}
	}
	return file
}
