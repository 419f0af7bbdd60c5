package check

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"loopproof/internal/core/proof"
)

// rootCache is a folder for what tools remember of the files in root, paths
// included. It goes with the scratch copy. The sandbox gives them its own.
func (x *Examiner) rootCache(root string, n proof.Need) string {
	if x.Policy.Sandboxed() || n.Confined {
		return ""
	}
	return filepath.Join(x.scratch.dir, "caches", fmt.Sprintf("root-%.8x", sha256.Sum256([]byte(root))))
}
