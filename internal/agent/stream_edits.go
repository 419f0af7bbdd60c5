package agent

import (
	"io/fs"
	"path/filepath"
	"time"

	"loopproof/internal/sys/disk"
)

// A ToolUse is a tool call in a stream: what kind of tool, and on which file.
type ToolUse struct {
	Edit, Shell, Read bool
	Path              string
}

// PendingUses holds the tool calls that await their results, by id, in bounded memory.
type PendingUses map[string]ToolUse

// Put remembers a call that has begun.
func (p PendingUses) Put(id string, use ToolUse) {
	if len(p) >= maxTracked {
		clear(p)
	}
	use.Path = cut(use.Path, maxMessage)
	p[cut(id, maxMessage)] = use
}

// Take returns a call and forgets it. An unknown id gives the zero ToolUse.
func (p PendingUses) Take(id string) ToolUse {
	use := p[id]
	delete(p, id)
	return use
}

// Succeeded records a tool call that worked.
func (s *Stream) Succeeded(use ToolUse) {
	s.Edited = s.Edited || use.Edit
	s.RanCommand = s.RanCommand || use.Shell
}

// EditRefused records an edit that the CLI did not permit. A file outside the
// project does not count, since the CLI is right to refuse that.
func (s *Stream) EditRefused(path string) {
	if filepath.IsAbs(path) && !disk.Holds(s.Launch.Dir, path) {
		return
	}
	if s.refusedEdits++; s.refusedEdits == 1 {
		s.firstRefused = cut(s.Relative(path), maxMessage)
	}
}

// couldNotEdit tells an agent that was forbidden to edit from one that chose
// not to. The exit status cannot: every CLI exits 0 after refusing each edit.
func (s *Stream) couldNotEdit() bool {
	if s.Launch.ReadOnly || s.Edited || s.refusedEdits == 0 {
		return false
	}
	if !s.RanCommand {
		return true
	}
	// Its shell works, and it may have edited with that.
	return s.refusedEdits > 1 && !changedSince(s.Launch.Dir, s.Started)
}

// changedSince reports whether anything in dir was modified after start.
func changedSince(dir string, start time.Time) (changed bool) {
	// What cannot be read shows no change.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(start) {
			changed = true
			return fs.SkipAll
		}
		return nil
	})
	return changed
}
