package agent

import (
	"io/fs"
	"path/filepath"
	"time"

	"loopproof/internal/sys/disk"
)

// work is what became of the agent's tool calls. Every CLI exits 0 after
// refusing each edit, so only this tells a forbidden agent from an idle one.
type work struct {
	edited, ran  bool
	refused      int
	firstRefused string
}

// editRefused counts only the project's files: to refuse others is right.
func (r *reader) editRefused(path string) {
	if filepath.IsAbs(path) && !disk.Holds(r.launch.Dir, path) {
		return
	}
	if r.work.refused++; r.work.refused == 1 {
		r.work.firstRefused = cut(r.short(path), maxMessage)
	}
}

func (r *reader) couldNotEdit() bool {
	w := r.work
	if r.launch.ReadOnly || w.edited || w.refused == 0 || w.refused == 1 && w.ran {
		return false
	}
	return !w.ran || !changedSince(r.launch.Dir, r.started)
}

// changedSince finds the edits that an agent made through its shell.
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

// A call is a tool call that awaits its result.
type call struct {
	edit, shell, read bool
	path              string
}

func (w *work) succeeded(c call) {
	w.edited = w.edited || c.edit
	w.ran = w.ran || c.shell
}

// calls holds pending calls by id.
type calls map[string]call

func (p calls) put(id string, c call) {
	if len(p) >= maxTracked {
		clear(p)
	}
	c.path = cut(c.path, maxMessage)
	p[cut(id, maxMessage)] = c
}

func (p calls) take(id string) call {
	c := p[id]
	delete(p, id)
	return c
}
