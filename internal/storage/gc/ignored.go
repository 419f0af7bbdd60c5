package gc

import (
	"bytes"
	"os"

	"loopproof/internal/sys/disk"
)

// onlyCopy names a file that the builder wrote, that an ignore rule kept out of
// every stored tree, and that the project does not have. It is "" if there is none.
func (f runState) onlyCopy() string {
	for _, a := range f.Attempts {
		if a.Verdict == nil {
			continue
		}
		for _, file := range a.Verdict.Ignored {
			written, err := os.ReadFile(disk.Under(f.Plan.Workspace, file.Path))
			if disk.Gone(err) {
				continue
			}
			if kept, errKept := os.ReadFile(disk.Under(f.Plan.Project, file.Path)); err != nil || errKept != nil || !bytes.Equal(written, kept) {
				return file.Path
			}
		}
	}
	return ""
}
