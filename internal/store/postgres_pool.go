package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Name is the store as errors name it, without its secrets.
func (s *Store) Name() string { return s.dialect.String() }

// Explain gives an error from the store's Pool its cause and the next step.
func (s *Store) Explain(err error) error { return s.dialect.explain(err) }

// Pool opens further connections to a store on PostgreSQL, for tables that lie
// beside ours, and names the schema. The caller closes it.
func (s *Store) Pool(ctx context.Context) (pool *pgxpool.Pool, schema string, err error) {
	server, ok := s.dialect.(*postgresServer)
	if !ok {
		return nil, "", errors.New(s.Name() + " is not on PostgreSQL")
	}
	// The driver takes no config but one that it has made.
	config, err := pgxpool.ParseConfig("")
	if err != nil {
		return nil, "", ErrAddress
	}
	config.ConnConfig, config.AfterConnect = server.config.Copy(), server.prepare
	config.MaxConns, config.PingTimeout = maxConnections/2, answerTimeout
	pool, err = pgxpool.NewWithConfig(ctx, config)
	return pool, server.schema, err
}
