package journal

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
)

// Mail is what the owner sends to a run. It has a stream of its own, since only the
// process that carries a run out may write to the run's.
type Mail struct {
	Events *eventlog.Store
	RunID  string
}

// A StopRequest asks a live run to end: after its attempt or, with Now, at once.
type StopRequest struct {
	Now bool `json:"now,omitempty"`
}

const (
	toldType = "told"
	stopType = "stop"
)

func (m Mail) stream() eventlog.Stream { return eventlog.Stream{Name: "mail/" + m.RunID, Kind: "mail"} }

// Tell leaves advice, or an answer.
func (m Mail) Tell(ctx context.Context, t loop.Told) error {
	return m.Events.Put(ctx, m.stream(), toldType, toldType, t)
}

// Told lists what was told, after the first few that have been heard already.
func (m Mail) Told(ctx context.Context, heard int) ([]loop.Told, error) {
	all, err := eventlog.DecodeAll[loop.Told](m.Events.Find(ctx, m.stream().Name, toldType))
	return all[min(heard, len(all)):], err
}

// Stop leaves a request to stop.
func (m Mail) Stop(ctx context.Context, r StopRequest) error {
	return m.Events.Put(ctx, m.stream(), stopType, stopType, r)
}

// Stops lists the requests to stop, oldest first.
func (m Mail) Stops(ctx context.Context) ([]StopRequest, error) {
	return eventlog.DecodeAll[StopRequest](m.Events.Find(ctx, m.stream().Name, stopType))
}

// Life says whether a run is being carried out.
type Life string

// The answers. Elsewhere is for a run on a shared store that has not halted, and that no process here holds.
const (
	Alive     Life = "alive"
	Ended     Life = "ended"
	WasKilled Life = "cut_off"
	Elsewhere Life = "unknown"
)

// Life looks for the lock that the run's process holds.
func (r *Run) Life(ctx context.Context, h *home.Home) Life {
	if r.Halt != nil {
		return Ended
	}
	file := filepath.Join(h.RunDir(r.Plan.RunID), "lock")
	if _, err := os.Stat(file); err == nil {
		lock, err := home.Lock(ctx, file, 0)
		if errors.Is(err, home.ErrBusy) {
			return Alive
		} else if err == nil {
			_ = lock.Close() // Nothing was written to it.
		}
	}
	if h.Shared() {
		return Elsewhere
	}
	return WasKilled
}

// LiveLogName is the file, in a live run's folder, that holds what it is doing. Its secrets are taken out.
const LiveLogName = "live.log"
