package phase

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"loopproof/internal/sys/proc"
	"loopproof/internal/verify/sandbox"
)

// Confine has the stage's commands run in a box, which also gets the stage.
// Without a cache of its own, it has one that lasts as long as the stage.
func (s *Stage) Confine(box sandbox.Box) {
	if box.Cache == "" {
		box.Cache = filepath.Join(s.caches(), "own")
	}
	// Each is granted by name, so that a command cannot put a link in its place.
	s.Box = box.Writing(s.dir, s.Out, s.Temp).Reading(filepath.Join(s.dir, "bin"), filepath.Join(s.dir, "request.json"))
}

// caches lies beside the stage, since a command can write all over that.
func (s *Stage) caches() string { return s.dir + "-caches" }

// Run runs a command on the stage.
func (s *Stage) Run(ctx context.Context, spec proc.Spec) (proc.Result, error) {
	ended, err := s.Box.Run(ctx, spec)
	if s.Box.On() {
		err = errors.Join(err, s.removeSpecialFiles())
	}
	return ended, err
}

// removeSpecialFiles leaves only files and folders on the stage. Through a link, we would
// read for a confined command what it cannot, and a pipe would hang us.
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
