package journal

import (
	"encoding/json"
	"errors"
	"fmt"

	"loopproof/internal/store"
)

// bodyVersion is the version of the bodies in scopes' and checkouts' streams.
const bodyVersion = 1

// put appends an event to a stream that needs no opening event.
func put(tx *store.Tx, stream store.Stream, typ, key string, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if err := ensure(tx, stream); err != nil {
		return err
	}
	_, err = tx.Append(stream.Name, store.Any, store.Event{Type: typ, Version: bodyVersion, Key: key, Body: data})
	return err
}

func ensure(tx *store.Tx, stream store.Stream) error {
	_, err := tx.Stream(stream.Name)
	if errors.Is(err, store.ErrNotFound) {
		return tx.Create(stream)
	}
	return err
}

func decode[T any](e store.Event) (T, error) {
	var body T
	if e.Version > bodyVersion {
		return body, fmt.Errorf("event %d of %s was written by a newer loopproof; upgrade to read it", e.Seq, e.Stream)
	}
	if err := json.Unmarshal(e.Body, &body); err != nil {
		return body, fmt.Errorf("event %d of %s is malformed: %w", e.Seq, e.Stream, err)
	}
	return body, nil
}

// decodeAll reads what a look-up returned. A stream that does not exist yet
// has no events.
func decodeAll[T any](events []store.Event, err error) ([]T, error) {
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	bodies := make([]T, len(events))
	for i, e := range events {
		if bodies[i], err = decode[T](e); err != nil {
			return nil, err
		}
	}
	return bodies, nil
}
