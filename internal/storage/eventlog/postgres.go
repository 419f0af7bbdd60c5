package eventlog

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"hash/fnv"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	defaultSchema = "loopproof"
	// connectTimeout applies unless the address gives a connect_timeout.
	connectTimeout = 5 * time.Second
	// answerTimeout bounds each statement, for a server that has gone silent.
	answerTimeout = 10 * time.Second
	// stallTimeout is how long the server lets a writer that was cut off keep the
	// others out. It is under lockTimeout, so that they are still waiting when it ends.
	stallTimeout   = 20 * time.Second
	maxConnections = 8
)

// OpenPostgres opens the store at a postgres:// address, creating or upgrading
// its tables if need be. They lie in the schema that the address names as its
// search_path, else in "loopproof". No error holds the password.
func OpenPostgres(ctx context.Context, address string) (*Store, error) {
	s, server, err := openServer(address, false)
	if err != nil {
		return nil, err
	}
	version, err := s.schemaVersion(ctx)
	if err == nil && version == 0 {
		err = s.write(ctx, server.createSchema)
	}
	return s.opened(ctx, version, err)
}

// OpenPostgresReadOnly opens a store that exists, or fails with ErrNotFound. It
// needs only the right to read.
func OpenPostgresReadOnly(ctx context.Context, address string) (*Store, error) {
	s, _, err := openServer(address, true)
	if err != nil {
		return nil, err
	}
	version, err := s.schemaVersion(ctx)
	return s.opened(ctx, version, err)
}

// postgresServer is the dialect of a schema in a PostgreSQL database.
type postgresServer struct {
	// name is the address less its secrets.
	name, schema               string
	answerTimeout, lockTimeout time.Duration
	config                     *pgx.ConnConfig
}

// openServer does not touch the network yet.
func openServer(address string, readOnly bool) (*Store, *postgresServer, error) {
	config, err := parseAddress(address)
	if err != nil {
		return nil, nil, err
	}
	p := &postgresServer{
		name:          fmt.Sprintf("postgres://%s@%s/%s", config.User, net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), config.Database),
		schema:        cmp.Or(config.RuntimeParams["search_path"], defaultSchema),
		answerTimeout: answerTimeout, lockTimeout: lockTimeout, config: config,
	}
	delete(config.RuntimeParams, "search_path")
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "loopproof")
	config.ConnectTimeout, config.Tracer = cmp.Or(config.ConnectTimeout, connectTimeout), p
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(p.prepare), stdlib.OptionResetSession(stillAlive),
		// The driver's own test of a connection has no deadline.
		stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false }))
	db.SetMaxOpenConns(maxConnections)
	return &Store{db: db, dialect: p, readOnly: readOnly}, p, nil
}

// parseAddress repeats nothing of a bad address: there, any part may be the password.
func parseAddress(address string) (*pgx.ConnConfig, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	// With a bare / in the password, its start would be taken for the port.
	credentials := rest[:max(strings.LastIndexByte(rest, '@'), 0)]
	if (scheme == "postgres" || scheme == "postgresql") && !strings.ContainsAny(credentials, "/?#@") {
		if config, err := pgx.ParseConfig(address); err == nil {
			return config, nil
		}
	}
	return nil, fmt.Errorf("%w; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? # %% in a part of it "+
		"as %%40 %%2F %%3F %%23 %%25, and check its options and the files that they name", ErrAddress)
}

// prepare points a new connection at our schema, and has it wait for the disk
// even where the server's default is not to.
func (p *postgresServer) prepare(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SELECT set_config('search_path', quote_ident($1), false),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', false) END`, p.schema)
	if err != nil {
		return errors.Join(err, conn.Close(ctx))
	}
	return nil
}

// stillAlive has the pool replace a connection that a restart has broken.
func stillAlive(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, `-- ping`); err != nil {
		return driver.ErrBadConn
	}
	return nil
}

type (
	// extraWait is a statement's time beyond answerTimeout.
	extraWait  struct{}
	endOfQuery struct{}
)

// TraceQueryStart gives every statement a deadline. Tracing is the one way in
// that also reaches BEGIN and COMMIT.
func (p *postgresServer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	extra, _ := ctx.Value(extraWait{}).(time.Duration)
	ctx, cancel := context.WithTimeout(ctx, p.answerTimeout+extra)
	return context.WithValue(ctx, endOfQuery{}, cancel)
}

// TraceQueryEnd releases the deadline.
func (p *postgresServer) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	ctx.Value(endOfQuery{}).(context.CancelFunc)()
}

func (p *postgresServer) String() string {
	if p.schema == defaultSchema {
		return "the store " + p.name
	}
	return "the store " + p.name + "?search_path=" + p.schema
}

func (p *postgresServer) bytesType() string { return "BYTEA" }

// beginWrite queues on an advisory lock, which needs no table and ends with the
// transaction. Under READ COMMITTED, every statement after it sees the last
// writer's work.
func (p *postgresServer) beginWrite(ctx context.Context, db *sql.DB) (*sql.Tx, func(), error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, nil, err
	}
	release := func() { _ = conn.Close() } // It fails only on one that the pool has dropped.
	// A cancellation must not leave it in doubt whether the commit happened.
	tx, err := conn.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		release()
		return nil, nil, err
	}
	key := fnv.New32a()
	_, _ = key.Write([]byte(p.schema)) // A hash takes any input.
	_, err = tx.ExecContext(context.WithValue(ctx, extraWait{}, p.lockTimeout), fmt.Sprintf(
		`SET LOCAL lock_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %d; SELECT pg_advisory_xact_lock(%d, %d)`,
		p.lockTimeout.Milliseconds(), stallTimeout.Milliseconds(), applicationID, key.Sum32()>>1))
	if err != nil {
		rollback(tx)
		release()
		return nil, nil, err
	}
	return tx, release, nil
}

// createSchema looks first, since even IF NOT EXISTS needs the right to create one.
func (p *postgresServer) createSchema(tx *Tx) error {
	n, err := tx.queryInt(`SELECT COUNT(*) FROM pg_namespace WHERE nspname = $1`, p.schema)
	if err != nil || n > 0 {
		return err
	}
	return tx.exec(`CREATE SCHEMA ` + pgx.Identifier{p.schema}.Sanitize())
}

func (p *postgresServer) versionTable() string {
	return pgx.Identifier{p.schema, "loopproof_version"}.Sanitize()
}

func (p *postgresServer) schemaVersion(ctx context.Context, tx *sql.Tx) (version int, err error) {
	var exists bool
	err = tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE n.nspname = $1 AND c.relname = 'loopproof_version')`, p.schema).Scan(&exists)
	if err != nil || !exists {
		return 0, err
	}
	err = tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(version), 0) FROM `+p.versionTable()).Scan(&version)
	if err == nil && version < 1 {
		err = ErrCorrupt
	}
	return version, err
}

func (p *postgresServer) setSchemaVersion(ctx context.Context, tx *sql.Tx, version int) error {
	_, err := tx.ExecContext(ctx, fmt.Sprintf(
		`CREATE TABLE IF NOT EXISTS %[1]s (version INTEGER NOT NULL); DELETE FROM %[1]s; INSERT INTO %[1]s VALUES (%[2]d)`, p.versionTable(), version))
	return err
}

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
