package results

import (
	"encoding/json"
	"path/filepath"

	"loopproof/internal/proof"
)

// browserResult reads the built-in browser check's own account. An account
// that disagrees with the exit status is not the check's last word.
func (p *Probe) browserResult(exit int, tail string) (r proof.Result, ok bool) {
	if !p.setup.Check.BuiltIn() || p.setup.Out == "" {
		return r, false
	}
	err := json.Unmarshal([]byte(readText(filepath.Join(p.setup.Out, proof.BrowserResultFile))), &r)
	r.Tail = tail
	return r, err == nil && r.Exit == exit
}
