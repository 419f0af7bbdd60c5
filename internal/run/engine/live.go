package engine

import (
	"io"
	"os"
	"path/filepath"
	"sync"

	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/redact"
)

// maxLiveLog bounds the live log, which starts afresh when it is full.
const maxLiveLog = 256 << 10

// A liveLog holds what a run is doing, and what its builder prints, for `watch`. It is no
// part of the record, so a write that fails is dropped.
type liveLog struct {
	mu    sync.Mutex
	file  *os.File
	size  int
	doing string
}

// openLiveLog has the engine's remarks go to the log too, until the function that it returns is called.
func (e *engine) openLiveLog() (end func()) {
	name := filepath.Join(e.dir, journal.LiveLogName)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return func() {}
	}
	e.live = &liveLog{file: file}
	return func() { _, _ = file.Close(), os.Remove(name) }
}

// doing says in a few words what is under way.
func (e *engine) doing(what string) {
	e.watch.Doing(what)
	l := e.liveLog()
	if l == nil {
		return
	}
	l.mu.Lock()
	repeated := l.doing == what
	l.doing = what
	l.mu.Unlock()
	if !repeated {
		_, _ = io.WriteString(l, "* "+redact.Text(what)+"\n")
	}
}

// liveLog is nil if there is none. An item writes to its plan's.
func (e *engine) liveLog() *liveLog {
	if e.parent != nil {
		return e.parent.live
	}
	return e.live
}

// clear drops what was written, which a new item's watcher would take for that item's.
func (l *liveLog) clear() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.size, l.doing, _ = 0, "", l.file.Truncate(0)
}

func (l *liveLog) Write(p []byte) (int, error) {
	if l == nil {
		return len(p), nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size += len(p); l.size > maxLiveLog {
		l.size, _ = len(p), l.file.Truncate(0)
	}
	_, _ = l.file.Write(p)
	return len(p), nil
}
