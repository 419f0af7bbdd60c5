package phase

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/sandbox"
)

// Confine makes the stage's commands run in a sandbox, and lets them write to the
// stage. If the box has no cache folder, it gets one that End removes.
func (s *Stage) Confine(box sandbox.Box) {
	if box.Cache == "" {
		box.Cache = filepath.Join(s.caches(), "own")
	}
	// Each is granted by name, so that a command cannot put a link in its place.
	s.Box = box.Writing(s.dir, s.Out, s.Temp).Reading(filepath.Join(s.dir, "bin"), filepath.Join(s.dir, "request.json"))
}

// caches is that cache folder. It lies outside the stage, since a command could
// replace anything in there.
func (s *Stage) caches() string { return s.dir + "-caches" }

// Run runs a command, in the sandbox if Confine has set one.
func (s *Stage) Run(ctx context.Context, spec proc.Spec) (proc.Result, error) {
	ended, err := s.Box.Run(ctx, spec)
	// The command may have written a .env of its own.
	redact.LearnFolder(spec.Dir, 0, nil)
	ended.Tail = redact.Text(ended.Tail)
	if s.Box.On() {
		err = errors.Join(err, s.removeSpecialFiles())
	}
	return ended, err
}

// removeSpecialFiles leaves only regular files and folders in the stage. A link
// could make us read a file that the confined command may not, and a FIFO would hang
// us.
func (s *Stage) removeSpecialFiles() error {
	return filepath.WalkDir(s.dir, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || d.Type().IsRegular():
			return err
		case !d.IsDir():
			return os.Remove(path)
		case path == filepath.Join(s.dir, "bin"):
			return filepath.SkipDir
		}
		return os.Chmod(path, 0o700)
	})
}
