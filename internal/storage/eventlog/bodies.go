package eventlog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"loopproof/internal/sys/redact"
)

// BodyVersion is the version of the bodies that Encode writes. A field may be
// added under it only if an older loopproof can safely pass that field over.
const BodyVersion = 1

// Encode makes an event whose body is a value in JSON.
func Encode(typ, key string, body any) (Event, error) {
	data, err := json.Marshal(body)
	return Event{Type: typ, Version: BodyVersion, Key: key, Body: data}, err
}

// Plain returns the body with the secrets that it needs put back, as far as this
// machine has them. Missing lists the marks that stand for the others.
func (e Event) Plain() (body []byte, missing []string) { return e.vaultOrNone().Reveal(e.Body) }

func (e Event) vaultOrNone() *redact.Vault { return cmp.Or(e.vault, &redact.Vault{}) }

// Decode reads what Encode wrote. It fails with ErrNewerSchema or a *DamageError.
func Decode[T any](e Event) (body T, err error) {
	if e.Version > BodyVersion {
		return body, fmt.Errorf("event %d of %q %w; upgrade loopproof", e.Seq, e.Stream, ErrNewerSchema)
	}
	plain, _ := e.Plain()
	if err := json.Unmarshal(plain, &body); err != nil {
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
