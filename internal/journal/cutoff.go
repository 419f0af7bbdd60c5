package journal

import (
	"encoding/json"
	"errors"

	"loopproof/internal/loop"
	"loopproof/internal/store"
)

// CutOff ends the record of a run that nobody is carrying out any more. The run
// can still be resumed. One that has halted, is damaged or never started is left
// as it is.
func CutOff(tx *store.Tx, id string, halt loop.Halted) error {
	stored, err := tx.Read(RunStream(id), 0)
	if _, damaged := errors.AsType[*store.DamageError](err); damaged || errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if r := FoldRun(stored); r.Halt == nil && r.Damage == nil {
		return appendHalt(tx, id, int64(len(stored)), halt)
	}
	return nil
}

func appendHalt(tx *store.Tx, id string, after int64, halt loop.Halted) error {
	halt.Candidate, halt.Mendable = "", true
	body, err := json.Marshal(halt)
	if err == nil {
		_, err = tx.Append(RunStream(id), after, store.Event{Type: loop.TypeOf(halt), Version: loop.EventVersion, Body: body})
	}
	return err
}

// WasCutOff reports whether the run's workspace may hold work that is not stored.
func (r *Run) WasCutOff() bool { return r.Halt == nil || r.Halt.Candidate == "" }
