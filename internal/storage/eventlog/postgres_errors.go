package eventlog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

func (p *postgresServer) explain(err error) error {
	return explainError(p, err, postgresCause(err), postgresRemedies())
}

func postgresRemedies() map[error]string {
	return map[error]string{
		ErrUnreachable: "check the address, the network and the server, then try again",
		ErrDenied:      "check the user, the password and the database in the address, and that the user may create and use its schema",
		ErrReadOnly:    "give the address of the primary server, and a user who may write",
		ErrFull:        "free some space on the server and try again; what was recorded before is safe",
		ErrCorrupt:     "restore it from a backup or, if those tables are not ours, name another schema with ?search_path=NAME",
		ErrLocked:      "try again, or look for a loopproof process that is suspended or stuck",
		nil:            "see the server's log",
	}
}

func postgresCause(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return stateCause(e.Code)
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, onTheWire := errors.AsType[net.Error](err)
	lost := slices.ContainsFunc([]error{io.EOF, io.ErrUnexpectedEOF, driver.ErrBadConn, sql.ErrConnDone, pgconn.ErrConnClosed},
		func(target error) bool { return errors.Is(err, target) })
	switch {
	case errors.Is(err, ErrCorrupt):
		return ErrCorrupt
	case errors.Is(err, context.Canceled), err == context.DeadlineExceeded: //nolint:errorlint // Bare, it is the caller's deadline and not ours.
		return nil
	case connecting, onTheWire, lost:
		return ErrUnreachable
	}
	return nil
}

// stateCause goes by the start of an SQLSTATE.
func stateCause(state string) error {
	is := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(state, start) })
	}
	switch {
	case is("08", "57P", "53300", "25P03"):
		return ErrUnreachable
	case is("28", "3D000", "42501"):
		return ErrDenied
	case is("25006"):
		return ErrReadOnly
	case is("53100"):
		return ErrFull
	case is("XX001", "XX002", "42P01", "42P07", "42703"):
		return ErrCorrupt
	case is("55P03"):
		return ErrLocked
	}
	return nil
}
