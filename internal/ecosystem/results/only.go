package results

import (
	"os"
	"path/filepath"

	"loopproof/internal/core/proof"
)

// onlyFile, in a probe's home, holds the tests to run. Without it, all do.
const onlyFile = "only.txt"

// SaveOnly asks shims and hooks to run only some tests.
func (f Folders) SaveOnly(only proof.Selection) error {
	if only == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(f.Home, onlyFile), []byte(only), 0o600)
}

// Selection is the tests to run, or "" for all.
func (f Folders) Selection() proof.Selection {
	return proof.Selection(ReadText(filepath.Join(f.Home, onlyFile)))
}

// Only lists the Selection's names.
func (f Folders) Only() []string { return f.Selection().Names() }
