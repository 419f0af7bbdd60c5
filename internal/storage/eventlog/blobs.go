package eventlog

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A blob is stored in parts, of which the last is short. Part 0 is written
// after the others, so a blob that has it is whole.
const (
	partSize = 256 << 10
	// These bound one transaction, since other writers wait for it.
	partsAtOnce = 32
	namesAtOnce = 500
)

// selectFirstParts visits the blobs that are stored, among names.
func (tx *Tx) selectFirstParts(columns string, names []string, visit func(*sql.Rows) error) error {
	places, args := make([]string, len(names)), make([]any, len(names))
	for i, name := range names {
		places[i], args[i] = fmt.Sprint("$", i+1), name
	}
	return tx.each(func(rows *sql.Rows) error { return tx.check(visit(rows)) },
		`SELECT `+columns+` FROM blobs WHERE part = 0 AND name IN (`+strings.Join(places, ", ")+`)`, args...)
}

func (s *Store) lacking(ctx context.Context, names []string) ([]string, error) {
	held := map[string]bool{}
	for some := range slices.Chunk(names, namesAtOnce) {
		if err := s.View(ctx, func(tx *Tx) error {
			return tx.selectFirstParts("name", some, func(rows *sql.Rows) error {
				var name string
				err := rows.Scan(&name)
				held[name] = true
				return err
			})
		}); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return held[name] }), nil
}

type part struct {
	name string
	n    int
	data []byte
}

// An upload gathers parts into transactions.
type upload struct {
	store *Store
	parts []part
	size  int
}

// PutBlobs durably stores those of the named blobs that are new. A name must
// stand for one content for ever. One for which open returns nil is left out.
func (s *Store) PutBlobs(ctx context.Context, names []string, open func(name string) (io.ReadCloser, error)) error {
	names, err := s.lacking(ctx, names)
	if err != nil {
		return err
	}
	u := upload{store: s}
	for _, name := range names {
		content, err := open(name)
		if content != nil {
			err = errors.Join(u.blob(ctx, name, content), content.Close())
		}
		if err != nil {
			return err
		}
	}
	return u.flush(ctx)
}

func (u *upload) blob(ctx context.Context, name string, content io.Reader) error {
	var first part
	for n := 0; ; n++ {
		data, err := io.ReadAll(io.LimitReader(content, partSize))
		if p := (part{name, n, data}); n == 0 {
			first = p
		} else if err == nil {
			err = u.add(ctx, p)
		}
		if err != nil {
			return err
		}
		if len(data) < partSize {
			return u.add(ctx, first)
		}
	}
}

func (u *upload) add(ctx context.Context, p part) error {
	if u.parts, u.size = append(u.parts, p), u.size+len(p.data); u.size < partsAtOnce*partSize && len(u.parts) < namesAtOnce {
		return nil
	}
	return u.flush(ctx)
}

func (u *upload) flush(ctx context.Context) error {
	if len(u.parts) == 0 {
		return nil
	}
	var rows []string
	var args []any
	for _, p := range u.parts {
		rows = append(rows, fmt.Sprintf("($%d, $%d, $%d)", len(args)+1, len(args)+2, len(args)+3))
		args = append(args, p.name, p.n, p.data)
	}
	u.parts, u.size = nil, 0
	// An upload that failed may have left wrong parts, which the next one replaces.
	return u.store.Update(ctx, func(tx *Tx) error {
		return tx.exec(`INSERT INTO blobs (name, part, data) VALUES `+strings.Join(rows, ", ")+
			` ON CONFLICT (name, part) DO UPDATE SET data = excluded.data`, args...)
	})
}

// GetBlobs hands visit the content of each named blob that is stored. Testing
// it against its name is the caller's task.
func (s *Store) GetBlobs(ctx context.Context, names []string, visit func(name string, content io.Reader) error) error {
	for some := range slices.Chunk(names, partsAtOnce) {
		firsts, err := view(ctx, s, func(tx *Tx) (firsts []part, err error) {
			err = tx.selectFirstParts("name, data", some, func(rows *sql.Rows) error {
				var p part
				err := rows.Scan(&p.name, &p.data)
				firsts = append(firsts, p)
				return err
			})
			return firsts, err
		})
		if err != nil {
			return err
		}
		for _, p := range firsts {
			if err := visit(p.name, &download{ctx, s, p, bytes.NewReader(p.data)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// A download reads a blob part by part.
type download struct {
	ctx   context.Context
	store *Store
	part
	rest *bytes.Reader
}

func (d *download) Read(p []byte) (int, error) {
	if d.rest.Len() == 0 && len(d.data) == partSize {
		d.n, d.data = d.n+1, nil
		if err := d.store.View(d.ctx, func(tx *Tx) error {
			return tx.each(func(rows *sql.Rows) error { return tx.check(rows.Scan(&d.data)) }, `SELECT data FROM blobs WHERE name = $1 AND part = $2`, d.name, d.n)
		}); err != nil {
			return 0, err
		}
		d.rest.Reset(d.data)
	}
	return d.rest.Read(p)
}
