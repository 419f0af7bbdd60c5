package eventlog

import "context"

// Create is Tx.Create in a transaction of its own.
func (s *Store) Create(ctx context.Context, stream Stream) error {
	return s.Update(ctx, func(tx *Tx) error { return tx.Create(stream) })
}

// Append is Tx.Append in a transaction of its own.
func (s *Store) Append(ctx context.Context, stream string, after int64, events ...Event) ([]Event, error) {
	var stored []Event
	err := s.Update(ctx, func(tx *Tx) (err error) {
		stored, err = tx.Append(stream, after, events...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return stored, nil
}

// Counter is Tx.Counter in a transaction of its own.
func (s *Store) Counter(ctx context.Context, stream, name string) (int64, error) {
	return view(ctx, s, func(tx *Tx) (int64, error) { return tx.Counter(stream, name) })
}
