package eventlog

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"loopproof/internal/testkit/pgtest"
)

func onPostgres(t *testing.T) fixture {
	t.Parallel()
	return fixture{t, backends["postgres"], "postgres", pgtest.Address(t)}
}

func serverOf(s *Store) *postgresServer { return s.dialect.(*postgresServer) }

// edited is the fixture's address with a change.
func (f fixture) edited(change func(*url.URL)) string {
	u, err := url.Parse(f.address)
	must(f, err)
	change(u)
	return u.String()
}

// wantDiscreet wants the cause with its remedy, and the password nowhere.
func wantDiscreet(tb testing.TB, err, cause error, password string) {
	tb.Helper()
	if text := fmt.Sprintf("%+v", err); !errors.Is(err, cause) || !strings.Contains(text, postgresRemedies()[cause]) || strings.Contains(text, password) {
		tb.Errorf("got the error %v, want %q explained without the password", err, cause)
	}
}

func TestABadAddressIsNotRepeated(t *testing.T) {
	for _, address := range []string{
		"", "s3cret", "mysql://me:s3cret@db.invalid/d", "host=db.invalid password=s3cret",
		"postgres://me:12/s3cret@db.invalid/d", "postgres://me:12?s3cret@db.invalid/d", "postgres://me:a@s3cret@db.invalid/d",
		"postgres://me:s3cret%zz@db.invalid/d", "postgres://me:s3cret", "postgres://db.invalid/d?password=s3cret&sslmode=sometimes",
	} {
		_, err := parseAddress(address)
		wantDiscreet(t, err, ErrAddress, "s3cret")
	}
}

func TestARefusalNamesTheStoreAndNotThePassword(t *testing.T) {
	f := onPostgres(t)
	wrong := f.edited(func(u *url.URL) { u.User = url.UserPassword("postgres", "s3cret/@") })
	wantDiscreet(f, errOf(OpenPostgres(f.Context(), wrong)), ErrDenied, "s3cret")

	var password string
	absent := f.edited(func(u *url.URL) { u.Path = "/absent"; password, _ = u.User.Password() })
	_, err := OpenPostgres(f.Context(), absent)
	wantDiscreet(f, err, ErrDenied, password)
	equal(f, strings.HasPrefix(err.Error(), "the store postgres://postgres@127.0.0.1:"), true)
}

func TestAServerThatNeverAnswersIsGivenUp(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	_, err = OpenPostgres(t.Context(), "postgres://me:s3cret@"+silent.Addr().String()+"/d")
	wantDiscreet(t, err, ErrUnreachable, "s3cret")
}

func TestAServerThatFallsSilentIsGivenUp(t *testing.T) {
	f := onPostgres(t)
	s, other := f.store(), f.store()
	wantErr(f, s.Update(f.Context(), func(tx *Tx) error {
		must(f, reserve(tx))
		serverOf(s).answerTimeout = 20 * time.Millisecond
		return tx.exec(`SELECT pg_sleep(600)`)
	}), ErrUnreachable)
	equal(f, reservations(f, other), 0)
}

func TestAStoreOutlivesACrashOfItsServer(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	f := fixture{t, backends["postgres"], "postgres", server.Address()}
	s, idle := f.store(), f.store()
	execute(f, s, `ALTER DATABASE postgres SET synchronous_commit = off`)
	var durability string
	must(f, f.store().db.QueryRow(`SHOW synchronous_commit`).Scan(&durability))
	equal(f, durability, "on")

	must(f, s.Update(f.Context(), reserve))
	wantDiscreet(f, s.Update(f.Context(), func(tx *Tx) error {
		defer server.Stop()
		return reserve(tx)
	}), ErrUnreachable, server.Password)
	wantDiscreet(f, s.Update(f.Context(), reserve), ErrUnreachable, server.Password)
	wantDiscreet(f, errOf(OpenPostgres(f.Context(), f.address)), ErrUnreachable, server.Password)

	must(f, server.Start())
	must(f, s.Update(f.Context(), reserve))
	must(f, idle.Update(f.Context(), reserve))
	equal(f, reservations(f, s), 3)
}

func TestAWriterThatIsCutOffLosesItsTurn(t *testing.T) {
	f := onPostgres(t)
	stalled, next := f.store(), f.store()
	wantErr(f, stalled.Update(f.Context(), func(tx *Tx) error {
		must(f, reserve(tx))
		serverOf(next).lockTimeout = 20 * time.Millisecond
		wantErr(f, next.Update(f.Context(), reserve), ErrLocked)
		serverOf(next).lockTimeout = lockTimeout
		ctx, cancel := context.WithCancel(f.Context())
		time.AfterFunc(20*time.Millisecond, cancel)
		wantErr(f, next.Update(ctx, reserve), context.Canceled)

		var timeout string
		must(f, tx.sql.QueryRow(`SHOW idle_in_transaction_session_timeout`).Scan(&timeout))
		equal(f, timeout, stallTimeout.String())
		must(f, tx.exec(`SET LOCAL idle_in_transaction_session_timeout = 20`))
		must(f, next.Update(f.Context(), reserve))
		return nil
	}), ErrUnreachable)
	equal(f, reservations(f, next), 1)
}

func TestTablesThatAreNotOursAreLeftUntouched(t *testing.T) {
	f := onPostgres(t)
	wantErr(f, errOf(OpenPostgresReadOnly(f.Context(), f.address)), ErrNotFound)
	s, server, err := openServer(f.address, false)
	must(f, err)
	defer s.Close()
	execute(f, s, `CREATE SCHEMA `+server.schema+`; CREATE TABLE counters (theirs TEXT)`)
	wantErr(f, errOf(OpenPostgres(f.Context(), f.address)), ErrCorrupt)
	var tables int
	must(f, s.db.QueryRow(`SELECT COUNT(*) FROM pg_tables WHERE schemaname = $1`, server.schema).Scan(&tables))
	equal(f, tables, 1)
}

func TestAUserNeedsNoMoreRightsThanItUses(t *testing.T) {
	f := onPostgres(t)
	admin, server, err := openServer(f.address, false)
	must(f, err)
	defer admin.Close()
	as := func(role string) string {
		return f.edited(func(u *url.URL) { u.User = url.UserPassword(server.schema+role, "s3cret") })
	}
	execute(f, admin, fmt.Sprintf(`CREATE USER %[1]s_owner PASSWORD 's3cret'; CREATE USER %[1]s_reader PASSWORD 's3cret'`, server.schema))
	wantDiscreet(f, errOf(OpenPostgres(f.Context(), as("_owner"))), ErrDenied, "s3cret")

	execute(f, admin, fmt.Sprintf(`CREATE SCHEMA %[1]s AUTHORIZATION %[1]s_owner`, server.schema))
	owner := fixture{t, f.backend, f.name, as("_owner")}
	must(f, owner.store().Update(f.Context(), reserve))
	// A store that may not be read is not an empty one.
	wantDiscreet(f, errOf(OpenPostgresReadOnly(f.Context(), as("_reader"))), ErrDenied, "s3cret")

	execute(f, admin, fmt.Sprintf(`GRANT USAGE ON SCHEMA %[1]s TO %[1]s_reader; GRANT SELECT ON ALL TABLES IN SCHEMA %[1]s TO %[1]s_reader`, server.schema))
	reader, err := OpenPostgresReadOnly(f.Context(), as("_reader"))
	must(f, err)
	defer reader.Close()
	equal(f, reservations(f, reader), 1)
}
