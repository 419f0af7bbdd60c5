package eventlog

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// migrations[n] takes the schema from version n to n+1. Add to the end, and
// never edit one that was released. Times are nanoseconds since 1970.
var migrations = []string{`
CREATE TABLE events (
	stream  TEXT   NOT NULL,
	seq     BIGINT NOT NULL,
	type    TEXT   NOT NULL,
	version BIGINT NOT NULL,
	key     TEXT   NOT NULL,
	time    BIGINT NOT NULL,
	body    {bytes},
	prev    TEXT   NOT NULL,
	hash    TEXT   NOT NULL,
	tick    BIGINT NOT NULL,
	PRIMARY KEY (stream, seq)
);
CREATE INDEX events_by_type ON events (stream, type, seq);
CREATE INDEX events_by_key ON events (stream, key, seq) WHERE key <> '';

CREATE TABLE streams (
	name     TEXT   NOT NULL PRIMARY KEY,
	ordinal  BIGINT NOT NULL UNIQUE,
	kind     TEXT   NOT NULL,
	project  TEXT   NOT NULL,
	scope    TEXT   NOT NULL,
	created  BIGINT NOT NULL,
	updated  BIGINT NOT NULL,
	seq      BIGINT NOT NULL,
	head     TEXT   NOT NULL,
	tick     BIGINT NOT NULL,
	counters BIGINT NOT NULL,
	hash     TEXT   NOT NULL
);
CREATE INDEX streams_by_project ON streams (project, kind, ordinal);
CREATE INDEX streams_by_tick ON streams (tick);
CREATE INDEX streams_by_scope ON streams (scope, kind, ordinal);

CREATE TABLE counters (
	stream TEXT   NOT NULL,
	name   TEXT   NOT NULL,
	value  BIGINT NOT NULL,
	hash   TEXT   NOT NULL,
	PRIMARY KEY (stream, name)
);

CREATE TABLE blobs (
	name TEXT   NOT NULL,
	part BIGINT NOT NULL,
	data {bytes},
	PRIMARY KEY (name, part)
);

CREATE TABLE leases (
	name   TEXT   NOT NULL PRIMARY KEY,
	token  TEXT   NOT NULL,
	holder TEXT   NOT NULL,
	term   BIGINT NOT NULL,
	beat   BIGINT NOT NULL
);

CREATE TABLE commits (
	tick  BIGINT NOT NULL,
	token TEXT   NOT NULL,
	PRIMARY KEY (tick, token)
);
`}

// schemaVersion refuses a version that this build does not know.
func (tx *Tx) schemaVersion() (int, error) {
	version, err := tx.dialect.schemaVersion(tx.ctx, tx.sql)
	if err != nil {
		return 0, tx.check(err)
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("%s %w (schema %d; this one knows %d) and was left untouched; upgrade loopproof",
			tx.dialect, ErrNewerSchema, version, len(migrations))
	}
	return version, nil
}

func (s *Store) schemaVersion(ctx context.Context) (version int, err error) {
	err = s.read(ctx, func(tx *Tx) (err error) {
		version, err = tx.schemaVersion()
		return err
	})
	return version, err
}

// opened finishes opening a store that was found at a version, or closes it.
func (s *Store) opened(ctx context.Context, version int, err error) (*Store, error) {
	switch {
	case err != nil:
	case s.readOnly && version == 0:
		err = fmt.Errorf("%s was %w", s.dialect, ErrNotFound)
	case !s.readOnly && version < len(migrations):
		err = s.migrate(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// migrate brings the schema up to date, all or nothing.
func (s *Store) migrate(ctx context.Context) error {
	return s.write(ctx, func(tx *Tx) error {
		version, err := tx.schemaVersion()
		if err != nil || version == len(migrations) {
			return err
		}
		for _, step := range migrations[version:] {
			if err := tx.exec(strings.ReplaceAll(step, "{bytes}", s.dialect.bytesType())); err != nil {
				return err
			}
		}
		return tx.check(s.dialect.setSchemaVersion(ctx, tx.sql, len(migrations)))
	})
}
