package eventlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// BodyVersion is the version of the bodies that Encode writes. A field may be
// added under it only if an older loopproof can safely pass that field over.
const BodyVersion = 1

// Encode makes an event whose body is a value in JSON.
func Encode(typ, key string, body any) (Event, error) {
	data, err := json.Marshal(body)
	return Event{Type: typ, Version: BodyVersion, Key: key, Body: data}, err
}

// Decode reads what Encode wrote. It fails with ErrNewerSchema or a *DamageError.
func Decode[T any](e Event) (body T, err error) {
	if e.Version > BodyVersion {
		return body, fmt.Errorf("event %d of %q %w; upgrade loopproof", e.Seq, e.Stream, ErrNewerSchema)
	}
	if err := json.Unmarshal(e.Body, &body); err != nil {
		return body, damaged(e.Stream, e.Seq, err.Error())
	}
	return body, nil
}

// DecodeAll decodes what a look-up returned. A stream that does not exist yet
// has no events.
func DecodeAll[T any](events []Event, err error) ([]T, error) {
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	bodies := make([]T, len(events))
	for i, e := range events {
		if bodies[i], err = Decode[T](e); err != nil {
			return nil, err
		}
	}
	return bodies, nil
}

// Put encodes an event and appends it, creating the stream if need be.
func (tx *Tx) Put(stream Stream, typ, key string, body any) error {
	e, err := Encode(typ, key, body)
	if err != nil {
		return err
	}
	if _, err = tx.Append(stream.Name, Any, e); errors.Is(err, ErrNotFound) {
		if err = tx.Create(stream); err == nil {
			_, err = tx.Append(stream.Name, Any, e)
		}
	}
	return err
}

// Put is Tx.Put in a transaction of its own.
func (s *Store) Put(ctx context.Context, stream Stream, typ, key string, body any) error {
	return s.Update(ctx, func(tx *Tx) error { return tx.Put(stream, typ, key, body) })
}
